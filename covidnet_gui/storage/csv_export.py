"""A visit as a CSV row. New columns go at the end, since users' spreadsheets rely on the order."""

import re
from decimal import Decimal

from covidnet_gui.domain.assessment import classify_visit, list_visit_findings
from covidnet_gui.domain.cough_result import CoughResult
from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.visit import FileKind, Visit
from covidnet_gui.domain.xray_result import XRAY_CLASSES, XrayResult
from covidnet_gui.messages.labels import describe_identity_conflict
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.storage.visit_index import format_lab_result

FINDING_COLUMNS = ("opacity", "tuberculosis", "effusion", "pneumothorax")
COLUMNS = (
    *("time", "patient_id", "patient_name", "headline", "advice"),
    *("xray_file", "xray_outcome", "xray_reason", *XRAY_CLASSES, "zones", "xray_notes"),
    *("cough_file", "cough_outcome", "cough_reason", "cough_probability", "coughs"),
    *("review", "note", "models"),
    *("sex", "age", "film_date", "conclusion", "priority", "model_headline"),
    *("findings", *FINDING_COLUMNS, "extent_right", "extent_left"),
    *("lung_share", "cardiothoracic_ratio", "profile"),
    *("spo2", "respiratory_rate", "temperature", "danger_signs", "symptoms"),
    *("lab_results", "referral", "referral_date"),
)
# The values of the `review` column, which are the same in every language.
REVIEW_VALUES = {
    None: "Not reviewed",
    Conclusion.AGREE: "I agree",
    Conclusion.NORMAL: "Overrule: no pneumonia",
    Conclusion.COVID: "Overrule: COVID-19 pneumonia",
    Conclusion.PNEUMONIA: "Overrule: other pneumonia",
    Conclusion.TUBERCULOSIS: "Overrule: suspected tuberculosis",
    Conclusion.ABNORMAL: "Overrule: other abnormality",
}
_LIST_SEPARATOR = "; "
# Excel would run these as formulas, or read them as dates, or drop or round their digits.
_ALTERED_BY_EXCEL = re.compile(
    r"\s*[-=+@＝＋－＠].*|[\t\r].*|0\d+|\d{12,}|\d+([-/.:,eE]\d+)+", re.DOTALL
)


def build_row(visit: Visit) -> dict[str, object]:
    """Return the cells by column. A column that does not apply is absent or None."""
    verdict, vital_signs = compose_verdict(visit), visit.vital_signs
    row: dict[str, object] = {
        "time": f"{visit.created_at:%Y-%m-%d %H:%M:%S}",
        "patient_id": visit.patient.patient_id,
        "patient_name": visit.patient.name,
        "headline": verdict.headline,
        "advice": verdict.advice,
        "review": REVIEW_VALUES[visit.review.conclusion if visit.review else None],
        "note": visit.note,
        "models": visit.model_version,
        "sex": visit.patient.sex,
        "age": _round_measurement(visit.age_years),
        "film_date": visit.film_date,
        "conclusion": classify_visit(visit),
        "priority": verdict.priority,
        "model_headline": verdict.model_headline,
        "findings": _LIST_SEPARATOR.join(list_visit_findings(visit)),
        "spo2": _round_measurement(vital_signs.spo2_percent),
        "respiratory_rate": vital_signs.respiratory_rate,
        "temperature": _round_measurement(vital_signs.temperature_celsius),
        "danger_signs": _LIST_SEPARATOR.join(vital_signs.danger_signs),
        "symptoms": _LIST_SEPARATOR.join(vital_signs.symptoms),
        "lab_results": _LIST_SEPARATOR.join(map(format_lab_result, visit.lab_results)),
    }
    for file in visit.pending_files:
        row["cough_file" if file.kind == FileKind.COUGH else "xray_file"] = file.file
    if visit.referral:
        row["referral"] = visit.referral.destination
        row["referral_date"] = visit.referral.referred_at.date()
    if visit.xray_result:
        row |= _build_xray_cells(visit.xray_result, describe_identity_conflict(visit))
    if visit.cough_result:
        row |= _build_cough_cells(visit.cough_result)
    return {column: format_cell(value) for column, value in row.items()}


def format_cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4f}"
    if isinstance(value, str) and _ALTERED_BY_EXCEL.fullmatch(value):
        return f"'{value}"
    return value


def _round_measurement(value: float | None) -> Decimal | None:
    """Return at most two decimals, unlike the four of a score."""
    return None if value is None else Decimal(f"{round(value, 2):g}")


def _build_xray_cells(result: XrayResult, identity_warning: str) -> dict[str, object]:
    findings = result.findings
    return {
        "xray_file": result.file,
        "xray_outcome": result.outcome,
        "xray_reason": format_notice(result.rejection_reason) if result.rejection_reason else None,
        **{name: (result.probabilities or {}).get(name) for name in XRAY_CLASSES},
        "zones": _LIST_SEPARATOR.join(region.zone for region in result.regions),
        "xray_notes": " ".join([*map(format_notice, result.notes), identity_warning]).strip(),
        **{name: findings[name].score for name in FINDING_COLUMNS if name in findings},
        "extent_right": result.extent.right if result.extent else None,
        "extent_left": result.extent.left if result.extent else None,
        "lung_share": result.affected_lung_fraction,
        "cardiothoracic_ratio": result.cardiothoracic_ratio,
        "profile": result.profile,
    }


def _build_cough_cells(result: CoughResult) -> dict[str, object]:
    reason = result.rejection_reason
    return {
        "cough_file": result.file,
        "cough_outcome": result.outcome,
        "cough_reason": format_notice(reason) if reason else None,
        "cough_probability": result.probability,
        "coughs": None if reason else len(result.coughs),
    }
