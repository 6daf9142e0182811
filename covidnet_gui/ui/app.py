"""Starts Qt, the services and the main window."""

import gc
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from covidnet_gui.common import crash_log, paths, resources
from covidnet_gui.inference.profile import get_active_profile_path
from covidnet_gui.rendering.qt_platform import build_qt_arguments
from covidnet_gui.rendering.qt_translation import apply_language
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.ui.main_window import MainWindow
from covidnet_gui.ui.services import Services
from covidnet_gui.ui.settings import Settings


class WindowManager:
    """Owns the services and the main window, which it rebuilds when the language changes."""

    def __init__(self, data_directory: Path, analyzer: Analyzer, language: str | None) -> None:
        settings = Settings(data_directory)
        _apply_language(language or settings.language)
        self.services = Services(data_directory, settings, analyzer)
        # A replaced window stays alive, since a running task may still call back into it.
        self._windows: list[MainWindow] = []
        self._is_ready = False
        self._open_window()

    @property
    def window(self) -> MainWindow:
        return self._windows[-1]

    def start_services(self, on_ready: Callable[[], object] = lambda: None) -> None:
        """Open the store and load the models, then start the DICOM node and call `on_ready`."""

        def finish_start() -> None:
            self._is_ready = True
            self.window.dicom_node.start()
            on_ready()

        self.services.workspace.start(finish_start)

    def _open_window(self) -> None:
        self._windows.append(MainWindow(self.services))
        self.window.language_chosen.connect(self._change_language)
        self.window.show()

    def _change_language(self, language: str) -> None:
        self.services.settings.language = language
        previous_window = self.window
        previous_window.detach()
        _apply_language(language)
        self._open_window()
        previous_window.close()
        if self._is_ready:
            self.window.dicom_node.start()


def _apply_language(language: str | None) -> None:
    application = QCoreApplication.instance()
    assert application
    apply_language(application, language or None)


def start_application(
    *,
    model_directory: Path | None = None,
    profile_path: Path | None = None,
    language: str | None = None,
    platform: str | None = None,
) -> WindowManager:
    crash_log.enable_fault_handler()
    sys.setswitchinterval(0.001)  # a worker releases the GIL to the window's thread sooner
    application = QApplication(build_qt_arguments(platform))
    application.setApplicationName("COVIDNet")
    application.setDesktopFileName("covidnet")
    application.setWindowIcon(QIcon(str(resources.ASSET_DIRECTORY / "icon.png")))
    application.setStyle("Fusion")
    analyzer = Analyzer(model_directory, profile_path or get_active_profile_path())
    manager = WindowManager(paths.get_data_directory(), analyzer, language)
    sys.excepthook = lambda _type, error, _traceback: manager.window.context.show_error(
        crash_log.log_exception(error)
    )
    # Without `gc.freeze`, a full collection would traverse the libraries and stall the window.
    QTimer.singleShot(0, lambda: manager.start_services(on_ready=gc.freeze))
    return manager


def run_application(manager: WindowManager, input_paths: list[Path]) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    QTimer.singleShot(0, lambda: manager.window.open_paths(input_paths))
    return QApplication.exec()
