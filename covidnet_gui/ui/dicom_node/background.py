"""Runs network operations off the window's thread."""

import threading
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QObject, Qt, Signal

from covidnet_gui.services.task_runner import run_task


class BackgroundTasks(QObject):
    """Uses daemon threads: a pool would make closing wait for a peer's timeout."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._finished.connect(self._run_callback, Qt.ConnectionType.QueuedConnection)

    def run[T](
        self,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_failure: Callable[[str], object],
    ) -> None:
        """A callback runs on the window's thread, unless this object has been deleted."""

        def run_in_thread() -> None:
            callback = run_task(task, on_success, lambda error: on_failure(str(error)))
            with suppress(RuntimeError):  # the C++ object has been deleted
                self._finished.emit(callback)

        threading.Thread(target=run_in_thread, daemon=True).start()

    def _run_callback(self, callback: Callable[[], object]) -> None:
        callback()
