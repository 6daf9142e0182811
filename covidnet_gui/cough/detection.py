"""Runs the cough detector (the `listener` role) over a whole spectrogram."""

from dataclasses import dataclass

import numpy as np

from covidnet_gui.cough import mel, segmentation
from covidnet_gui.cough.windows import WindowEncoder
from covidnet_gui.domain.geometry import TimeInterval
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.inference.registry import Model

DETECTOR_ROLE = "listener"
DETECTOR_HOP_FRAMES = 3 * mel.FRAMES_PER_SECOND
# A window whose peak is 40 dB below the recording's peak is skipped as silence.
_MIN_RELATIVE_POWER = 1e-4


@dataclass(frozen=True)
class Detection:
    coughs: list[TimeInterval]
    inhalations: list[TimeInterval]
    confidence: float  # the highest probability that one window holds a cough


def detect_events(encoder: WindowEncoder, detector: Model) -> Detection:
    """Find the coughs and inhalations.

    The `heard` threshold gates each window. The `recording` threshold, which format 1 detectors
    lack, must be reached by at least one window.
    """
    power, thresholds = encoder.power, detector.spec.thresholds
    step_count = len(power) // mel.FRAMES_PER_STEP
    totals = np.zeros((step_count + mel.WINDOW_STEPS, len(segmentation.TRACK_NAMES)))
    weights = np.full((len(totals), 1), 1e-9)
    # Bartlett weights reduce edge effects in the overlap-add.
    taper = np.bartlett(mel.WINDOW_STEPS + 2)[1:-1, None]
    frame_peaks = power[:, mel.MODEL_BANDS].max(axis=1)
    min_peak = frame_peaks.max() * _MIN_RELATIVE_POWER
    confidence = 0.0
    for offset in mel.list_window_offsets(len(power), DETECTOR_HOP_FRAMES):
        steps = mel.get_window_steps(offset)
        weights[steps] += taper
        if frame_peaks[offset : offset + mel.WINDOW_FRAMES].max() <= min_peak:
            continue
        outputs = detector.network(encoder.encode_window(detector, offset, loop=False)[1])
        tracks, window_probability = sigmoid(outputs["tracks"]), sigmoid(outputs["heard"]).item()
        if window_probability <= thresholds["heard"]:
            tracks[:, (segmentation.COUGH_TRACK, segmentation.ONSET_TRACK)] = 0
        totals[steps] += tracks * taper
        confidence = max(confidence, window_probability)
    if confidence < thresholds.get("recording", 0):
        return Detection([], [], confidence)
    probabilities = (totals / weights)[:step_count]
    coughs = segmentation.find_coughs(probabilities)
    coughs = segmentation.remove_faint_coughs(coughs, mel.compute_envelope(power))
    return Detection(coughs, segmentation.find_inhalations(probabilities, coughs), confidence)
