"""A read that is repeated on request, of which at most one is queued at a time."""

from collections.abc import Callable
from sqlite3 import Connection

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.services.write_queue import WriteQueue


class CoalescedQuery[T]:
    """`build_query` captures the current parameters. `on_result` gets None if the read fails."""

    def __init__(
        self,
        queue: WriteQueue,
        build_query: Callable[[], Callable[[Connection], T]],
        on_result: Callable[[T | None], object],
    ) -> None:
        self._queue, self._build_query, self._on_result = queue, build_query, on_result
        self.is_running = False
        self._is_requested_again = False

    def request(self) -> None:
        if self.is_running:
            self._is_requested_again = True
        else:
            self.is_running = True
            self._queue.read(self._build_query(), self._finish, self._fail)

    def _fail(self, _error: CovidnetError) -> None:
        self._finish(None)  # `Maintenance.status` reports the cause

    def _finish(self, result: T | None) -> None:
        self.is_running = False
        if self._is_requested_again:
            self._is_requested_again = False
            self.request()
        self._on_result(result)
