"""Metric estimates, each with its counts and its 95% interval."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from covidnet_gui.domain.arrays import Array

Z_95 = 1.959964
RESAMPLE_COUNT = 1000
RESAMPLE_BATCH_SIZE = 100  # bounds the memory of a vectorized bootstrap
# The keys of `figures.json` and of a manifest's stored figures, in the order of the fields.
_JSON_KEYS = ("name", "value", "low", "high", "counts", "is_share")


@dataclass(frozen=True)
class MetricEstimate:
    name: str
    value: float
    low: float
    high: float
    counts: str
    is_proportion: bool = False

    def __str__(self) -> str:
        spec = ".1%" if self.is_proportion else ".3f" if abs(self.value) < 0.1 else ".2f"
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}}; {self.counts})"

    def to_json(self) -> dict[str, Any]:
        return dict(zip(_JSON_KEYS, astuple(self), strict=True))

    @classmethod
    def from_json(cls, document: Mapping[str, Any]) -> Self:
        return cls(*(document[key] for key in _JSON_KEYS if key in document))


def estimate_proportion(name: str, outcomes: Iterable[bool]) -> MetricEstimate | None:
    """Return the fraction that is true with Wilson's interval, or None for no outcomes."""
    values = list(outcomes)
    true_count, total = int(sum(values)), len(values)
    if not total:
        return None
    center = (true_count + Z_95**2 / 2) / (total + Z_95**2)
    variance = true_count * (total - true_count) / total + Z_95**2 / 4
    margin = Z_95 * variance**0.5 / (total + Z_95**2)
    low, high = max(center - margin, 0), min(center + margin, 1)
    counts = f"{true_count}/{total}"
    return MetricEstimate(name, true_count / total, low, high, counts, is_proportion=True)


def compute_auc(positives: Array, negatives: Array) -> float:
    """Return the probability that a positive scores above a negative. A tie counts half."""
    sorted_negatives = np.sort(negatives)
    ranks = sum(np.searchsorted(sorted_negatives, positives, side) for side in ("left", "right"))
    return float(np.mean(ranks) / 2 / len(negatives))


def estimate_auc(
    name: str, groups: Iterable[tuple[Array, Array]], *, by_pairs: bool = False
) -> MetricEstimate | None:
    """Return the mean AUC within groups of (positive, negative) scores, with a bootstrap interval.

    Groups have equal weight or, if `by_pairs`, the weight of their positive-negative pair count.
    """
    usable_groups = [(np.asarray(p), np.asarray(n)) for p, n in groups if len(p) and len(n)]
    if not usable_groups:
        return None
    weights = [len(p) * len(n) if by_pairs else 1 for p, n in usable_groups]
    rng = np.random.default_rng(0)
    value = np.average([compute_auc(*group) for group in usable_groups], weights=weights)
    resampled = np.average([_resample_auc(*group, rng) for group in usable_groups], 0, weights)
    counts = " against ".join(str(sum(map(len, side))) for side in zip(*usable_groups, strict=True))
    return _create_bootstrap_estimate(name, value, resampled, counts)


def estimate_mean(name: str, values: Sequence[float]) -> MetricEstimate | None:
    if not values:
        return None
    rng, array = np.random.default_rng(0), np.array(values)
    resampled = [rng.choice(array, len(array)).mean() for _ in range(RESAMPLE_COUNT)]
    return _create_bootstrap_estimate(name, array.mean(), resampled, f"n = {len(array)}")


def estimate_rank_correlation(
    name: str, pairs: Sequence[tuple[float, float]]
) -> MetricEstimate | None:
    """Return Spearman's correlation with a bootstrap interval, or None if a side is constant."""
    array = np.array(pairs)
    if len(array) < 3 or not np.ptp(array, axis=0).all():
        return None
    rng = np.random.default_rng(0)
    resampled = [
        _compute_rank_correlation(rng.choice(array, len(array))) for _ in range(RESAMPLE_COUNT)
    ]
    value = _compute_rank_correlation(array)
    return _create_bootstrap_estimate(name, value, resampled, f"n = {len(array)}")


