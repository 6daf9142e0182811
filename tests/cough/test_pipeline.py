"""The pipeline's logic, with level-based test doubles so that no real cough is needed."""

import itertools
from concurrent.futures import CancelledError

import numpy as np
import pytest
from msgspec.structs import replace
from support.audio_files import SAMPLE_RATE_HZ, synthesize_bursts, synthesize_tone, write_wav

from covidnet_gui.cough import mel
from covidnet_gui.cough.pipeline import analyze_cough_file, analyze_recording
from covidnet_gui.cough.recording import Recording
from covidnet_gui.domain.codes.audio import AudioCode
from covidnet_gui.domain.codes.cough import CoughCode
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.notice import Notice
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.inference.registry import Model
from covidnet_gui.messages.notices import format_notice

BURSTS = synthesize_bursts()
# The roles as 1.1.0 wrote them.
DETECTOR_SPEC = ModelSpec("listener", "listener", "window", [], [], thresholds={"heard": 0.5})
SCORER_SPEC = ModelSpec("cough", "cough", "window", [], [])


class CountingEncoder:
    checksum = "identity"
    call_count = 0

    def __call__(self, window):
        self.call_count += 1
        return {"tokens": window}


def detect_bursts(window):
    """Report a cough wherever a mostly quiet window is loud."""
    is_loud = window[::2].max(axis=1) > 0.7
    tracks = np.full((mel.WINDOW_STEPS, 3), -9.0)
    tracks[is_loud, 0] = 9
    return {"heard": np.array([2.0 if is_loud.mean() < 0.6 else -2.0]), "tracks": tracks}


def create_models(logit=0.0, detector_spec=DETECTOR_SPEC, scorer_spec=SCORER_SPEC):
    encoders = (CountingEncoder(),)
    outputs = {"logit": np.array([logit]), "cam": np.ones((1, mel.WINDOW_STEPS))}
    return {
        "listener": Model(detector_spec, detect_bursts, encoders),
        "cough": Model(scorer_spec, lambda _: outputs, encoders),
    }


def analyze_channels(*channels, models=None, **options):
    return analyze_recording(
        Recording(np.stack(channels), **options), "", models or create_models()
    )


def test_format_1_roles_give_a_result_with_no_accuracy():
    analysis = analyze_channels(BURSTS)
    result = analysis.result
    assert [start for start, _ in result.coughs] == pytest.approx(
        [0.5, 1.1, 1.7, 2.6, 3.2], abs=0.05
    )
    assert (result.outcome, result.probability, result.accuracy) == ("inconclusive", 0.5, None)
    assert analysis.heatmap.min() >= 254


@pytest.mark.parametrize(
    "other_channel",
    [
        synthesize_tone(len(BURSTS), 50),
        synthesize_tone(len(BURSTS), 1000),
        synthesize_bursts([2]) * 9,
    ],
    ids=["hum", "whistle", "one loud burst"],
)
def test_the_channel_with_the_most_coughs_is_used(other_channel):
    analysis = analyze_channels(other_channel, BURSTS)
    assert (len(analysis.result.coughs), analysis.result.channel_index) == (5, 1)
    np.testing.assert_array_equal(analysis.samples, BURSTS)


def test_a_clipped_channel_yields_to_an_unclipped_one():
    result = analyze_channels(BURSTS * 2, BURSTS, clipped_channels=frozenset({0})).result
    assert (len(result.coughs), result.channel_index) == (5, 1)


def test_five_seconds_of_stereo_are_encoded_as_two_windows():
    models, samples = create_models(), synthesize_bursts(seconds=5)
    assert analyze_channels(samples, -0.5 * samples, models=models).result.coughs
    assert models["cough"].encoders[0].call_count == 2


def test_the_recording_threshold_rejects_a_doubtful_cough():
    spec = replace(DETECTOR_SPEC, thresholds={"heard": 0.5, "recording": 0.95})
    result = analyze_channels(BURSTS, models=create_models(detector_spec=spec)).result
    assert result.rejection_reason.code == CoughCode.NOT_HEARD


@pytest.mark.parametrize(
    ("logit", "expected_outcome", "expected_accuracy"),
    [(4, "positive", 0.7), (1, "inconclusive", 0.52), (-9, "inconclusive", 0.52)],
)
def test_the_outcome_follows_the_calibrated_score(logit, expected_outcome, expected_accuracy):
    spec = replace(
        SCORER_SPEC,
        thresholds={"positive": 0.65},
        calibration={"logit": [0.25, 0.0]},
        reliability={"accuracy": {"positive": [0.7, 90], "inconclusive": [0.52, 400]}},
    )
    result = analyze_channels(BURSTS, models=create_models(logit, scorer_spec=spec)).result
    assert (result.outcome, result.accuracy) == (expected_outcome, expected_accuracy)
    assert result.probability == pytest.approx(1 / (1 + np.exp(-logit / 4)))


@pytest.mark.parametrize("samples", [BURSTS, BURSTS * 0])
def test_the_loaders_notes_reach_the_result(samples):
    notes = (Notice(AudioCode.TRUNCATED),)
    assert analyze_channels(samples, notes=notes).result.notes == notes


def test_cancellation_stops_before_the_next_window():
    models = create_models()
    encoder = models["cough"].encoders[0]
    recording = Recording(np.tile(BURSTS, 10)[None])
    with pytest.raises(CancelledError):
        analyze_recording(recording, "", models, lambda: encoder.call_count == 3)
    assert encoder.call_count == 3


def test_cancellation_is_not_reported_as_a_damaged_file(tmp_path):
    call_counter = itertools.count()
    path = write_wav(tmp_path / "a.wav", BURSTS)
    with pytest.raises(CancelledError):
        analyze_cough_file(path, create_models(), lambda: next(call_counter) > 0)


@pytest.mark.parametrize(
    ("samples", "expected_code"),
    [
        (np.zeros(800), CoughCode.TOO_SHORT),
        (np.random.default_rng(0).normal(0, 4, 2 * SAMPLE_RATE_HZ).clip(-1, 1), CoughCode.CLIPPED),
        (np.random.default_rng(0).normal(0, 0.1, 3 * SAMPLE_RATE_HZ), CoughCode.NOT_HEARD),
        (np.zeros(3 * SAMPLE_RATE_HZ), CoughCode.NOT_HEARD),
        (np.full(3 * SAMPLE_RATE_HZ, 0.3), CoughCode.NOT_HEARD),
    ],
)
def test_the_bundled_models_reject_an_unusable_recording(samples, expected_code, models, tmp_path):
    result = analyze_cough_file(write_wav(tmp_path / "a.wav", samples), models).result
    assert (result.outcome, result.rejection_reason.code) == (
        CoughOutcome.UNSUITABLE,
        expected_code,
    )
    assert "Record three or four coughs" in format_notice(result.rejection_reason)
