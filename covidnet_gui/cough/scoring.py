"""Runs the COVID-19 scorer (the `cough` role) on the windows that hold a cough."""

import math
from dataclasses import dataclass

import numpy as np

from covidnet_gui.cough import mel
from covidnet_gui.cough.scorer_input import PACKED_VIEW, pack_scorer_input
from covidnet_gui.cough.segmentation import create_step_mask
from covidnet_gui.cough.windows import WindowEncoder
from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.geometry import TimeInterval
from covidnet_gui.inference.calibration import calibrate_logits, sigmoid
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.inference.registry import Model

SCORER_ROLE = "cough"
MAX_VOTE_COUNT = 12
HEATMAP_BAND_COUNT = 40


@dataclass(frozen=True, eq=False)
class Score:
    probability: float
    heatmap: GrayscaleImage


def score_coughs(encoder: WindowEncoder, coughs: list[TimeInterval], scorer: Model) -> Score:
    """Average the calibrated logits of the voting windows, and merge their Grad-CAM maps."""
    step_count = len(encoder.power) // mel.FRAMES_PER_STEP
    heatmap = np.zeros((HEATMAP_BAND_COUNT, step_count + mel.WINDOW_STEPS), np.float32)
    logits = []
    for offset in select_voting_windows(len(encoder.power), coughs):
        window, tokens = encoder.encode_window(scorer, offset, loop=True)
        cough_mask = create_cough_mask(coughs, len(encoder.power), offset)
        outputs = run_scorer(scorer, window, tokens, cough_mask)
        logits.append(calibrate_logits(outputs, "logit", scorer.spec))
        region = heatmap[:, mel.get_window_steps(offset)]
        np.maximum(region, _resize_linearly(outputs["cam"], region.shape), out=region)
    heatmap = heatmap[:, :step_count]
    scaled_heatmap = (heatmap * (255 / (heatmap.max() + 1e-20))).astype(np.uint8)
    return Score(sigmoid(np.mean(logits, axis=0)).item(), scaled_heatmap)


def run_scorer(scorer: Model, window: Array, tokens: Array, cough_mask: Array) -> dict[str, Array]:
    """Return the `logit` and the (bands, steps) `cam` of one normalized window."""
    if scorer.spec.preprocessing == PACKED_VIEW:
        return scorer.network(pack_scorer_input(window, tokens, cough_mask))
    return scorer.network(tokens)


def create_cough_mask(coughs: list[TimeInterval], frame_count: int, offset: int) -> Array:
    """Return True for each step of the looped window at frame `offset` that is in a cough."""
    step_mask = create_step_mask(coughs, frame_count // mel.FRAMES_PER_STEP + 1)
    frames = np.arange(offset, offset + mel.WINDOW_FRAMES, mel.FRAMES_PER_STEP) % frame_count
    return np.asarray(step_mask[frames // mel.FRAMES_PER_STEP])


def select_voting_windows(frame_count: int, coughs: list[TimeInterval]) -> list[int]:
    """Return offsets 1 s apart of windows that hold a cough, thinned to `MAX_VOTE_COUNT`."""
    centers = np.mean(coughs, axis=1) * mel.FRAMES_PER_SECOND
    offsets = [
        offset
        for offset in mel.list_window_offsets(frame_count, mel.FRAMES_PER_SECOND)
        if ((centers >= offset) & (centers <= offset + mel.WINDOW_FRAMES)).any()
    ]
    return offsets[:: math.ceil(len(offsets) / MAX_VOTE_COUNT)]


def classify_outcome(probability: float, spec: ModelSpec) -> CoughOutcome:
    """The trainer stores a threshold only if its leaning held on every corpus left out."""
    if probability >= spec.thresholds.get("positive", np.inf):
        return CoughOutcome.POSITIVE
    if probability <= spec.thresholds.get("negative", -np.inf):
        return CoughOutcome.NEGATIVE
    return CoughOutcome.INCONCLUSIVE


def _resize_linearly(image: Array, shape: tuple[int, ...]) -> Array:
    """Bilinear resizing in NumPy, so that a cough alone does not wait for OpenCV's import."""
    for axis, size in enumerate(shape):
        source_size = image.shape[axis]
        positions = ((np.arange(size) + 0.5) * source_size / size - 0.5).clip(0, source_size - 1)
        lower, upper = np.floor(positions).astype(int), np.ceil(positions).astype(int)
        fractions = np.expand_dims(positions - lower, 1 - axis)
        image = image.take(lower, axis) * (1 - fractions) + image.take(upper, axis) * fractions
    return image
