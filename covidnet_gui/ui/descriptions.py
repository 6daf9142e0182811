"""Short texts that describe a patient or a visit in lists and questions."""

from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.formatting import format_age, format_date, format_datetime
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.translation import _
from covidnet_gui.services.visit_session import IdentityConflict

SEPARATOR = " · "


def describe_patient(patient: Patient) -> str:
    """Name every identifying attribute, so that two similar patients can be told apart."""
    details = []
    if patient.patient_id:
        details.append(_("ID {patient_id}").format(patient_id=patient.patient_id))
    if patient.issuer:
        details.append(patient.issuer)
    if patient.birth_date:
        details.append(_("born {date}").format(date=format_date(patient.birth_date)))
    name = patient.name or _("Unnamed patient")
    return f"{name} ({', '.join(details)})" if details else name


def get_visit_title(visit: Visit) -> str:
    patient = visit.patient
    title = SEPARATOR.join(filter(None, (patient.name, patient.patient_id)))
    return title or visit.file_name or _("Unnamed patient")


def describe_visit(visit: Visit) -> str:
    subject = describe_patient(visit.patient) if visit.patient.is_named else get_visit_title(visit)
    return f"{subject}{SEPARATOR}{format_datetime(visit.created_at)}"


def describe_demographics(visit: Visit) -> str:
    sex, age_years = visit.patient.sex, visit.age_years
    parts = (
        visit.patient.patient_id,
        get_label(sex) if sex else "",
        "" if age_years is None else format_age(age_years),
        "" if visit.is_blank else format_datetime(visit.created_at),
    )
    return SEPARATOR.join(filter(None, parts))


def describe_conflict(conflict: IdentityConflict) -> str:
    template = (
        _("The film names {other}, but this visit is for {patient}.")
        if conflict.film_key
        else _("{other} has the same ID as {patient}.")
    )
    return template.format(
        patient=describe_patient(conflict.patient), other=describe_patient(conflict.other)
    )
