"""Short display text for enum members and for a visit's recorded values."""

from enum import StrEnum

from covidnet_gui.domain.assessment import Assessment
from covidnet_gui.domain.observations import (
    Conclusion,
    DangerSign,
    LabResult,
    LabTest,
    Review,
    Symptom,
    VitalSigns,
)
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.visit import Visit, get_acquisition_date
from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.messages.formatting import format_age, format_date, format_message
from covidnet_gui.messages.translation import N_, _

SEPARATOR = "  ·  "
# Keyed by type first, since members of different StrEnums with one value compare equal.
_LABELS: dict[type[StrEnum], dict[str, str]] = {
    Priority: {
        Priority.EMERGENCY: N_("Emergency"),
        Priority.SOON: N_("See soon"),
        Priority.ROUTINE: N_("Routine"),
    },
    Assessment: {
        Assessment.NORMAL: N_("No pneumonia found"),
        Assessment.COVID: N_("COVID-19 pattern"),
        Assessment.PNEUMONIA: N_("Pneumonia pattern"),
        Assessment.TUBERCULOSIS: N_("Tuberculosis pattern"),
        Assessment.ABNORMAL: N_("Abnormal film"),
        Assessment.INCONCLUSIVE: N_("Cannot tell"),
        Assessment.UNSUITABLE: N_("Image not assessed"),
        Assessment.ERROR: N_("File not read"),
    },
    Conclusion: {
        Conclusion.AGREE: N_("I agree"),
        Conclusion.NORMAL: N_("No pneumonia"),
        Conclusion.COVID: N_("COVID-19 pneumonia"),
        Conclusion.PNEUMONIA: N_("Other pneumonia"),
        Conclusion.TUBERCULOSIS: N_("Suspected tuberculosis"),
        Conclusion.ABNORMAL: N_("Other abnormality"),
    },
    Sex: {Sex.FEMALE: N_("Female"), Sex.MALE: N_("Male"), Sex.OTHER: N_("Other")},
    DangerSign: {
        DangerSign.SEVERE_RESPIRATORY_DISTRESS: N_("Severe respiratory distress"),
        DangerSign.CENTRAL_CYANOSIS: N_("Central cyanosis"),
        DangerSign.ALTERED_CONSCIOUSNESS: N_("Lethargic or unconscious"),
        DangerSign.CONVULSIONS: N_("Convulsions"),
        DangerSign.UNABLE_TO_DRINK: N_("Unable to drink or breastfeed"),
    },
    Symptom: {
        Symptom.COUGH: N_("Cough"),
        Symptom.FEVER: N_("Fever"),
        Symptom.NIGHT_SWEATS: N_("Night sweats"),
        Symptom.WEIGHT_LOSS: N_("Weight loss"),
        Symptom.HEMOPTYSIS: N_("Coughing blood"),
    },
    LabTest: {
        LabTest.COVID: N_("COVID-19 test"),
        LabTest.XPERT: N_("Xpert MTB/RIF"),
        LabTest.SMEAR: N_("Sputum smear"),
    },
}


def get_label(member: StrEnum) -> str:
    return _(_LABELS[type(member)][member])


def describe_identity_conflict(visit: Visit) -> str:
    """Return "" unless a film's tags name another patient."""
    if not (film := visit.conflicting_film):
        return ""
    name = f"{film.metadata.patient_name} {film.metadata.patient_id}".strip()
    return _("Check the patient: the film's file names {name}.").format(name=name)


def describe_lab_result(result: LabResult) -> str:
    template = _("{test}: positive") if result.is_positive else _("{test}: negative")
    return template.format(test=get_label(result.test))


def describe_priority(priority: Priority | None) -> str:
    return _("Priority: {priority}").format(priority=get_label(priority)) if priority else ""


def describe_review(review: Review | None) -> str:
    if review is None:
        return _("Not reviewed by a clinician.")
    if review.conclusion == Conclusion.AGREE:
        return _("Reviewed by a clinician, who agrees with the model.")
    return _("Reviewed by a clinician. Conclusion: {conclusion}.").format(
        conclusion=get_label(review.conclusion)
    )


def describe_vital_signs(vital_signs: VitalSigns) -> list[str]:
    """Return one item for each measurement that was recorded."""
    measurements = (
        (_("SpO₂ {value:g}%"), vital_signs.spo2_percent),
        (_("{value} breaths a minute"), vital_signs.respiratory_rate),
        (_("{value:.1f} °C"), vital_signs.temperature_celsius),
    )
    return [
        format_message(template, value=value)
        for template, value in measurements
        if value is not None
    ]


def format_film_caption(result: XrayResult) -> str:
    """Return the patient, age, date and view from the film's own tags."""
    metadata = result.metadata
    film_date = get_acquisition_date(metadata)
    age = "" if metadata.age_years is None else format_age(metadata.age_years)
    parts = (
        metadata.patient_name,
        metadata.patient_id,
        age,
        format_date(film_date) if film_date else "",
        metadata.view,
    )
    return SEPARATOR.join(dict.fromkeys(filter(None, parts)))  # the name may repeat the id
