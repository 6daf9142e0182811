"""Chooses the patient and the visit of a file that the user did not assign to one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.assessment import get_program_failure
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.identity import (
    create_patient,
    identities_conflict,
    identities_match,
    is_identifiable,
)
from covidnet_gui.domain.visit import Attachment, Visit, VisitFile
from covidnet_gui.domain.xray_result import XrayOutcome
from covidnet_gui.storage import rows
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.patients import find_matching_patient
from covidnet_gui.storage.repository import require_visit, write_visit


class Receipt(NamedTuple):
    visit_key: str
    attachment_key: str
    is_duplicate: bool


def find_duplicate(
    connection: Connection, file: VisitFile, originals: Mapping[str, bytes]
) -> Receipt | None:
    """Find a stored file with the same content, or the same instance of the same patient.

    `originals` maps the key of `file` to its content.
    """
    if not file.content_hash:
        return None
    row = connection.execute(
        "SELECT visit_key, key FROM attachments WHERE content_hash = ? AND kind = ?",
        [file.content_hash, file.kind],
    ).fetchone()
    if row:
        return Receipt(row["visit_key"], row["key"], is_duplicate=True)
    # De-identification tools may give the films of different people the same UIDs.
    if file.metadata.instance_uid and is_identifiable(create_patient(file.metadata)):
        content = originals.get(file.key, b"")
        for visit_key, stored_file in iterate_study_files(connection, file.metadata):
            is_same_instance = stored_file.metadata.instance_uid == file.metadata.instance_uid
            if is_same_instance and not _is_incomplete(connection, stored_file.key, content):
                return Receipt(visit_key, stored_file.key, is_duplicate=True)
    return None


def iterate_study_files(
    connection: Connection, metadata: DicomMetadata
) -> Iterator[tuple[str, VisitFile]]:
    """Yield the visit key and each stored film whose tags have this study and identity."""
    if not metadata.study_uid:
        return
    patient = create_patient(metadata)
    cursor = connection.execute(
        "SELECT * FROM attachments WHERE study_uid = ?", [metadata.study_uid]
    )
    for row in cursor.fetchall():
        file = rows.decode_pending_file(row)
        if identities_match(patient, create_patient(file.metadata)):
            yield row["visit_key"], file


def add_files(
    connection: Connection,
    files: Sequence[VisitFile],
    originals: Mapping[str, bytes],
    is_prior: bool = False,
) -> Receipt:
    """Store one patient's files, the film first. The receipt is that of `files[0]`.

    With `is_prior`, a new visit takes the film's acquisition time instead of the current time.
    """
    metadata = files[0].metadata
    duplicate = find_duplicate(connection, files[0], originals)
    if duplicate:
        stored: Visit | None = require_visit(connection, duplicate.visit_key)
        files = [file for file in files[1:] if not find_duplicate(connection, file, originals)]
    else:
        stored = _find_study_visit(connection, metadata)
    visit = stored or _create_visit(connection, metadata, is_prior)
    if files:
        all_files = [*visit.files.values(), *files]
        write_visit(connection, visit.replace_files(all_files), stored, originals)
    return duplicate or Receipt(visit.key, files[0].key, is_duplicate=False)


def _is_incomplete(connection: Connection, stored_key: str, content: bytes) -> bool:
    """True if the stored copy of an instance is damaged, so that `content` must be accepted."""
    stored_content = load_original(connection, stored_key) or b""
    if stored_content.endswith(b"\0") and content.startswith(stored_content.rstrip(b"\0")):
        return True  # a preallocated file that was read before its writer had finished
    row = connection.execute("SELECT * FROM attachments WHERE key = ?", [stored_key]).fetchone()
    file = rows.decode_file(row)
    if isinstance(file, Attachment) and not get_program_failure(file.analysis.result):
        return bool(file.analysis.result.outcome == XrayOutcome.ERROR)
    return not _can_decode(MemoryPath(file.file, stored_content))


def _can_decode(path: Path) -> bool:
    from covidnet_gui.xray.loader import load_radiograph  # imports NumPy

    try:
        load_radiograph(path)
    except UnreadableError:
        return False
    return True


def _find_study_visit(connection: Connection, metadata: DicomMetadata) -> Visit | None:
    patient = create_patient(metadata)
    if not is_identifiable(patient):
        return None
    for visit_key, _ in iterate_study_files(connection, metadata):
        visit = require_visit(connection, visit_key)
        if not identities_conflict(visit.patient, patient):
            return visit
    return None


def _create_visit(connection: Connection, metadata: DicomMetadata, is_prior: bool) -> Visit:
    patient = create_patient(metadata)
    visit = Visit(patient=find_matching_patient(connection, patient) or patient)
    if is_prior:
        with suppress(ValueError, OverflowError, OSError):
            acquired_at = datetime.fromisoformat(metadata.acquired_at or metadata.study_date)
            return replace(visit, created_at=acquired_at.astimezone())
    return visit
