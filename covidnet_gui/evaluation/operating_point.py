"""Chooses the `normal` threshold for a target sensitivity, and measures what it changes."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from msgspec import structs

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.xray_result import XrayOutcome, XrayResult
from covidnet_gui.evaluation.metrics import MetricEstimate, estimate_proportion
from covidnet_gui.evaluation.reference import Row, is_abnormal
from covidnet_gui.evaluation.xray_metrics import get_abnormality_score, select_scored_rows
from covidnet_gui.inference.profile import MeasuredRate, Profile
from covidnet_gui.inference.registry import FILM_ROLE, ModelRegistry
from covidnet_gui.messages.formatting import format_message
from covidnet_gui.messages.translation import _

MIN_FILMS_PER_CLASS = 30
MIN_SENSITIVITY, MAX_SENSITIVITY = 0.5, 0.999
WHO_MIN_SPECIFICITY = 0.7
_EPSILON = 1e-9  # 1 - 0.9 is slightly under 0.1 in binary

type AnalyzeFilms = Callable[[Sequence[Sample], ModelRegistry], Iterable[XrayResult]]


@dataclass(frozen=True)
class OperatingPoint:
    sensitivity: MetricEstimate  # abnormal films that are not called normal
    specificity: MetricEstimate  # normal films that are called normal


@dataclass(frozen=True)
class Calibration:
    profile: Profile
    current: OperatingPoint  # with the thresholds of the registry that was passed
    proposed: OperatingPoint


def get_required_abnormal_count(sensitivity: float) -> int:
    """Even the lowest of n scores is expected to lie above 1 / (n + 1) of new ones."""
    return max(MIN_FILMS_PER_CLASS, math.ceil(1 / (1 - sensitivity) - _EPSILON) - 1)


def validate_film_counts(samples: Sequence[Sample], sensitivity: float) -> None:
    abnormal_count = sum(map(is_abnormal, samples))
    normal_count = sum(sample.label == "normal" for sample in samples)
    required_count = get_required_abnormal_count(sensitivity)
    if abnormal_count < required_count or normal_count < MIN_FILMS_PER_CLASS:
        message = _(
            "Too few films: this sensitivity needs at least {required_abnormal} abnormal and "
            "{required_normal} normal films that can be scored. There are {abnormal} and {normal}."
        )
        raise LabelError(
            format_message(
                message,
                required_abnormal=required_count,
                required_normal=MIN_FILMS_PER_CLASS,
                abnormal=abnormal_count,
                normal=normal_count,
            )
        )


def select_threshold(abnormal_scores: Sequence[float], sensitivity: float) -> float:
    """Return the highest score whose expected sensitivity on new films reaches `sensitivity`.

    A new film scores under the k-th lowest of n scores with probability k / (n + 1).
    """
    rank = math.floor((len(abnormal_scores) + 1) * (1 - sensitivity) + _EPSILON)
    return sorted(abnormal_scores)[max(rank, 1) - 1]


def measure_operating_point(rows: Sequence[Row]) -> OperatingPoint:
    """`rows` must hold scored films only, with at least one abnormal and one normal."""
    sensitivity = estimate_proportion(
        "sensitivity: abnormal films not called normal",
        (result.outcome != XrayOutcome.NORMAL for sample, result in rows if is_abnormal(sample)),
    )
    specificity = estimate_proportion(
        "specificity: normal films called normal",
        (
            result.outcome == XrayOutcome.NORMAL
            for sample, result in rows
            if not is_abnormal(sample)
        ),
    )
    assert sensitivity and specificity, "`rows` must hold both classes."
    return OperatingPoint(sensitivity, specificity)


def calibrate_thresholds(
    rows: Sequence[Row], models: ModelRegistry, sensitivity: float, analyze_films: AnalyzeFilms
) -> Calibration:
    """`rows` holds the results of `models`. Refused films have no score, and are left out."""
    scored_rows = select_scored_rows(rows)
    validate_film_counts([sample for sample, _result in scored_rows], sensitivity)
    threshold = select_threshold(
        [get_abnormality_score(result) for sample, result in scored_rows if is_abnormal(sample)],
        sensitivity,
    )
    profile = Profile(
        model_version=models.version,
        normal_threshold=threshold,
        abnormal_threshold=max(threshold, models.default_thresholds["abnormal"]),
        target_sensitivity=sensitivity,
    )
    # The score is not the only rule: a cropped film, for one, is never normal. So the films that
    # lie between the two thresholds are analyzed again, instead of predicting their outcomes.
    low, high = sorted([threshold, models[FILM_ROLE].spec.thresholds["normal"]])
    affected_samples = [s for s, r in scored_rows if low <= get_abnormality_score(r) < high]
    unaffected_rows = [(s, r) for s, r in scored_rows if not low <= get_abnormality_score(r) < high]
    new_results = analyze_films(affected_samples, models.with_profile(profile))
    proposed = measure_operating_point(
        [*unaffected_rows, *zip(affected_samples, new_results, strict=True)]
    )
    profile = structs.replace(
        profile,
        sensitivity=_to_measured_rate(proposed.sensitivity),
        specificity=_to_measured_rate(proposed.specificity),
    )
    return Calibration(profile, measure_operating_point(scored_rows), proposed)


def _to_measured_rate(estimate: MetricEstimate) -> MeasuredRate:
    return MeasuredRate(estimate.value, estimate.low, estimate.high, estimate.counts)
