"""From constructed lesion maps to outcomes, findings, boxes and measurements."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from covidnet_gui.domain.geometry import FULL_FRAME, BoundingBox
from covidnet_gui.domain.xray_result import Finding
from covidnet_gui.inference.manifest import FindingSpec, ModelSpec
from covidnet_gui.xray.classification import DISEASE_CLASSES, reconcile_outcome
from covidnet_gui.xray.interpretation import interpret_outputs
from covidnet_gui.xray.lesion_pattern import describe_lesion_pattern
from covidnet_gui.xray.measurements import measure_cardiothoracic_ratio
from covidnet_gui.xray.segmentation import find_lungs

RIGHT_LUNG, LEFT_LUNG = np.s_[2:14, 2:7], np.s_[2:14, 9:14]


def draw_logits(*regions):
    logits = np.full((16, 16), -1, np.float32)
    for region in regions:
        logits[region] = 1
    return cv2.resize(logits, (224, 224), interpolation=cv2.INTER_NEAREST)


LUNGS = find_lungs(draw_logits(RIGHT_LUNG, LEFT_LUNG))
CLEAR_IMAGE = np.where(LUNGS.mask, 50, 200).astype(np.uint8)


def create_outputs(*lesions):
    """Each lesion is a channel and a slice of the grid."""
    cams = np.full((16, 16, 3), -4, np.float32)
    for channel, region in lesions:
        cams[(*region, 0)] = cams[(*region, channel)] = 9
    return {"cams": cams, "logits": cams.max(axis=(0, 1)) - 4}


def interpret(outputs, image=CLEAR_IMAGE, **options):
    pattern_weights = np.zeros((3, len(describe_lesion_pattern(outputs, LUNGS)) + 1))
    if "appearance" in outputs:
        pattern_weights[DISEASE_CLASSES.index("covid"), -2] = 1
    spec = ModelSpec(
        *("film", "film", "film", ["logits", "cams"], []),
        thresholds={"normal": 0.2, "abnormal": 0.6, "pneumonia": 0.3, "covid": 0.9},
        calibration={"pattern": pattern_weights.ravel().tolist(), "channels": [0, -30, 1.5]},
        findings={"opacity": FindingSpec(1, (1, 0), 0.5), "novel": FindingSpec(2, (1, 0), 0.5)},
    )
    return interpret_outputs(outputs, spec, image, LUNGS, FULL_FRAME, **options)


def test_each_finding_in_the_manifest_gets_its_own_box():
    result = interpret(create_outputs((1, np.s_[10:13, 10:13]), (2, np.s_[3:5, 3:6]))).result
    assert all(finding.is_present for finding in result.findings.values())
    zones = {region.finding: region.zone for region in result.regions}
    assert zones == {"opacity": "left lower", "novel": "right upper"} and len(result.regions) == 2


def test_a_lesion_that_is_not_named_is_still_flagged_and_marked():
    result = interpret(create_outputs((0, np.s_[3:6, 3:6]))).result
    assert result.outcome != "normal" and not any(f.is_present for f in result.findings.values())
    assert [region.finding for region in result.regions] == [None]


@pytest.mark.parametrize(
    ("outcome", "present", "other_probability", "expected"),
    [
        ("covid", ["opacity", "tuberculosis"], 0.1, "abnormal"),
        ("covid", ["opacity"], 0.1, "covid"),
        ("abnormal", ["opacity"], 0.1, "pneumonia"),
        ("abnormal", ["opacity"], 0.5, "abnormal"),
        ("abnormal", ["effusion"], 0.1, "abnormal"),
    ],
)
def test_the_outcome_agrees_with_the_findings(outcome, present, other_probability, expected):
    probabilities = {"pneumonia": 0.2, "covid": 0.2, "other": other_probability}
    findings = dict.fromkeys(present, Finding(0.9, True))
    assert reconcile_outcome(outcome, probabilities, findings) == expected


def test_a_finding_that_the_general_map_misses_keeps_a_film_from_normal():
    outputs = create_outputs()
    outputs["cams"][3:5, 3:6, 2], outputs["logits"][2] = 3, -1
    result = interpret(outputs).result
    assert result.outcome != "normal" and result.regions[0].zone == "right upper"


@pytest.mark.parametrize(("appearance", "expected"), [(5, "covid"), (-5, "pneumonia")])
def test_the_lesions_appearance_sets_the_type_of_disease(appearance, expected):
    outputs = create_outputs((1, np.s_[10:13, 10:13])) | {"appearance": np.array([appearance])}
    assert interpret(outputs).result.outcome == expected
    assert interpret(create_outputs() | {"appearance": np.array([5])}).result.outcome == "normal"


def test_no_activation_gives_no_box():
    analysis = interpret(create_outputs() | {"logits": np.array([5.0, 5.0, 5.0])})
    assert analysis.result.outcome != "normal"
    assert (analysis.result.regions, analysis.heatmap) == ((), None)


def test_a_defective_film_is_never_normal():
    assert interpret(create_outputs()).result.outcome == "normal"
    assert interpret(create_outputs(), can_be_normal=False).result.outcome == "inconclusive"


@given(row_count=st.integers(2, 12))
def test_the_lung_share_is_the_opaque_area(row_count):
    result = interpret(create_outputs((1, np.s_[2 : 2 + row_count, 2:7]))).result
    assert result.affected_lung_fraction == pytest.approx(row_count / 24, abs=0.04)
    assert result.extent.left == 0 and abs(result.extent.right - (row_count / 3 + 0.5)) <= 0.5
    assert result.is_critical == (row_count >= 11)


@given(row=st.integers(2, 12), column=st.sampled_from([2, 3, 4, 5, 9, 10, 11, 12]))
def test_a_peak_lies_in_its_box_and_on_its_side(row, column):
    (region,) = interpret(
        create_outputs((1, np.s_[row : row + 2, column : column + 2]))
    ).result.regions
    assert region.box.contains(*region.peak)
    assert region.peak == pytest.approx(((column + 1) / 16, (row + 1) / 16), abs=0.02)
    assert region.zone.startswith("right") == (column < 8)


def test_gray_levels_confirm_a_white_out_but_cannot_make_one():
    image = np.where(LUNGS.side_masks[0], 190, CLEAR_IMAGE).astype(np.uint8)
    result = interpret(create_outputs((1, np.s_[2:8, 2:7])), image).result
    assert result.is_critical and (result.extent.right, result.extent.left) == (4, 0)
    assert not interpret(create_outputs((1, np.s_[2:4, 9:12])), image).result.is_critical


def test_the_lesion_pattern_is_the_same_on_either_side():
    right, left = (create_outputs((1, np.s_[9:13, c : c + 2])) for c in (2, 12))
    patterns = [describe_lesion_pattern(outputs, LUNGS) for outputs in (right, left)]
    np.testing.assert_allclose(*patterns, atol=0.05)


def test_the_cardiothoracic_ratio_is_heart_width_over_chest_width():
    outputs = {
        "heart": draw_logits(np.s_[8:13, 6:12]),
        "aerated_lungs": draw_logits(RIGHT_LUNG, LEFT_LUNG),
    }
    ratio, (heart, chest) = measure_cardiothoracic_ratio(outputs, BoundingBox(0.5, 0, 0.5, 1))
    assert ratio == pytest.approx(0.5)
    assert (heart[0][0], heart[1][0], chest[0][0]) == pytest.approx((0.6875, 0.875, 0.5625))
    assert (
        measure_cardiothoracic_ratio(outputs | {"heart": draw_logits()}, FULL_FRAME).ratio is None
    )
