"""The derived sort keys, tags and search text by which visits are listed and counted."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from sqlite3 import Connection

from covidnet_gui.domain.assessment import (
    Assessment,
    classify_film,
    classify_visit,
    list_visit_findings,
)
from covidnet_gui.domain.observations import Conclusion, LabResult
from covidnet_gui.domain.patient import generate_key
from covidnet_gui.domain.text import fold_text, replace_surrogates
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.storage.database import insert_row

AGE_BANDS = {0: "0-4", 5: "5-14", 15: "15-24", 25: "25-44", 45: "45-64", 65: "65+"}
TRIGRAM_LENGTH = 3
_IDEOGRAPH_OR_SYLLABLE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
_LAST_SORT_NAME = "\U0010fffd"


def update_index(connection: Connection, visit: Visit) -> None:
    verdict, result = compose_verdict(visit), visit.xray_result
    probabilities = result.probabilities if result else None
    identity = f"{visit.patient.name} {visit.patient.patient_id}"
    connection.execute("DELETE FROM visit_index WHERE visit_key = ?", [visit.key])
    columns = {
        "visit_key": visit.key,
        "revision": generate_key(),
        "visit_date": visit.created_at.date().isoformat(),
        "film_date": visit.film_date.isoformat() if visit.film_date else None,
        "timestamp": visit.created_at.timestamp(),
        "urgency": int(verdict.urgency),
        "score": 1 - probabilities["normal"] if probabilities else 0,
        "sort_name": " ".join(split_search_words(identity)) or _LAST_SORT_NAME,
        "search_text": _build_search_text(visit),
    }
    index_id = insert_row(connection, "visit_index", columns)
    tags = {format_tag(*tag) for tag in _compute_tags(visit)}
    tags.add(format_tag("priority", verdict.priority or "none"))
    connection.executemany(
        "INSERT INTO visit_tags VALUES (?, ?)", [(tag, index_id) for tag in tags]
    )


def format_tag(group: str, value: str) -> str:
    return f"{group}:{value}"


def format_lab_result(result: LabResult) -> str:
    return f"{result.test}_{'positive' if result.is_positive else 'negative'}"


def split_search_words(text: str) -> list[str]:
    """Return folded words. In scripts that use no spaces, each character is a word."""
    text = _CONTROL_CHARACTER.sub(" ", fold_text(replace_surrogates(text)))
    return _IDEOGRAPH_OR_SYLLABLE.sub(r" \g<0> ", text).split()


def _build_search_text(visit: Visit) -> str:
    parts = (
        visit.patient.name,
        visit.patient.patient_id,
        visit.file_name,
        visit.note,
        visit.created_at.date().isoformat(),
        classify_visit(visit) or "",
        *list_visit_findings(visit),
    )
    # The padding gives the first one and two characters of each word a trigram of their own.
    padding = " " * (TRIGRAM_LENGTH - 1)
    return "".join(padding + word for word in split_search_words(" ".join(parts)))


def _compute_tags(visit: Visit) -> Iterator[tuple[str, str]]:
    assessment = classify_visit(visit)
    has_result = assessment not in (None, Assessment.UNSUITABLE, Assessment.ERROR)
    yield "conclusion", str(assessment) if has_result else "no_result"
    yield from (("finding", name) for name in list_visit_findings(visit))
    yield "sex", visit.patient.sex or "unknown"
    yield "age_band", _get_age_band(visit.age_years)
    yield "referral", "referred" if visit.referral else "not_referred"
    yield "agreement", _classify_agreement(visit)
    yield from (("lab_result", format_lab_result(result)) for result in visit.lab_results)


def _get_age_band(age_years: float | None) -> str:
    if age_years is None or age_years < 0:
        return "unknown"
    return list(AGE_BANDS.values())[bisect_right(list(AGE_BANDS), age_years) - 1]


def _classify_agreement(visit: Visit) -> str:
    if not visit.review:
        return "not_reviewed"
    if not visit.xray_result or not visit.xray_result.probabilities:
        return "no_model_result"
    agreeing_values = (Conclusion.AGREE.value, classify_film(visit.xray_result).value)
    return "agreed" if visit.review.conclusion.value in agreeing_values else "overruled"
