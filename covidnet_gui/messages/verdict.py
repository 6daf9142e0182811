"""The verdict of a visit: the words that the banner, the list, the report and the exports share."""

from dataclasses import dataclass, replace
from enum import IntEnum, auto

from covidnet_gui.domain.assessment import (
    FLAGGED_ASSESSMENTS,
    Assessment,
    classify_film,
    classify_visit,
    get_overruling_assessment,
    get_program_failure,
    list_later_rejections,
)
from covidnet_gui.domain.codes.triage import TriageCode
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.triage import Priority, Triage, compute_triage
from covidnet_gui.domain.visit import FileKind, Visit
from covidnet_gui.messages.advice import EMERGENCY_CARE, URGENT_CARE, compose_advice
from covidnet_gui.messages.cough_summary import describe_cough, describe_cough_statistics
from covidnet_gui.messages.findings import (
    describe_film,
    describe_film_statistics,
    describe_film_warnings,
)
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import N_, _

DISCLAIMER = N_("COVIDNet is an aid. It is not a diagnosis or a certified medical device.")
LIMITATIONS = N_(
    "It cannot rule out COVID-19, tuberculosis, pneumothorax or cancer, and it cannot name the "
    "germ. Early COVID-19 often looks normal on a film. Its accuracy varies between clinics."
)
TERMS = N_("The models are for research and non-commercial use only.")
DEIDENTIFICATION_WARNING = N_(
    "Names, IDs, dates and the note are removed; age and sex stay. "
    "Text burned into the image cannot be removed: look at the film before you send it."
)


class Urgency(IntEnum):
    """Least first. It selects the color and the icon."""

    NONE = auto()
    CLEAR = auto()
    NO_RESULT = auto()
    UNSURE = auto()
    ABNORMAL = auto()
    PNEUMONIA = auto()
    TUBERCULOSIS = auto()
    COVID = auto()
    EMERGENCY = auto()


@dataclass(frozen=True)
class Verdict:
    urgency: Urgency
    priority: Priority | None
    headline: str
    model_result: str  # the line beneath `headline`; "" if it would add nothing
    model_headline: str  # the models' result, whatever `headline` is
    film_warning: str  # shown in bold above `advice`, such as a lung that is cut off; may be ""
    advice: str
    brief: str  # for the worklist
    xray: str
    cough: str
    xray_tooltip: str
    cough_tooltip: str


_FILM_HEADLINES = {
    Assessment.NORMAL: N_("No pneumonia pattern found"),
    Assessment.COVID: N_("Pneumonia pattern, typical of COVID-19"),
    Assessment.PNEUMONIA: N_("Pneumonia pattern, not typical of COVID-19"),
    Assessment.TUBERCULOSIS: N_("Tuberculosis pattern"),
    Assessment.ABNORMAL: N_("Abnormal film, cause not clear"),
    Assessment.INCONCLUSIVE: N_("Cannot tell normal from abnormal"),
    Assessment.UNSUITABLE: N_("No result: the image was not assessed"),
    Assessment.ERROR: N_("No result: the X-ray file could not be read"),
}
_URGENCIES = {
    Assessment.NORMAL: Urgency.CLEAR,
    Assessment.COVID: Urgency.COVID,
    Assessment.PNEUMONIA: Urgency.PNEUMONIA,
    Assessment.TUBERCULOSIS: Urgency.TUBERCULOSIS,
    Assessment.ABNORMAL: Urgency.ABNORMAL,
    Assessment.INCONCLUSIVE: Urgency.UNSURE,
    Assessment.UNSUITABLE: Urgency.NO_RESULT,
    Assessment.ERROR: Urgency.NO_RESULT,
}
# The headline, then the worklist's text, of a visit with no film.
_COUGH_HEADLINES = {
    CoughOutcome.POSITIVE: (N_("Cough only: it leans towards COVID-19"), N_("Cough only")),
    CoughOutcome.NEGATIVE: (N_("Cough only: no verdict without a film"), N_("Cough only")),
    CoughOutcome.INCONCLUSIVE: (N_("Cough only: no verdict without a film"), N_("Cough only")),
    CoughOutcome.UNSUITABLE: (
        N_("No result: the recording was not assessed"),
        N_("Cough not assessed"),
    ),
    CoughOutcome.ERROR: (N_("No result: the recording could not be read"), N_("File not read")),
}
# Reasons that the models' own headline already states.
_MODEL_REASONS = {TriageCode.ABNORMAL_FILM, TriageCode.INCONCLUSIVE_FILM, TriageCode.POSITIVE_COUGH}


