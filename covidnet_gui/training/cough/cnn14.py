"""CNN14 of PANNs (Kong et al., 2020) in Keras, as an encoder for the cough scorer."""

import keras
import numpy as np
from keras import layers, ops

from covidnet_gui.common.errors import ModelError
from covidnet_gui.cough import mel
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.domain.arrays import Array
from covidnet_gui.training.encoders import StateDict, apply_layer
from covidnet_gui.training.layers import Tensor

BLOCK_COUNT = 6
# The 32, 16 and 8 kHz checkpoints all use a 32 ms FFT and a 10 ms hop.
_FFT_BIN_HZ = 31.25
# The level of a window's peak on CNN14's scale: about that of a cough recorded near full scale.
_PEAK_DB = 10


def build_cnn14(state: StateDict, frame_count: int = mel.WINDOW_FRAMES) -> keras.Model:
    """Map (frames, bands) decibels to `features` (frames / 32, channels) and `embedding`.

    The layer widths are those of `state`.
    """
    decibels = keras.Input((frame_count, len(_get_tensor(state, "bn0.weight"))), name="decibels")
    features = ops.expand_dims(_apply_batch_norm(state, "bn0", decibels), -1)
    for block in range(1, BLOCK_COUNT + 1):
        for index in (1, 2):
            kernel = _get_tensor(state, f"conv_block{block}.conv{index}.weight")
            convolution = layers.Conv2D(
                len(kernel), 3, padding="same", use_bias=False, kernel_initializer="zeros"
            )
            features = apply_layer(convolution, [kernel.transpose(2, 3, 1, 0)], features)
            features = ops.relu(_apply_batch_norm(state, f"conv_block{block}.bn{index}", features))
        if block < BLOCK_COUNT:
            features = layers.AveragePooling2D(2)(features)
    features = ops.mean(features, axis=2)
    kernel, bias = _get_tensor(state, "fc1.weight"), _get_tensor(state, "fc1.bias")
    pooled = ops.max(features, axis=1) + ops.mean(features, axis=1)
    embedding = apply_layer(layers.Dense(len(bias), activation="relu"), [kernel.T, bias], pooled)
    return keras.Model(decibels, {"features": features, "embedding": embedding}, name="cnn14")


def build_cnn14_encoder(state: StateDict) -> keras.Model:
    """Map a normalized window to (1, steps, width) tokens: local features, then the embedding."""
    window = keras.Input((mel.WINDOW_FRAMES, mel.BAND_COUNT), name="window")
    matrix = _compute_band_interpolation(_get_tensor(state, "logmel_extractor.melW"))
    decibels = (window - mel.PEAK_LEVEL) * mel.DECIBELS_PER_LEVEL + _PEAK_DB
    decibels = apply_layer(layers.Dense(matrix.shape[1], use_bias=False), [matrix], decibels)
    outputs = build_cnn14(state)(decibels)
    # As an image of height 1, so that nearest-neighbor resizing repeats the features in time.
    features = ops.expand_dims(outputs["features"], 1)
    embedding = layers.Reshape((1, 1, -1))(outputs["embedding"])
    parts = [
        ops.image.resize(part, (1, mel.WINDOW_STEPS), interpolation="nearest")
        for part in (features, embedding)
    ]
    return keras.Model(window, {"tokens": ops.concatenate(parts, -1)}, name="cnn14_encoder")


def _compute_band_interpolation(filter_bank: Array) -> Array:
    """Return the (80, bands) matrix that interpolates from the app's bands to `filter_bank`'s."""
    source_hz = _compute_centroids(mel.load_filter_bank().T) * SAMPLE_RATE_HZ / mel.FFT_SIZE
    target_hz = _compute_centroids(filter_bank) * _FFT_BIN_HZ
    return np.array([np.interp(target_hz, source_hz, row) for row in np.eye(mel.BAND_COUNT)])


def _compute_centroids(filter_bank: Array) -> Array:
    """Return the center of each column of a (bins, bands) filter bank, in bins."""
    return np.asarray(np.arange(len(filter_bank)) @ filter_bank / filter_bank.sum(axis=0))


def _apply_batch_norm(state: StateDict, name: str, inputs: Tensor) -> Tensor:
    parts = ("weight", "bias", "running_mean", "running_var")
    weights = [_get_tensor(state, f"{name}.{part}") for part in parts]
    return apply_layer(layers.BatchNormalization(epsilon=1e-5), weights, inputs)


def _get_tensor(state: StateDict, name: str) -> Array:
    if name not in state:
        raise ModelError(f"The checkpoint is not a CNN14 of PANNs: it has no tensor `{name}`.")
    return np.asarray(state[name], np.float32)
