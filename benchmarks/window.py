"""Opens the real window, opens files in it, and prints its timings as JSON."""

import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtCore import QEventLoop, Qt, QTimer

from covidnet_gui.ui.app import start_application
from covidnet_gui.ui.main_window import MainWindow


def run_until(window: MainWindow, predicate: Callable[[], object]) -> tuple[float, float]:
    """Return the elapsed time and the event loop's longest stall, both in seconds."""
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    start_time = previous_time = time.perf_counter()
    longest_stall = 0.0

    def poll_predicate() -> None:
        nonlocal previous_time, longest_stall
        longest_stall = max(longest_stall, time.perf_counter() - previous_time)
        previous_time = time.perf_counter()
        if predicate():
            loop.quit()

    timer.timeout.connect(poll_predicate)
    timer.start()
    loop.exec()
    window.repaint()
    return time.perf_counter() - start_time, longest_stall


def measure_window(arguments: list[str]) -> dict[str, object]:
    """Each argument is one drop: paths joined by "+"."""
    start_time = time.perf_counter()
    manager = start_application()
    window, workspace = manager.window, manager.services.workspace

    def has_verdict() -> bool:
        return not (workspace.session.visit.pending_files or workspace.import_queue.is_running)

    def is_idle() -> bool:
        return workspace.is_idle and not workspace.import_queue.is_running

    run_until(window, lambda: True)
    timings: dict[str, object] = {"shown": time.time()}
    if not arguments:
        run_until(window, window.worklist.model.rowCount)
        timings["listed"] = time.perf_counter() - start_time
    run_until(window, is_idle)
    for argument in arguments:
        # A stored film would be found as a duplicate, and not analyzed again.
        workspace.maintenance.delete_all()
        run_until(window, is_idle)
        paths = [Path(name) for name in argument.split("+")]
        QTimer.singleShot(0, partial(window.open_paths, paths))
        duration, stall = run_until(window, has_verdict)
        timings.setdefault(argument, []).append(
            (duration, max(stall, run_until(window, is_idle)[1]))
        )
    window.close()
    return timings


if __name__ == "__main__":
    with TemporaryDirectory(ignore_cleanup_errors=True) as data_directory:
        if sys.argv[1:]:  # the store is emptied before each drop, so it must not be the user's
            os.environ["COVIDNET_DATA"] = data_directory
        print(json.dumps(measure_window(sys.argv[1:])))
