"""Errors of the store, classified so that a caller can offer the right remedy."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from covidnet_gui.common.errors import StoreError, describe_os_error
from covidnet_gui.messages.translation import N_, _


class StoreProblem(StrEnum):
    DAMAGED = "damaged"
    LOCKED = "locked"
    NEWER = "newer"
    FULL = "full"
    UNAVAILABLE = "unavailable"


_MESSAGES = {
    StoreProblem.DAMAGED: N_("The stored visits are damaged."),
    StoreProblem.LOCKED: N_("Another program has locked the stored visits."),
    StoreProblem.NEWER: N_("The visits were saved by a newer COVIDNet. Update to open them."),
    StoreProblem.FULL: N_("The disk is full, so visits cannot be saved. Free some space."),
    StoreProblem.UNAVAILABLE: N_("The visits could not be read or saved: {cause}."),
}
_PROBLEMS_BY_RESULT_CODE = {
    sqlite3.SQLITE_CORRUPT: StoreProblem.DAMAGED,
    sqlite3.SQLITE_NOTADB: StoreProblem.DAMAGED,
    sqlite3.SQLITE_ERROR: StoreProblem.DAMAGED,  # a missing table or column
    sqlite3.SQLITE_BUSY: StoreProblem.LOCKED,
    sqlite3.SQLITE_FULL: StoreProblem.FULL,
}
_PRIMARY_RESULT_CODE_MASK = 0xFF


class StoreAccessError(StoreError):
    def __init__(self, problem: StoreProblem, cause: str = "") -> None:
        self.problem = problem
        super().__init__(_(_MESSAGES[problem]).format(cause=cause))


class RecordNotFoundError(StoreError):
    def __init__(self) -> None:
        super().__init__(_("This visit or file has been deleted."))


class PassphraseError(StoreError):
    """A backup is encrypted, and the passphrase is missing or wrong."""


@contextmanager
def translate_errors() -> Iterator[None]:
    """Re-raise SQLite and file system errors as `StoreAccessError`."""
    try:
        yield
    except sqlite3.Error as error:
        result_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_MISUSE)
        problem = _PROBLEMS_BY_RESULT_CODE.get(
            result_code & _PRIMARY_RESULT_CODE_MASK, StoreProblem.UNAVAILABLE
        )
        raise StoreAccessError(problem, str(error)) from error
    except OSError as error:
        problem = StoreProblem.FULL if error.errno == errno.ENOSPC else StoreProblem.UNAVAILABLE
        raise StoreAccessError(problem, describe_os_error(error)) from error
