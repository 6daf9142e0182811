"""The visit store: one SQLite file that only its user can read. Safe to use from any thread."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import SQLITE_BUSY, Connection
from threading import RLock
from typing import Concatenate

from covidnet_gui.storage import database, repository, retained_copies
from covidnet_gui.storage.database import begin_transaction, connect
from covidnet_gui.storage.errors import StoreAccessError, StoreProblem, translate_errors
from covidnet_gui.storage.migration import prepare_database
from covidnet_gui.storage.scratch import ScratchDirectory
from covidnet_gui.storage.visit_copy import copy_visits

STORE_NAME = "cases.sqlite"
_SNAPSHOT_STEP_PAGES = 4096
# For a while after a lock has outlasted the busy timeout, calls give up sooner. Otherwise each
# queued operation, and closing, would wait for the whole timeout in turn.
_FAIL_FAST_PERIOD_SECONDS = 10
_FAIL_FAST_TIMEOUT_FRACTION = 0.05


class Store:
    """The file is opened on first use. If that fails, every later call tries again.

    While `is_persistent` is False, visits go to a temporary database instead.
    """

    def __init__(self, data_directory: Path, is_persistent: bool = True) -> None:
        self.data_directory = data_directory
        self.path = data_directory / STORE_NAME
        self.scratch = ScratchDirectory(data_directory / "tmp")
        self.is_persistent = is_persistent
        self._lock = RLock()
        self._connection: Connection | None = None
        self._open_count = 0
        self._is_closed = False
        self._is_damaged = False
        self._locked_at = -math.inf

    def read[**P, T](
        self, function: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `function(connection, ...)` in a read transaction."""
        with self._use_connection() as connection, begin_transaction(connection, is_write=False):
            return function(connection, *args, **kwargs)

    def write[**P, T](
        self, function: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call `function(connection, ...)` in a write transaction. Returns once it is durable."""
        with self._use_connection() as connection, begin_transaction(connection):
            return function(connection, *args, **kwargs)

    def try_read[T](self, function: Callable[[Connection], T], timeout_seconds: float) -> T | None:
        """Like `read`, but return None if the store fails or another thread keeps it busy."""
        if not self._lock.acquire(timeout=timeout_seconds):
            return None
        try:
            return self.read(function)
        except StoreAccessError:
            return None
        finally:
            self._lock.release()

    def read_change_token(self) -> tuple[int, int]:
        """Return a value that changes when another process commits. Raises if it is damaged."""
        with self._use_connection() as connection:
            if self._is_damaged:
                raise StoreAccessError(StoreProblem.DAMAGED)
            return self._open_count, connection.execute("PRAGMA data_version").fetchone()[0]

    def write_snapshot(self, target: Connection) -> None:
        """Copy the database into `target`. Other threads may use the store between steps."""

        def finish_step(status: int, _remaining_pages: int, _total_pages: int) -> None:
            if status == SQLITE_BUSY:
                raise StoreAccessError(StoreProblem.LOCKED)
            self._lock.release()
            time.sleep(0.001)  # lets a waiting thread take the lock
            self._lock.acquire()

        with self._use_connection() as connection:
            connection.backup(target, pages=_SNAPSHOT_STEP_PAGES, progress=finish_step)

    def set_persistent(self, is_persistent: bool) -> None:
        """On switching it on, the visits of the temporary database are copied to the file."""
        with self._lock, translate_errors():
            if is_persistent == self.is_persistent:
                return
            if is_persistent and self._connection:
                with (
                    closing(self._open_database(is_file=True)) as target,
                    begin_transaction(target),
                ):
                    copy_visits(self._connection, target)
            self._close_connection()
            self.is_persistent = is_persistent

    def set_aside(self) -> Path:
        """Rename a damaged file, so that the next call starts an empty one."""
        with self._lock, translate_errors():
            if self.is_persistent:
                self._close_connection()
            return retained_copies.move_damaged_store(self.path)

    def delete_visit(self, key: str) -> None:
        self.write(repository.delete_visit, key)
        if self.is_persistent:
            with translate_errors():
                retained_copies.delete_safety_copy(self.data_directory)

    def delete_all(self) -> None:
        """Delete every visit, retained copy and temporary file, also while not persistent."""
        with self._lock, translate_errors():
            try:
                if not self.is_persistent:
                    self.write(repository.delete_all_visits)
                if self.path.exists():
                    self._delete_visits_in_file()
            finally:
                retained_copies.delete_all_copies(self.data_directory)
                self.scratch.delete_all()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._close_connection()
            self.scratch.close()

    def _delete_visits_in_file(self) -> None:
        try:
            with translate_errors():
                if self.is_persistent:
                    self.write(repository.delete_all_visits)
                    return
                with (
                    closing(self._open_database(is_file=True)) as connection,
                    begin_transaction(connection),
                ):
                    repository.delete_all_visits(connection)
        except StoreAccessError as error:
            # Without space for a journal, or without valid tables, only the whole file can go.
            if error.problem not in (StoreProblem.DAMAGED, StoreProblem.FULL):
                raise
            self.set_aside()

    @contextmanager
    def _use_connection(self) -> Iterator[Connection]:
        with self._lock:
            if self._is_closed:
                raise StoreAccessError(StoreProblem.UNAVAILABLE, "closed")
            try:
                with translate_errors():
                    if not self._connection:
                        self._connection = self._open_database(self.is_persistent)
                        self._open_count += 1
                    self._set_busy_timeout(self._connection)
                    yield self._connection
            except StoreAccessError as error:
                if error.problem == StoreProblem.LOCKED:
                    self._locked_at = time.monotonic()
                if error.problem == StoreProblem.DAMAGED and self._connection:
                    self._is_damaged = True
                if error.problem == StoreProblem.UNAVAILABLE and self.is_persistent:
                    self._close_connection()  # the file may have been moved or remounted
                raise

    def _open_database(self, is_file: bool) -> Connection:
        if is_file:
            self._prepare_directory()
        connection = connect(self.path if is_file else None)
        try:
            self._set_busy_timeout(connection)
            prepare_database(
                connection, lambda: retained_copies.create_safety_copy(self.path, self.scratch)
            )
        except BaseException:
            connection.close()
            raise
        return connection

    def _prepare_directory(self) -> None:
        self.data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # An existing file is not opened: closing any descriptor would drop SQLite's POSIX locks.
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        with suppress(OSError):
            self.scratch.delete_abandoned()
            retained_copies.delete_expired_copies(self.data_directory)

    def _set_busy_timeout(self, connection: Connection) -> None:
        timeout_seconds = database.BUSY_TIMEOUT_SECONDS
        if time.monotonic() - self._locked_at < _FAIL_FAST_PERIOD_SECONDS:
            timeout_seconds *= _FAIL_FAST_TIMEOUT_FRACTION
        connection.execute(f"PRAGMA busy_timeout = {round(timeout_seconds * 1000)}")

    def _close_connection(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._is_damaged = None, False
