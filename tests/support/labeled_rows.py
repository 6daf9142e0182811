"""Factories of labeled samples and scored results."""

from pathlib import Path

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.xray_result import XrayOutcome, XrayResult


def create_sample(label, boxes_by_finding=None, path="film.png", **columns):
    return Sample(Path(path), label, False, columns, boxes_by_finding or {})


def create_scored_result(outcome="abnormal", score=0.9, **fields):
    probabilities = {"normal": 1 - score, "pneumonia": 0, "covid": 0, "other": score}
    return XrayResult("film.png", XrayOutcome(outcome), probabilities=probabilities, **fields)


def classify_score(score, models):
    """Return the result of a film with this abnormality score, under the registry's thresholds."""
    thresholds, score = models["film"].spec.thresholds, 1 - (1 - score)
    if score < thresholds["normal"]:
        return create_scored_result("normal", score)
    is_flagged = score >= thresholds["abnormal"]
    return create_scored_result("abnormal" if is_flagged else "inconclusive", score)
