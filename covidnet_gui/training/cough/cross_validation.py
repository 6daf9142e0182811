"""Measures a scorer by person and on corpora left out; derives its calibration and thresholds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.evaluation.cough_metrics import (
    ScoredSamples,
    compute_score_metrics,
    compute_source_aucs,
)
from covidnet_gui.evaluation.metrics import MetricEstimate, estimate_likelihood_ratio
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.training.cough.scorer_data import compute_balancing_weights

# Fits on the samples where the mask is True, and returns a logit for every sample.
type FitAndScore = Callable[[Array], Array]

FOLD_COUNT = 5
LEANING_FRACTION = 0.15  # of the fitted recordings, at each end of the score
# A positive scale keeps the order of the scores, and so their AUC, however weak the model is.
MIN_CALIBRATION_SCALE = 0.05
_RESAMPLE_COUNT = 1000


@dataclass(frozen=True, eq=False)
class LeftOutScores:
    """Logits of samples from models that were not fitted on their corpus."""

    samples: list[Sample]
    logits: Array
    cutoffs: Array  # (samples, 2): the lower and upper leaning cutoffs of the model that scored it

    @property
    def is_positive(self) -> Array:
        return np.array([sample.label == "positive" for sample in self.samples], bool)

    @property
    def scored_samples(self) -> ScoredSamples:
        return list(zip(self.samples, self.logits.tolist(), strict=True))

    @property
    def leanings(self) -> dict[CoughOutcome, Array]:
        return {
            CoughOutcome.POSITIVE: self.logits >= self.cutoffs[:, 1],
            CoughOutcome.NEGATIVE: self.logits <= self.cutoffs[:, 0],
        }


@dataclass(frozen=True)
class Assessment:
    thresholds: dict[str, float]
    calibration: dict[str, list[float]]
    reliability: dict[str, Any]


def score_by_person(
    samples: list[Sample], is_training: Array, fit_and_score: FitAndScore, seed: int
) -> ScoredSamples:
    """Cross-validate the training samples, with all recordings of a person in one fold."""
    groups = np.unique([sample.group for sample in samples], return_inverse=True)[1]
    folds = (np.random.default_rng(seed).permutation(groups.max() + 1) % FOLD_COUNT)[groups]
    logits = np.zeros(len(samples))
    for fold in np.unique(folds):
        logits[folds == fold] = fit_and_score(is_training & (folds != fold))[folds == fold]
    return [(samples[index], float(logits[index])) for index in np.flatnonzero(is_training)]


def score_left_out_corpora(
    samples: list[Sample], is_training: Array, fit_and_score: FitAndScore
) -> LeftOutScores:
    """Sources such as `ru-phone` and `ru-telegram`, with one prefix, are one corpus."""
    corpora = np.array([sample.source.partition("-")[0] for sample in samples])
    logits, cutoffs = np.full(len(samples), np.nan), np.zeros((len(samples), 2))
    for corpus in np.unique(corpora):
        is_left_out = corpora == corpus
        is_fitted = is_training & ~is_left_out
        if compute_balancing_weights([samples[index] for index in np.flatnonzero(is_fitted)]).any():
            fitted_logits = fit_and_score(is_fitted)
            logits[is_left_out] = fitted_logits[is_left_out]
            cutoffs[is_left_out] = _compute_cutoffs(fitted_logits[is_fitted])
    indices = np.flatnonzero(~np.isnan(logits))
    return LeftOutScores([samples[index] for index in indices], logits[indices], cutoffs[indices])


def assess_scorer(
    samples: list[Sample], is_training: Array, fit_and_score: FitAndScore, seed: int
) -> Assessment:
    """With no corpus to leave out, the scorer gets no threshold and the minimum scale."""
    by_person = score_by_person(samples, is_training, fit_and_score, seed)
    figures = {"cross-validated by person": compute_score_metrics(by_person)}
    left_out = score_left_out_corpora(samples, is_training, fit_and_score)
    weights = compute_balancing_weights(left_out.samples)
    scale, offset = MIN_CALIBRATION_SCALE, 0.0
    thresholds: dict[str, float] = {}
    reliability: dict[str, Any] = {}
    if weights.any():
        scale, offset = _fit_calibration(left_out, weights)
        ratios = _estimate_leaning_ratios(left_out)
        cutoffs = _compute_cutoffs(fit_and_score(is_training)[is_training])
        lower_threshold, upper_threshold = sigmoid(cutoffs * scale + offset).tolist()
        if all(ratio.low > 1 for ratio in ratios[CoughOutcome.POSITIVE]):
            thresholds["positive"] = upper_threshold
        if all(ratio.high < 1 for ratio in ratios[CoughOutcome.NEGATIVE]):
            thresholds["negative"] = lower_threshold
        selections = {key: mask for key, mask in left_out.leanings.items() if key in thresholds}
        accuracies = _estimate_accuracies(left_out, weights, selections, -offset / scale)
        aucs = compute_source_aucs(left_out.scored_samples)
        reliability["auc_elsewhere"] = [aucs[0].value, aucs[0].low, aucs[0].high]
        reliability["accuracy"] = {
            outcome.value: [estimate.value, count]
            for outcome, (estimate, count) in accuracies.items()
        }
        figures["on a corpus left out"] = [
            *aucs,
            *(ratio for outcome_ratios in ratios.values() for ratio in outcome_ratios),
            *(estimate for estimate, _ in accuracies.values()),
        ]
    for title, estimates in figures.items():
        print(title, *(f"  {estimate.name}: {estimate}" for estimate in estimates), sep="\n")
    reliability["figures"] = {
        title: [estimate.to_json() for estimate in estimates]
        for title, estimates in figures.items()
    }
    return Assessment(thresholds, {"logit": [scale, offset]}, reliability)


def _compute_cutoffs(logits: Array) -> Array:
    return np.quantile(logits, (LEANING_FRACTION, 1 - LEANING_FRACTION))


def _fit_calibration(left_out: LeftOutScores, weights: Array) -> tuple[float, float]:
    """Platt scaling for balanced classes: return the scale and the offset of the logit."""
    model = LogisticRegression().fit(left_out.logits[:, None], left_out.is_positive, weights)
    scale, offset = float(model.coef_.item()), float(model.intercept_.item())
    if scale >= MIN_CALIBRATION_SCALE:
        return scale, offset
    mean_logit = float(np.average(left_out.logits, weights=weights))
    return MIN_CALIBRATION_SCALE, -MIN_CALIBRATION_SCALE * mean_logit


def _estimate_leaning_ratios(left_out: LeftOutScores) -> dict[CoughOutcome, list[MetricEstimate]]:
    """Return the likelihood ratio of each leaning in each source that has both classes."""
    sources = np.array([sample.source for sample in left_out.samples])
    is_positive = left_out.is_positive
    return {
        outcome: [
            estimate_likelihood_ratio(
                f"likelihood ratio in {source} of leaning {outcome}",
                leans[(sources == source) & is_positive],
                leans[(sources == source) & ~is_positive],
            )
            for source in np.intersect1d(sources[is_positive], sources[~is_positive])
        ]
        for outcome, leans in left_out.leanings.items()
    }


def _estimate_accuracies(
    left_out: LeftOutScores,
    weights: Array,
    selections: dict[CoughOutcome, Array],
    neutral_logit: float,
) -> dict[CoughOutcome, tuple[MetricEstimate, int]]:
    """Return the balanced accuracy of each outcome, with a bootstrap interval, and its count."""
    predicts_positive = left_out.logits > neutral_logit
    is_inconclusive = np.ones(len(weights), bool)
    for outcome, is_selected in selections.items():
        predicts_positive[is_selected] = outcome == CoughOutcome.POSITIVE
        is_inconclusive &= ~is_selected
    is_correct = predicts_positive == left_out.is_positive
    accuracies = {}
    for outcome, is_selected in {**selections, CoughOutcome.INCONCLUSIVE: is_inconclusive}.items():
        indices = np.flatnonzero(is_selected & (weights > 0))
        if not len(indices):
            continue
        resamples = np.random.default_rng(0).choice(indices, (_RESAMPLE_COUNT, len(indices)))
        values = np.average(is_correct[resamples], axis=1, weights=weights[resamples])
        low, high = np.percentile(values, (2.5, 97.5)).tolist()
        value = float(np.average(is_correct[indices], weights=weights[indices]))
        name, counts = f"balanced accuracy when {outcome}", f"{len(indices)} recordings"
        accuracies[outcome] = MetricEstimate(name, value, low, high, counts, True), len(indices)
    return accuracies
