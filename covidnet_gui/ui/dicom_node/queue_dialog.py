"""The list of results that are waiting to be sent, or have failed."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QPushButton, QTreeWidget, QTreeWidgetItem, QWidget

from covidnet_gui.dicom.network.failures import describe_failure
from covidnet_gui.messages.formatting import format_datetime
from covidnet_gui.messages.translation import _
from covidnet_gui.services.dicom_node.queue_entries import QueueCounts, QueueRow
from covidnet_gui.storage.send_queue import SendEntry, SendState
from covidnet_gui.ui.descriptions import SEPARATOR
from covidnet_gui.ui.widgets.factories import create_column, create_label, create_row


class QueueDialog(QDialog):
    retry_requested = Signal()
    removal_requested = Signal(int)  # the entry's id

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Send queue"))
        self.resize(760, 420)
        self._rows: Sequence[QueueRow] = ()
        self.summary_label = create_label()
        self.cause_label = create_label(style="warning")
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setUniformRowHeights(True)
        self.table.setAccessibleName(_("Send queue"))
        self.table.setHeaderLabels([_("Patient"), _("Visit"), _("State"), _("Attempts")])
        self.table.header().setDefaultSectionSize(180)
        self.table.currentItemChanged.connect(self._show_selection)
        self.retry_button = QPushButton(_("Retry all now"), autoDefault=False)
        self.retry_button.clicked.connect(self.retry_requested)
        self.remove_button = QPushButton(_("Remove from queue"), autoDefault=False)
        self.remove_button.clicked.connect(self._request_removal)
        close_button = QPushButton(_("Close"), default=True)
        close_button.clicked.connect(self.reject)
        buttons = create_row(self.retry_button, self.remove_button, None, close_button)
        parts = self.summary_label, (self.table, 1), self.cause_label, buttons
        self.setLayout(create_column(*parts, margin=16, spacing=12))
        self._show_selection()

    def set_counts(self, counts: QueueCounts) -> None:
        if any(counts):
            text = _("Waiting: {waiting}. Failed: {failed}.").format(**counts._asdict())
        else:
            text = _("No result is waiting to be sent.")
        self.summary_label.setText(text)

    def set_rows(self, rows: Sequence[QueueRow]) -> None:
        """The selection stays on the same entry."""
        if [row.entry for row in rows] == [row.entry for row in self._rows]:
            return
        selected_entry = self._get_selected_entry()
        self.table.clear()
        self._rows = rows
        for row in rows:
            item = QTreeWidgetItem(self.table, _format_cells(row))
            if selected_entry and row.entry.id == selected_entry.id:
                self.table.setCurrentItem(item)
        self._show_selection()

    def _get_selected_entry(self) -> SendEntry | None:
        index = self.table.currentIndex().row()
        return self._rows[index].entry if 0 <= index < len(self._rows) else None

    def _show_selection(self) -> None:
        """With no selection, show the cause of the first failure."""
        selected_entry = self._get_selected_entry()
        entries = [selected_entry] if selected_entry else [row.entry for row in self._rows]
        cause = next((entry.error for entry in entries if entry.error), None)
        self.cause_label.setText(describe_failure(cause) if cause else "")
        self.remove_button.setEnabled(selected_entry is not None)
        self.retry_button.setEnabled(bool(self._rows))

    def _request_removal(self) -> None:
        if entry := self._get_selected_entry():
            self.removal_requested.emit(entry.id)


def _format_cells(row: QueueRow) -> list[str]:
    patient = row.visit.patient
    return [
        SEPARATOR.join(filter(None, (patient.name, patient.patient_id))) or _("No name"),
        format_datetime(row.visit.created_at),
        _("Failed") if row.entry.state == SendState.FAILED else _("Waiting"),
        str(row.entry.attempt_count),
    ]
