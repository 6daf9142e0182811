"""The rules for which visit and which patient an opened file goes to."""

from dataclasses import replace
from enum import Enum, auto

from covidnet_gui.domain.identity import identities_conflict, normalize_patient_id
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import FileKind, Visit, get_current_time


class Placement(Enum):
    NEW_PATIENT = auto()
    THIS_PATIENT = auto()


def joins_visit(visit: Visit, placement: Placement, *, has_film: bool) -> bool:
    """False if the files start a new visit."""
    if visit.is_blank:
        return True
    if placement == Placement.NEW_PATIENT:
        return False
    is_today = visit.created_at.astimezone().date() == get_current_time().date()
    if has_film:
        return is_today and not (visit.review and visit.films)
    is_replacement = any(file.kind == FileKind.COUGH for file in visit.files.values())
    return is_today or is_replacement


def adopt_identity(
    patient: Patient, film_patient: Patient, stored_patient: Patient | None
) -> Patient:
    """Complete `patient` from a film's tags. No typed value is replaced.

    `stored_patient` is a stored patient with exactly the identity of `film_patient`.
    """
    sex = patient.sex or film_patient.sex
    if patient.is_named and not _has_same_id(patient, film_patient):
        return replace(patient, sex=sex)
    birth_date = patient.birth_date or film_patient.birth_date
    issuer = patient.issuer or film_patient.issuer
    if patient.name.strip():
        return replace(patient, issuer=issuer, birth_date=birth_date, sex=sex)
    if stored_patient and stored_patient.birth_date == birth_date:
        return replace(stored_patient, sex=patient.sex or stored_patient.sex or sex)
    return replace(film_patient, key=patient.key, issuer=issuer, birth_date=birth_date, sex=sex)


def _has_same_id(patient: Patient, film_patient: Patient) -> bool:
    """True if both have one real id, and no other attribute tells them apart."""
    patient_id = normalize_patient_id(patient.patient_id)
    return (
        bool(patient_id)
        and patient_id == normalize_patient_id(film_patient.patient_id)
        and not identities_conflict(patient, film_patient)
    )
