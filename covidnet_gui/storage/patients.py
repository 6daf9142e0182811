"""Stored patients, and the look-ups by identity."""

from collections.abc import Iterator
from sqlite3 import Connection

from covidnet_gui.domain.identity import (
    identities_conflict,
    identities_match,
    normalize_patient_id,
)
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.text import replace_surrogates
from covidnet_gui.storage import rows
from covidnet_gui.storage.database import write_row


def load_patient(connection: Connection, key: str) -> Patient | None:
    row = connection.execute("SELECT * FROM patients WHERE key = ?", [key]).fetchone()
    return rows.decode_patient(row) if row else None


def write_patient(connection: Connection, patient: Patient) -> bool:
    """Insert or update `patient`. Returns False if the stored attributes were the same."""
    stored = load_patient(connection, patient.key)
    if stored and not identities_match(stored, patient):
        # The user's confirmation that two patients differ was about the earlier identity.
        connection.execute(
            "DELETE FROM distinct_patients WHERE :key IN (patient_key, other_key)",
            {"key": patient.key},
        )
    stored_columns = rows.encode_patient(stored) if stored else None
    return write_row(connection, "patients", rows.encode_patient(patient), stored_columns)


def iterate_patients_with_same_id(connection: Connection, patient: Patient) -> Iterator[Patient]:
    """Yield the other patients with this id, except those confirmed to be other people."""
    if normalized_id := normalize_patient_id(replace_surrogates(patient.patient_id)):
        cursor = connection.execute(
            "SELECT * FROM patients WHERE normalized_id = :id AND key != :key AND key NOT IN "
            "(SELECT other_key FROM distinct_patients WHERE patient_key = :key)",
            {"id": normalized_id, "key": patient.key},
        )
        yield from map(rows.decode_patient, cursor.fetchall())


def find_matching_patient(connection: Connection, patient: Patient) -> Patient | None:
    """Return a stored patient with a real id and exactly this identity."""
    others = iterate_patients_with_same_id(connection, patient)
    return next((other for other in others if identities_match(patient, other)), None)


def find_conflicting_patient(connection: Connection, patient: Patient) -> Patient | None:
    """Return a stored patient with this id but another name, issuer or birth date."""
    others = iterate_patients_with_same_id(connection, patient)
    return next((other for other in others if identities_conflict(patient, other)), None)


def mark_distinct(connection: Connection, first_key: str, second_key: str) -> None:
    """Record that two stored patients are different people."""
    connection.execute(
        "INSERT OR IGNORE INTO distinct_patients SELECT one.key, other.key "
        "FROM patients one, patients other "
        "WHERE one.key IN (:first, :second) AND other.key IN (:first, :second) "
        "AND one.key != other.key",
        {"first": first_key, "second": second_key},
    )
