"""The category of a film or a visit, from the model's result and the clinician's conclusion."""

from enum import StrEnum
from itertools import takewhile

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.cough_result import CoughResult
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.visit import Visit
from covidnet_gui.domain.xray_result import XrayOutcome, XrayResult

TUBERCULOSIS_FINDING = "tuberculosis"
_LATERAL_CODES = (ImageCode.LATERAL_VIEW, XrayCode.LATERAL_VIEW)  # from a tag, from the model
# Notes that limit what a result covers, or put its sides in doubt.
FILM_WARNING_CODES = frozenset(
    {
        *(XrayCode.CROPPED_RIGHT, XrayCode.CROPPED_LEFT),
        *(XrayCode.CROPPED_APEX, XrayCode.CROPPED_BASE),
        *(XrayCode.TOO_DARK, XrayCode.TOO_LIGHT, XrayCode.LOW_CONTRAST),
        *(XrayCode.ONE_LUNG, XrayCode.MIRRORED),
    }
)


class Assessment(StrEnum):
    """Every value of `XrayOutcome` and, except `agree`, of `Conclusion`."""

    NORMAL = "normal"
    COVID = "covid"
    PNEUMONIA = "pneumonia"
    TUBERCULOSIS = "tuberculosis"
    ABNORMAL = "abnormal"
    INCONCLUSIVE = "inconclusive"
    UNSUITABLE = "unsuitable"
    ERROR = "error"


FLAGGED_ASSESSMENTS = frozenset(
    {Assessment.COVID, Assessment.PNEUMONIA, Assessment.TUBERCULOSIS, Assessment.ABNORMAL}
)


def get_present_findings(result: XrayResult) -> list[str]:
    return [name for name, finding in result.findings.items() if finding.is_present]


def list_visit_findings(visit: Visit) -> list[str]:
    """Return the findings that are present on any of the visit's films."""
    names = (name for film in visit.films for name in get_present_findings(film.analysis.result))
    return list(dict.fromkeys(names))


def get_film_warnings(result: XrayResult) -> list[Notice]:
    return [note for note in result.notes if note.code in FILM_WARNING_CODES]


def is_lateral_view(result: XrayResult) -> bool:
    return result.rejection_reason is not None and result.rejection_reason.code in _LATERAL_CODES


def list_later_rejections(visit: Visit) -> list[Notice]:
    """Return why each film that was added after the primary one has no score, laterals excepted."""
    later_films = takewhile(lambda film: film is not visit.primary_film, reversed(visit.films))
    results = (film.analysis.result for film in later_films)
    return [
        result.rejection_reason
        for result in results
        if result.rejection_reason and not is_lateral_view(result)
    ]


def classify_film(result: XrayResult) -> Assessment:
    """Return the model's assessment."""
    is_abnormal = result.outcome == XrayOutcome.ABNORMAL
    if is_abnormal and TUBERCULOSIS_FINDING in get_present_findings(result):
        return Assessment.TUBERCULOSIS
    return Assessment(result.outcome)


def get_program_failure(result: XrayResult | CoughResult | None) -> Notice | None:
    """Return the rejection reason if the program failed, rather than the file."""
    reason = result.rejection_reason if result else None
    return reason if reason and reason.code in AnalysisCode else None


def get_overruling_assessment(visit: Visit) -> Assessment | None:
    """Return the clinician's own assessment; None if there is no review, or it agrees."""
    if visit.review and visit.review.conclusion != Conclusion.AGREE:
        return Assessment(visit.review.conclusion)
    return None


def classify_visit(visit: Visit) -> Assessment | None:
    """Return the clinician's assessment, else the model's; None with neither."""
    result = visit.xray_result
    return get_overruling_assessment(visit) or (classify_film(result) if result else None)
