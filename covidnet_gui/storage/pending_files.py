"""The stored files that await analysis."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from sqlite3 import Connection

from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.visit import PendingFile
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.storage import rows
from covidnet_gui.storage.attachments import find_visit_key, load_original
from covidnet_gui.storage.repository import require_visit, write_visit

_PENDING_ROWS = "attachments WHERE result IS NULL AND key NOT IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True)
class PendingJob:
    file: PendingFile
    content: bytes | None
    attempt_count: int  # earlier analyses that were started and never ended


def start_next_job(connection: Connection, excluded_keys: Collection[str]) -> PendingJob | None:
    """Return the oldest of the least-attempted files, and count the attempt."""
    row = connection.execute(
        f"SELECT * FROM {_PENDING_ROWS} ORDER BY attempt_count, rowid LIMIT 1",
        [json.dumps(list(excluded_keys))],
    ).fetchone()
    if not row:
        return None
    connection.execute(
        "UPDATE attachments SET attempt_count = attempt_count + 1 WHERE key = ?", [row["key"]]
    )
    content = load_original(connection, row["key"])
    return PendingJob(rows.decode_pending_file(row), content, row["attempt_count"])


def has_pending_files(connection: Connection, excluded_keys: Collection[str]) -> bool:
    query = f"SELECT 1 FROM {_PENDING_ROWS} LIMIT 1"
    return bool(connection.execute(query, [json.dumps(list(excluded_keys))]).fetchone())


def reset_attempts(connection: Connection, attachment_key: str) -> None:
    connection.execute("UPDATE attachments SET attempt_count = 0 WHERE key = ?", [attachment_key])


def store_result(
    connection: Connection, attachment_key: str, analysis: XrayAnalysis | CoughAnalysis
) -> str | None:
    """Return the visit's key, or None if the file was deleted or analyzed in the meantime."""
    visit_key = find_visit_key(connection, attachment_key)
    if not visit_key:
        return None
    stored = require_visit(connection, visit_key)
    visit = stored.complete_file(attachment_key, analysis)
    if visit is stored:
        return None
    write_visit(connection, visit, stored)
    reset_attempts(connection, attachment_key)
    return visit_key


def requeue_retryable_files(connection: Connection) -> None:
    """Make the files pending again that failed for lack of a model or by an internal error."""
    cursor = connection.execute(
        "SELECT * FROM attachments WHERE is_retryable "
        "AND EXISTS (SELECT 1 FROM originals WHERE attachment_key = key)"
    )
    for row in cursor.fetchall():
        stored = require_visit(connection, row["visit_key"])
        write_visit(connection, stored.put_file(rows.decode_pending_file(row)), stored)
