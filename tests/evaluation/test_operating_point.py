"""Threshold selection, on constructed scores."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.labeled_rows import classify_score, create_sample, create_scored_result
from support.results import create_xray_result

from covidnet_gui.common.errors import LabelError
from covidnet_gui.evaluation.calibration_text import describe_warnings
from covidnet_gui.evaluation.operating_point import calibrate_thresholds, select_threshold


def analyze_films(samples, models):
    return [
        create_scored_result("inconclusive", float(sample["score"]))
        if sample["is_cropped"]
        else classify_score(float(sample["score"]), models)
        for sample in samples
    ]


def create_samples(label, scores, **columns):
    return [create_sample(label, score=str(score), **columns) for score in scores]


def calibrate(samples, models, sensitivity=0.9, extra_rows=()):
    rows = [*zip(samples, analyze_films(samples, models), strict=True), *extra_rows]
    return calibrate_thresholds(rows, models, sensitivity, analyze_films)


@given(st.lists(st.floats(0, 1), min_size=30, max_size=80), st.floats(0.5, 0.999))
def test_the_threshold_reaches_the_sensitivity_on_the_given_films(scores, sensitivity):
    assert np.mean(np.array(scores) >= select_threshold(scores, sensitivity)) >= sensitivity


def test_the_threshold_reaches_the_sensitivity_on_new_films():
    """For uniform scores, the sensitivity on new films is exactly 1 - threshold."""
    samples = np.random.default_rng(0).random((2000, 39))
    sensitivities = [1 - select_threshold(scores, 0.9) for scores in samples]
    assert np.mean(sensitivities) == pytest.approx(0.9, abs=0.005)


def test_a_lower_threshold_trades_specificity_for_sensitivity(models):
    limit = models.default_thresholds["normal"]
    samples = create_samples("covid", [limit / 2] * 10 + [0.9999] * 30)
    samples += create_samples("normal", [limit / 4] * 20 + [limit * 0.75] * 20)
    calibration = calibrate(samples, models)
    assert calibration.current.sensitivity.counts == "30/40"
    assert calibration.current.specificity.counts == "40/40"
    assert calibration.profile.sensitivity.counts == "40/40"
    assert calibration.profile.specificity.counts == "20/40"
    assert calibration.profile.normal_threshold == pytest.approx(limit / 2)
    assert calibration.profile.abnormal_threshold == models.default_thresholds["abnormal"]
    assert "WHO" in describe_warnings(calibration)[0]


def test_a_higher_threshold_does_not_clear_a_film_that_another_rule_holds(models):
    samples = create_samples("covid", [0.999] * 2 + [0.9999] * 38)
    samples += create_samples("normal", [0.999] * 30)
    samples += create_samples("normal", [0.999] * 10, is_cropped="yes")
    calibration = calibrate(samples, models)
    assert calibration.proposed.specificity.counts == "30/40"
    assert calibration.profile.abnormal_threshold == calibration.profile.normal_threshold
    assert "misses more disease" in describe_warnings(calibration)[0]


@pytest.mark.parametrize(
    ("abnormal_count", "normal_count", "sensitivity", "expected"),
    [(29, 30, 0.9, "at least 30 abnormal"), (30, 29, 0.9, "30 and 29"), (98, 30, 0.99, "least 99")],
)
def test_too_few_scored_films_are_refused(
    abnormal_count, normal_count, sensitivity, expected, models
):
    samples = create_samples("covid", [0.9] * abnormal_count)
    samples += create_samples("normal", [0.1] * normal_count)
    refused_rows = [
        (create_sample(n), create_xray_result("unsuitable")) for n in ("covid", "normal")
    ]
    with pytest.raises(LabelError, match=expected):
        calibrate(samples, models, sensitivity, refused_rows)
