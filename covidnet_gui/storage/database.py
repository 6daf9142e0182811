"""SQLite connections, transactions and statements that every table module shares."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Connection

from covidnet_gui.storage.errors import StoreAccessError, StoreProblem
from covidnet_gui.storage.schema import APPLICATION_ID, FORMAT_VERSION

BUSY_TIMEOUT_SECONDS = 5.0


def connect(path: Path | None, *, is_read_only: bool = False) -> Connection:
    """Open the database at `path`; with None, one that SQLite deletes when it is closed."""
    uri = ""
    if path:
        # The empty authority keeps the host of a UNC path inside the URI's path.
        location = path.absolute().as_uri().removeprefix("file:").removeprefix("///")
        uri = f"file://{location if location.startswith('//') else '/' + location}"
        uri += "?mode=ro" if is_read_only else ""
    connection = sqlite3.connect(
        uri, timeout=BUSY_TIMEOUT_SECONDS, autocommit=True, check_same_thread=False, uri=True
    )
    connection.row_factory = sqlite3.Row
    # A changed byte in one text must not make every query that reads its row fail.
    connection.text_factory = lambda content: content.decode(errors="replace")
    # The default rollback journal is deleted at each commit, whereas a write-ahead log would
    # retain a deleted patient's pages.
    connection.executescript("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
    return connection


@contextmanager
def begin_transaction(connection: Connection, *, is_write: bool = True) -> Iterator[None]:
    connection.execute("BEGIN IMMEDIATE" if is_write else "BEGIN")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def read_format_version(connection: Connection) -> int:
    """Return 0 for an empty file. Raises if it is another program's or a newer release's."""
    application_id, version, table_count = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
        "FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if not table_count:
        return 0
    if application_id != APPLICATION_ID or version < 1:
        raise StoreAccessError(StoreProblem.DAMAGED)
    if version > FORMAT_VERSION:
        raise StoreAccessError(StoreProblem.NEWER)
    return int(version)


def insert_row(connection: Connection, table: str, columns: Mapping[str, object]) -> int | None:
    """Return the rowid. `table` and the keys of `columns` must not come from user input."""
    placeholders = ", ".join("?" for _ in columns)
    statement = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({placeholders})"
    return connection.execute(statement, list(columns.values())).lastrowid


def write_row(
    connection: Connection,
    table: str,
    columns: Mapping[str, object],
    stored_columns: Mapping[str, object] | None,
) -> bool:
    """Insert a row, or update the columns that differ. Returns False if none does.

    A stored value that this release could not decode is thus never overwritten by its default.
    """
    if stored_columns is None:
        insert_row(connection, table, columns)
        return True
    changes = {name: value for name, value in columns.items() if value != stored_columns[name]}
    if changes:
        assignments = ", ".join(f"{name} = ?" for name in changes)
        statement = f"UPDATE {table} SET {assignments} WHERE key = ?"
        connection.execute(statement, [*changes.values(), columns["key"]])
    return bool(changes)


def has_row(connection: Connection, table: str, key: str) -> bool:
    return bool(connection.execute(f"SELECT 1 FROM {table} WHERE key = ?", [key]).fetchone())
