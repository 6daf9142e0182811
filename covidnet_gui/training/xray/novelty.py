"""A distance from the training chest films, for images unlike any that the gate was shown."""

import math
from itertools import batched

import keras
import numpy as np
from keras import layers, ops

from covidnet_gui.training.encoders import EMBEDDING_WIDTH, reshape_to_grid
from covidnet_gui.training.xray.encoded_data import BATCH_SIZE, TrainingData

MAX_EXAMPLE_COUNT = 6000
# With fewer examples the covariance is unreliable, so a large floor makes the distance lenient.
_MIN_EXAMPLE_COUNT = 4 * EMBEDDING_WIDTH
_VARIANCE_FLOOR, _LENIENT_VARIANCE_FLOOR = 1e-5, 0.05


def add_novelty_output(head: keras.Model, data: TrainingData) -> keras.Model:
    """Add `novelty`: the Mahalanobis distance of the mean token, scaled to about 1 for a chest."""
    mean_token = ops.mean(reshape_to_grid(head.input), axis=(1, 2))
    pooling = keras.Model(head.input, mean_token)
    rows = np.flatnonzero(data.examples["kind"] == 0)
    rows = rows[:: math.ceil(len(rows) / MAX_EXAMPLE_COUNT)]
    features = np.concatenate(
        [
            pooling.predict_on_batch(data.examples["input"][list(batch)].astype(np.float32))
            for batch in batched(rows, BATCH_SIZE, strict=False)
        ]
    )
    variances, directions = np.linalg.eigh(np.cov(features.T))
    floor = _VARIANCE_FLOOR if len(rows) >= _MIN_EXAMPLE_COUNT else _LENIENT_VARIANCE_FLOOR
    whitening = directions / np.sqrt(variances + floor)
    projection = layers.Dense(EMBEDDING_WIDTH)
    whitened = projection(mean_token)
    projection.set_weights([whitening, -features.mean(axis=0) @ whitening])
    novelty = ops.sqrt(ops.mean(ops.square(whitened), axis=1, keepdims=True))
    return keras.Model(head.input, head.output | {"novelty": novelty}, name=head.name)
