"""What a DICOM header states about the patient, the acquisition and the pixels' size."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from pydicom import Dataset

from covidnet_gui.dicom.attributes import get_float_values, get_integer, get_text
from covidnet_gui.dicom.orientation import get_orientation
from covidnet_gui.dicom.radiograph import compute_fitted_shape
from covidnet_gui.dicom.suitability import get_view
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.visit import DAYS_PER_YEAR, compute_age_years

_UNITS_PER_YEAR = {"D": DAYS_PER_YEAR, "W": 52.18, "M": 12, "Y": 1, "": 1}
_MAX_AGE_YEARS = 120
_MAX_PLACEHOLDER_YEAR = 1901  # an unknown date is written as 1900-01-01, 1899-12-30 and the like
_SEXES = {"F": Sex.FEMALE, "M": Sex.MALE, "O": Sex.OTHER, "FEMALE": Sex.FEMALE, "MALE": Sex.MALE}
_SPACING_KEYWORDS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")


def read_metadata(dataset: Dataset) -> DicomMetadata:
    acquisition_date, acquisition_time = _get_acquisition_time(dataset)
    study_date = _parse_date(get_text(dataset, "StudyDate")) or acquisition_date
    birth_date = _parse_date(get_text(dataset, "PatientBirthDate"))
    acquired_at = acquisition_date
    if acquisition_date and acquisition_time:
        acquired_at = datetime.combine(acquisition_date, acquisition_time)
    return DicomMetadata(
        patient_id=get_text(dataset, "PatientID"),
        patient_name=_get_patient_name(dataset),
        age_years=_compute_age(get_text(dataset, "PatientAge"), birth_date, acquisition_date),
        study_date=study_date.isoformat() if study_date else "",
        view=get_view(dataset),
        has_orientation_tag=get_orientation(dataset) is not None,
        issuer=get_text(dataset, "IssuerOfPatientID"),
        birth_date=birth_date.isoformat() if birth_date else "",
        sex=str(_SEXES.get(get_text(dataset, "PatientSex").upper(), "")),
        acquired_at=acquired_at.isoformat() if acquired_at else "",
        study_uid=get_text(dataset, "StudyInstanceUID"),
        series_uid=get_text(dataset, "SeriesInstanceUID"),
        instance_uid=get_text(dataset, "SOPInstanceUID"),
        pixel_spacing_mm=_compute_display_spacing(dataset),
    )


def compute_display_shape(dataset: Dataset) -> tuple[int, int]:
    """Return the shape of the decoded image with square pixels, before it is reoriented."""
    spacing = _find_spacing(dataset, (*_SPACING_KEYWORDS, "PixelAspectRatio"))
    shape = max(1, get_integer(dataset, "Rows")), max(1, get_integer(dataset, "Columns"))
    return compute_fitted_shape(shape, spacing[0] / spacing[1] if spacing else 1)


def _compute_display_spacing(dataset: Dataset) -> float | None:
    if not (spacing := _find_spacing(dataset, _SPACING_KEYWORDS)):
        return None
    width_mm = spacing[1] * get_integer(dataset, "Columns")
    return round(width_mm / compute_display_shape(dataset)[1], 6) or None


def _find_spacing(dataset: Dataset, keywords: tuple[str, ...]) -> tuple[float, float] | None:
    """Return a pixel's height and width, from the first attribute that is plausible."""
    for keyword in keywords:
        match get_float_values(dataset, keyword):
            case [height, width] if width > 0 and 0.1 < height / width < 10:
                return height, width
    return None


def _get_patient_name(dataset: Dataset) -> str:
    """A name has up to three component groups, separated by "=", of components separated by "^"."""
    groups = get_text(dataset, "PatientName").split("=")
    return " / ".join(filter(None, (" ".join(group.replace("^", " ").split()) for group in groups)))


def _get_acquisition_time(dataset: Dataset) -> tuple[date | None, time | None]:
    """Content Date is last, because a scanner or a converter sets it to the day of the copy."""
    combined = get_text(dataset, "AcquisitionDateTime")
    candidates = [(combined[:8], combined[8:])] + [
        (get_text(dataset, f"{level}Date"), get_text(dataset, f"{level}Time"))
        for level in ("Acquisition", "Series", "Study", "Content")
    ]
    parsed = [
        (_parse_date(date_text), _parse_time(time_text)) for date_text, time_text in candidates
    ]
    first_date = next((day for day, _ in parsed if day), None)
    times = (time_of_day for day, time_of_day in parsed if day == first_date and time_of_day)
    return first_date, next(times, None)


def _parse_date(text: str) -> date | None:
    if match := re.match(r"(\d{4})[-./]?(\d\d)[-./]?(\d\d)", text):
        with suppress(ValueError):
            parsed = date(*map(int, match.groups()))
            return parsed if parsed.year > _MAX_PLACEHOLDER_YEAR else None
    return None


def _parse_time(text: str) -> time | None:
    if match := re.match(r"(\d\d):?(\d\d)?:?(\d\d)?", text):
        hour, minute, second = map(int, match.groups("0"))
        with suppress(ValueError):
            return time(hour, minute, min(second, 59))
    return None


def _compute_age(text: str, birth_date: date | None, acquisition_date: date | None) -> float | None:
    """A stated age of zero yields to the dates, and 000Y alone is an anonymizer's placeholder."""
    match = re.fullmatch(r"(\d{1,4})\s*([DWMY]?)", text.upper())
    stated_age = int(match[1]) / _UNITS_PER_YEAR[match[2]] if match else None
    if stated_age and stated_age <= _MAX_AGE_YEARS:
        return stated_age
    if birth_date and acquisition_date and birth_date <= acquisition_date:
        return compute_age_years(birth_date, acquisition_date)
    return 0.0 if match and stated_age == 0 and match[2] in ("D", "W", "M") else None
