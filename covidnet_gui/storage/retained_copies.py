"""Copies of the store in the data directory: before a migration, or set aside as damaged."""

import time
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from covidnet_gui.storage.database import connect
from covidnet_gui.storage.scratch import ScratchDirectory

SAFETY_COPY_NAME = "cases.format-1.sqlite"
_DAMAGED_STORE_PATTERN = "cases.damaged-*"
_RETENTION_PERIODS = {
    SAFETY_COPY_NAME: timedelta(days=30),
    _DAMAGED_STORE_PATTERN: timedelta(days=90),
}


def create_safety_copy(store_path: Path, scratch: ScratchDirectory) -> None:
    with scratch.open_temporary(SAFETY_COPY_NAME) as temporary_path:
        with closing(connect(store_path)) as source, closing(connect(temporary_path)) as copy:
            source.backup(copy)
        temporary_path.replace(store_path.with_name(SAFETY_COPY_NAME))


def move_damaged_store(store_path: Path) -> Path:
    """Rename the store and its journal, and return the new path."""
    target = store_path.with_name(f"cases.damaged-{datetime.now():%Y-%m-%d-%H%M%S-%f}.sqlite")
    store_path.rename(target)
    target.touch()  # starts the retention period
    journal = Path(f"{store_path}-journal")
    if journal.exists():
        journal.rename(f"{target}-journal")
    return target


def delete_expired_copies(data_directory: Path) -> None:
    for pattern, period in _RETENTION_PERIODS.items():
        for path in data_directory.glob(pattern):
            if time.time() - path.stat().st_mtime > period.total_seconds():
                path.unlink(missing_ok=True)


def delete_safety_copy(data_directory: Path) -> None:
    (data_directory / SAFETY_COPY_NAME).unlink(missing_ok=True)


def delete_all_copies(data_directory: Path) -> None:
    for pattern in _RETENTION_PERIODS:
        for path in data_directory.glob(pattern):
            path.unlink(missing_ok=True)
