"""The priority of a visit. The guide lists these rules with their WHO sources."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from covidnet_gui.domain.assessment import (
    FLAGGED_ASSESSMENTS,
    Assessment,
    classify_visit,
    get_overruling_assessment,
)
from covidnet_gui.domain.codes.triage import TriageCode
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import LabTest, VitalSigns
from covidnet_gui.domain.visit import DAYS_PER_YEAR, Visit


class ValidRange(NamedTuple):
    minimum: float
    maximum: float

    def contains(self, value: float) -> bool:
        """Both bounds are inclusive. False for NaN."""
        return self.minimum <= value <= self.maximum


AGE_RANGE_YEARS = ValidRange(0, 125)
SPO2_RANGE_PERCENT = ValidRange(20, 100)
RESPIRATORY_RATE_RANGE = ValidRange(1, 150)  # per minute
TEMPERATURE_RANGE_CELSIUS = ValidRange(25, 45)

MIN_SPO2_PERCENT = 90
MAX_ADULT_RESPIRATORY_RATE = 30
MIN_RESPIRATORY_RATE = 10  # a precaution of this project, not a WHO criterion
# Exclusive upper limits of the age bands.
NEWBORN_AGE_DAYS = 7
YOUNG_INFANT_AGE_DAYS = 60
INFANT_AGE_DAYS = 365
YOUNG_CHILD_AGE_DAYS = 1826
# The lowest rate that is fast breathing, by age band.
FAST_BREATHING_RATES = {YOUNG_INFANT_AGE_DAYS: 60, INFANT_AGE_DAYS: 50, YOUNG_CHILD_AGE_DAYS: 40}
INFANT_HYPOTHERMIA_CELSIUS = 35.5
INFANT_FEVER_CELSIUS = 38.0


class Priority(StrEnum):
    """Most urgent first."""

    EMERGENCY = "emergency"
    SOON = "soon"
    ROUTINE = "routine"


class Triage(NamedTuple):
    priority: Priority | None  # None if the visit has no result
    reasons: tuple[Notice, ...]  # the criteria that are met, most urgent first


type _Criteria = Iterator[tuple[Priority, Notice]]


def compute_triage(visit: Visit) -> Triage:
    """Return the highest priority among the criteria met, so that no input lowers another."""
    criteria = sorted(
        [
            *_check_vital_signs(visit.vital_signs, visit.age_years),
            *_check_lab_results(visit),
            *_check_films_and_cough(visit),
        ],
        key=lambda criterion: list(Priority).index(criterion[0]),
    )
    if criteria:
        return Triage(criteria[0][0], tuple(reason for _, reason in criteria))
    return Triage(Priority.ROUTINE if _has_result(visit) else None, ())


def _has_result(visit: Visit) -> bool:
    """An unassessed film is not a clear film, even if the vital signs are normal."""
    if assessment := classify_visit(visit):
        return assessment == Assessment.NORMAL
    vital_signs = visit.vital_signs
    return vital_signs.spo2_percent is not None or vital_signs.respiratory_rate is not None


def _check_vital_signs(vital_signs: VitalSigns, age_years: float | None) -> _Criteria:
    # An unknown age takes the adult limits, which are the stricter ones for the respiratory rate.
    age_days = YOUNG_CHILD_AGE_DAYS if age_years is None else round(age_years * DAYS_PER_YEAR)
    spo2, temperature = vital_signs.spo2_percent, vital_signs.temperature_celsius
    if spo2 is not None and spo2 < MIN_SPO2_PERCENT:
        yield Priority.EMERGENCY, Notice(TriageCode.LOW_SPO2, {"spo2": spo2})
    for sign in vital_signs.danger_signs:
        yield Priority.EMERGENCY, Notice(TriageCode[sign.name])
    if vital_signs.respiratory_rate is not None:
        yield from _check_respiratory_rate(vital_signs.respiratory_rate, age_days)
    if (
        temperature is not None
        and age_days < YOUNG_INFANT_AGE_DAYS
        and not INFANT_HYPOTHERMIA_CELSIUS <= temperature < INFANT_FEVER_CELSIUS
    ):
        reason = Notice(TriageCode.INFANT_TEMPERATURE, {"temperature": temperature})
        yield Priority.EMERGENCY, reason
    if vital_signs.symptoms:
        yield Priority.SOON, Notice(TriageCode.TUBERCULOSIS_SYMPTOMS)


def _check_respiratory_rate(rate: int, age_days: int) -> _Criteria:
    fast_rate = next(
        (limit for max_days, limit in FAST_BREATHING_RATES.items() if age_days < max_days), None
    )
    if rate < MIN_RESPIRATORY_RATE:
        yield Priority.EMERGENCY, Notice(TriageCode.LOW_RESPIRATORY_RATE, {"rate": rate})
    elif fast_rate is None:
        if rate > MAX_ADULT_RESPIRATORY_RATE:
            yield Priority.EMERGENCY, Notice(TriageCode.HIGH_RESPIRATORY_RATE, {"rate": rate})
    elif rate >= fast_rate:
        priority = Priority.EMERGENCY if age_days < NEWBORN_AGE_DAYS else Priority.SOON
        yield priority, Notice(TriageCode.FAST_BREATHING, {"rate": rate})


def _check_lab_results(visit: Visit) -> _Criteria:
    positive_tests = {result.test for result in visit.lab_results if result.is_positive}
    if positive_tests & {LabTest.XPERT, LabTest.SMEAR}:
        yield Priority.SOON, Notice(TriageCode.POSITIVE_TUBERCULOSIS_TEST)
    if LabTest.COVID in positive_tests:
        yield Priority.SOON, Notice(TriageCode.POSITIVE_COVID_TEST)


def _check_films_and_cough(visit: Visit) -> _Criteria:
    """A clinician's conclusion of `normal` overrules the models, and nothing else does."""
    if get_overruling_assessment(visit) == Assessment.NORMAL:
        return
    assessment = classify_visit(visit)
    if any(film.analysis.result.is_critical for film in visit.films):
        yield Priority.EMERGENCY, Notice(TriageCode.CRITICAL_FILM)
    elif assessment in FLAGGED_ASSESSMENTS:
        yield Priority.SOON, Notice(TriageCode.ABNORMAL_FILM)
    elif assessment == Assessment.INCONCLUSIVE:
        yield Priority.SOON, Notice(TriageCode.INCONCLUSIVE_FILM)
    if visit.cough_result and visit.cough_result.outcome == CoughOutcome.POSITIVE:
        yield Priority.SOON, Notice(TriageCode.POSITIVE_COUGH)
