"""The store as a whole: its health, deletions, backups and exports."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.services.event import Event
from covidnet_gui.services.task_runner import FailureCallback, Pool, TaskRunner
from covidnet_gui.services.visit_session import VisitSession
from covidnet_gui.services.write_queue import WriteQueue, ignore
from covidnet_gui.storage import backup, export, summary
from covidnet_gui.storage.errors import (
    PassphraseError,
    StoreAccessError,
    StoreProblem,
    translate_errors,
)
from covidnet_gui.storage.summary import Summary
from covidnet_gui.storage.visit_copy import RestoreReport
from covidnet_gui.storage.worklist_query import WorklistQuery

LOW_SPACE_BYTES = 1024**3


@dataclass(frozen=True)
class StoreStatus:
    problem: StoreProblem | None = None
    message: str = ""
    unsaved_count: int = 0
    is_persistent: bool = True
    last_backup_at: datetime | None = None
    free_bytes: int | None = None
    is_low_on_space: bool = False


class _Probe(NamedTuple):
    change_token: tuple[int, int] | None = None
    last_backup_at: datetime | None = None
    free_bytes: int | None = None
    is_low_on_space: bool = False


class Maintenance:
    def __init__(self, queue: WriteQueue, session: VisitSession, runner: TaskRunner) -> None:
        self.changed = Event[()]()
        self.deleting_all = Event[()]()
        self.status = StoreStatus(is_persistent=queue.store.is_persistent)
        self.running_count = 0  # backups, restores and exports
        self._queue, self._store, self._session, self._runner = queue, queue.store, session, runner
        self._probe = _Probe()
        self._probe_error: CovidnetError | None = None
        self._is_probing = False
        queue.status_changed.connect(self._update_status)

    def check_store(self) -> None:
        """Update `status`, and reload what is shown if another process has changed the store."""
        if not self._is_probing:
            self._is_probing = True
            finish = self._finish_probe
            self._queue.submit(self._run_probe, finish, finish, is_write=False)

    def set_persistent(self, is_persistent: bool) -> None:
        if is_persistent != self._store.is_persistent:
            self._switch_database(partial(self._store.set_persistent, is_persistent), ignore)

    def set_aside_store(self, on_success: Callable[[Path], object]) -> None:
        """Start an empty store, with the visits that can still be read from the damaged one."""
        self._switch_database(partial(backup.replace_damaged_store, self._store), on_success)

    def delete_visit(self, visit_key: str) -> None:
        self._session.close_visit(visit_key)
        self._queue.discard_drafts(visit_key)
        self._queue.submit(partial(self._store.delete_visit, visit_key), ignore, is_write=True)

    def delete_all(self, on_success: Callable[[], object] | None = None) -> None:
        def finish(_result: None) -> None:
            self.check_store()
            if on_success:
                on_success()

        self.deleting_all.emit()
        self._queue.discard_drafts()
        self._session.new_visit()
        self._queue.submit(self._store.delete_all, finish, is_write=True)

    def back_up(
        self, path: Path, passphrase: str | None, on_success: Callable[[Path], object]
    ) -> None:
        write = partial(backup.write_backup, self._store, path, passphrase)
        self._run_long_task(write, lambda _result: on_success(path))

    def restore(
        self,
        path: Path,
        passphrase: str | None,
        on_success: Callable[[RestoreReport], object],
        on_passphrase_needed: Callable[[str], object],
    ) -> None:
        def finish(report: RestoreReport) -> None:
            self._queue.notify_change()
            on_success(report)

        def fail(error: CovidnetError) -> None:
            if isinstance(error, PassphraseError):
                on_passphrase_needed(str(error))
            else:
                self._queue.report_error(error)

        restore = partial(backup.restore_backup, self._store, path, passphrase)
        self._run_long_task(restore, finish, fail)

    def export_visits(
        self, path: Path, query: WorklistQuery, on_success: Callable[[int], object]
    ) -> None:
        self._run_long_task(partial(export.export_visits, self._store, path, query), on_success)

    def compute_summary(
        self,
        start_date: date | None,
        end_date: date | None,
        on_success: Callable[[Summary], object],
    ) -> None:
        compute = partial(summary.compute_summary, start_date=start_date, end_date=end_date)
        self._queue.read(compute, on_success)

    def export_summary(
        self,
        path: Path,
        start_date: date | None,
        end_date: date | None,
        on_success: Callable[[Summary], object],
    ) -> None:
        write = partial(export.export_summary, self._store, path, start_date, end_date)
        self._run_long_task(write, on_success)

    def _run_long_task[T](
        self,
        task: Callable[[], T],
        on_success: Callable[[T], object],
        on_failure: FailureCallback | None = None,
    ) -> None:
        """Start `task` after the pending saves, outside the queue so that it delays nothing."""

        def finish[V](callback: Callable[[V], object], outcome: V) -> None:
            self.running_count -= 1
            self.check_store()
            callback(outcome)

        def start(_result: None) -> None:
            fail = partial(finish, on_failure or self._queue.report_error)
            self._runner.submit(Pool.MAINTENANCE, task, partial(finish, on_success), fail)

        self.running_count += 1
        self._queue.submit(lambda: None, start, is_write=False)

    def _switch_database[T](self, task: Callable[[], T], on_success: Callable[[T], object]) -> None:
        def finish(result: T) -> None:
            self._queue.detach_drafts()
            self._probe_error = None
            self.check_store()
            self._update_status()
            on_success(result)

        def fail(error: CovidnetError) -> None:
            self.changed.emit()  # lets a toggle return to the actual state
            self._queue.report_error(error)

        self._queue.submit(task, finish, fail, is_write=True)

    def _run_probe(self) -> _Probe:
        change_token = self._store.read_change_token()
        if not self._store.is_persistent:
            return _Probe(change_token)
        with translate_errors():
            free_bytes = shutil.disk_usage(self._store.data_directory).free
            store_bytes = self._store.path.stat().st_size
        # An encrypted backup, and its restore, need room for one more copy of the store.
        is_low_on_space = free_bytes < LOW_SPACE_BYTES + store_bytes
        last_backup_at = self._store.read(backup.read_last_backup_time)
        return _Probe(change_token, last_backup_at, free_bytes, is_low_on_space)

    def _finish_probe(self, outcome: _Probe | CovidnetError) -> None:
        self._is_probing = False
        if isinstance(outcome, CovidnetError):
            self._probe_error, self._probe = outcome, self._probe._replace(change_token=None)
        else:
            has_changed = outcome.change_token != self._probe.change_token
            self._probe_error, self._probe = None, outcome
            if has_changed:
                self._queue.notify_change()
        self._update_status()

    def _update_status(self) -> None:
        error = self._probe_error or self._queue.save_error
        problem = StoreProblem.UNAVAILABLE if error else None
        status = StoreStatus(
            problem=error.problem if isinstance(error, StoreAccessError) else problem,
            message=str(error or ""),
            unsaved_count=len(self._queue.unsaved_visits),
            is_persistent=self._store.is_persistent,
            last_backup_at=self._probe.last_backup_at,
            free_bytes=self._probe.free_bytes,
            is_low_on_space=self._probe.is_low_on_space,
        )
        if status != self.status:
            self.status = status
            self.changed.emit()
