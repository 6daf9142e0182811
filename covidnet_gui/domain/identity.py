"""Decides whether two sets of patient attributes can describe one person."""

import hashlib
import re
from contextlib import suppress
from datetime import date
from unicodedata import normalize

from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.domain.text import split_words

# What de-identification tools and operators write in place of an id or a name.
_PLACEHOLDER = re.compile(r"anon(ym[a-z]*|imo)?|unknown|none|noname|noid|patient(id)?|0+|xx+")


def create_patient(metadata: DicomMetadata) -> Patient:
    """Return a new patient with the attributes in a film's tags."""
    birth_date = None
    with suppress(ValueError):
        birth_date = date.fromisoformat(metadata.birth_date)
    return Patient(
        patient_id=metadata.patient_id,
        issuer=metadata.issuer,
        name=metadata.patient_name,
        birth_date=birth_date,
        sex=Sex(metadata.sex) if metadata.sex in Sex else None,
    )


def normalize_patient_id(patient_id: str) -> str:
    """Return the id as it is compared; empty if it is a placeholder that identifies nobody."""
    return "" if _is_placeholder(patient_id) else _normalize(patient_id)


def is_identifiable(patient: Patient) -> bool:
    return not (_is_placeholder(patient.patient_id) and _is_placeholder(patient.name))


def identities_match(first: Patient, second: Patient) -> bool:
    """True if the id, the issuer, the name and the birth date are all equal."""
    return _get_identity(first) == _get_identity(second)


def identities_conflict(first: Patient, second: Patient) -> bool:
    """True if an identifying attribute that both patients have is different."""
    attribute_pairs = (
        (normalize_patient_id(first.patient_id), normalize_patient_id(second.patient_id)),
        (_normalize(first.issuer), _normalize(second.issuer)),
        (first.birth_date, second.birth_date),
    )
    if any(one and other and one != other for one, other in attribute_pairs):
        return True
    if _is_placeholder(first.name) or _is_placeholder(second.name):
        return False
    return _get_spellings(first.name).isdisjoint(_get_spellings(second.name))


def compute_fingerprint(patient: Patient) -> str:
    """Return a digest that changes when an identifying attribute does."""
    return hashlib.sha256(ascii(_get_identity(patient)).encode()).hexdigest()[:16]


def _get_identity(patient: Patient) -> tuple[str, ...]:
    attributes = (patient.patient_id, patient.issuer, patient.name, str(patient.birth_date))
    return tuple(map(_normalize, attributes))


def _get_spellings(name: str) -> set[tuple[str, ...]]:
    """DICOM puts the family name first and may hold several scripts, so word order is ignored."""
    return {tuple(sorted(split_words(spelling))) for spelling in name.split(" / ")}


def _normalize(text: str) -> str:
    return " ".join(normalize("NFKC", text).casefold().split())


def _is_placeholder(text: str) -> bool:
    return all(map(_PLACEHOLDER.fullmatch, split_words(text)))
