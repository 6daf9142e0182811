"""The persistent queue of films whose results go to a DICOM archive. It holds no patient data."""

from dataclasses import dataclass
from enum import StrEnum
from sqlite3 import Connection, Row

_SELECT_ENTRIES = (
    "SELECT send_queue.*, visit_key FROM send_queue JOIN attachments ON attachment_key = key"
)
_RESET = (
    "state = 'waiting', revision = revision + 1, attempt_count = 0, next_attempt_at = 0, error = ''"
)


class SendState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"


@dataclass(frozen=True)
class SendEntry:
    id: int
    visit_key: str
    attachment_key: str
    destination: str
    state: SendState
    revision: int  # incremented when the entry is queued again, which voids an attempt under way
    attempt_count: int  # failed attempts
    next_attempt_at: float  # seconds since the epoch
    error: str


def enqueue(connection: Connection, attachment_key: str, destination: str) -> None:
    """Queue the film, or queue it again. Does nothing if it has been deleted."""
    connection.execute(
        "INSERT INTO send_queue (attachment_key, destination) "
        f"SELECT key, ? FROM attachments WHERE key = ? ON CONFLICT DO UPDATE SET {_RESET}",
        [destination, attachment_key],
    )


def enqueue_once(connection: Connection, attachment_key: str, destination: str) -> None:
    """Queue the film, unless it has an entry for `destination` in any state."""
    connection.execute(
        "INSERT OR IGNORE INTO send_queue (attachment_key, destination) VALUES (?, ?)",
        [attachment_key, destination],
    )


def requeue_visit(connection: Connection, visit_key: str) -> None:
    connection.execute(
        f"UPDATE send_queue SET {_RESET} "
        "WHERE attachment_key IN (SELECT key FROM attachments WHERE visit_key = ?)",
        [visit_key],
    )


def claim_due_entry(connection: Connection, now: float, lease_seconds: float) -> SendEntry | None:
    """Return the oldest due entry, and hide it from other senders for `lease_seconds`.

    An entry is due once its film has a result that will not be computed again.
    """
    row = connection.execute(
        f"{_SELECT_ENTRIES} WHERE state = 'waiting' AND next_attempt_at <= ? "
        "AND result IS NOT NULL AND NOT is_retryable ORDER BY next_attempt_at, id LIMIT 1",
        [now],
    ).fetchone()
    if not row:
        return None
    connection.execute(
        "UPDATE send_queue SET next_attempt_at = ? WHERE id = ?", [now + lease_seconds, row["id"]]
    )
    return _decode_entry(row)


def mark_sent(connection: Connection, entry: SendEntry) -> None:
    connection.execute(
        "UPDATE send_queue SET state = 'sent', error = '' WHERE id = ? AND revision = ?",
        [entry.id, entry.revision],
    )


def mark_failed(
    connection: Connection, entry: SendEntry, error: str, retry_at: float | None
) -> None:
    """With `retry_at` None, the entry stays failed until `retry_entries` is called."""
    state = SendState.FAILED if retry_at is None else SendState.WAITING
    connection.execute(
        "UPDATE send_queue SET state = ?, error = ?, next_attempt_at = ?, "
        "attempt_count = attempt_count + 1 WHERE id = ? AND revision = ?",
        [state, error, retry_at or 0, entry.id, entry.revision],
    )


def list_unsent_entries(connection: Connection, limit: int = 500) -> list[SendEntry]:
    """Return the failed entries, then the waiting ones, each oldest first."""
    cursor = connection.execute(
        f"{_SELECT_ENTRIES} WHERE state IN ('failed', 'waiting') ORDER BY state, id LIMIT ?",
        [limit],
    )
    return [_decode_entry(row) for row in cursor]


def count_entries(connection: Connection) -> dict[SendState, int]:
    counts = dict(connection.execute("SELECT state, count(*) FROM send_queue GROUP BY state"))
    return {state: counts.get(state, 0) for state in SendState}


def retry_entries(connection: Connection) -> None:
    """Make every unsent entry due now."""
    connection.execute(f"UPDATE send_queue SET {_RESET} WHERE state IN ('waiting', 'failed')")


def delete_entry(connection: Connection, entry_id: int) -> None:
    connection.execute("DELETE FROM send_queue WHERE id = ?", [entry_id])


def _decode_entry(row: Row) -> SendEntry:
    return SendEntry(
        id=row["id"],
        visit_key=row["visit_key"],
        attachment_key=row["attachment_key"],
        destination=row["destination"],
        state=SendState(row["state"]),
        revision=row["revision"],
        attempt_count=row["attempt_count"],
        next_attempt_at=row["next_attempt_at"],
        error=row["error"],
    )
