"""Checks of the models and the decoders."""

from pathlib import Path

import numpy as np

from covidnet_gui.common import resources
from covidnet_gui.cough import mel
from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.scoring import SCORER_ROLE, run_scorer
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.visit import Visit
from covidnet_gui.inference.registry import Model, ModelRegistry
from covidnet_gui.services.analysis import analyze_visit
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.model_runner import ModelRunner
from covidnet_gui.xray.preprocessing import INPUT_SIZE
from covidnet_gui.xray.segmentation import Lungs

# Synthetic files, one for each decoder: a ramp from black to white, and a sine tone.
SAMPLE_DIRECTORY = resources.ASSET_DIRECTORY / "self-test"
_TONE_FREQUENCY_HZ = 440
_RAMP_TOLERANCE = 8  # gray levels; some of the codecs are lossy
_MIN_AMR_DURATION_SECONDS = 0.4


def check_xray_model(models: ModelRegistry, role: str) -> bool:
    image = np.random.default_rng(0).integers(256, size=(INPUT_SIZE, INPUT_SIZE), dtype=np.uint8)
    lungs = Lungs(np.pad(np.ones((INPUT_SIZE // 2,) * 2, bool), INPUT_SIZE // 4), INPUT_SIZE // 2)
    return _has_finite_outputs(models[role], ModelRunner(models, image).run(role, lungs))


def check_audio_model(models: ModelRegistry, role: str) -> bool:
    model = models[role]
    window = np.random.default_rng(0).random((mel.WINDOW_FRAMES, mel.BAND_COUNT), np.float32)
    if role == SCORER_ROLE:
        outputs = run_scorer(model, window, model.encode(window), np.ones(mel.WINDOW_STEPS, bool))
    else:
        outputs = model(window)
    return _has_finite_outputs(model, outputs)


def check_ramp(path: Path) -> bool:
    row = load_radiograph(path).pixels.mean(axis=0)
    return bool(np.abs(row - np.linspace(0, 255, len(row))).max() < _RAMP_TOLERANCE)


def check_tone(path: Path) -> bool:
    power = mel.compute_mel_power(load_recording(path).samples).sum(axis=0)
    return bool(abs(power.argmax() - mel.get_band_index(_TONE_FREQUENCY_HZ)) <= 1)


def check_amr_decoder() -> bool:
    recording = load_recording(SAMPLE_DIRECTORY / "blank.amr")
    return recording.duration_seconds > _MIN_AMR_DURATION_SECONDS


def check_refusal(models: ModelRegistry) -> bool:
    outcomes = [file.analysis.result.outcome for file in analyze_samples(models).attachments]
    return outcomes == ["unsuitable", "unsuitable"]


def analyze_samples(models: ModelRegistry) -> Visit:
    """Return a visit with a DICOM ramp as its film and a tone as its recording."""
    pair = SAMPLE_DIRECTORY / "ramp-plain.dcm", SAMPLE_DIRECTORY / "tone.wav"
    return analyze_visit(pair, models)


def _has_finite_outputs(model: Model, outputs: dict[str, Array]) -> bool:
    return all(np.isfinite(outputs[name]).all() for name in model.spec.outputs)
