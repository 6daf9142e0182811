"""The lesion head's outputs for labeled films, and the statistics that calibration shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.linear_model import LogisticRegression

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.reference import Row
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import compute_sampling_weights
from covidnet_gui.training.xray.dataset import Film
from covidnet_gui.xray.interpretation import interpret_outputs
from covidnet_gui.xray.lesion_pattern import describe_lesion_pattern


@dataclass(frozen=True)
class Prediction:
    film: Film
    outputs: dict[str, Array]

    @property
    def sample(self) -> Sample:
        return self.film.sample

    @cached_property
    def pattern(self) -> Array:
        return describe_lesion_pattern(self.outputs, self.film.get_lungs())

    def interpret(self, spec: ModelSpec) -> Row:
        film = self.film
        analysis = interpret_outputs(self.outputs, spec, film.image, film.get_lungs(), film.frame)
        return self.sample, analysis.result


def get_logits(predictions: Sequence[Prediction], channel: int) -> Array:
    return np.array([prediction.outputs["logits"][channel] for prediction in predictions], float)


def compute_weights(predictions: Sequence[Prediction], labels: Sequence[object] = ()) -> Array:
    """Weigh `labels` equally, and the hospitals inside one by the square root of their size."""
    labels = labels or [""] * len(predictions)
    keys = [(str(label), p.sample.hospital) for p, label in zip(predictions, labels, strict=True)]
    return compute_sampling_weights(keys, power=0.5)


def compute_quantile(values: Array, predictions: Sequence[Prediction], fraction: float) -> float:
    weights = compute_weights(predictions)
    return float(np.quantile(values, fraction, weights=weights, method="inverted_cdf"))


def fit_platt_scaling(
    positives: Sequence[Prediction],
    negatives: Sequence[Prediction],
    compute_logits: Callable[[Sequence[Prediction]], Array],
) -> tuple[float, float]:
    """Return the scale and offset of a logit, for equal numbers of both classes."""
    predictions = [*positives, *negatives]
    labels = [True] * len(positives) + [False] * len(negatives)
    weights = compute_weights(predictions, labels) * len(labels)
    model = LogisticRegression().fit(compute_logits(predictions)[:, None], labels, weights)
    scale = max(model.coef_.item(), 0.05)  # a failed model must not be inverted
    return round(scale, 4), round(model.intercept_.item(), 4)
