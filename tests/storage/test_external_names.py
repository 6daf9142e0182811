"""Golden lists of the names that users' files and scripts rely on. They may only grow."""

import json

import msgspec
import pytest
from support.stores import FORMAT_1_DIRECTORY
from support.visits import create_visit

from covidnet_gui.domain import observations
from covidnet_gui.domain.assessment import Assessment
from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.visit import FileKind
from covidnet_gui.domain.xray_result import Finding, LungExtent, XrayOutcome
from covidnet_gui.inference.manifest import ModelManifest
from covidnet_gui.messages.verdict import Urgency
from covidnet_gui.storage import csv_export
from covidnet_gui.storage.send_queue import SendState
from covidnet_gui.storage.visit_json import serialize_record, serialize_visit

ENUM_VALUES = {
    XrayOutcome: "normal covid pneumonia abnormal inconclusive unsuitable error",
    CoughOutcome: "positive negative inconclusive unsuitable error",
    Assessment: "normal covid pneumonia tuberculosis abnormal inconclusive unsuitable error",
    Priority: "emergency soon routine",
    Sex: "female male other",
    FileKind: "xray cough",
    SendState: "waiting sent failed",
    observations.Conclusion: "agree normal covid pneumonia tuberculosis abnormal",
    observations.LabTest: "covid xpert smear",
    observations.Symptom: "cough fever night_sweats weight_loss hemoptysis",
    observations.DangerSign: "severe_respiratory_distress central_cyanosis altered_consciousness "
    "convulsions unable_to_drink",
    AnalysisCode: "analysis.model_unavailable analysis.internal_error analysis.read_failed "
    "analysis.crashed analysis.damaged_result",
}
STRUCT_KEYS = {
    observations.VitalSigns: "spo2 respiratory_rate temperature danger_signs symptoms",
    observations.Review: "conclusion reviewed_at",
    observations.LabResult: "test positive",
    observations.Referral: "destination referred_at",
    Finding: "score present",
    LungExtent: "right left",
}


@pytest.mark.parametrize("enum_type", ENUM_VALUES)
def test_enum_values(enum_type):
    assert {member.value for member in enum_type} >= set(ENUM_VALUES[enum_type].split())


def test_urgency_ranks_match_the_stored_index():
    names = "NONE CLEAR NO_RESULT UNSURE ABNORMAL PNEUMONIA TUBERCULOSIS COVID EMERGENCY"
    assert [Urgency[name] for name in names.split()] == list(range(1, 10))


@pytest.mark.parametrize("struct_type", STRUCT_KEYS)
def test_stored_keys(struct_type):
    assert set(struct_type.__struct_encode_fields__) >= set(STRUCT_KEYS[struct_type].split())


def test_json_keys():
    visit = create_visit()
    document = serialize_visit(visit)
    xray = document["xray"]
    for actual, expected in (
        (document, "headline advice priority models xray cough"),
        (xray, "file outcome reason reason_code probabilities lungs regions lung_share cause"),
        (xray, "notes note_codes study findings extent extent_error cardiothoracic_ratio"),
        (xray, "cardiothoracic_lines critical correction models profile"),
        (xray["regions"][0], "box peak zone finding"),
        (xray["study"], "patient_id patient_name age date view sides_tagged issuer birth_date"),
        (xray["study"], "sex acquired_at study_uid series_uid instance_uid pixel_spacing_mm"),
        (document["cough"], "file outcome reason reason_code probability coughs intakes"),
        (document["cough"], "auc_elsewhere may_lean notes note_codes models"),
        (serialize_record(visit), "format time patient_id patient_name issuer birth_date sex age"),
        (serialize_record(visit), "film_date conclusion review vital_signs lab_results referral"),
        (serialize_record(visit), "note other_xrays headline advice priority models xray cough"),
    ):
        assert set(actual) >= set(expected.split())


def test_csv_columns():
    assert ",".join(csv_export.COLUMNS) == (
        "time,patient_id,patient_name,headline,advice,xray_file,xray_outcome,xray_reason,normal,"
        "pneumonia,covid,other,zones,xray_notes,cough_file,cough_outcome,cough_reason,"
        "cough_probability,coughs,review,note,models,sex,age,film_date,conclusion,priority,"
        "model_headline,findings,opacity,tuberculosis,effusion,pneumothorax,extent_right,"
        "extent_left,lung_share,cardiothoracic_ratio,profile,spo2,respiratory_rate,temperature,"
        "danger_signs,symptoms,lab_results,referral,referral_date"
    )


def test_format_1_manifest_keeps_its_keys_and_version():
    expected = json.loads((FORMAT_1_DIRECTORY / "models.json").read_text())
    manifest = ModelManifest.read(FORMAT_1_DIRECTORY)
    assert manifest.version == expected["version"] == "2a5b585011"
    for role, spec in msgspec.to_builtins(manifest)["roles"].items():
        assert spec.items() >= expected["roles"][role].items()
