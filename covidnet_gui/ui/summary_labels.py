"""Display text for the groups and values of a `Summary`."""

from covidnet_gui.domain.assessment import Assessment
from covidnet_gui.domain.observations import LabResult, LabTest
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.triage import Priority
from covidnet_gui.messages.findings import get_finding_label
from covidnet_gui.messages.labels import describe_lab_result, get_label
from covidnet_gui.messages.translation import N_, _

_GROUP_LABELS = {
    "conclusion": N_("Conclusion"),
    "priority": N_("Priority"),
    "finding": N_("Finding"),
    "sex": N_("Sex"),
    "age_band": N_("Age in years"),
    "referral": N_("Referral"),
    "agreement": N_("Agreement with the model"),
    "lab_result": N_("Test result"),
}
_VALUE_LABELS = {
    "no_result": N_("No result"),
    "none": N_("No result"),
    "unknown": N_("Not recorded"),
    "referred": N_("Referred"),
    "not_referred": N_("Not referred"),
    "agreed": N_("Agreed"),
    "overruled": N_("Overruled"),
    "no_model_result": N_("Reviewed, with no film scored"),
    "not_reviewed": N_("Not reviewed"),
}
_GROUP_ENUMS = {"conclusion": Assessment, "priority": Priority, "sex": Sex}


def get_group_label(group: str) -> str:
    return _(_GROUP_LABELS[group])


def get_value_label(group: str, value: str) -> str:
    if group == "finding":
        return get_finding_label(value)
    if value in _VALUE_LABELS:
        return _(_VALUE_LABELS[value])
    if group == "lab_result":
        test, outcome = value.rsplit("_", 1)
        return describe_lab_result(LabResult(LabTest(test), outcome == "positive"))
    return get_label(_GROUP_ENUMS[group](value)) if group in _GROUP_ENUMS else value
