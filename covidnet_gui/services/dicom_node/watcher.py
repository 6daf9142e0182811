"""Imports the films that appear in a directory. It only ever reads that directory."""

import hashlib
import logging
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

from covidnet_gui.common import file_types, limits
from covidnet_gui.common.errors import InputError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.dicom.network.limits import MAX_OBJECT_BYTES
from covidnet_gui.messages.translation import N_, _
from covidnet_gui.xray.loader import load_radiograph

logger = logging.getLogger(__name__)

LEDGER_FILE_NAME = "dicom-watch.ledger"
POLL_INTERVAL_SECONDS = 1
SETTLE_SECONDS = 2  # a file is read once its size and modification time have held this long
INCOMPLETE_TIMEOUT_SECONDS = 120  # an undecodable file is then imported, and shows as an error
ZERO_TAIL_BYTES = 4096
ZERO_TAIL_SETTLE_SECONDS = 10
MAX_ZERO_TAIL_FRACTION = (
    0.2  # a longer tail may hide part of the lungs, so it waits for the timeout
)
MAX_SCAN_TIME_FRACTION = 0.1
_IGNORED_SUFFIXES = (".tmp", ".part", ".partial", ".filepart", ".crdownload", ".pdf")

_DIRECTORY_MISSING = N_("The watched folder cannot be read. Is its drive connected?")
_TOO_MANY_FILES = N_("The watched folder holds too many files. Move the old ones elsewhere.")
_FILE_UNREADABLE = N_("A file in the watched folder cannot be opened, or is too large.")


@dataclass
class _Candidate:
    first_seen_at: float
    next_attempt_at: float
    is_unreadable: bool = False


class DirectoryWatcher:
    """A ledger of hashes records what was imported, so a deleted visit does not return."""

    def __init__(
        self,
        directory: Path,
        data_directory: Path,
        import_file: Callable[[Path], object],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._directory = directory.resolve()
        self._data_directory = data_directory.resolve()
        self._import_file = import_file
        self._clock = clock
        self._ledger_path = data_directory / LEDGER_FILE_NAME
        self._ledger_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._ledger_path.touch(0o600)
        self._imported = set(self._ledger_path.read_text("ascii", "ignore").split())
        self._candidates: dict[str, _Candidate] = {}
        self._problem: str | None = None

    def describe_problem(self) -> str:
        return _(self._problem) if self._problem else ""

    def poll(self, is_cancelled: Callable[[], bool] = lambda: False) -> float:
        """Import the files that are ready. Return the seconds until the next poll."""
        started_at = self._clock()
        new_files: dict[str, Path] = {}
        is_readable = self._directory.is_dir() and os.access(self._directory, os.R_OK)
        problem = None if is_readable else _DIRECTORY_MISSING
        for index, (path, signature) in enumerate(self._scan_files()):
            if index >= limits.MAX_FILE_COUNT:
                problem = _TOO_MANY_FILES
                break
            if signature not in self._imported:
                new_files[signature] = path
        now = self._clock()
        self._candidates = {
            signature: self._candidates.get(signature) or _Candidate(now, now + SETTLE_SECONDS)
            for signature in new_files
        }
        for signature, candidate in self._candidates.items():
            if candidate.next_attempt_at <= now and not is_cancelled():
                self._try_import(new_files[signature], signature, candidate)
            if candidate.is_unreadable:
                problem = problem or _FILE_UNREADABLE
        if problem and problem != self._problem:
            logger.warning("%s", _(problem))
        self._problem = problem
        return max(POLL_INTERVAL_SECONDS, (now - started_at) / MAX_SCAN_TIME_FRACTION)

    def _scan_files(self) -> Iterator[tuple[Path, str]]:
        for parent, directory_names, file_names in self._directory.walk():
            directory_names[:] = [
                name
                for name in directory_names
                if not name.startswith(".") and parent / name != self._data_directory
            ]
            for name in sorted(file_names):
                is_ignored = name.startswith(".") or name.lower().endswith(_IGNORED_SUFFIXES)
                if not is_ignored and (signature := _compute_signature(parent / name)):
                    yield parent / name, signature

    def _try_import(self, path: Path, signature: str, candidate: _Candidate) -> None:
        age_seconds = self._clock() - candidate.first_seen_at
        # The interval between attempts doubles, up to a quarter of the timeout.
        candidate.next_attempt_at = self._clock() + min(age_seconds, INCOMPLETE_TIMEOUT_SECONDS / 4)
        try:
            snapshot = _read_film(path)
        except OSError:  # on Windows, also a file that its writer holds open
            candidate.is_unreadable = age_seconds >= INCOMPLETE_TIMEOUT_SECONDS
            return
        candidate.is_unreadable = False
        if _compute_signature(path) != signature:
            return
        if snapshot:
            ready_at = candidate.first_seen_at + _compute_settle_seconds(snapshot)
            if self._clock() < ready_at:
                candidate.next_attempt_at = min(candidate.next_attempt_at, ready_at)
                return
            self._import_file(snapshot)
        self._imported.add(signature)
        with self._ledger_path.open("a", encoding="ascii") as ledger:
            ledger.write(f"\n{signature}")


def _compute_signature(path: Path) -> str | None:
    """None for a file that has vanished or is not a regular file."""
    try:
        status = path.stat()
    except OSError:
        return None
    identity = ascii((str(path), status.st_size, status.st_mtime_ns)).encode()
    return hashlib.sha256(identity).hexdigest()[:32] if S_ISREG(status.st_mode) else None


def _read_film(path: Path) -> MemoryPath | None:
    """None for a file that is not a film by its content or its name."""
    with path.open("rb") as file:
        if not file_types.is_image(path) and path.suffix.lower() not in file_types.IMAGE_SUFFIXES:
            return None
        if os.fstat(file.fileno()).st_size > MAX_OBJECT_BYTES:
            raise OSError(f"The file exceeds MAX_OBJECT_BYTES, {MAX_OBJECT_BYTES}.")
        return MemoryPath(path.name, file.read())


def _compute_settle_seconds(path: Path) -> float:
    """Return the seconds for which a file must be unchanged, given that its writer may pause."""
    try:
        load_radiograph(path)
    except InputError:
        return INCOMPLETE_TIMEOUT_SECONDS
    # A preallocated file decodes before it is complete. A black border ends in zeros as well.
    content = path.read_bytes()
    zero_count = len(content) - len(content.rstrip(b"\0"))
    if zero_count < ZERO_TAIL_BYTES:
        return 0
    is_long_tail = zero_count > MAX_ZERO_TAIL_FRACTION * len(content)
    return INCOMPLETE_TIMEOUT_SECONDS if is_long_tail else ZERO_TAIL_SETTLE_SECONDS
