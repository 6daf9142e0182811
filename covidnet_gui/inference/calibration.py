"""Converts a network's logits to probabilities."""

import numpy as np

from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.manifest import ModelSpec


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def softmax(logits: Array) -> Array:
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=-1, keepdims=True))


def calibrate_logits(outputs: dict[str, Array], name: str, spec: ModelSpec) -> Array:
    """Apply the scale and offsets of `spec.calibration[name]` to `outputs[name]`."""
    scale, *offsets = spec.calibration.get(name, (1.0, 0.0))
    return np.asarray(outputs[name].astype(np.float64) * scale + offsets)
