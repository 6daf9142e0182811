"""Classifies a film in two steps: whether it is abnormal, and then the type of disease."""

import numpy as np

from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES, XRAY_CLASSES, Finding, XrayOutcome
from covidnet_gui.inference.calibration import calibrate_logits, sigmoid, softmax
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.xray.lesion_pattern import describe_lesion_pattern
from covidnet_gui.xray.segmentation import Lungs

DISEASE_CLASSES = XRAY_CLASSES[1:]


def derive_film_outputs(
    outputs: dict[str, Array], lungs: Lungs, spec: ModelSpec
) -> dict[str, Array]:
    """Return `abnormal`, `kind` and `cam`, which a model without lesion maps gives directly."""
    if "cams" not in outputs:
        return outputs
    pattern = np.concatenate([describe_lesion_pattern(outputs, lungs), [1]])
    kind_weights = np.reshape(spec.calibration["pattern"], (len(DISEASE_CLASSES), -1))
    channel, logit = select_strongest_channel(outputs["logits"], spec.calibration["channels"])
    return {
        "abnormal": np.array([logit]),
        "kind": kind_weights @ pattern,
        "cam": outputs["cams"][..., channel],
    }


def select_strongest_channel(logits: Array, offsets: list[float]) -> tuple[int, float]:
    """Return the lesion map that sets the abnormality score, and its logit after the offset."""
    shifted = logits + offsets
    return int(shifted.argmax()), float(shifted.max())


def compute_probabilities(outputs: dict[str, Array], spec: ModelSpec) -> dict[str, float]:
    abnormal = sigmoid(calibrate_logits(outputs, "abnormal", spec)).item()
    diseases = abnormal * softmax(calibrate_logits(outputs, "kind", spec))
    return dict(zip(XRAY_CLASSES, [1 - abnormal, *diseases.tolist()], strict=True))


def classify_outcome(probabilities: dict[str, float], thresholds: dict[str, float]) -> XrayOutcome:
    abnormal = 1 - probabilities["normal"]
    if abnormal < thresholds["normal"]:
        return XrayOutcome.NORMAL
    if abnormal < thresholds["abnormal"]:
        return XrayOutcome.INCONCLUSIVE
    disease = max(DISEASE_CLASSES, key=probabilities.__getitem__)
    if disease != "other" and probabilities[disease] >= thresholds[disease]:
        return XrayOutcome(disease)
    return XrayOutcome.ABNORMAL


def score_findings(
    outputs: dict[str, Array], outcome: XrayOutcome, spec: ModelSpec
) -> dict[str, Finding]:
    """Score each finding in the manifest. Only a flagged film has one that is present."""
    findings = {}
    for name, finding_spec in (spec.findings or {}).items():
        scale, offset = finding_spec.calibration
        score = sigmoid(outputs["logits"][finding_spec.channel] * scale + offset).item()
        is_present = outcome in FLAGGED_OUTCOMES and score >= finding_spec.threshold
        findings[name] = Finding(round(score, 6), is_present)
    return findings


def reconcile_outcome(
    outcome: XrayOutcome, probabilities: dict[str, float], findings: dict[str, Finding]
) -> XrayOutcome:
    """Make the type of disease agree with the findings that are present."""
    present = {name for name, finding in findings.items() if finding.is_present}
    if "tuberculosis" in present:
        return XrayOutcome.ABNORMAL
    is_pneumonia_likely = (
        probabilities["pneumonia"] + probabilities["covid"] > probabilities["other"]
    )
    if outcome == XrayOutcome.ABNORMAL and "opacity" in present and is_pneumonia_likely:
        return XrayOutcome.PNEUMONIA
    return outcome
