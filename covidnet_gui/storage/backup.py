"""Writes and restores backups. A backup is a copy of the store with checksums, maybe encrypted."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection

from covidnet_gui.common.errors import StoreError
from covidnet_gui.domain.visit import get_current_time
from covidnet_gui.messages.translation import _
from covidnet_gui.storage import encryption
from covidnet_gui.storage.database import begin_transaction, connect, read_format_version
from covidnet_gui.storage.errors import (
    PassphraseError,
    StoreAccessError,
    StoreProblem,
    translate_errors,
)
from covidnet_gui.storage.rows import decode_time
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.visit_copy import RestoreReport, copy_visits, write_checksums

_LAST_BACKUP_PROPERTY = "last_backup_at"


def write_backup(store: Store, path: Path, passphrase: str | None) -> None:
    """With `passphrase` None, the backup is not encrypted."""
    if passphrase == "":
        raise PassphraseError(_("The passphrase is empty."))
    reject_store_path(store, path)
    started_at = get_current_time()
    with translate_errors(), store.scratch.open_atomic(path) as output_path:
        if passphrase is None:
            _write_snapshot(store, output_path)
        else:
            # The plaintext stays in the data directory, and never reaches the backup's drive.
            with store.scratch.open_temporary("snapshot") as snapshot_path:
                _write_snapshot(store, snapshot_path)
                with snapshot_path.open("rb") as source, output_path.open("wb") as target:
                    encryption.encrypt_stream(source, target, passphrase)
    with suppress(StoreAccessError):  # the backup itself is complete
        store.write(_write_last_backup_time, started_at)


def restore_backup(store: Store, path: Path, passphrase: str | None) -> RestoreReport:
    """Add the backup's visits that the store lacks, in one transaction."""
    if not path.is_file():
        raise StoreError(_("{file} was not found.").format(file=path.name))
    reject_store_path(store, path)

    def copy_backup(target: Connection, source_path: Path) -> RestoreReport:
        with (
            _translate_backup_errors(path),
            closing(connect(source_path, is_read_only=True)) as (source),
        ):
            source.execute("PRAGMA trusted_schema = OFF")
            if not read_format_version(source):
                raise StoreAccessError(StoreProblem.DAMAGED)
            return copy_visits(source, target)

    with _open_plaintext(store, path, passphrase) as plaintext_path:
        return store.write(copy_backup, plaintext_path)


def replace_damaged_store(store: Store) -> Path:
    """Set the store's file aside, and copy its readable visits into an empty one."""
    damaged_path = store.set_aside()
    with suppress(StoreError):
        restore_backup(store, damaged_path, None)
    return damaged_path


def read_last_backup_time(connection: Connection) -> datetime | None:
    query = "SELECT value FROM properties WHERE name = ?"
    row = connection.execute(query, [_LAST_BACKUP_PROPERTY]).fetchone()
    return decode_time(row["value"]) if row else None


def reject_store_path(store: Store, path: Path) -> None:
    if path.exists() and store.path.exists() and path.samefile(store.path):
        raise StoreError(_("That file holds the stored visits themselves. Choose another."))


def _write_snapshot(store: Store, path: Path) -> None:
    with closing(connect(path)) as snapshot:
        store.write_snapshot(snapshot)
        with begin_transaction(snapshot):
            write_checksums(snapshot)


def _write_last_backup_time(connection: Connection, time: datetime) -> None:
    connection.execute(
        "REPLACE INTO properties VALUES (?, ?)", [_LAST_BACKUP_PROPERTY, time.isoformat()]
    )


@contextmanager
def _open_plaintext(store: Store, path: Path, passphrase: str | None) -> Iterator[Path]:
    with translate_errors():
        if not encryption.is_encrypted(path):
            yield path
            return
        if not passphrase:
            raise PassphraseError(_("This backup is encrypted. Enter its passphrase."))
        with store.scratch.open_temporary("backup") as plaintext_path:
            with (
                _translate_backup_errors(path),
                path.open("rb") as source,
                plaintext_path.open("wb") as target,
            ):
                encryption.decrypt_stream(source, target, passphrase)
            yield plaintext_path


@contextmanager
def _translate_backup_errors(path: Path) -> Iterator[None]:
    """Attribute damage to the backup, so that the store is not reported as damaged."""
    try:
        try:
            with translate_errors():
                yield
        except (IndexError, TypeError, AttributeError, UnicodeDecodeError) as error:
            # A changed byte in the schema or in a value's type code.
            raise StoreAccessError(StoreProblem.DAMAGED) from error
    except StoreAccessError as error:
        if error.problem == StoreProblem.NEWER:
            message = _("{file} was saved by a newer COVIDNet. Update to open it.")
        elif error.problem == StoreProblem.DAMAGED:
            message = _("{file} is damaged, or is not a COVIDNet backup. Nothing was restored.")
        else:
            raise
        raise StoreError(message.format(file=path.name)) from error
