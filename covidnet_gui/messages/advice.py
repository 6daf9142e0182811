"""The next steps for a visit."""

from collections.abc import Iterator

from covidnet_gui.domain.assessment import (
    Assessment,
    classify_visit,
    get_overruling_assessment,
    get_program_failure,
    list_visit_findings,
)
from covidnet_gui.domain.codes.triage import TriageCode
from covidnet_gui.domain.observations import VitalSigns
from covidnet_gui.domain.patient import ADULT_AGE_YEARS
from covidnet_gui.domain.triage import Priority, Triage
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.findings import SPUTUM_TEST, get_next_step
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import N_, _

URGENT_CARE = N_("Breathlessness or low oxygen needs urgent care, whatever the result.")
EMERGENCY_CARE = N_("Treat now, give oxygen if it is low, and refer urgently.")
CHILD_CAUTION = N_("The COVID-19 pattern was learned on adults.")

_ASSESSMENT_STEPS = {
    Assessment.NORMAL: N_(
        "This does not exclude COVID-19, tuberculosis, pneumothorax or cancer. "
        "Test and treat by symptoms."
    ),
    Assessment.COVID: N_(
        "Confirm with a test, and follow local isolation rules. "
        "Bacterial pneumonia and tuberculosis remain possible."
    ),
    Assessment.PNEUMONIA: N_("Assess for pneumonia. COVID-19 and tuberculosis remain possible."),
    Assessment.TUBERCULOSIS: SPUTUM_TEST,
    Assessment.ABNORMAL: N_("Have the film read. Consider tuberculosis."),
    Assessment.INCONCLUSIVE: N_("Have the film read, or repeat it."),
    Assessment.UNSUITABLE: N_("Open a frontal chest X-ray, or have this one read."),
    Assessment.ERROR: N_("Open another copy of the film, or have it read."),
}
_REASON_STEPS: dict[str, str] = {
    TriageCode.FAST_BREATHING: N_("Treat fast breathing as pneumonia, whatever the film shows."),
    TriageCode.TUBERCULOSIS_SYMPTOMS: SPUTUM_TEST,
    TriageCode.POSITIVE_TUBERCULOSIS_TEST: N_(
        "Start tuberculosis treatment under the national programme, and trace contacts."
    ),
    TriageCode.POSITIVE_COVID_TEST: N_("Follow local COVID-19 treatment and isolation rules."),
    TriageCode.CRITICAL_FILM: N_("Look at the film and examine the chest now."),
}


def compose_advice(visit: Visit, triage: Triage) -> str:
    """Return the steps, most urgent first, each one once."""
    codes = {reason.code for reason in triage.reasons}
    steps = [
        *(_(step) for code, step in _REASON_STEPS.items() if code in codes),
        *_get_film_steps(visit, codes),
    ]
    if TriageCode.HIGH_RESPIRATORY_RATE in codes and visit.age_years is None:
        steps.insert(0, _("The adult limit was used: give the age if this is a small child."))
    if TriageCode.POSITIVE_TUBERCULOSIS_TEST in codes:
        steps = [step for step in steps if step != _(SPUTUM_TEST)]
    if triage.priority == Priority.EMERGENCY:
        steps.insert(0, _(EMERGENCY_CARE))
    else:
        steps.append(_(URGENT_CARE))
    return " ".join(dict.fromkeys(steps))


def _get_film_steps(visit: Visit, reason_codes: set[str]) -> Iterator[str]:
    assessment, result = classify_visit(visit), visit.xray_result
    if assessment is None:
        if visit.cough_result:
            yield _(
                "A cough cannot rule COVID-19 in or out. Add a chest X-ray, and test by symptoms."
            )
        elif visit.vital_signs != VitalSigns() or visit.lab_results:
            yield _("No chest X-ray has been assessed.")
        else:
            yield _("Drop a chest X-ray, a cough recording, or both.")
        return
    if assessment == Assessment.ERROR and (failure := get_program_failure(result)):
        yield from (format_notice(failure), _("Have the film read."))
    else:
        yield _(_ASSESSMENT_STEPS[assessment])
    if result and not get_overruling_assessment(visit):
        for name in list_visit_findings(visit):
            if name != "opacity":  # the assessment's own step covers it
                yield get_next_step(name)
        age_years = visit.age_years
        if result.probabilities and age_years is not None and age_years < ADULT_AGE_YEARS:
            yield _(CHILD_CAUTION)
    if TriageCode.POSITIVE_COUGH in reason_codes and assessment != Assessment.COVID:
        yield _("The cough leans towards COVID-19: consider a test.")
