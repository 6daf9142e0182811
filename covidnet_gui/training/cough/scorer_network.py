"""A fitted linear score as a Keras network that also gives its time-frequency Grad-CAM."""

import keras
import numpy as np
from keras import layers, ops

from covidnet_gui.cough import mel
from covidnet_gui.cough.scorer_input import BANDS_PER_CELL, CELL_COUNT, CELL_FEATURE_COUNT
from covidnet_gui.cough.scoring import SCORER_ROLE
from covidnet_gui.training.cough.linear_scorer import CELL_COLUMN_COUNT, LinearModel

_CAM_SMOOTHING = (3, 5)  # cells, steps


def build_scorer_network(model: LinearModel) -> keras.Model:
    """Map `pack_scorer_input` to `logit` and `cam`.

    The logit is the mean of the (cells, steps) layer named `evidence`. Its gradient is therefore
    uniform, so Grad-CAM at that layer is the layer's positive part, with no backward pass.
    """
    token_width = model.kernel.shape[1] - CELL_COLUMN_COUNT
    packed = keras.Input((mel.WINDOW_STEPS, model.kernel.shape[1] + 1), name="packed")
    tokens, cough_mask = packed[..., :token_width], packed[..., -1:]
    cells = layers.Reshape((-1, CELL_COUNT, CELL_FEATURE_COUNT))(packed[..., token_width:-1])

    # The last axis of each term has one value for the window's mean and one for the coughs' mean.
    biases = -model.kernel * model.mean
    token_layer = layers.Dense(2)
    token_terms = token_layer(tokens)
    token_layer.set_weights([model.kernel[:, :token_width].T, biases[:, :token_width].sum(axis=1)])
    cell_layer = layers.Dense(2 * CELL_COUNT)
    cell_terms = layers.Reshape((-1, CELL_COUNT, 2))(cell_layer(packed[..., token_width:-1]))
    cell_kernel = model.kernel[:, token_width:].reshape(2, CELL_COUNT, -1)
    # Block-diagonal, so that each cell's terms read only its own features.
    block_kernel = np.einsum("pcf,cd->cfdp", cell_kernel, np.eye(CELL_COUNT))
    cell_biases = biases[:, token_width:].reshape(2, CELL_COUNT, -1).sum(axis=2).T
    cell_layer.set_weights([block_kernel.reshape(CELL_COLUMN_COUNT, -1), cell_biases.ravel()])

    # A token has no frequency axis, so its term is divided among the cells by their amplitude.
    log_amplitudes = cells[..., 0] * (mel.DECIBELS_PER_LEVEL / 20 * float(np.log(10)))
    shares = ops.expand_dims(ops.softmax(log_amplitudes), -1)
    terms = cell_terms + ops.expand_dims(token_terms, 2) * shares
    cough_weights = cough_mask / ops.maximum(ops.mean(cough_mask, axis=1, keepdims=True), 1e-6)
    evidence = (terms[..., 0] + terms[..., 1] * cough_weights) * CELL_COUNT
    evidence = layers.Permute((2, 1), name="evidence")(evidence)

    smoothing = layers.AveragePooling2D(_CAM_SMOOTHING, strides=1, padding="same")
    cam = ops.relu(ops.squeeze(smoothing(ops.expand_dims(evidence, -1)), -1))
    padding = mel.MODEL_BANDS.start, mel.BAND_COUNT - mel.MODEL_BANDS.stop
    cam = ops.pad(cam, ((0, 0), tuple(bands // BANDS_PER_CELL for bands in padding), (0, 0)))
    logit = ops.expand_dims(ops.mean(evidence, axis=(1, 2)), -1)
    return keras.Model(packed, {"logit": logit, "cam": cam}, name=SCORER_ROLE)