def compose_verdict(visit: Visit) -> Verdict:
    """The headline is the clinician's conclusion, else a clinical reason, else the models'."""
    triage = compute_triage(visit)
    film, cough = visit.xray_result, visit.cough_result
    model_headline, brief = _describe_model_result(visit, triage)
    headline, advice = model_headline, compose_advice(visit, triage)
    reasons = [reason for reason in triage.reasons if reason.code not in _MODEL_REASONS]
    is_emergency = triage.priority == Priority.EMERGENCY
    if conclusion := _describe_conclusion(visit, model_headline, brief):
        headline, brief = conclusion
        if is_emergency:
            template = _("Emergency. {conclusion}")
            headline, brief = (template.format(conclusion=text) for text in conclusion)
    elif reasons and (is_emergency or classify_visit(visit) not in FLAGGED_ASSESSMENTS):
        template = _("Emergency: {reason}") if is_emergency else _("See soon: {reason}")
        headline = brief = template.format(reason=format_notice(reasons.pop(0)))
    has_model_line = model_headline not in headline and bool(film or cough)
    return Verdict(
        urgency=_get_urgency(visit, triage),
        priority=triage.priority,
        headline=headline,
        model_result=_("Model: {result}").format(result=model_headline) if has_model_line else "",
        model_headline=model_headline,
        film_warning=_compose_film_warning(visit),
        advice=f"{_describe_reasons(reasons)} {advice}".lstrip(),
        brief=brief,
        xray=describe_film(film) if film else _("None given."),
        cough=describe_cough(cough) if cough else _("None given."),
        xray_tooltip=describe_film_statistics(film) if film else "",
        cough_tooltip=describe_cough_statistics(cough) if cough else "",
    )


def compose_current_verdict(visit: Visit) -> Verdict:
    """Compose the verdict, without the words that a pending analysis may change."""
    return mark_pending(
        compose_verdict(visit),
        is_xray_pending=visit.has_pending_file(FileKind.XRAY),
        is_cough_pending=visit.has_pending_file(FileKind.COUGH),
    )


def mark_pending(verdict: Verdict, *, is_xray_pending: bool, is_cough_pending: bool) -> Verdict:
    """Withhold the words that a running analysis may change. An emergency stays on screen."""
    pending = _("Reading…")
    if is_xray_pending:
        verdict = replace(verdict, xray=pending, xray_tooltip="", model_result="", film_warning="")
    if is_cough_pending:
        verdict = replace(verdict, cough=pending, cough_tooltip="")
    if not is_xray_pending and not (is_cough_pending and verdict.urgency == Urgency.NONE):
        return verdict
    if verdict.priority == Priority.EMERGENCY:
        return replace(verdict, advice=_(EMERGENCY_CARE))
    return replace(
        verdict,
        urgency=Urgency.NONE,
        priority=None,
        headline=pending,
        brief=pending,
        advice=_(URGENT_CARE),
    )


def _describe_model_result(visit: Visit, triage: Triage) -> tuple[str, str]:
    """Return the headline and the worklist's text."""
    if get_program_failure(visit.xray_result or visit.cough_result):
        return _("No result: the analysis failed"), _("Analysis failed")
    if visit.xray_result:
        assessment = classify_film(visit.xray_result)
        return _(_FILM_HEADLINES[assessment]), get_label(assessment)
    if visit.cough_result:
        headline, brief = _COUGH_HEADLINES[visit.cough_result.outcome]
        return _(headline), _(brief)
    if triage.priority == Priority.ROUTINE:
        return _("Vital signs only: no emergency sign recorded"), _("Vital signs only")
    return _("No result yet"), _("No files")


def _describe_conclusion(
    visit: Visit, model_headline: str, model_brief: str
) -> tuple[str, str] | None:
    """Return the headline and the worklist's text; None if there is no review."""
    if visit.review is None:
        return None
    if get_overruling_assessment(visit):
        text = _("Clinician: {conclusion}").format(conclusion=get_label(visit.review.conclusion))
        return text, text
    return (
        _("Clinician agrees: {result}").format(result=model_headline),
        _("{result} (agreed)").format(result=model_brief),
    )


def _compose_film_warning(visit: Visit) -> str:
    """A scored film stays the primary one, so its result must not pass for a later film's."""
    sentences = [describe_film_warnings(visit.xray_result)] if visit.xray_result else []
    if rejections := list_later_rejections(visit):
        sentences.append(_("Files not assessed: {count}.").format(count=len(rejections)))
        sentences += dict.fromkeys(map(format_notice, rejections))
    return " ".join(filter(None, sentences))


def _describe_reasons(reasons: list[Notice]) -> str:
    if not reasons:
        return ""
    return _("Note: {reasons}.").format(reasons="; ".join(map(format_notice, reasons)))


def _get_urgency(visit: Visit, triage: Triage) -> Urgency:
    if triage.priority == Priority.EMERGENCY:
        return Urgency.EMERGENCY
    if assessment := classify_visit(visit):
        urgency = _URGENCIES[assessment]
    else:
        urgency = Urgency.NO_RESULT if visit.cough_result else Urgency.NONE
    if triage.priority != Priority.SOON:
        return urgency
    has_clinical_reason = any(reason.code not in _MODEL_REASONS for reason in triage.reasons)
    return max(urgency, Urgency.ABNORMAL if has_clinical_reason else Urgency.UNSURE)
