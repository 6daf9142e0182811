"""From an audio file to its result. The window, the command line and `evaluate` all call this."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covidnet_gui.common.errors import UnreadableError, UnsuitableError
from covidnet_gui.cough import mel
from covidnet_gui.cough.cancellation import CancellationCheck, never_cancel
from covidnet_gui.cough.detection import DETECTOR_ROLE, Detection, detect_events
from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.recording import Recording
from covidnet_gui.cough.scoring import SCORER_ROLE, classify_outcome, score_coughs
from covidnet_gui.cough.windows import WindowEncoder
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.cough import CoughCode
from covidnet_gui.domain.cough_result import CoughAnalysis, CoughOutcome, CoughResult
from covidnet_gui.domain.notice import Notice
from covidnet_gui.inference.registry import Model, ModelRegistry

MIN_DURATION_SECONDS = 0.4
# Channels whose envelopes differ by less, on average, hold the same sound.
_MAX_DUPLICATE_DIFFERENCE_DB = 2
_ENVELOPE_RANGE_DB = 30


@dataclass(frozen=True, eq=False)
class _ChannelDetection:
    channel_index: int
    encoder: WindowEncoder
    detection: Detection


def analyze_cough_file(
    path: Path, models: ModelRegistry, should_cancel: CancellationCheck = never_cancel
) -> CoughAnalysis:
    """Raises `concurrent.futures.CancelledError` once `should_cancel` returns True."""
    try:
        recording = load_recording(path, should_cancel)
    except UnreadableError as error:
        return CoughAnalysis(CoughResult(str(path), CoughOutcome.ERROR, error.notice))
    return analyze_recording(recording, str(path), models, should_cancel)


def analyze_recording(
    recording: Recording,
    file: str,
    models: ModelRegistry,
    should_cancel: CancellationCheck = never_cancel,
) -> CoughAnalysis:
    try:
        channel = _select_channel(recording, models[DETECTOR_ROLE], should_cancel)
    except UnsuitableError as error:
        channel_index = recording.sort_channels_by_level()[0]
        result = CoughResult(
            file,
            CoughOutcome.UNSUITABLE,
            error.notice,
            notes=recording.notes,
            channel_index=channel_index,
        )
        return CoughAnalysis(result, recording.get_channel(channel_index))
    scorer = models[SCORER_ROLE]
    score = score_coughs(channel.encoder, channel.detection.coughs, scorer)
    outcome = classify_outcome(score.probability, scorer.spec)
    reliability = scorer.spec.reliability
    accuracy, accuracy_sample_count = reliability.get("accuracy", {}).get(outcome, (None, 0))
    result = CoughResult(
        file,
        outcome,
        probability=score.probability,
        coughs=tuple(channel.detection.coughs),
        inhalations=tuple(channel.detection.inhalations),
        external_auc=tuple(reliability.get("auc_elsewhere", ())),
        has_decision_threshold=bool(scorer.spec.thresholds),
        notes=recording.notes,
        accuracy=accuracy,
        accuracy_sample_count=accuracy_sample_count,
        channel_index=channel.channel_index,
    )
    return CoughAnalysis(result, recording.get_channel(channel.channel_index), score.heatmap)


def _select_channel(
    recording: Recording, detector: Model, should_cancel: CancellationCheck
) -> _ChannelDetection:
    """Return the unclipped channel with the most coughs; the loudest one in a tie."""
    if recording.duration_seconds < MIN_DURATION_SECONDS:
        raise UnsuitableError(Notice(CoughCode.TOO_SHORT))
    best: _ChannelDetection | None = None
    envelopes: list[Array] = []
    for index in recording.sort_channels_by_level():
        if index in recording.clipped_channels:
            continue
        power = mel.compute_mel_power(recording.channels[index], should_cancel)
        envelope = mel.compute_envelope(power, _ENVELOPE_RANGE_DB)
        if any(_is_same_sound(envelope, other_envelope) for other_envelope in envelopes):
            continue
        envelopes.append(envelope)
        encoder = WindowEncoder(power, should_cancel)
        detection = detect_events(encoder, detector)
        if len(detection.coughs) > (len(best.detection.coughs) if best else 0):
            best = _ChannelDetection(index, encoder, detection)
    if not best:
        code = CoughCode.CLIPPED if recording.clipped_channels else CoughCode.NOT_HEARD
        raise UnsuitableError(Notice(code))
    return best


def _is_same_sound(envelope: Array, other_envelope: Array) -> bool:
    is_active = np.maximum(envelope, other_envelope) > 1 - _ENVELOPE_RANGE_DB
    differences_db = np.abs(envelope - other_envelope)[is_active]
    return bool(differences_db.sum() <= _MAX_DUPLICATE_DIFFERENCE_DB * len(differences_db))
