"""Copies visits from another database, and detects those that were damaged there."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from sqlite3 import Connection, Row

from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.storage import format_1, patients, repository
from covidnet_gui.storage.database import has_row, insert_row, read_format_version
from covidnet_gui.storage.visit_index import update_index

_ATTACHMENT_KEYS = "SELECT key FROM attachments WHERE visit_key = ?"
# The rows that make up one visit, parents first.
_VISIT_CONDITIONS = {
    "patients": "key = (SELECT patient_key FROM visits WHERE key = ?)",
    "visits": "key = ?",
    "attachments": "visit_key = ?",
    "originals": f"attachment_key IN ({_ATTACHMENT_KEYS})",
    "arrays": f"attachment_key IN ({_ATTACHMENT_KEYS})",
}
# What reading a damaged page, or a value of the wrong type, can raise.
_READ_ERRORS = (sqlite3.DatabaseError, IndexError, TypeError, AttributeError)


@dataclass(frozen=True)
class RestoreReport:
    restored_count: int
    skipped: tuple[str, ...]  # a description of each damaged visit


def write_checksums(backup: Connection) -> None:
    """Add a digest of each visit's rows to a backup."""
    backup.execute("DROP TABLE IF EXISTS checksums")  # a backup may have been used as the store
    backup.execute("CREATE TABLE checksums (visit_key TEXT PRIMARY KEY, digest BLOB NOT NULL)")
    for (key,) in backup.execute("SELECT key FROM visits").fetchall():
        backup.execute("INSERT INTO checksums VALUES (?, ?)", [key, _compute_digest(backup, key)])


def copy_visits(source: Connection, target: Connection) -> RestoreReport:
    """Insert the intact visits that `target` lacks. No visit in `target` is changed."""
    if read_format_version(source) == 1:
        return _copy_format_1_cases(source, target)
    digests = _read_digests(source)
    keys = [key for (key,) in source.execute("SELECT key FROM visits ORDER BY rowid")]
    restored_count, skipped = 0, []
    for key in dict.fromkeys([*keys, *(digests or ())]):
        if has_row(target, "visits", key):
            continue
        if _is_visit_intact(source, key, digests):
            _copy_visit(source, target, key)
            restored_count += 1
        else:
            skipped.append(_describe_stored_visit(source, key))
    with suppress(*_READ_ERRORS):
        for first_key, second_key in source.execute("SELECT * FROM distinct_patients"):
            patients.mark_distinct(target, first_key, second_key)
    return RestoreReport(restored_count, tuple(skipped))


def _copy_format_1_cases(source: Connection, target: Connection) -> RestoreReport:
    restored_count, skipped = 0, []
    for row in source.execute("SELECT * FROM cases"):
        if has_row(target, "visits", row["id"]):
            continue
        if format_1.is_case_intact(source, row):
            format_1.copy_case(source, row, target)
            restored_count += 1
        else:
            skipped.append(_describe_visit(format_1.decode_case(row)))
    return RestoreReport(restored_count, tuple(skipped))


def _read_digests(source: Connection) -> dict[str, bytes] | None:
    """Return None for a database that is not a backup, such as a store that was set aside."""
    if not source.execute("SELECT 1 FROM sqlite_schema WHERE name = 'checksums'").fetchone():
        return None
    return dict(source.execute("SELECT visit_key, digest FROM checksums"))


def _iterate_visit_rows(connection: Connection, key: str) -> Iterator[tuple[str, Row]]:
    for table, condition in _VISIT_CONDITIONS.items():
        query = f"SELECT * FROM {table} WHERE {condition} ORDER BY rowid"
        yield from ((table, row) for row in connection.execute(query, [key]))


def _compute_digest(connection: Connection, key: str) -> bytes:
    digest = hashlib.sha256()
    for _table, row in _iterate_visit_rows(connection, key):
        for name, value in dict(row).items():
            content = value if isinstance(value, bytes) else ascii(value).encode()
            digest.update(f"{name}:{len(content)}:".encode())
            digest.update(content)
    return digest.digest()


def _is_visit_intact(source: Connection, key: str, digests: dict[str, bytes] | None) -> bool:
    try:
        digest = _compute_digest(source, key)
        visit = repository.load_visit(source, key, with_media=False)
        if not visit or not has_row(source, "patients", visit.patient.key):
            return False
    except _READ_ERRORS:
        return False
    return digests is None or digests.get(key) == digest


def _copy_visit(source: Connection, target: Connection, key: str) -> None:
    # `target` may have the patient already, or a file that has since been moved.
    existing_keys = set()
    for table, row in _iterate_visit_rows(source, key):
        is_content = table in ("originals", "arrays")
        if not is_content and has_row(target, table, row["key"]):
            existing_keys.add(row["key"])
        elif not is_content or row["attachment_key"] not in existing_keys:
            # The column names come from `target`, since `source` is not trusted.
            names = target.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall()
            insert_row(target, table, {name: row[name] for (name,) in names})
    update_index(target, repository.require_visit(target, key))


def _describe_stored_visit(source: Connection, key: str) -> str:
    with suppress(*_READ_ERRORS):
        if visit := repository.load_visit(source, key, with_media=False):
            return _describe_visit(visit)
    return _("Unidentified visit")


def _describe_visit(visit: Visit) -> str:
    identity = f"{visit.patient.name} {visit.patient.patient_id}".strip() or visit.file_name
    return f"{identity} ({visit.created_at:%Y-%m-%d %H:%M})"
