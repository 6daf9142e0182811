"""Temporary files that may hold patient data. What a killed process leaves is deleted later."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Lock

from covidnet_gui.common.atomic_write import TEMPORARY_PREFIX, open_atomic
from covidnet_gui.domain.patient import generate_key

_LINK_NAME = "external-directory"


class ScratchDirectory:
    """A subdirectory of `root` for this process, which holds a file lock while it is in use."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._directory = root / generate_key()
        self._mutex = Lock()
        self._file_lock: sqlite3.Connection | None = None

    def create_path(self, name: str) -> Path:
        """Return an unused path with this file name, in a private directory."""
        with self._mutex:
            self._root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._root.mkdir(mode=0o700, exist_ok=True)
            self._file_lock = self._file_lock or _acquire_file_lock(self._directory)
        directory = self._directory / generate_key()
        directory.mkdir(mode=0o700, parents=True)
        return directory / name

    def contains(self, path: Path) -> bool:
        return self._directory in path.parents

    def delete_path(self, path: Path) -> None:
        """Delete a path from `create_path`. Any other path is left alone."""
        if self.contains(path):
            shutil.rmtree(path.parent, ignore_errors=True)

    @contextmanager
    def open_temporary(self, name: str) -> Iterator[Path]:
        path = self.create_path(name)
        try:
            path.touch(0o600)
            yield path
        finally:
            self.delete_path(path)

    @contextmanager
    def open_atomic(self, target: Path) -> Iterator[Path]:
        """Like `atomic_write.open_atomic`, and records where the partial file is."""
        with self.open_temporary(_LINK_NAME) as link, open_atomic(target) as temporary_path:
            link.write_bytes(os.fsencode(temporary_path.parent.absolute()))
            yield temporary_path

    def delete_abandoned(self) -> None:
        """Delete the files of processes that have ended."""
        for directory in self._list_directories():
            with suppress(sqlite3.Error):  # its process is running
                _acquire_file_lock(directory).close()
                if _delete_linked_directories(directory):
                    _delete_directory(directory)

    def delete_all(self) -> None:
        """Delete the files of every process."""
        for directory in self._list_directories():
            _delete_linked_directories(directory)
            shutil.rmtree(directory, ignore_errors=True)

    def close(self) -> None:
        with self._mutex:
            if self._file_lock:
                self._file_lock.close()
                self._file_lock = None
                _delete_directory(self._directory)

    def _list_directories(self) -> list[Path]:
        return list(self._root.glob("*/"))


def _acquire_file_lock(directory: Path) -> sqlite3.Connection:
    """SQLite's file lock is portable, and the system releases it when its process ends."""
    connection = sqlite3.connect(
        directory.with_suffix(".lock"), timeout=0, autocommit=True, check_same_thread=False
    )
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        with closing(connection):
            raise
    return connection


def _delete_linked_directories(directory: Path) -> bool:
    """Returns False if one of them is on a drive that is not mounted."""
    is_complete = True
    for link in directory.glob(f"*/{_LINK_NAME}"):
        linked_directory = Path(os.fsdecode(link.read_bytes()))
        if linked_directory.name.startswith(TEMPORARY_PREFIX):
            shutil.rmtree(linked_directory, ignore_errors=True)
            is_complete &= linked_directory.parent.exists()
    if not is_complete:  # keep only the links, for a later attempt
        for path in directory.glob("*/*"):
            if path.name != _LINK_NAME:
                path.unlink()
    return is_complete


def _delete_directory(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    with suppress(OSError):
        directory.with_suffix(".lock").unlink()
