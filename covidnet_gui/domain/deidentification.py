"""A copy of a visit that names nobody."""

from dataclasses import replace

from msgspec import structs

from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis


def deidentify_visit(visit: Visit) -> Visit:
    """Keep the results, the age, the sex and the coded observations, and drop all free text.

    `created_at` becomes the imaging date, for the interval between two films; it is not shown.
    """
    created_at = visit.created_at
    if film_date := visit.film_date:
        created_at = created_at.replace(film_date.year, film_date.month, film_date.day)
    return Visit(
        key=visit.key,
        patient=Patient(sex=visit.patient.sex),
        created_at=created_at,
        films=tuple(map(_deidentify_film, visit.films)),
        recordings=visit.recordings,
        stated_age_years=visit.age_years,
        vital_signs=visit.vital_signs,
        lab_results=visit.lab_results,
        review=visit.review,
        pending_files=visit.pending_files,
    )


def _deidentify_film(film: Attachment[XrayAnalysis]) -> Attachment[XrayAnalysis]:
    result = film.analysis.result
    metadata = DicomMetadata(
        view=result.metadata.view, has_orientation_tag=result.metadata.has_orientation_tag
    )
    reason = result.rejection_reason and _redact_notice(result.rejection_reason)
    result = structs.replace(result, file="", metadata=metadata, rejection_reason=reason)
    return replace(film, analysis=replace(film.analysis, result=result))


def _redact_notice(notice: Notice) -> Notice:
    """The `value` parameter quotes a DICOM attribute, which may be free text."""
    if "value" not in notice.parameters:
        return notice
    return Notice(notice.code, notice.parameters | {"value": "…"})
