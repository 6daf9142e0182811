"""The Mel spectrogram, as librosa defines it, and the windows that the networks read."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from covidnet_gui.common import resources
from covidnet_gui.cough.cancellation import CancellationCheck, never_cancel, raise_if_cancelled
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.domain.arrays import Array

FFT_SIZE = 400
HOP_LENGTH = 160
BAND_COUNT = 80
FRAMES_PER_SECOND = SAMPLE_RATE_HZ // HOP_LENGTH
WINDOW_SECONDS = 4
WINDOW_FRAMES = WINDOW_SECONDS * FRAMES_PER_SECOND
# The encoder gives one token for each step.
FRAMES_PER_STEP = 2
STEP_SECONDS = FRAMES_PER_STEP / FRAMES_PER_SECOND
WINDOW_STEPS = WINDOW_FRAMES // FRAMES_PER_STEP
# The networks read only the telephone band, 150 to 3,400 Hz, so they cannot identify the codec.
MODEL_BANDS = slice(4, 58)
DYNAMIC_RANGE_DB = 55
# Whisper's input scale: the value of a window's peak, and the decibels in one unit.
PEAK_LEVEL = 1.1
DECIBELS_PER_LEVEL = 40
_BLOCK_FRAMES = 2048  # bounds the memory of the FFT


@cache
def load_filter_bank() -> Array:
    """Load `librosa.filters.mel(sr=16000, n_fft=400, n_mels=80)`; librosa imports slowly."""
    filter_bank: Array = np.load(resources.ASSET_DIRECTORY / "mel-filters.npy")
    return filter_bank


def get_band_index(frequency_hz: float) -> int:
    return int(load_filter_bank()[:, round(frequency_hz / SAMPLE_RATE_HZ * FFT_SIZE)].argmax())


def compute_mel_power(samples: Array, should_cancel: CancellationCheck = never_cancel) -> Array:
    """Return (frames, 80) power, with one centered frame for each 10 ms."""
    frames = sliding_window_view(np.pad(samples, FFT_SIZE // 2), FFT_SIZE)[::HOP_LENGTH]
    taper = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)
    blocks = []
    for block in np.array_split(frames, len(frames) // _BLOCK_FRAMES + 1):
        raise_if_cancelled(should_cancel)
        blocks.append(np.abs(np.fft.rfft(block * taper)) ** 2 @ load_filter_bank().T)
    return np.concatenate(blocks)


def convert_to_decibels(power: Array, dynamic_range_db: float) -> Array:
    """Return decibels relative to the maximum of `power`, clipped at `-dynamic_range_db`."""
    relative_power = power / max(float(power.max()), 1e-20)
    decibels: Array = 10 * np.log10(np.maximum(relative_power, 10 ** (-dynamic_range_db / 10)))
    return decibels


def compute_envelope(power: Array, dynamic_range_db: float = 80) -> Array:
    """Return the level of each frame in `MODEL_BANDS`, in decibels relative to the loudest."""
    return convert_to_decibels(power[:, MODEL_BANDS].sum(axis=1), dynamic_range_db)


def list_window_offsets(frame_count: int, hop_frames: int) -> list[int]:
    """Cover every frame. The last window replaces one that starts under 0.5 s before it."""
    last_offset = max(0, frame_count - WINDOW_FRAMES)
    return sorted({0, *range(0, last_offset - FRAMES_PER_SECOND // 2, hop_frames), last_offset})


def get_window_steps(offset: int) -> slice:
    """Return the steps of a recording that the window at frame `offset` covers."""
    return slice(offset // FRAMES_PER_STEP, offset // FRAMES_PER_STEP + WINDOW_STEPS)


def extract_looped_window(power: Array, offset: int) -> Array:
    """Return one window. A short recording repeats, so that its length cannot be inferred."""
    return np.take(power, np.arange(offset, offset + WINDOW_FRAMES), axis=0, mode="wrap")


def extract_padded_window(power: Array, offset: int) -> Array:
    frames = power[offset : offset + WINDOW_FRAMES]
    return np.pad(frames, ((0, WINDOW_FRAMES - len(frames)), (0, 0)))


def normalize_window(window: Array) -> Array:
    """Convert a window of power to Whisper's scale. The result is invariant to gain."""
    decibels = np.full(window.shape, -DYNAMIC_RANGE_DB, np.float32)
    decibels[:, MODEL_BANDS] = convert_to_decibels(window[:, MODEL_BANDS], DYNAMIC_RANGE_DB)
    return decibels / DECIBELS_PER_LEVEL + PEAK_LEVEL
