"""Serializes the use of the store: saves drafts first, then runs the queued operations in order.

A draft whose save fails stays in memory, and is saved by a later `retry`.
"""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from sqlite3 import Connection
from typing import Any

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.domain.visit import Visit
from covidnet_gui.services.draft import Draft
from covidnet_gui.services.event import Event
from covidnet_gui.services.task_runner import FailureCallback, Pool, TaskRunner
from covidnet_gui.storage import repository
from covidnet_gui.storage.errors import RecordNotFoundError, StoreAccessError, StoreProblem
from covidnet_gui.storage.store import Store


@dataclass(frozen=True)
class _Operation:
    task: Callable[[], Any]
    on_success: Callable[[Any], object]
    on_failure: FailureCallback
    is_write: bool


def ignore(_value: object) -> None:
    """A callback for an outcome that needs no action."""


class WriteQueue:
    def __init__(self, store: Store, runner: TaskRunner) -> None:
        self.store = store
        self.visit_changed = Event[str]()  # a draft changed
        self.visit_deleted = Event[str]()  # another process deleted a draft's visit
        self.records_changed = Event[()]()
        self.status_changed = Event[()]()
        self.failed = Event[str]()
        self.save_error: CovidnetError | None = None
        self._runner = runner
        self._drafts: dict[str, Draft] = {}
        self._pin_counts: Counter[str] = Counter()
        self._waiters: dict[str, list[tuple[Callable[[Visit], object], FailureCallback]]] = {}
        self._operations: deque[_Operation] = deque()
        self._is_busy = False

    @property
    def is_idle(self) -> bool:
        return not self._is_busy

    @property
    def has_pending_saves(self) -> bool:
        """False once each changed draft has been saved, or its save has failed."""
        return any(draft.is_dirty and not draft.has_failed for draft in self._drafts.values())

    @property
    def visits(self) -> list[Visit]:
        return [draft.visit for draft in self._drafts.values()]

    @property
    def unsaved_visits(self) -> list[Visit]:
        """The drafts whose save has failed, newest first."""
        return [draft.visit for draft in reversed(self._drafts.values()) if draft.has_failed]

    def get_visit(self, key: str) -> Visit | None:
        return self._drafts[key].visit if key in self._drafts else None

    def get_unsaved_original(self, attachment_key: str) -> bytes | None:
        contents = (draft.originals.get(attachment_key) for draft in self._drafts.values())
        return next(filter(None, contents), None)

    def add_new_visit(self, visit: Visit) -> None:
        """Track `visit`, which is saved once it is first changed."""
        self._drafts[visit.key] = Draft(visit, visit, is_new=True)

    def pin(self, key: str) -> None:
        """Keep the visit's draft in memory until the matching `unpin`."""
        self._pin_counts[key] += 1

    def unpin(self, key: str) -> None:
        self._pin_counts -= Counter([key])
        self._evict_drafts()

    def request_visit(
        self,
        key: str,
        on_success: Callable[[Visit], object],
        on_failure: FailureCallback | None = None,
    ) -> None:
        """Call back with the visit and its arrays; at once if it is in memory."""
        if key in self._drafts and key not in self._waiters:
            on_success(self._drafts[key].visit)
            return
        self._waiters.setdefault(key, []).append((on_success, on_failure or self.report_error))
        if len(self._waiters[key]) == 1:
            finish = partial(self._finish_load, key)
            self.read(lambda connection: repository.load_visit(connection, key), finish, finish)

    def update_visit(
        self,
        key: str,
        transform: Callable[[Visit], Visit],
        originals: Mapping[str, bytes] | None = None,
        on_failure: FailureCallback | None = None,
    ) -> None:
        def apply(_visit: Visit) -> None:
            if self._drafts[key].update(transform, originals or {}):
                self._advance()
                self.visit_changed.emit(key)

        self.request_visit(key, apply, on_failure)

    def discard_drafts(self, key: str | None = None) -> None:
        """Drop one draft, or all of them, with any unsaved changes."""
        self._drafts = {k: draft for k, draft in self._drafts.items() if key not in (None, k)}
        self._update_status()

    def detach_drafts(self) -> None:
        """Save the drafts whole, after the store has switched to another database."""
        for draft in self._drafts.values():
            draft.detach()

    def read[T](
        self,
        function: Callable[[Connection], T],
        on_success: Callable[[T], object],
        on_failure: FailureCallback | None = None,
    ) -> None:
        self.submit(partial(self.store.read, function), on_success, on_failure, is_write=False)

    def write[T](
        self,
        function: Callable[[Connection], T],
        on_success: Callable[[T], object] = ignore,
        on_failure: FailureCallback | None = None,
    ) -> None:
        self.submit(partial(self.store.write, function), on_success, on_failure, is_write=True)

    def submit[T](
        self,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_failure: FailureCallback | None = None,
        *,
        is_write: bool,
    ) -> None:
        """Queue `task`. With `is_write`, its success reloads the drafts and notifies observers."""
        operation = _Operation(task, on_success, on_failure or self.report_error, is_write)
        self._operations.append(operation)
        self._advance()

    def retry(self) -> None:
        for draft in self._drafts.values():
            draft.is_retry_due = True
        self._advance()

    def notify_change(self, except_key: str | None = None) -> None:
        """Reload the drafts, and tell observers that the store has changed."""
        for key, draft in self._drafts.items():
            draft.is_stale |= key != except_key
        self._advance()
        self.records_changed.emit()

    def report_error(self, error: CovidnetError) -> None:
        self.failed.emit(str(error))

    def _advance(self) -> None:
        if self._is_busy:
            return
        if draft := next((draft for draft in self._drafts.values() if draft.needs_sync), None):
            self._is_busy, draft.is_stale, draft.is_retry_due = True, False, False
            snapshot = draft.copy()
            self._runner.submit(
                Pool.STORAGE,
                partial(snapshot.sync, self.store),
                partial(self._finish_sync, draft, snapshot),
                partial(self._fail_sync, draft, snapshot),
            )
        elif self._operations:
            self._is_busy, operation = True, self._operations.popleft()
            self._runner.submit(
                Pool.STORAGE,
                operation.task,
                partial(self._finish_operation, operation.on_success, operation.is_write),
                partial(self._finish_operation, operation.on_failure, False),
            )

    def _finish_operation(
        self, callback: Callable[[Any], object], has_written: bool, outcome: object
    ) -> None:
        self._is_busy = False
        # Posted first, so that a callback that raises or opens a dialog cannot stall the queue.
        self._runner.post(self._advance)
        callback(outcome)
        if has_written:
            self.notify_change()
        self._advance()

    def _finish_sync(self, draft: Draft, snapshot: Draft, stored: Visit | None) -> None:
        self._is_busy, key = False, draft.visit.key
        is_tracked = self._drafts.get(key) is draft
        previous = draft.visit
        if stored:
            draft.rebase(snapshot, stored)
        elif is_tracked:
            del self._drafts[key]
        self._evict_drafts()
        if snapshot.is_dirty:
            self.notify_change(except_key=key)
        self._advance()
        self._update_status()
        if is_tracked and not stored:
            self.visit_deleted.emit(key)
        elif is_tracked and draft.visit != previous:
            self.visit_changed.emit(key)

    def _fail_sync(self, draft: Draft, snapshot: Draft, error: CovidnetError) -> None:
        self._is_busy = False
        if snapshot.is_dirty:
            is_locked = isinstance(error, StoreAccessError) and error.problem == StoreProblem.LOCKED
            # Each further attempt on a locked store would wait for the whole busy timeout.
            for failed_draft in self._drafts.values() if is_locked else [draft]:
                failed_draft.has_failed, failed_draft.is_retry_due = failed_draft.is_dirty, False
            self.save_error = error
        self._advance()
        self._update_status()

    def _finish_load(self, key: str, outcome: Visit | CovidnetError | None) -> None:
        if isinstance(outcome, Visit):
            self._drafts.setdefault(key, Draft(outcome, outcome))
        self.pin(key)
        for on_success, on_failure in self._waiters.pop(key):
            if key in self._drafts:
                on_success(self._drafts[key].visit)
            else:
                on_failure(outcome if isinstance(outcome, CovidnetError) else RecordNotFoundError())
        self.unpin(key)

    def _evict_drafts(self) -> None:
        for key, draft in list(self._drafts.items()):
            if not (draft.is_dirty or draft.is_new or self._pin_counts[key]):
                del self._drafts[key]

    def _update_status(self) -> None:
        if not self.unsaved_visits:
            self.save_error = None
        self.status_changed.emit()
