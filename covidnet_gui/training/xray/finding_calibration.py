"""Calibrates each finding on `val`, and lists those that are reliable enough to be named."""

from copy import replace
from dataclasses import asdict
from functools import partial

import numpy as np

from covidnet_gui.evaluation import finding_metrics
from covidnet_gui.evaluation.reference import Row, has_finding, is_other_abnormal
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.inference.manifest import FindingSpec, ModelSpec
from covidnet_gui.training.xray.lesion_targets import FINDINGS, MAP_NAMES
from covidnet_gui.training.xray.predictions import (
    Prediction,
    compute_quantile,
    fit_platt_scaling,
    get_logits,
)

MIN_AUC_LOWER_BOUND = 0.85  # against normal films
MIN_PEAK_IN_BOX = 0.7
# Against the hospital's other abnormal films, since a chest drain reveals a treated pneumothorax.
MIN_SPECIFIC_AUCS = {"pneumothorax": 0.9}
MAX_NORMAL_NAMING_RATE = 0.03
# Of abnormal films not known to have the finding. Many have an unmarked opacity or effusion.
MAX_OTHER_NAMING_RATES = {
    "opacity": 0.5,
    "tuberculosis": 0.06,
    "effusion": 0.12,
    "pneumothorax": 0.02,
}


def add_findings(spec: ModelSpec, validation: list[Prediction]) -> ModelSpec:
    """Return `spec` with the findings that qualify, their metrics, and the error of the extent."""
    candidates = {name: fitted for name in FINDINGS if (fitted := _fit_finding(name, validation))}
    rows = [prediction.interpret(replace(spec, findings=candidates)) for prediction in validation]
    findings = {}
    metrics: list[dict[str, object]] = []
    for name, finding_spec in candidates.items():
        against_normal = finding_metrics.estimate_auc_against_normal(rows, name)
        against_abnormal = finding_metrics.estimate_auc_against_abnormal(rows, name)
        peak_in_box = finding_metrics.estimate_own_peak_in_box(rows, name)
        estimates = [e for e in (against_normal, against_abnormal, peak_in_box) if e]
        print(*(f"{estimate.name}, on val: {estimate}" for estimate in estimates), sep="\n")
        metrics += map(asdict, estimates)
        specific_auc = against_abnormal.value if against_abnormal else 0
        if (
            (against_normal and against_normal.low >= MIN_AUC_LOWER_BOUND)
            and (peak_in_box and peak_in_box.value >= MIN_PEAK_IN_BOX)
            and specific_auc >= MIN_SPECIFIC_AUCS.get(name, 0)
        ):
            findings[name] = finding_spec
    print(f"Named findings: {', '.join(findings) or 'none'}.")
    reliability = {"findings_on_val": metrics, "extent_error": _estimate_extent_error(rows)}
    return replace(spec, findings=findings, reliability=reliability)


def _fit_finding(name: str, predictions: list[Prediction]) -> FindingSpec | None:
    positives = [p for p in predictions if has_finding(p.sample, name)]
    normal = [p for p in predictions if p.sample.label == "normal"]
    others = [p for p in predictions if is_other_abnormal(p.sample, name)]
    if not positives:
        return None
    channel = MAP_NAMES.index(name)
    scale, offset = fit_platt_scaling(
        positives, [*normal, *others], partial(get_logits, channel=channel)
    )
    limits = ((normal, MAX_NORMAL_NAMING_RATE), (others, MAX_OTHER_NAMING_RATES[name]))
    logit = max(
        compute_quantile(get_logits(negatives, channel), negatives, 1 - rate)
        for negatives, rate in limits
        if negatives
    )
    threshold = max(sigmoid(np.array(logit * scale + offset)).item(), 0.5)
    return FindingSpec(channel, (scale, offset), round(threshold, 3))


def _estimate_extent_error(rows: list[Row]) -> float | None:
    """Return the standard error of the difference between two extents of one lung."""
    errors = [
        (actual.right - expected.right, actual.left - expected.left)
        for sample, result in rows
        if (expected := sample.extent) and (actual := result.extent)
    ]
    return round(float(np.sqrt(2 * np.mean(np.square(errors)))), 1) if errors else None
