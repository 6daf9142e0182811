"""The scorer's input: tokens, local features of the spectrogram, and a cough mask."""

import numpy as np

from covidnet_gui.cough import mel
from covidnet_gui.domain.arrays import Array

# The `view` in `models.json` of a scorer that reads `pack_scorer_input`. A scorer whose `view` is
# "window" reads only its encoder's tokens or, with no encoder, the window.
PACKED_VIEW = "coughs"
BANDS_PER_CELL = 2
CELL_COUNT = (mel.MODEL_BANDS.stop - mel.MODEL_BANDS.start) // BANDS_PER_CELL
CELL_FEATURE_COUNT = 5


def compute_cell_features(window: Array) -> Array:
    """Return (steps, cells, features) of a normalized window; a cell is two adjacent bands.

    The features are the level, its deviation from the frame's mean, the rise and the fall since
    the previous frame, and the contrast with the adjacent bands, which harmonics raise.
    """
    levels = window[:, mel.MODEL_BANDS]
    change = np.diff(levels, axis=0, prepend=levels[:1])
    neighbors = np.pad(levels, ((0, 0), (1, 1)), mode="edge")
    features = np.stack(
        [
            levels,
            np.abs(levels - levels.mean(axis=1, keepdims=True)),
            np.maximum(change, 0),
            np.maximum(-change, 0),
            np.abs(levels - (neighbors[:, :-2] + neighbors[:, 2:]) / 2),
        ],
        axis=-1,
    )
    cells = features.reshape(mel.WINDOW_STEPS, mel.FRAMES_PER_STEP, CELL_COUNT, BANDS_PER_CELL, -1)
    return np.asarray(cells.mean(axis=(1, 3)))


def pack_scorer_input(window: Array, tokens: Array, cough_mask: Array) -> Array:
    """Return (steps, columns): each step's token, its cell features, and whether it is a cough."""
    parts = tokens, compute_cell_features(window), cough_mask
    return np.hstack([part.reshape(mel.WINDOW_STEPS, -1) for part in parts], dtype=np.float32)
