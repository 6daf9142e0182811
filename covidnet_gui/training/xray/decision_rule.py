"""Calibrates the outcome, and sets its thresholds for a hospital that the network never saw."""

from collections.abc import Sequence
from copy import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.reference import get_diagnosis, is_abnormal, is_occult_covid
from covidnet_gui.inference.calibration import sigmoid, softmax
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.xray.lesion_targets import MAP_NAMES
from covidnet_gui.training.xray.predictions import (
    Prediction,
    compute_quantile,
    compute_weights,
    fit_platt_scaling,
)
from covidnet_gui.xray.classification import DISEASE_CLASSES, select_strongest_channel

# The largest fraction of each diagnosis that may be called `normal`.
MAX_MISS_RATES = {"tuberculosis": 0.1, "pneumonia": 0.1, "covid": 0.05}
MIN_CLEARED_FRACTION = 0.72  # of normal films; it takes precedence over `MAX_MISS_RATES`
MAX_FLAGGED_FRACTION = 0.06  # of normal films
MAX_FALSE_COVID_RATE = 0.06  # of films with another disease
# Where the classes are far apart, quantiles would lie among films that are plainly of one class.
NORMAL_THRESHOLD_RANGE = (0.1, 0.5)
MIN_ABNORMAL_THRESHOLD = 0.5
MIN_DISEASE_THRESHOLD = 0.3
# The map of any lesion is dominated by large opacities, and misses mild tuberculosis.
TUBERCULOSIS_LOGIT_OFFSET = 1.5
NEVER_LOGIT = -30.0
PATTERN_PENALTY = 0.06  # L2, for each film
# Not fitted: at the training hospitals, `appearance` predicts COVID-19 better than at a new one.
APPEARANCE_WEIGHT = 0.5
_COVID_INDEX = DISEASE_CLASSES.index("covid")


def fit_decision_rule(
    spec: ModelSpec, validation: list[Prediction], held_out: list[Prediction]
) -> ModelSpec:
    """`held_out`, which may be empty, comes from networks that never saw the film's hospital."""
    unseen = held_out or validation
    normal, abnormal = [p for p in unseen if p.sample.label == "normal"], _select_abnormal(unseen)
    channel_offsets = _get_channel_offsets(validation)

    def compute_logits(predictions: Sequence[Prediction]) -> Array:
        strongest = (
            select_strongest_channel(p.outputs["logits"], channel_offsets) for p in predictions
        )
        return np.array([logit for _, logit in strongest])

    scale, offset = fit_platt_scaling(abnormal, normal, compute_logits)

    def score(predictions: list[Prediction]) -> Array:
        return sigmoid(compute_logits(predictions) * scale + offset)

    def find_threshold(predictions: list[Prediction], fraction: float) -> float:
        return compute_quantile(score(predictions), predictions, fraction)

    sensitive_threshold = min(
        find_threshold(group, miss_rate)
        for diagnosis, miss_rate in MAX_MISS_RATES.items()
        if (group := [p for p in abnormal if get_diagnosis(p.sample) == diagnosis])
    )
    normal_threshold = max(sensitive_threshold, find_threshold(normal, MIN_CLEARED_FRACTION))
    abnormal_threshold = max(
        find_threshold(normal, 1 - MAX_FLAGGED_FRACTION), MIN_ABNORMAL_THRESHOLD
    )

    # Not `held_out`: a fold that lacks a hospital may also lack a disease or an age group.
    diseased = _select_abnormal(validation)
    pattern_weights = _fit_pattern_weights(diseased, score(diseased))
    others = [prediction for prediction in diseased if prediction.sample.label != "covid"]
    patterns = np.array([[*prediction.pattern, 1] for prediction in others])
    covid_scores = score(others) * softmax(patterns @ pattern_weights.T)[:, _COVID_INDEX]
    covid_threshold = compute_quantile(covid_scores, others, 1 - MAX_FALSE_COVID_RATE)
    thresholds = {
        "normal": float(np.clip(normal_threshold, *NORMAL_THRESHOLD_RANGE)),
        "abnormal": abnormal_threshold,
        "pneumonia": MIN_DISEASE_THRESHOLD,
        "covid": max(covid_threshold, MIN_DISEASE_THRESHOLD),
    }
    return replace(
        spec,
        thresholds={name: round(value, 3) for name, value in thresholds.items()},
        calibration={
            "abnormal": [scale, offset],
            "channels": channel_offsets,
            "pattern": pattern_weights.round(4).ravel().tolist(),
        },
    )


def _get_channel_offsets(validation: list[Prediction]) -> list[float]:
    offsets = {"any": 0.0}
    if any(get_diagnosis(prediction.sample) == "tuberculosis" for prediction in validation):
        offsets["tuberculosis"] = TUBERCULOSIS_LOGIT_OFFSET
    return [offsets.get(name, NEVER_LOGIT) for name in MAP_NAMES]


def _select_abnormal(predictions: list[Prediction]) -> list[Prediction]:
    return [p for p in predictions if is_abnormal(p.sample) and not is_occult_covid(p.sample)]


def _fit_pattern_weights(predictions: list[Prediction], scores: Array) -> Array:
    """Return (diseases, features + 1) weights. A disease with no sample is never named."""
    labels = [DISEASE_CLASSES.index(prediction.sample.label) for prediction in predictions]
    features = np.array([prediction.pattern for prediction in predictions])
    patterns, appearances = features[:, :-1], features[:, -1]
    # `reconcile_outcome` applies this score. Here it would only add noise from its low range.
    patterns[:, MAP_NAMES.index("tuberculosis")] = 0
    mean, deviation = patterns.mean(axis=0), patterns.std(axis=0) + 1e-3
    # Only flagged films are given a disease, so those count most.
    sample_weights = compute_weights(predictions, labels) * scores
    model = LogisticRegression(alpha=PATTERN_PENALTY * len(labels), max_iter=500)
    model.fit((patterns - mean) / deviation, labels, sample_weights / sample_weights.mean())
    weights = np.zeros((len(DISEASE_CLASSES), patterns.shape[1] + 1))
    weights[:, -1] = NEVER_LOGIT
    weights[model.classes_, -1] = 0
    fitted_classes = model.classes_[-len(model.coef_) :]  # a binary model has one row
    coefficients = model.coef_ / deviation
    weights[fitted_classes] = np.column_stack(
        [coefficients, model.intercept_ - coefficients @ mean]
    )
    weights[_COVID_INDEX, -1] -= APPEARANCE_WEIGHT * np.average(appearances, weights=sample_weights)
    appearance_weights = APPEARANCE_WEIGHT * np.eye(len(DISEASE_CLASSES))[_COVID_INDEX]
    return np.insert(weights, -1, appearance_weights, axis=1)
