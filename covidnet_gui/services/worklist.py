"""The list of visits: a query, and the pages of its result that have been fetched."""

from collections.abc import Callable
from sqlite3 import Connection
from typing import NamedTuple

from covidnet_gui.services.coalesced_query import CoalescedQuery
from covidnet_gui.services.event import Event
from covidnet_gui.services.write_queue import WriteQueue
from covidnet_gui.storage.worklist_query import WorklistQuery, WorklistRow, query_worklist

PAGE_SIZE = 100


class _Result(NamedTuple):
    query: WorklistQuery
    rows: list[WorklistRow]
    has_more: bool


class Worklist:
    def __init__(self, queue: WriteQueue) -> None:
        self.changed = Event[()]()
        self.query = WorklistQuery()
        self.rows: tuple[WorklistRow, ...] = ()
        self._queue = queue
        self._limit = PAGE_SIZE
        self._result: _Result | None = None
        self._loader = CoalescedQuery(queue, self._build_query, self._set_result)
        queue.records_changed.connect(self.refresh)
        queue.status_changed.connect(self._update_rows)

    @property
    def has_more(self) -> bool:
        return bool(self._result and self._result.has_more)

    @property
    def is_loading(self) -> bool:
        """True until `rows` answers the current query. A refresh does not count."""
        return self._loader.is_running and not (self._result and self._result.query == self.query)

    def set_query(self, query: WorklistQuery) -> None:
        if query != self.query:
            self.query, self._limit = query, PAGE_SIZE
            self.refresh()

    def fetch_more(self) -> None:
        if self._result and self._result.has_more and len(self._result.rows) == self._limit:
            self._limit += PAGE_SIZE
            self.refresh()

    def refresh(self) -> None:
        self._loader.request()

    def _build_query(self) -> Callable[[Connection], _Result]:
        query, limit = self.query, self._limit
        previous_rows = self._result.rows if self._result else []

        def run_query(connection: Connection) -> _Result:
            cached_rows = {row.revision: row for row in previous_rows}
            rows = query_worklist(connection, query, limit + 1, cached_rows)
            return _Result(query, rows[:limit], len(rows) > limit)

        return run_query

    def _set_result(self, result: _Result | None) -> None:
        if result and result.query != self.query:
            return  # superseded; the current query is running
        if result or not (self._result and self._result.query == self.query):
            self._result = result
        self.rows = self._compose_rows()
        self.changed.emit()

    def _update_rows(self) -> None:
        rows = self._compose_rows()
        if rows != self.rows:
            self.rows = rows
            self.changed.emit()

    def _compose_rows(self) -> tuple[WorklistRow, ...]:
        """Visits that could not be saved come first, whatever the query."""
        unsaved_rows = {
            visit.key: WorklistRow(visit, bool(visit.conflicting_film), is_saved=False)
            for visit in self._queue.unsaved_visits
        }
        stored_rows = self._result.rows if self._result else []
        return (
            *unsaved_rows.values(),
            *(row for row in stored_rows if row.visit.key not in unsaved_rows),
        )
