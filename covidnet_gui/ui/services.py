"""Connects the Qt-free services to the Qt event loop."""

from contextlib import ExitStack
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.task_runner import ThreadTaskRunner
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.ui.settings import Settings

POLL_INTERVAL_MS = 1500


class Services(QObject):
    """The state that outlives a window, which is rebuilt when the language changes."""

    _callback_queued = Signal()

    def __init__(self, data_directory: Path, settings: Settings, analyzer: Analyzer) -> None:
        super().__init__()
        self.data_directory, self.settings = data_directory, settings
        self.runner = ThreadTaskRunner(wake=self._callback_queued.emit)
        self.workspace = Workspace(
            data_directory, self.runner, analyzer, is_persistent=settings.should_keep_visits
        )
        self._callback_queued.connect(self._run_callbacks, Qt.ConnectionType.QueuedConnection)
        self._poll_timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self.workspace.poll)
        self._poll_timer.start()

    def close(self) -> None:
        self._poll_timer.stop()
        self._callback_queued.disconnect()
        self.workspace.close()

    def _run_callbacks(self) -> None:
        self.runner.run_callbacks()


class WorkspaceSignals(QObject):
    """The workspace's events as Qt signals, for the lifetime of one window."""

    failed = Signal(str)
    visit_changed = Signal()
    worklist_changed = Signal()
    repairs_changed = Signal()
    store_status_changed = Signal()
    import_progressed = Signal()
    import_finished = Signal(str)
    identity_questioned = Signal(object)
    duplicate_found = Signal(object)

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self._subscriptions = ExitStack()
        for event, signal in (
            (workspace.failed, self.failed),
            (workspace.session.changed, self.visit_changed),
            (workspace.worklist.changed, self.worklist_changed),
            (workspace.repairs.changed, self.repairs_changed),
            (workspace.maintenance.changed, self.store_status_changed),
            (workspace.import_queue.progressed, self.import_progressed),
            (workspace.import_queue.finished, self.import_finished),
            (workspace.importer.identity_questioned, self.identity_questioned),
            (workspace.importer.duplicate_found, self.duplicate_found),
        ):
            emit = signal.emit
            event.connect(emit)
            self._subscriptions.callback(event.disconnect, emit)

    def unsubscribe(self) -> None:
        self._subscriptions.close()
