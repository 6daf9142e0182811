"""Augmentation of waveforms, of windows of Mel power, and of normalized windows."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from covidnet_gui.cough.mel import (
    BAND_COUNT,
    HOP_LENGTH,
    MODEL_BANDS,
    WINDOW_FRAMES,
    compute_mel_power,
)
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.datasets.synthetic_audio import generate_room_noise
from covidnet_gui.domain.arrays import Array

WINDOW_SAMPLES = WINDOW_FRAMES * HOP_LENGTH


def crop_waveform(waveform: Array, start_seconds: float, speed: float) -> Array:
    """Return one window's samples, resampled by `speed` and zero-padded at both ends."""
    positions = start_seconds * SAMPLE_RATE_HZ + np.arange(WINDOW_SAMPLES) * speed
    cropped = np.interp(positions, np.arange(len(waveform)), waveform, left=0, right=0)
    return np.asarray(cropped, np.float32)


def add_reverberation(waveform: Array, rng: Generator) -> Array:
    """Convolve with a room's impulse response, whose 60 dB decay takes 0.15 to 0.7 s."""
    length = round(rng.uniform(0.15, 0.7) * SAMPLE_RATE_HZ)
    response = rng.standard_normal(length) * np.logspace(0, -3, length)
    response *= rng.uniform(0.1, 0.8) / np.linalg.norm(response)
    response[0] = 1
    return np.asarray(fftconvolve(waveform, response.astype(np.float32))[: len(waveform)])


def mix_background(window: Array, background: Array, attenuation_db: float) -> Array:
    """Add `background` power, with its peak `attenuation_db` below the peak of `window`."""
    gain = window[:, MODEL_BANDS].max() / max(background[:, MODEL_BANDS].max(), 1e-20)
    return np.asarray(window + background * gain * 10 ** (-attenuation_db / 10))


def insert_noise(
    window: Array, rng: Generator, attenuation_range_db: tuple[int, int] = (25, 60)
) -> Array:
    """Add room noise to a window of power, independently of its class."""
    noise = compute_mel_power(generate_room_noise(WINDOW_SAMPLES, rng))[:WINDOW_FRAMES]
    return mix_background(window, noise, rng.uniform(*attenuation_range_db))


def apply_random_equalizer(window: Array, rng: Generator) -> Array:
    """Simulate the frequency response of another microphone."""
    knots = np.linspace(0, BAND_COUNT, 6)
    response_db = np.interp(np.arange(BAND_COUNT), knots, rng.normal(0, 4, len(knots)))
    return np.asarray(window * 10 ** (response_db / 10), np.float32)


def apply_spec_augment(levels: Array, rng: Generator) -> tuple[Array, Array]:
    """Warp time, then mask up to 8 adjacent bands and a run of frames.

    Also returns the source frame of each output frame, to warp frame labels in the same way.
    """
    knot = rng.uniform(0.3, 0.7) * WINDOW_FRAMES
    shifted_knots = (0, knot + rng.uniform(-20, 20), WINDOW_FRAMES - 1)
    positions = np.interp(np.arange(WINDOW_FRAMES), (0, knot, WINDOW_FRAMES - 1), shifted_knots)
    source_frames = np.rint(positions).astype(int)
    warped = levels[source_frames]
    band, frame = rng.integers(MODEL_BANDS.stop), rng.integers(WINDOW_FRAMES)
    warped[:, band : band + rng.integers(9)] = levels.min()
    warped[frame : frame + rng.integers(30)] = levels.min()
    return warped, source_frames


def apply_shear_and_zoom(image: Array, rng: Generator) -> Array:
    """The paper's augmentation of a spectrogram: shear 0.2 degrees and zoom 0.05."""
    zoom = rng.uniform(0.95, 1.05, 2)
    matrix = np.array([[zoom[0], np.radians(rng.uniform(-0.2, 0.2)), 0], [0, zoom[1], 0]])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