def estimate_likelihood_ratio(
    name: str, in_positives: Array, in_negatives: Array
) -> MetricEstimate:
    """Return a sign's rate in positives over its rate in negatives. Adding 0.5 keeps it finite."""
    sign_counts = np.array([in_positives.sum(), in_negatives.sum()])
    totals = np.array([len(in_positives), len(in_negatives)])
    positive_rate, negative_rate = (sign_counts + 0.5) / (totals + 0.5)
    ratio = float(positive_rate / negative_rate)
    factor = float(np.exp(Z_95 * np.sqrt(np.sum(1 / (sign_counts + 0.5) - 1 / (totals + 0.5)))))
    counts = f"{sign_counts[0]:.0f}/{totals[0]} against {sign_counts[1]:.0f}/{totals[1]}"
    return MetricEstimate(name, ratio, ratio / factor, ratio * factor, counts)


def count_matches(
    detected_times: Sequence[float], true_times: Sequence[float], tolerance: float
) -> int:
    """Count the true times that have a distinct detected time within `tolerance`."""
    unmatched_times, match_count = sorted(detected_times), 0
    for true_time in sorted(true_times):
        if candidates := [time for time in unmatched_times if abs(time - true_time) <= tolerance]:
            unmatched_times.remove(candidates[0])
            match_count += 1
    return match_count


def estimate_f1(name: str, counts: Array) -> MetricEstimate:
    """`counts` holds (matched, detected, true) for each scene. The bootstrap resamples scenes."""
    indices = np.random.default_rng(0).integers(len(counts), size=(RESAMPLE_COUNT, len(counts)))
    totals = np.vstack([counts.sum(axis=0), counts[indices].sum(axis=1)])
    scores = 2 * totals[:, 0] / np.maximum(totals[:, 1] + totals[:, 2], 1)
    description = "{} matched, {} found, {} true".format(*totals[0])
    return _create_bootstrap_estimate(name, scores[0], scores[1:], description)


def _create_bootstrap_estimate(
    name: str, value: float, resampled: Array | Sequence[float], counts: str
) -> MetricEstimate:
    low, high = np.percentile(resampled, (2.5, 97.5)).tolist()
    return MetricEstimate(name, float(value), low, high, counts)


def _resample_auc(positives: Array, negatives: Array, rng: np.random.Generator) -> Array:
    """Return `RESAMPLE_COUNT` bootstrap AUCs. The scores are sorted once, and then reweighted."""
    sorted_negatives = np.sort(negatives)
    lower_indices = np.searchsorted(sorted_negatives, positives, "left")
    upper_indices = np.searchsorted(sorted_negatives, positives, "right")

    def draw_weights(count: int) -> Array:
        return rng.multinomial(count, np.full(count, 1 / count), RESAMPLE_BATCH_SIZE) / count

    batches = []
    for _ in range(RESAMPLE_COUNT // RESAMPLE_BATCH_SIZE):
        cumulative = np.pad(draw_weights(len(negatives)).cumsum(axis=1), ((0, 0), (1, 0)))
        ranks = (cumulative[:, lower_indices] + cumulative[:, upper_indices]) / 2
        batches.append((ranks * draw_weights(len(positives))).sum(axis=1))
    return np.concatenate(batches).clip(0, 1)


def _compute_rank_correlation(pairs: Array) -> float:
    """Ties get their mean rank. A constant side gives 0."""

    def compute_centered_ranks(values: Array) -> Array:
        _, indices, tie_counts = np.unique(values, return_inverse=True, return_counts=True)
        return np.asarray((tie_counts.cumsum() - tie_counts / 2)[indices] - len(values) / 2)

    first, second = map(compute_centered_ranks, pairs.T)
    norm = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / norm) if norm else 0.0
