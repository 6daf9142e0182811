"""Fits the linear COVID-19 score on pooled features, with SPIRA's methods."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

from covidnet_gui.common.errors import LabelError
from covidnet_gui.cough import mel
from covidnet_gui.cough.scorer_input import CELL_COUNT, CELL_FEATURE_COUNT, pack_scorer_input
from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.cough_metrics import get_stratum
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.cough import augmentation
from covidnet_gui.training.cough.scorer_data import ScorerDataset, compute_balancing_weights

CELL_COLUMN_COUNT = CELL_COUNT * CELL_FEATURE_COUNT
# Per feature, for standardized features and sample weights that sum to 1.
L2_PENALTY = 8e-4
# Least squares on targets of this size approximates logistic regression near a probability of 0.5.
TARGET_LOGIT = 2
STRATUM_LOSS_WEIGHT = 10


@dataclass(frozen=True)
class Methods:
    transfer: bool = True
    noise: bool = True
    spec_augment: bool = True
    mix_up: bool = True
    voting: bool = True
    spectrogram_features: bool = True
    window_pooling: bool = True
    cough_pooling: bool = True
    month_balance: bool = True
    stratum_loss: bool = False  # penalizes the mean logit of each source and month
    svm: bool = False


@dataclass(frozen=True, eq=False)
class LinearModel:
    """Both arrays are (2, columns): for the mean over the window, and over its coughs."""

    kernel: Array
    mean: Array

    def compute_logits(self, features: Array) -> Array:
        return np.tensordot(features - self.mean, self.kernel)


class LinearScorer:
    def __init__(
        self, config: TrainingConfig, dataset: ScorerDataset, encoder: InterpreterPool
    ) -> None:
        self.config, self.dataset, self.encoder = config, dataset, encoder
        self.first_window_indices = np.unique(dataset.sample_indices, return_index=True)[1]
        self.augmented_indices = _select_augmented_samples(config, dataset)
        self.get_features = cache(self._compute_features)

    def fit_model(
        self, methods: Methods, is_fitted: Array, seed: int = 0, targets: Array | None = None
    ) -> LinearModel:
        """Fit on the samples where `is_fitted` is True. `targets` replaces their label logits."""
        features, sample_indices, weights = self._collect_rows(methods, is_fitted)
        if targets is None:
            targets = np.where(self.dataset.is_positive, TARGET_LOGIT, -TARGET_LOGIT)
        targets = targets[sample_indices]
        mean = np.tensordot(weights, features, 1)
        is_used = _select_columns(methods, mean.shape)
        inputs = (features - mean)[:, is_used]
        deviation = np.sqrt(weights @ inputs**2) + 1e-6
        inputs /= deviation
        penalty = L2_PENALTY * inputs.shape[1]
        if methods.stratum_loss:
            centroids, totals = self._compute_stratum_centroids(inputs, sample_indices, weights)
        if methods.mix_up:
            inputs, targets = _mix_up(inputs, targets, weights, self.config.create_rng("mix", seed))
        if methods.stratum_loss:
            inputs, targets = np.vstack([inputs, centroids]), np.pad(targets, (0, len(totals)))
            weights = np.append(weights, STRATUM_LOSS_WEIGHT * totals)
        if methods.svm:
            model = LinearSVC(C=0.5 / penalty, fit_intercept=False).fit(
                inputs, targets > 0, weights
            )
        else:
            model = Ridge(penalty, fit_intercept=False).fit(inputs, targets, weights)
        kernel = np.zeros_like(mean)
        kernel[is_used] = model.coef_.ravel() / deviation
        return LinearModel(kernel, mean)

    def fit_and_score(
        self, methods: Methods, is_fitted: Array, seed: int = 0, targets: Array | None = None
    ) -> Array:
        """Return a logit for every sample: the mean of its windows' votes."""
        model = self.fit_model(methods, is_fitted, seed, targets)
        votes = model.compute_logits(self.get_features("plain"))
        if methods.voting:
            return self.dataset.average_windows(votes)
        return np.asarray(votes[self.first_window_indices])

    def _collect_rows(self, methods: Methods, is_fitted: Array) -> tuple[Array, Array, Array]:
        """Return the features, sample index and weight of each plain and augmented window."""
        samples = self.dataset.samples
        sample_weights = np.zeros(len(samples))
        sample_weights[is_fitted] = compute_balancing_weights(
            [samples[index] for index in np.flatnonzero(is_fitted)], by_month=methods.month_balance
        )
        if not sample_weights.any():
            raise LabelError(
                "This preset needs positive and negative coughs from one source and month."
            )
        variants = [name for name in ("noise", "spec_augment") if getattr(methods, name)]
        features = np.concatenate([self.get_features(name) for name in ("plain", *variants)])
        indices = np.concatenate(
            [self.dataset.sample_indices, *(self.augmented_indices for _ in variants)]
        )
        weights = (sample_weights / np.bincount(indices) / sample_weights.sum())[indices]
        return features[weights > 0], indices[weights > 0], weights[weights > 0].astype(np.float32)

    def _compute_stratum_centroids(
        self, inputs: Array, sample_indices: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Return the weighted mean of `inputs` in each source and month, and its total weight."""
        strata = [" ".join(get_stratum(self.dataset.samples[index])) for index in sample_indices]
        memberships = (np.unique(strata)[:, None] == strata) * weights
        totals = memberships.sum(axis=1)
        return memberships @ inputs / totals[:, None], totals

    def _compute_features(self, variant: str) -> Array:
        """Return (windows, 2, columns). An augmented variant has one window of some samples."""
        config, dataset, encoder = self.config, self.dataset, self.encoder

        def pool_window(index: int) -> dict[str, Array]:
            power, cough_mask = dataset.extract_window(index), dataset.cough_masks[index]
            path = dataset.samples[dataset.sample_indices[index]].path
            rng = config.create_rng(variant, path.name)
            if variant == "noise":
                power = augmentation.insert_noise(power, rng)
            window = mel.normalize_window(power)
            if variant == "spec_augment":
                window, source_frames = augmentation.apply_spec_augment(window, rng)
                cough_mask = cough_mask[
                    source_frames[:: mel.FRAMES_PER_STEP] // mel.FRAMES_PER_STEP
                ]
            columns = pack_scorer_input(window, encoder(window)["tokens"], cough_mask)[:, :-1]
            cough_mean = columns[cough_mask].sum(axis=0) / max(int(cough_mask.sum()), 1)
            return {"features": np.stack([columns.mean(axis=0), cough_mean])}

        items = list(range(len(dataset.offsets)))
        if variant != "plain":
            items = self.first_window_indices[self.augmented_indices].tolist()
        return np.array(compute_cached(config, f"cough-{variant}", items, pool_window)["features"])


def _select_augmented_samples(config: TrainingConfig, dataset: ScorerDataset) -> Array:
    """Return the indices of the samples that can be fitted; an `effort` under 1 takes a subset."""
    indices = [
        index
        for index, sample in enumerate(dataset.samples)
        if config.include_external or sample.split != "external"
    ]
    return config.create_rng("augmented").permutation(indices)[: config.scale_count(len(indices))]


def _select_columns(methods: Methods, shape: tuple[int, ...]) -> Array:
    is_used = np.ones(shape, bool)
    is_used[:, :-CELL_COLUMN_COUNT] = methods.transfer
    is_used[:, -CELL_COLUMN_COUNT:] = methods.spectrogram_features
    is_used[0] &= methods.window_pooling
    is_used[1] &= methods.cough_pooling
    return is_used


def _mix_up(inputs: Array, targets: Array, weights: Array, rng: Generator) -> tuple[Array, Array]:
    """Blend each row and its target with a random partner's, by a Beta-distributed fraction."""
    probabilities = weights.astype(np.float64)
    partners = rng.choice(len(inputs), len(inputs), p=probabilities / probabilities.sum())
    fractions = rng.beta(0.4, 0.4, len(inputs)).astype(np.float32)
    fractions = np.maximum(fractions, 1 - fractions)
    return (
        fractions[:, None] * inputs + (1 - fractions[:, None]) * inputs[partners],
        fractions * targets + (1 - fractions) * targets[partners],
    )
