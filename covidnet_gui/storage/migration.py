"""Brings a database to the current format in one transaction."""

from collections.abc import Callable
from sqlite3 import Connection

from covidnet_gui.storage import format_1
from covidnet_gui.storage.database import begin_transaction, read_format_version
from covidnet_gui.storage.schema import FORMAT_VERSION, create_tables


def prepare_database(connection: Connection, create_safety_copy: Callable[[], None]) -> None:
    """Create the tables of an empty database, or migrate an older one after its safety copy."""
    version = read_format_version(connection)
    # Also syncs the directory, so that a power cut cannot roll back a commit.
    connection.execute("PRAGMA synchronous = EXTRA")
    if version == FORMAT_VERSION:
        return
    if version == 0:
        connection.execute("PRAGMA auto_vacuum = FULL")
    with begin_transaction(connection):
        version = read_format_version(connection)  # another process may have been first
        if version == 0:
            create_tables(connection)
        elif version == 1:
            create_safety_copy()
            create_tables(connection)
            _migrate_from_format_1(connection)


def _migrate_from_format_1(connection: Connection) -> None:
    for (case_id,) in connection.execute("SELECT id FROM cases ORDER BY moment").fetchall():
        row = connection.execute("SELECT * FROM cases WHERE id = ?", [case_id]).fetchone()
        format_1.copy_case(connection, row, connection)
        # Deleted at once, so that the next case reuses its pages and the file does not double.
        connection.execute("DELETE FROM cases WHERE id = ?", [case_id])
    connection.execute("DROP TABLE media")
    connection.execute("DROP TABLE cases")
