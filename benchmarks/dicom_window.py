"""Runs the window for `dicom_node`, and prints its event loop's longest stall in seconds.

The measurement runs from the first line on standard input until that stream is closed.
"""

import sys
import threading
import time

from PySide6.QtCore import QEventLoop, Qt, QTimer

from covidnet_gui.ui.app import start_application

TICK_INTERVAL_MS = 2


def measure_longest_stall() -> float:
    is_started, is_finished = threading.Event(), threading.Event()

    def read_commands() -> None:
        sys.stdin.readline()
        is_started.set()
        sys.stdin.read()
        is_finished.set()

    loop = QEventLoop()
    previous_tick_at, longest_stall = time.perf_counter(), 0.0

    def record_tick() -> None:
        nonlocal previous_tick_at, longest_stall
        now = time.perf_counter()
        if is_started.is_set():
            longest_stall = max(longest_stall, now - previous_tick_at)
        previous_tick_at = now
        if is_finished.is_set():
            loop.quit()

    threading.Thread(target=read_commands, daemon=True).start()
    timer = QTimer(interval=TICK_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(record_tick)
    timer.start()
    loop.exec()
    return longest_stall


if __name__ == "__main__":
    manager = start_application()
    print(measure_longest_stall(), flush=True)
    manager.window.close()
