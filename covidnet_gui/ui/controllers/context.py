"""What every controller of one window uses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.messages.translation import _
from covidnet_gui.services.task_runner import Pool
from covidnet_gui.services.visit_session import VisitSession
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.dialogs.file_chooser import FileChooser
from covidnet_gui.ui.dialogs.messages import show_message
from covidnet_gui.ui.services import Services, WorkspaceSignals
from covidnet_gui.ui.widgets.toast import Toast


@dataclass(frozen=True)
class WindowContext:
    window: QWidget
    services: Services
    signals: WorkspaceSignals
    actions: Actions
    chooser: FileChooser
    toast: Toast

    @property
    def workspace(self) -> Workspace:
        return self.services.workspace

    @property
    def session(self) -> VisitSession:
        return self.services.workspace.session

    def run_task[T](self, task: Callable[[], T], on_success: Callable[[T], object]) -> None:
        """Run `task` in a worker. A failure is shown in a message box."""
        self.services.runner.submit(Pool.INTERACTIVE, task, on_success, self.show_error)

    def defer(self, callback: Callable[[], object]) -> None:
        """Call `callback` from the event loop, so that its modal dialog blocks no caller."""
        QTimer.singleShot(0, self.window, callback)

    def show_error(self, error: CovidnetError | str) -> None:
        show_message(self.window, str(error))

    def confirm_saved(self, path: Path) -> None:
        self.toast.show_text(_("Saved {file_name}.").format(file_name=path.name))
