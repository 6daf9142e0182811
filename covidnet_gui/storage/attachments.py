"""The rows of films and recordings, with their original bytes and their arrays."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection
from typing import Any

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.visit import Attachment, FileKind, Visit, VisitFile
from covidnet_gui.storage import media, rows
from covidnet_gui.storage.database import write_row

MAX_ORIGINAL_BYTES = 999_000_000  # SQLite limits a row to 10**9 bytes


def load_files(connection: Connection, visit_key: str) -> list[VisitFile]:
    """Return the visit's files, oldest first, without arrays."""
    cursor = connection.execute(
        "SELECT * FROM attachments WHERE visit_key = ? ORDER BY rowid", [visit_key]
    )
    return sorted(map(rows.decode_file, cursor), key=lambda file: file.added_at)


def load_original(connection: Connection, attachment_key: str) -> bytes | None:
    row = connection.execute(
        "SELECT content FROM originals WHERE attachment_key = ?", [attachment_key]
    ).fetchone()
    return bytes(row["content"]) if row else None


def has_original(connection: Connection, attachment_key: str) -> bool:
    query = "SELECT 1 FROM originals WHERE attachment_key = ?"
    return bool(connection.execute(query, [attachment_key]).fetchone())


def find_visit_key(connection: Connection, attachment_key: str) -> str | None:
    query = "SELECT visit_key FROM attachments WHERE key = ?"
    row = connection.execute(query, [attachment_key]).fetchone()
    return str(row["visit_key"]) if row else None


def load_arrays(connection: Connection, attachment: Attachment[Any]) -> Attachment[Any]:
    row = connection.execute(
        "SELECT content, heatmap FROM arrays WHERE attachment_key = ?", [attachment.key]
    ).fetchone()
    if not row:
        return attachment
    analysis = media.decode_media(attachment.analysis, row["content"], row["heatmap"])
    if (
        isinstance(analysis, CoughAnalysis)
        and analysis.samples is None
        and (original := load_original(connection, attachment.key))
    ):
        with suppress(UnreadableError):
            analysis = media.decode_original_recording(analysis, original)
    return replace(attachment, analysis=analysis)


def write_files(
    connection: Connection, visit: Visit, stored: Visit | None, originals: Mapping[str, bytes]
) -> None:
    """Make the rows match `visit.files`. `originals` maps a new file's key to its content."""
    stored_files = stored.files if stored else {}
    for key in stored_files.keys() - visit.files.keys():
        connection.execute("DELETE FROM attachments WHERE key = ?", [key])
    for key, file in visit.files.items():
        stored_file = stored_files.get(key)
        if file is stored_file:
            continue
        columns = rows.encode_file(file, visit.key)
        stored_columns = rows.encode_file(stored_file, visit.key) if stored_file else None
        write_row(connection, "attachments", columns, stored_columns)
        if not stored_file and key in originals and len(originals[key]) <= MAX_ORIGINAL_BYTES:
            connection.execute("INSERT INTO originals VALUES (?, ?)", [key, originals[key]])
        if isinstance(file, Attachment) and not isinstance(stored_file, Attachment):
            _write_arrays(connection, file)


def write_encoded_arrays(
    connection: Connection, attachment_key: str, content: bytes | None, heatmap: bytes | None
) -> None:
    connection.execute("REPLACE INTO arrays VALUES (?, ?, ?)", [attachment_key, content, heatmap])


def _write_arrays(connection: Connection, attachment: Attachment[Any]) -> None:
    content, heatmap = media.encode_media(attachment.analysis)
    if not content:
        return
    if attachment.kind == FileKind.COUGH and has_original(connection, attachment.key):
        content = None  # decoded from the much smaller original on load
    write_encoded_arrays(connection, attachment.key, content, heatmap)
