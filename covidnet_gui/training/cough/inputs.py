"""The recordings and the frozen encoder that the cough presets share."""

from concurrent.futures import ThreadPoolExecutor

from covidnet_gui.common.errors import LabelError, UnreadableError
from covidnet_gui.cough.loader import load_recording
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.encoders import build_audio_encoder
from covidnet_gui.training.export import load_frozen_encoder

ENCODER_NAME = "sound-encoder"


def load_audio_encoder(config: TrainingConfig) -> InterpreterPool:
    return load_frozen_encoder(config, ENCODER_NAME, build_audio_encoder)


def load_waveforms(samples: list[Sample]) -> list[Array]:
    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(_load_waveform, samples))


def _load_waveform(sample: Sample) -> Array:
    try:
        return load_recording(sample.path).samples
    except UnreadableError as error:
        raise LabelError(f"{sample.path}: {error}") from error
