"""Cough and inhalation intervals, from the detector's (steps, tracks) probabilities."""

from itertools import pairwise

import numpy as np

from covidnet_gui.cough.mel import FRAMES_PER_SECOND, STEP_SECONDS
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import TimeInterval

TRACK_NAMES = ("cough", "onset", "intake")  # as `models.json` spells them
COUGH_TRACK, ONSET_TRACK, INHALATION_TRACK = range(len(TRACK_NAMES))
_MIN_COUGH_STEPS = 4
_MIN_INHALATION_STEPS = 6
_MIN_ONSET_DISTANCE_STEPS = 9
_ONSET_THRESHOLD = 0.3
_MAX_INHALATION_DELAY_SECONDS = 1.5
_NEIGHBORHOOD_SECONDS = 5
_SHORT_COUGH_SECONDS = 0.15
_MAX_ATTENUATION_DB = 18
_MAX_SHORT_COUGH_ATTENUATION_DB = 6


def find_coughs(probabilities: Array) -> list[TimeInterval]:
    """Find the runs of the cough track, and split each at the peaks of the onset track."""
    onsets = probabilities[:, ONSET_TRACK]
    coughs = []
    for start, end in find_runs(probabilities[:, COUGH_TRACK] > 0.5, max_gap=1):
        boundaries = [start]
        for step in range(start + _MIN_ONSET_DISTANCE_STEPS, end - _MIN_COUGH_STEPS):
            is_peak = _ONSET_THRESHOLD < onsets[step] == onsets[step - 3 : step + 4].max()
            if is_peak and step - boundaries[-1] >= _MIN_ONSET_DISTANCE_STEPS:
                boundaries.append(step)
        if end - start >= _MIN_COUGH_STEPS:
            coughs += [_convert_to_seconds(*steps) for steps in pairwise([*boundaries, end])]
    return coughs


def remove_faint_coughs(coughs: list[TimeInterval], envelope: Array) -> list[TimeInterval]:
    """Remove what is much quieter than a nearby cough: a breath, a click, or another person.

    `envelope` holds the decibels of each frame.
    """
    onsets = np.array([start for start, _ in coughs])
    frame_ranges = np.rint(np.array(coughs) * FRAMES_PER_SECOND).astype(int)
    peaks_db = np.array([envelope[start:end].max() for start, end in frame_ranges])
    kept_coughs = []
    for (start, end), peak_db in zip(coughs, peaks_db, strict=True):
        attenuation_db = peaks_db[np.abs(onsets - start) <= _NEIGHBORHOOD_SECONDS].max() - peak_db
        is_short = end - start < _SHORT_COUGH_SECONDS
        if attenuation_db <= (_MAX_SHORT_COUGH_ATTENUATION_DB if is_short else _MAX_ATTENUATION_DB):
            kept_coughs.append((start, end))
    return kept_coughs


def find_inhalations(probabilities: Array, coughs: list[TimeInterval]) -> list[TimeInterval]:
    """Find the first inhalation after each cough, if it starts before the next cough."""
    is_active = probabilities > 0.5
    runs = find_runs(is_active[:, INHALATION_TRACK] & ~is_active[:, COUGH_TRACK], max_gap=4)
    candidates = [
        _convert_to_seconds(start, end)
        for start, end in runs
        if end - start >= _MIN_INHALATION_STEPS
    ]
    inhalations = []
    for (_, cough_end), (next_onset, _) in pairwise([*coughs, (np.inf, np.inf)]):
        deadline = min(cough_end + _MAX_INHALATION_DELAY_SECONDS, next_onset)
        for start, end in candidates:
            if cough_end <= start < deadline:
                inhalations.append((start, min(end, next_onset)))
                break
    return inhalations


def find_runs(mask: Array, max_gap: int = 0) -> list[tuple[int, int]]:
    """Return the start and end index of each run of True; runs within `max_gap` are merged."""
    edges = np.flatnonzero(np.diff(mask.astype(np.int8), prepend=0, append=0))
    runs: list[tuple[int, int]] = []
    for start, end in edges.reshape(-1, 2).tolist():
        if runs and start - runs[-1][1] <= max_gap:
            start = runs.pop()[0]
        runs.append((start, end))
    return runs


def create_step_mask(intervals: list[TimeInterval], step_count: int) -> Array:
    """Return True for each step inside an interval. Intervals may extend past either end."""
    mask = np.zeros(step_count, bool)
    for start, end in intervals:
        mask[max(0, round(start / STEP_SECONDS)) : max(0, round(end / STEP_SECONDS))] = True
    return mask


def _convert_to_seconds(start_step: int, end_step: int) -> TimeInterval:
    return round(start_step * STEP_SECONDS, 2), round(end_step * STEP_SECONDS, 2)
