"""The detector's targets: exact where coughs are marked, and from the envelope elsewhere."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covidnet_gui.cough import mel
from covidnet_gui.cough.segmentation import (
    COUGH_TRACK,
    INHALATION_TRACK,
    ONSET_TRACK,
    TRACK_NAMES,
    create_step_mask,
    find_runs,
)
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import TimeInterval

# Relative to the window's loudest step.
_LOUD_DB = -10
_SILENT_DB = -50
_MIN_INHALATION_STEPS = 10


class LabeledWindow(NamedTuple):
    power: Array
    targets: Array  # (steps, tracks)
    mask: Array  # (steps, tracks); 0 where the target is unknown
    has_cough: bool | None  # None if it is not trained on


def label_scene(power: Array, inhalations: list[TimeInterval]) -> LabeledWindow:
    """A synthetic scene supervises only the inhalation track."""
    window = _create_unlabeled_window(power, has_cough=None)
    window.targets[:, INHALATION_TRACK] = create_step_mask(inhalations, mel.WINDOW_STEPS)
    window.mask[:, INHALATION_TRACK] = 1
    return window


def label_negative_window(power: Array, sound: str) -> LabeledWindow:
    """The quiet parts of any recording may be breaths, so their inhalation target is unknown."""
    envelope = _compute_step_envelope(power)
    window = _create_unlabeled_window(power, has_cough=False)
    window.mask[:, (COUGH_TRACK, ONSET_TRACK)] = 1
    window.mask[:, INHALATION_TRACK] = envelope < _SILENT_DB
    if sound not in ("breathing", "snoring"):
        window.mask[envelope > 2 * _LOUD_DB, INHALATION_TRACK] = 1
    return window


def label_marked_window(power: Array, marks: list[TimeInterval]) -> LabeledWindow:
    envelope = _compute_step_envelope(power)
    is_cough = create_step_mask(marks, mel.WINDOW_STEPS)
    onsets = [(start - 2 * mel.STEP_SECONDS, start + 3 * mel.STEP_SECONDS) for start, _ in marks]
    window = _create_unlabeled_window(power, has_cough=bool((envelope[is_cough] > _LOUD_DB).any()))
    window.targets[:, COUGH_TRACK] = is_cough
    window.targets[:, ONSET_TRACK] = create_step_mask(onsets, mel.WINDOW_STEPS)
    window.mask[:, (COUGH_TRACK, ONSET_TRACK)] = 1
    _label_inhalations(window, envelope, is_cough)
    return window


def label_unmarked_window(power: Array) -> LabeledWindow:
    """The window holds the loudest moment of a cough recording, so its loud steps are coughs."""
    envelope = _compute_step_envelope(power)
    is_loud = envelope > _LOUD_DB
    window = _create_unlabeled_window(power, has_cough=True)
    window.targets[:, COUGH_TRACK] = window.mask[:, COUGH_TRACK] = is_loud
    _label_inhalations(window, envelope, is_loud)
    return window


def _label_inhalations(window: LabeledWindow, envelope: Array, is_cough: Array) -> None:
    """Label one sustained rise of the level between two coughs as an inhalation.

    With positives from scenes alone, the network detects inhalations only in synthetic audio.
    """
    window.mask[:, INHALATION_TRACK] = is_cough | (envelope < _SILENT_DB)
    for (_, gap_start), (gap_end, _) in pairwise(find_runs(is_cough)):
        levels = envelope[gap_start : gap_end - 3]  # without the next cough's attack
        if len(levels) < _MIN_INHALATION_STEPS:
            continue
        has_risen = levels > np.maximum(np.minimum.accumulate(levels) + 5, _SILENT_DB)
        runs = find_runs(has_risen, max_gap=1)
        if not runs:
            window.mask[gap_start:gap_end, INHALATION_TRACK] = 1
        for start, end in runs:
            # Speech and clicks vary more than a breath does.
            if end - start >= _MIN_INHALATION_STEPS and levels[start:end].std() < 5:
                steps = slice(gap_start + start, gap_start + end)
                window.targets[steps, INHALATION_TRACK] = window.mask[steps, INHALATION_TRACK] = 1


def _compute_step_envelope(power: Array) -> Array:
    return mel.compute_envelope(
        power.reshape(mel.WINDOW_STEPS, mel.FRAMES_PER_STEP, -1).sum(axis=1)
    )


def _create_unlabeled_window(power: Array, has_cough: bool | None) -> LabeledWindow:
    shape = mel.WINDOW_STEPS, len(TRACK_NAMES)
    return LabeledWindow(power, np.zeros(shape, np.float32), np.zeros(shape, np.float32), has_cough)
