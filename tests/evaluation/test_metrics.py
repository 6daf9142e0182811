"""The estimators, against their libraries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bootstrap, spearmanr
from sklearn.metrics import roc_auc_score

from covidnet_gui.evaluation import metrics

SCORES = st.lists(st.integers(0, 5), min_size=1, max_size=20)


@given(SCORES, SCORES)
def test_auc_agrees_with_scikit_learn(positives, negatives):
    expected = roc_auc_score([1] * len(positives) + [0] * len(negatives), positives + negatives)
    assert metrics.compute_auc(np.array(positives), np.array(negatives)) == pytest.approx(expected)


def test_the_auc_interval_agrees_with_scipys_bootstrap():
    rng = np.random.default_rng(1)
    scores = rng.normal(1, 1, 60).round(), rng.normal(0, 1, 90).round()
    expected = bootstrap(
        scores, metrics.compute_auc, n_resamples=2000, method="percentile", rng=rng
    )
    estimate = metrics.estimate_auc("", [scores])
    assert (estimate.low, estimate.high) == pytest.approx(expected.confidence_interval, abs=0.015)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=3, max_size=20))
def test_rank_correlation_agrees_with_scipy(pairs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(metrics, "RESAMPLE_COUNT", 5)
        estimate = metrics.estimate_rank_correlation("", pairs)
    if any(len(set(side)) == 1 for side in zip(*pairs, strict=True)):
        assert estimate is None
    else:
        assert estimate.value == pytest.approx(spearmanr(pairs).statistic, abs=1e-12)


def test_wilson_interval():
    estimate = metrics.estimate_proportion("", [True] * 8 + [False] * 2)
    assert str(estimate) == "80.0% (49.0% to 94.3%; 8/10)"


def test_likelihood_ratio_adds_half_a_count():
    estimate = metrics.estimate_likelihood_ratio("", np.arange(53) < 0, np.arange(766) < 3)
    assert str(estimate) == "2.05 (0.11 to 39.11; 0/53 against 3/766)"


def test_a_detected_time_matches_once():
    assert metrics.count_matches([1.0, 5.0], [0.95, 1.05, 3.0], 0.1) == 1


def test_json_keys_are_stable():
    document = {"name": "a", "value": 0.5, "low": 0, "high": 1, "counts": "1/2", "is_share": True}
    estimate = metrics.MetricEstimate.from_json(document)
    assert estimate.is_proportion
    assert estimate.to_json() == document
