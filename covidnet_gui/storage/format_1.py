"""Reads store format 1 (release 1.1.0): a `cases` table and a `media` table."""

import json
import re
from dataclasses import replace
from datetime import datetime
from math import isclose
from sqlite3 import Connection, Row
from typing import Any

import msgspec

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.cough_result import CoughAnalysis, CoughResult
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion, Review
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Attachment, FileKind, PendingFile, Visit
from covidnet_gui.domain.xray_result import XRAY_CLASSES, XrayAnalysis, XrayResult
from covidnet_gui.storage import attachments, media, patients, repository, rows

_PARSE_ERRORS = (ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError)
_PROBABILITY_SUM_TOLERANCE = 1e-3
_ZONE = re.compile("(right|left) (upper|middle|lower)")


def decode_case(row: Row) -> Visit:
    """Convert a row of `cases`. A result that cannot be parsed becomes an `error` result."""
    created_at = rows.decode_time(row["created"])
    film, recording = (_decode_attachment(row, kind, created_at) for kind in FileKind)
    return Visit(
        key=row["id"],
        patient=Patient(patient_id=row["patient_id"], name=row["patient_name"]),
        created_at=created_at,
        films=(film,) if film else (),
        recordings=(recording,) if recording else (),
        review=Review(Conclusion(row["opinion"])) if row["opinion"] in Conclusion else None,
        note=row["note"],
    )


def is_case_intact(source: Connection, row: Row) -> bool:
    """Format 1 has no checksums, so check the results' syntax and the images' own CRCs."""
    if not all(_is_result_intact(row[file.kind], file) for file in decode_case(row).attachments):
        return False
    if row["opinion"] and row["opinion"] not in Conclusion:
        return False
    images = source.execute(
        "SELECT content FROM media WHERE case_id = :id AND input = 'xray' "
        "UNION ALL SELECT heat FROM media WHERE case_id = :id",
        {"id": row["id"]},
    )
    return all(media.decode_png(image) is not None for (image,) in images if image)


def copy_case(source: Connection, row: Row, target: Connection) -> None:
    """Insert the case into `target`. It joins a patient only if the id and the name are equal."""
    visit = decode_case(row)
    match = patients.find_matching_patient(target, visit.patient)
    if match and (match.name, match.patient_id) == (row["patient_name"], row["patient_id"]):
        visit = replace(visit, patient=match)
    repository.write_visit(target, visit)
    for attachment in visit.attachments:
        arrays = source.execute(
            "SELECT content, heat FROM media WHERE case_id = ? AND input = ?",
            [visit.key, attachment.kind],
        ).fetchone()
        if arrays:
            attachments.write_encoded_arrays(target, attachment.key, *arrays)


def _is_result_intact(text: str, file: Attachment[Any]) -> bool:
    result = file.analysis.result
    if result.rejection_reason == Notice(AnalysisCode.DAMAGED_RESULT):
        return False
    regions = result.regions if isinstance(result, XrayResult) else ()
    if not all(_ZONE.fullmatch(region.zone) for region in regions):
        return False
    return not _has_unknown_key(json.loads(text), msgspec.to_builtins(result))


def _has_unknown_key(document: dict[str, Any], decoded: dict[str, Any]) -> bool:
    """The decoder ignores a misspelled optional key, and with it, for example, every region."""
    return any(
        key not in decoded or (isinstance(value, dict) and _has_unknown_key(value, decoded[key]))
        for key, value in document.items()
    )


def _decode_attachment(row: Row, kind: FileKind, added_at: datetime) -> Attachment[Any] | None:
    if not row[kind]:
        return None
    file = PendingFile(kind, "", key=f"{row['id']}-{kind}", added_at=added_at)
    try:
        return file.attach_analysis(_parse_analysis(row[kind], kind, row["models"]))
    except _PARSE_ERRORS:
        return file.attach_analysis(file.create_failure(Notice(AnalysisCode.DAMAGED_RESULT)))


def _parse_analysis(text: str, kind: FileKind, model_version: str) -> XrayAnalysis | CoughAnalysis:
    """Format 1 stored the reason and the notes as English sentences."""
    document = json.loads(text)
    reason = document["reason"]
    notices = {
        "reason": Notice.from_text(reason) if reason else None,
        "notes": [Notice.from_text(note) for note in document.get("notes", ())],
    }
    document |= msgspec.to_builtins(notices) | {"models": model_version}
    if kind == FileKind.COUGH:
        return CoughAnalysis(msgspec.convert(document, CoughResult))
    result = msgspec.convert(document, XrayResult)
    if result.probabilities is not None:
        total = sum(result.probabilities[name] for name in XRAY_CLASSES)
        if not isclose(total, 1, abs_tol=_PROBABILITY_SUM_TOLERANCE):
            raise ValueError(f"`probabilities` must sum to 1; got {total}.")
    return XrayAnalysis(result)
