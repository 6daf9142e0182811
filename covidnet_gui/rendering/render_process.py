"""Renders the content of DICOM results in a child process, for the window's node.

Qt holds the GIL for tens of milliseconds at a time while it lays out and encodes a PDF. In a
thread, a backlog of results would stall the window.
"""

import multiprocessing
import os
import threading
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

from covidnet_gui.dicom.results.content import ResultContent
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import get_locale_name, set_language
from covidnet_gui.rendering.qt_platform import start_headless_qt


class RenderProcess:
    """The process starts on the first call of `render_content`, and again after `close`."""

    def __init__(self, platform: str | None = None) -> None:
        self._platform = platform
        self._executor: ProcessPoolExecutor | None = None
        self._lock = threading.Lock()

    def render_content(self, visit: Visit) -> ResultContent:
        """Block until `render_result_content(visit)` has run in the process."""
        try:
            return self._request_content(visit)
        except BrokenProcessPool:  # the process was killed, possibly while it was idle
            self.close()
            return self._request_content(visit)

    def close(self) -> None:
        """Return at once. The process exits after the request that it is running."""
        with self._lock:
            executor, self._executor = self._executor, None
        if executor:
            executor.shutdown(wait=False)

    def _request_content(self, visit: Visit) -> ResultContent:
        with self._lock:
            self._executor = self._executor or ProcessPoolExecutor(
                max_workers=1,
                mp_context=multiprocessing.get_context("spawn"),
                initializer=_initialize_process,
                initargs=(self._platform,),
            )
            future = self._executor.submit(_render_in_locale, visit, get_locale_name())
        return future.result()


def _initialize_process(platform: str | None) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    start_headless_qt(platform)


def _exit_with_parent() -> None:
    """An executor's worker would otherwise outlive a parent that is killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)


def _render_in_locale(visit: Visit, locale_name: str) -> ResultContent:
    from covidnet_gui.rendering.dicom_export import render_result_content

    set_language(locale_name)
    return render_result_content(visit)
