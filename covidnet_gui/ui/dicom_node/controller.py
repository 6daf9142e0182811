"""Connects the DICOM node to the window's menu and status indicator."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QMessageBox, QToolButton, QWidget
from shiboken6 import isValid

from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.services.dicom_node import queue_entries
from covidnet_gui.services.dicom_node.queue_entries import QueueCounts
from covidnet_gui.services.dicom_node.settings import NodeSettings
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.storage import send_queue
from covidnet_gui.ui.dialogs.messages import show_message
from covidnet_gui.ui.dicom_node.background import BackgroundTasks
from covidnet_gui.ui.dicom_node.lifecycle import NodeLifecycle
from covidnet_gui.ui.dicom_node.queue_dialog import QueueDialog
from covidnet_gui.ui.dicom_node.retrieve_dialog import RetrieveDialog
from covidnet_gui.ui.dicom_node.settings_dialog import SettingsDialog

REFRESH_INTERVAL_MS = 1000


class DicomNodeController(QObject):
    def __init__(
        self, parent: QWidget, workspace: Workspace, get_open_visit: Callable[[], Visit | None]
    ) -> None:
        super().__init__(parent)
        self._window = parent
        self._workspace = workspace
        self._get_open_visit = get_open_visit
        self._lifecycle = NodeLifecycle(workspace)
        self._tasks = BackgroundTasks(self)
        self._start_error = ""
        self._counts = QueueCounts(0, 0)
        self._queue_dialog: QueueDialog | None = None
        self._refresh_timer = QTimer(self, interval=REFRESH_INTERVAL_MS)
        self._refresh_timer.timeout.connect(self._refresh_queue)
        self.settings_action = self._create_action(_("DICOM settings…"), self._show_settings)
        self.queue_action = self._create_action(_("Send queue…"), self._show_queue)
        self.retrieve_action = self._create_action(_("Retrieve earlier films…"), self._retrieve)
        self.send_action = self._create_action(_("Send result to archive"), self._send_result)
        self.actions = [
            self.send_action,
            self.retrieve_action,
            self.queue_action,
            self.settings_action,
        ]
        self.status_widget = QToolButton(parent, autoRaise=True)
        self.status_widget.clicked.connect(self._show_details)
        workspace.records_changed.connect(self._wake_sender)
        self._update_widgets()

    def start(self) -> None:
        self._tasks.run(self._lifecycle.start, lambda _none: self._set_state(""), self._set_state)

    def close(self) -> None:
        self._refresh_timer.stop()
        self._queue_dialog = None
        with suppress(ValueError):  # closed before
            self._workspace.records_changed.disconnect(self._wake_sender)
        self._lifecycle.close()

    def _create_action(self, text: str, handler: Callable[[], None]) -> QAction:
        action = QAction(text, self)
        action.triggered.connect(handler)
        return action

    def _set_state(self, start_error: str) -> None:
        self._start_error = start_error
        self._update_widgets()
        self._refresh_queue()

    def _update_widgets(self) -> None:
        node = self._lifecycle.node
        has_archive = node is not None and self._lifecycle.settings.archive is not None
        self.retrieve_action.setEnabled(has_archive)
        self.send_action.setEnabled(has_archive)
        if self._describe_problem():
            text = _("DICOM: needs attention")
        elif any(self._counts):
            text = _("DICOM: {waiting} waiting, {failed} failed").format(**self._counts._asdict())
        else:
            text = _("DICOM: on")
        self.status_widget.setText(text)
        self.status_widget.setVisible(node is not None or bool(self._start_error))

    def _describe_problem(self) -> str:
        node = self._lifecycle.node
        return node.describe_problem() if node else self._start_error

    def _wake_sender(self) -> None:
        if node := self._lifecycle.node:
            node.wake_sender()

    def _refresh_queue(self) -> None:
        if self._lifecycle.node is None and self._queue_dialog is None:
            self._refresh_timer.stop()
            return
        self._refresh_timer.start()
        self._workspace.read(queue_entries.count_entries, self._show_counts)
        if self._queue_dialog:
            self._workspace.read(queue_entries.list_queue_rows, self._show_rows)

    def _show_counts(self, counts: QueueCounts) -> None:
        if self._refresh_timer.isActive():  # false once closed
            self._counts = counts
            self._update_widgets()
            if self._queue_dialog:
                self._queue_dialog.set_counts(counts)

    def _show_rows(self, rows: list[queue_entries.QueueRow]) -> None:
        if self._queue_dialog:
            self._queue_dialog.set_rows(rows)

    def _show_details(self) -> None:
        if self._describe_problem():
            self._show_settings()
        else:
            self._show_queue()

    def _show_settings(self) -> None:
        dialog = SettingsDialog(self._window, self._lifecycle.settings)
        dialog.show_error(self._describe_problem())
        dialog.save_requested.connect(partial(self._apply_settings, dialog))
        _open_dialog(dialog)

    def _apply_settings(self, dialog: SettingsDialog, settings: NodeSettings) -> None:
        def handle_result(error_message: str | None) -> None:
            self._set_state(error_message or "")
            if not isValid(dialog):  # the user has closed it
                return
            if error_message:
                dialog.fail_saving(error_message)
            else:
                dialog.finish_saving()

        task = partial(self._lifecycle.apply_settings, settings)
        self._tasks.run(task, handle_result, handle_result)

    def _show_queue(self) -> None:
        dialog = self._queue_dialog = QueueDialog(self._window)
        dialog.retry_requested.connect(self._retry_sending)
        dialog.removal_requested.connect(
            lambda entry_id: self._write_queue(send_queue.delete_entry, entry_id)
        )
        dialog.finished.connect(self._forget_queue_dialog)
        _open_dialog(dialog)
        self._refresh_queue()

    def _forget_queue_dialog(self) -> None:
        self._queue_dialog = None

    def _retry_sending(self) -> None:
        self._write_queue(send_queue.retry_entries)

    def _send_result(self) -> None:
        visit = self._get_open_visit()
        if not visit or self._workspace.session.is_loading:
            return
        if any(queue_entries.has_result_to_send(visit, film) for film in visit.films):
            message = _("The result is queued for the archive.")
            self._write_queue(queue_entries.enqueue_visit, visit, success_message=message)
        else:
            self._show_information(_("This visit has no film result to send."))

    def _show_information(self, message: str) -> None:
        show_message(self._window, message, QMessageBox.Icon.Information)

    def _write_queue(
        self, function: Callable[..., object], *arguments: object, success_message: str = ""
    ) -> None:
        def handle_success(_result: object) -> None:
            if node := self._lifecycle.node:
                node.resume_sending()
            self._refresh_queue()
            if success_message:
                self._show_information(success_message)

        task = partial(self._workspace.store.write, function, *arguments)
        self._tasks.run(task, handle_success, partial(show_message, self._window))

    def _retrieve(self) -> None:
        visit, node = self._get_open_visit(), self._lifecycle.node
        if node and not self._workspace.session.is_loading:
            _open_dialog(RetrieveDialog(self._window, node, visit or Visit()))


def _open_dialog(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()
