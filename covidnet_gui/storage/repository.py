"""Loads, writes and deletes visits. The caller owns the transaction."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from sqlite3 import Connection
from typing import Any

from covidnet_gui.domain.identity import identities_conflict, identities_match
from covidnet_gui.domain.patient import Patient, generate_key
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.visit_merge import merge_visits
from covidnet_gui.storage import attachments, patients, rows, send_queue
from covidnet_gui.storage.database import write_row
from covidnet_gui.storage.errors import RecordNotFoundError
from covidnet_gui.storage.visit_index import update_index

MAX_EARLIER_VISIT_COUNT = 200


def load_visit(connection: Connection, key: str, with_media: bool = True) -> Visit | None:
    row = connection.execute("SELECT * FROM visits WHERE key = ?", [key]).fetchone()
    if not row:
        return None
    patient = patients.load_patient(connection, row["patient_key"]) or Patient(row["patient_key"])
    visit = rows.decode_visit(row, patient, attachments.load_files(connection, key))
    return load_media(connection, visit) if with_media else visit


def require_visit(connection: Connection, key: str | None) -> Visit:
    """Return the visit without arrays, or raise `RecordNotFoundError`."""
    if visit := load_visit(connection, key or "", with_media=False):
        return visit
    raise RecordNotFoundError


def load_media(connection: Connection, visit: Visit, loaded: Visit | None = None) -> Visit:
    """Return `visit` with its arrays, reusing those of `loaded` for each unchanged result."""
    analyses = {file.key: file.analysis for file in loaded.attachments} if loaded else {}

    def load_attachment(attachment: Attachment[Any]) -> Attachment[Any]:
        analysis = analyses.get(attachment.key)
        if analysis and analysis.result == attachment.analysis.result:
            return replace(attachment, analysis=analysis)
        return attachments.load_arrays(connection, attachment)

    return replace(
        visit,
        films=tuple(map(load_attachment, visit.films)),
        recordings=tuple(map(load_attachment, visit.recordings)),
    )


def write_visit(
    connection: Connection,
    visit: Visit,
    stored: Visit | None = None,
    originals: Mapping[str, bytes] | None = None,
) -> None:
    """Insert `visit`, or write its differences from `stored`, loaded in this transaction."""
    is_patient_changed = patients.write_patient(connection, visit.patient)
    stored_columns = rows.encode_visit(stored) if stored else None
    write_row(connection, "visits", rows.encode_visit(visit), stored_columns)
    attachments.write_files(connection, visit, stored, originals or {})
    if stored and stored.review != visit.review:
        send_queue.requeue_visit(connection, visit.key)
    update_index(connection, visit)
    if is_patient_changed:
        for key in set(list_visit_keys(connection, visit.patient.key)) - {visit.key}:
            update_index(connection, require_visit(connection, key))


def update_visit(
    connection: Connection,
    key: str,
    transform: Callable[[Visit], Visit],
    originals: Mapping[str, bytes] | None = None,
) -> Visit:
    """Apply `transform` to the stored visit. Returns the visit as it was before."""
    stored = require_visit(connection, key)
    write_visit(connection, transform(stored), stored, originals)
    return stored


def save_changes(
    connection: Connection,
    base: Visit,
    visit: Visit,
    originals: Mapping[str, bytes],
    is_new: bool,
) -> None:
    """Merge the changes from `base` to `visit` into the store. A deleted visit stays deleted."""
    stored = load_visit(connection, visit.key, with_media=False)
    if not stored and not is_new:
        return
    stored_patient = patients.load_patient(connection, base.patient.key)
    remote = stored or replace(base, patient=stored_patient or base.patient)
    merged = _separate_if_reidentified(connection, merge_visits(base, visit, remote))
    write_visit(connection, merged, stored, originals)


def list_visit_keys(connection: Connection, patient_key: str) -> list[str]:
    cursor = connection.execute("SELECT key FROM visits WHERE patient_key = ?", [patient_key])
    return [row["key"] for row in cursor]


def list_earlier_visits(connection: Connection, visit: Visit) -> tuple[Visit, ...]:
    """Return the earlier visits of this patient or of a compatible one with the same id."""
    same_id = patients.iterate_patients_with_same_id(connection, visit.patient)
    compatible = [other for other in same_id if not identities_conflict(visit.patient, other)]
    candidates = [
        (row["timestamp"], row["visit_key"])
        for patient in (visit.patient, *compatible)
        for row in connection.execute(
            "SELECT timestamp, visit_key FROM visits JOIN visit_index ON visit_key = key "
            "WHERE patient_key = ? AND key != ? AND timestamp <= ?",
            [patient.key, visit.key, visit.created_at.timestamp()],
        )
    ]
    newest = sorted(candidates, reverse=True)[:MAX_EARLIER_VISIT_COUNT]
    return tuple(require_visit(connection, key) for _, key in newest)


def delete_visit(connection: Connection, key: str) -> None:
    connection.execute("DELETE FROM visits WHERE key = ?", [key])


def delete_all_visits(connection: Connection) -> None:
    connection.execute("DELETE FROM visits")
    connection.execute("DELETE FROM patients")
    connection.execute("INSERT INTO visit_search (visit_search) VALUES ('delete-all')")


def _separate_if_reidentified(connection: Connection, visit: Visit) -> Visit:
    """Give the visit a patient of its own if its edit would change the identity of other visits.

    A retyped id or name may mean another person, whose name must not reach the earlier films.
    """
    patient = visit.patient
    stored = patients.load_patient(connection, patient.key)
    if not stored:
        return visit
    is_reidentified = not identities_match(
        replace(stored, birth_date=stored.birth_date or patient.birth_date), patient
    )
    if is_reidentified and set(list_visit_keys(connection, patient.key)) - {visit.key}:
        return replace(visit, patient=replace(patient, key=generate_key()))
    return visit
