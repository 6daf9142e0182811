"""Runs tasks in worker threads, and their callbacks on the one thread that owns the services."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto
from functools import partial
from queue import Empty, SimpleQueue
from typing import Protocol

from covidnet_gui.common import crash_log
from covidnet_gui.common.errors import CovidnetError

type Callback = Callable[[], object]
type FailureCallback = Callable[[CovidnetError], object]


class Pool(Enum):
    """Separate pools keep a long task of one kind from delaying the other kinds."""

    STORAGE = auto()
    FILE_INPUT = auto()
    INTERACTIVE = auto()
    BACKGROUND = auto()
    MAINTENANCE = auto()


WORKER_COUNTS = dict.fromkeys(Pool, 1) | {Pool.INTERACTIVE: 4}


class TaskRunner(Protocol):
    @property
    def is_idle(self) -> bool: ...

    def submit[T](
        self,
        pool: Pool,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_failure: FailureCallback,
    ) -> None: ...

    def post(self, callback: Callback) -> None:
        """Schedule `callback` on the owning thread. May be called from any thread."""

    def run_until(self, predicate: Callable[[], bool]) -> None:
        """Block the owning thread, running callbacks, until `predicate` holds."""

    def shut_down(self) -> None:
        """Drop the queued tasks and every later callback, without waiting for running tasks."""


def run_task[T](
    task: Callable[[], T], on_success: Callable[[T], object], on_failure: FailureCallback
) -> Callback:
    """Run `task`, and return the callback that reports its outcome."""
    try:
        return partial(on_success, task())
    except CovidnetError as error:
        return partial(on_failure, error)
    except CancelledError:
        return lambda: None
    except Exception as error:
        return partial(on_failure, CovidnetError(crash_log.log_exception(error)))


class ThreadTaskRunner:
    """`wake` is called from a worker when `run_callbacks` has work to do."""

    def __init__(self, wake: Callback = lambda: None) -> None:
        self._wake = wake
        self._callbacks: SimpleQueue[Callback] = SimpleQueue()
        self._executors = {
            pool: ThreadPoolExecutor(count, pool.name) for pool, count in WORKER_COUNTS.items()
        }
        self._unfinished_count = 0
        self._is_shut_down = False

    @property
    def is_idle(self) -> bool:
        return self._is_shut_down or (not self._unfinished_count and self._callbacks.empty())

    def submit[T](
        self,
        pool: Pool,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_failure: FailureCallback,
    ) -> None:
        def run_in_worker() -> None:
            self.post(partial(self._finish_task, run_task(task, on_success, on_failure)))

        if not self._is_shut_down:
            self._unfinished_count += 1
            self._executors[pool].submit(run_in_worker)

    def post(self, callback: Callback) -> None:
        if not self._is_shut_down:
            self._callbacks.put(callback)
            self._wake()

    def run_callbacks(self, timeout_seconds: float = 0) -> None:
        """Run the callbacks that are ready, after waiting up to `timeout_seconds` for one."""
        with suppress(Empty):
            for _ in range(max(self._callbacks.qsize(), 1)):
                callback = self._callbacks.get(timeout=timeout_seconds)
                timeout_seconds = 0
                if not self._is_shut_down:
                    callback()

    def run_until(self, predicate: Callable[[], bool]) -> None:
        while not self._is_shut_down and not predicate():
            self.run_callbacks(timeout_seconds=0.1)

    def shut_down(self) -> None:
        self._is_shut_down = True
        for executor in self._executors.values():
            executor.shutdown(wait=False, cancel_futures=True)

    def _finish_task(self, callback: Callback) -> None:
        self._unfinished_count -= 1
        callback()
