"""Whether visits reach the disk, when they were last backed up, and the free space."""

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QPushButton, QWidget

from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.translation import _
from covidnet_gui.services.maintenance import StoreStatus
from covidnet_gui.storage.errors import StoreProblem
from covidnet_gui.ui.widgets.factories import create_column, create_label, set_optional_text


class StoreStatusView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.warning, self.summary = create_label(style="warning"), create_label(style="faint")
        self.set_aside_button = QPushButton(_("Repair…"))
        self._layout = create_column(self.warning, self.set_aside_button, self.summary, margin=2)
        self.setLayout(self._layout)

    def add_indicator(self, widget: QWidget) -> None:
        self._layout.insertWidget(0, widget)

    def set_status(self, status: StoreStatus) -> None:
        set_optional_text(self.warning, _describe_warning(status))
        self.set_aside_button.setVisible(status.problem == StoreProblem.DAMAGED)
        summary = ""
        if status.is_persistent and status.last_backup_at:
            summary = _("Last backup: {date}").format(
                date=format_date(status.last_backup_at.date())
            )
        elif status.is_persistent:
            summary = _("No backup yet")
        set_optional_text(self.summary, summary)


def _describe_warning(status: StoreStatus) -> str:
    if status.problem:
        return _("NOT SAVED: visits are not reaching the disk.")
    if not status.is_persistent:
        return _("Visits are not kept: the list is cleared on closing.")
    if status.is_low_on_space:
        size = QLocale().formattedDataSize(
            status.free_bytes or 0, 1, QLocale.DataSizeFormat.DataSizeSIFormat
        )
        return _("The disk is almost full: {size} left.").format(size=size)
    return ""
