"""Copies the patient and study attributes of a source film, as values that are valid."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from pydicom import Dataset
from pydicom.datadict import dictionary_VR

from covidnet_gui.dicom.attributes import get_text
from covidnet_gui.dicom.results.character_set import UTF_8, read_source_text
from covidnet_gui.dicom.uids import derive_uid, is_usable_uid
from covidnet_gui.domain.patient import Patient, Sex

_REQUIRED_KEYWORDS = (  # type 2: present, even if empty
    "PatientName",
    "PatientID",
    "PatientBirthDate",
    "PatientSex",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
)
_OPTIONAL_KEYWORDS = ("IssuerOfPatientID", "PatientAge", "StudyDescription")
_SEX_VALUES = {Sex.FEMALE: "F", Sex.MALE: "M", Sex.OTHER: "O"}
_MAX_LENGTHS = {"SH": 16, "LO": 64, "PN": 64}
_MAX_NAME_GROUP_COUNT = 3
_MAX_NAME_COMPONENT_COUNT = 5


def copy_study_attributes(source: Dataset, film_key: str) -> Dataset:
    """Return the Patient and General Study modules. A value beyond repair is left empty."""
    study = Dataset()
    for keyword in _REQUIRED_KEYWORDS + _OPTIONAL_KEYWORDS:
        value = clean_value(keyword, read_source_text(source, keyword))
        if value or keyword in _REQUIRED_KEYWORDS:
            setattr(study, keyword, value)
    study_uid = get_text(source, "StudyInstanceUID")
    study.StudyInstanceUID = study_uid if is_usable_uid(study_uid) else derive_uid(film_key)
    return study


def create_study_attributes(patient: Patient, film_key: str) -> Dataset:
    """Return a new study, for a film that did not come from a DICOM file."""
    source = Dataset()
    source.SpecificCharacterSet = UTF_8
    source.PatientName = clean_value("PatientName", patient.name.replace("=", " "))
    # Archives file every object that has an empty id under one patient.
    source.PatientID = clean_value("PatientID", patient.patient_id or f"COVIDNET-{film_key}")
    source.IssuerOfPatientID = clean_value("IssuerOfPatientID", patient.issuer)
    source.PatientBirthDate = f"{patient.birth_date:%Y%m%d}" if patient.birth_date else ""
    source.PatientSex = _SEX_VALUES[patient.sex] if patient.sex else ""
    source.StudyDate = f"{datetime.now():%Y%m%d}"
    return copy_study_attributes(source, film_key)


def clean_value(keyword: str, text: str) -> str:
    """Convert `text` to one valid value of the attribute `keyword`."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).replace("\\", "_").strip()
    match dictionary_VR(keyword):
        case "DA":
            return _clean_date(text)
        case "TM":
            return _clean_time(text)
        case "AS":
            return _clean_age(text)
        case "CS":
            return _clean_sex(text)
        case "PN":
            return _clean_person_name(text)
        case representation:
            return text[: _MAX_LENGTHS[representation]].strip()


def _clean_date(text: str) -> str:
    with suppress(ValueError):
        parsed = date.fromisoformat(text.replace(".", ""))
        return f"{parsed:%Y%m%d}" if 1000 <= parsed.year < 3000 else ""
    return ""


def _clean_time(text: str) -> str:
    text = text.replace(":", "")
    if re.fullmatch(r"[0-9]{2}|[0-9]{4}|[0-9]{6}(\.[0-9]{1,6})?", text):
        with suppress(ValueError):
            time(int(text[:2]), int(text[2:4] or 0), int(text[4:6] or 0))
            return text
    return ""


def _clean_age(text: str) -> str:
    """The RSNA films give a number of years with no unit."""
    match = re.fullmatch(r"([0-9]{1,3})([DWMY]?)", text.upper())
    return f"{int(match[1]):03}{match[2] or 'Y'}" if match else ""


def _clean_sex(text: str) -> str:
    """Accept a word, such as "Female", as well as its initial."""
    return next((code for sex, code in _SEX_VALUES.items() if text.lower() in (sex, sex[0])), "")


def _clean_person_name(text: str) -> str:
    groups = []
    for group in text.split("=")[:_MAX_NAME_GROUP_COUNT]:
        *components, last = group.split("^", _MAX_NAME_COMPONENT_COUNT - 1)
        name = "^".join([*components, last.replace("^", " ").rstrip()])
        groups.append(name[: _MAX_LENGTHS["PN"]])
    return "=".join(groups)
