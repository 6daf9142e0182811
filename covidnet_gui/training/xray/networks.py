"""The three heads on the X-ray encoder's tokens: lesions, anatomy and quality control."""

import keras
from keras import layers, ops

from covidnet_gui.training.encoders import EMBEDDING_WIDTH, GRID_SIZE, reshape_to_grid
from covidnet_gui.training.layers import EvidencePool, Tensor
from covidnet_gui.training.xray.examples import FLAGS, IMAGE_KINDS
from covidnet_gui.training.xray.lesion_targets import MAP_NAMES
from covidnet_gui.xray.measurements import BACKGROUND_LOGIT

ANATOMY_OUTPUTS = ("lungs", "heart", "aerated_lungs")
# The part of a film's mean token that is subtracted. That mean holds the machine's style, but
# also any haze that covers both lungs.
CENTERING = 0.6
# Acts as an L2 penalty. It hides the low-variance directions, which identify a hospital.
APPEARANCE_NOISE = 0.2
POOLED_LOGIT_OFFSET = 3  # compensates for the mean over 256 patches inside `EvidencePool`


def build_lesion_head() -> keras.Model:
    """`cams` is linear in the layer `features`, so it is that layer's Grad-CAM for `logits`.

    `appearance` is a logit for COVID-19, from the tokens of the lesions.
    """
    tokens = _create_token_input()
    grid = reshape_to_grid(tokens)
    grid = grid - CENTERING * ops.mean(grid, axis=(1, 2), keepdims=True)
    local = layers.Dense(64, activation="relu")(layers.SpatialDropout2D(0.1)(grid))
    context = layers.Conv2D(64, 3, padding="same", activation="relu")(local)
    features = layers.Add(name="features")([local, context])
    cams = layers.Dense(len(MAP_NAMES), use_bias=False, kernel_initializer="zeros")(features)
    pool = EvidencePool()
    logits = ops.concatenate([pool(cams[..., index]) for index in range(len(MAP_NAMES))], axis=1)
    # The COVID-19 label follows the hospital, so its gradient must not reach the maps.
    contrast = ops.stop_gradient(compute_lesion_contrast(grid, cams[..., :1]))
    contrast = layers.GaussianNoise(APPEARANCE_NOISE)(contrast)
    outputs = {
        "logits": logits + (BACKGROUND_LOGIT + POOLED_LOGIT_OFFSET),
        "cams": cams,
        "appearance": layers.Dense(1, kernel_initializer="zeros")(contrast),
    }
    return keras.Model(tokens, outputs, name="film")


def compute_lesion_contrast(grid: Tensor, cam: Tensor) -> Tensor:
    """Return the lesions' mean token minus the film's, in which the film's style cancels out."""
    weights = ops.square(ops.sigmoid(cam + BACKGROUND_LOGIT)) + 1e-6
    weights = weights / ops.sum(weights, axis=(1, 2), keepdims=True)
    return ops.sum(grid * weights, axis=(1, 2)) - ops.mean(grid, axis=(1, 2))


def build_anatomy_head() -> keras.Model:
    """Each token predicts its own 4 x 4 cells of three (64, 64) masks."""
    tokens = _create_token_input()
    features = layers.Dense(64, activation="relu")(reshape_to_grid(tokens))
    for dilation in (1, 2, 4):
        context = layers.Conv2D(64, 3, padding="same", dilation_rate=dilation, activation="relu")
        features = features + context(features)
    cells = ops.reshape(layers.Dense(4 * 4 * 3)(features), (-1, GRID_SIZE, GRID_SIZE, 4, 12))
    masks = ops.reshape(ops.transpose(cells, (0, 1, 3, 2, 4)), (-1, 64, 64, 3))
    outputs = {name: masks[..., index] for index, name in enumerate(ANATOMY_OUTPUTS)}
    return keras.Model(tokens, outputs, name="lungs")


def build_quality_head() -> keras.Model:
    tokens = _create_token_input()
    grid = reshape_to_grid(tokens)
    features = layers.Dense(64, activation="relu")(layers.AveragePooling2D(2)(grid))
    layout = layers.Flatten()(layers.Conv2D(32, 2, strides=2, activation="relu")(features))
    features = ops.concatenate([layout, ops.mean(grid, axis=(1, 2))], axis=1)
    features = layers.Dense(96, activation="relu")(layers.Dropout(0.2)(features))
    sizes = {"kind": len(IMAGE_KINDS), "turns": 4, "cropped": 4} | dict.fromkeys(FLAGS, 1)
    outputs = {name: layers.Dense(size)(features) for name, size in sizes.items()}
    return keras.Model(tokens, outputs, name="gate")


def _create_token_input() -> Tensor:
    return keras.Input((GRID_SIZE**2 + 1, EMBEDDING_WIDTH), name="tokens")
