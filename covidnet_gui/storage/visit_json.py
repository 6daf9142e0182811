"""A visit as the JSON object of `analyze --json`, `batch` and `export`."""

from typing import Any

import msgspec

from covidnet_gui.domain.assessment import classify_visit
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.storage.result_json import serialize_result

EXPORT_FORMAT_VERSION = 1


def serialize_visit(visit: Visit) -> dict[str, Any]:
    verdict = compose_verdict(visit)
    return {
        "headline": verdict.headline,
        "advice": verdict.advice,
        "priority": verdict.priority,
        "models": visit.model_version,
        "xray": serialize_result(visit.xray_result) if visit.xray_result else None,
        "cough": serialize_result(visit.cough_result) if visit.cough_result else None,
    }


def serialize_record(visit: Visit) -> dict[str, Any]:
    """Extend `serialize_visit` with the patient and what the clinician recorded."""
    patient = visit.patient
    record = {
        "format": EXPORT_FORMAT_VERSION,
        "time": visit.created_at,
        "patient_id": patient.patient_id,
        "patient_name": patient.name,
        "issuer": patient.issuer,
        "birth_date": patient.birth_date,
        "sex": patient.sex,
        "age": visit.age_years,
        "film_date": visit.film_date,
        "conclusion": classify_visit(visit),
        "review": visit.review,
        "vital_signs": visit.vital_signs,
        "lab_results": visit.lab_results,
        "referral": visit.referral,
        "note": visit.note,
    }
    other_results = [
        serialize_result(film.analysis.result)
        for film in visit.films
        if film is not visit.primary_film
    ]
    return {**msgspec.to_builtins(record), **serialize_visit(visit), "other_xrays": other_results}
