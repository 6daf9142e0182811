"""Converts between domain objects and table rows.

Decoding never raises: a value that is damaged, or that a newer release wrote, gets a default.
"""

import json
from datetime import UTC, date, datetime
from sqlite3 import Row
from typing import Any

import msgspec

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.cough_result import CoughAnalysis, CoughResult
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.identity import normalize_patient_id
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import LabResult, Referral, Review, VitalSigns
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.domain.text import replace_surrogates
from covidnet_gui.domain.visit import Attachment, FileKind, PendingFile, Visit, VisitFile
from covidnet_gui.domain.xray_result import XrayAnalysis, XrayResult

_UNKNOWN_TIME = datetime(2000, 1, 1, tzinfo=UTC)
_RETRYABLE_CODES = (AnalysisCode.MODEL_UNAVAILABLE, AnalysisCode.INTERNAL_ERROR)


def encode_patient(patient: Patient) -> dict[str, object]:
    return {
        "key": patient.key,
        "patient_id": replace_surrogates(patient.patient_id),
        "issuer": replace_surrogates(patient.issuer),
        "name": replace_surrogates(patient.name),
        "birth_date": patient.birth_date.isoformat() if patient.birth_date else None,
        "sex": patient.sex,
        "normalized_id": normalize_patient_id(replace_surrogates(patient.patient_id)),
    }


def decode_patient(row: Row) -> Patient:
    return Patient(
        key=row["key"],
        patient_id=row["patient_id"],
        issuer=row["issuer"],
        name=row["name"],
        birth_date=_convert(row["birth_date"], date),
        sex=_convert(row["sex"], Sex),
    )


def encode_visit(visit: Visit) -> dict[str, object]:
    return {
        "key": visit.key,
        "patient_key": visit.patient.key,
        "created_at": visit.created_at.isoformat(),
        "stated_age_years": visit.stated_age_years,
        "vital_signs": _encode_json(visit.vital_signs),
        "lab_results": _encode_json(visit.lab_results),
        "review": _encode_json(visit.review),
        "referral": _encode_json(visit.referral),
        "note": replace_surrogates(visit.note),
    }


def decode_visit(row: Row, patient: Patient, files: list[VisitFile]) -> Visit:
    attachments = [file for file in files if isinstance(file, Attachment)]
    return Visit(
        key=row["key"],
        patient=patient,
        created_at=decode_time(row["created_at"]),
        films=tuple(file for file in attachments if file.kind == FileKind.XRAY),
        recordings=tuple(file for file in attachments if file.kind == FileKind.COUGH),
        pending_files=tuple(file for file in files if isinstance(file, PendingFile)),
        stated_age_years=_convert(row["stated_age_years"], float),
        vital_signs=_decode_json(row["vital_signs"], VitalSigns) or VitalSigns(),
        lab_results=_decode_json(row["lab_results"], tuple[LabResult, ...]) or (),
        review=_decode_json(row["review"], Review),
        referral=_decode_json(row["referral"], Referral),
        note=row["note"],
    )


def encode_file(file: VisitFile, visit_key: str) -> dict[str, object]:
    result = file.analysis.result if isinstance(file, Attachment) else None
    reason = result.rejection_reason if result else None
    return {
        "key": file.key,
        "visit_key": visit_key,
        "kind": file.kind,
        "file": replace_surrogates(file.file),
        "content_hash": file.content_hash,
        "added_at": file.added_at.isoformat(),
        "confirmed_identity": file.confirmed_identity,
        "metadata": _encode_json(file.metadata),
        "study_uid": replace_surrogates(file.metadata.study_uid),
        "result": _encode_json(result),
        "is_retryable": bool(reason and reason.code in _RETRYABLE_CODES),
    }


def decode_pending_file(row: Row) -> PendingFile:
    """Decode the row without its result."""
    return PendingFile(
        kind=FileKind.COUGH if row["kind"] == FileKind.COUGH else FileKind.XRAY,
        file=row["file"],
        key=row["key"],
        content_hash=row["content_hash"],
        added_at=decode_time(row["added_at"]),
        confirmed_identity=row["confirmed_identity"],
        metadata=_decode_json(row["metadata"], DicomMetadata) or DicomMetadata(),
    )


def decode_file(row: Row) -> VisitFile:
    file = decode_pending_file(row)
    if row["result"] is None:
        return file
    if file.kind == FileKind.COUGH:
        if cough_result := _decode_json(row["result"], CoughResult):
            return file.attach_analysis(CoughAnalysis(cough_result))
    elif xray_result := _decode_json(row["result"], XrayResult):
        return file.attach_analysis(XrayAnalysis(xray_result))
    return file.attach_analysis(file.create_failure(Notice(AnalysisCode.DAMAGED_RESULT)))


def decode_time(text: str) -> datetime:
    time = _convert(text, datetime)
    return time if time and time.tzinfo else _UNKNOWN_TIME


def _encode_json(value: object) -> str | None:
    if value is None:
        return None
    # `msgspec.json` rejects the lone surrogates of an undecodable file name.
    text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
    return replace_surrogates(text)


def _decode_json(text: str | None, value_type: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=value_type) if text else None
    except msgspec.DecodeError, TypeError:
        return None


def _convert[T](value: object, value_type: type[T]) -> T | None:
    try:
        return None if value is None else msgspec.convert(value, value_type)
    except msgspec.ValidationError:
        return None
