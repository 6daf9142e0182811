"""Synthetic recordings with known inhalation times, which no public data set marks."""

from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from covidnet_gui.cough import mel
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.cough.segmentation import find_runs
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import TimeInterval

_FADE_SAMPLES = 120


@dataclass
class ClipLibrary:
    coughs: list[Array] = field(default_factory=list)
    breaths: list[Array] = field(default_factory=list)
    words: list[Array] = field(default_factory=list)

    def add_recording(self, sound: str, samples: Array) -> None:
        """Extract the isolated events of a recording by their level; no model is involved."""
        if sound not in ("cough", "breathing", "speech", "vowel"):
            return
        envelope = mel.compute_envelope(mel.compute_mel_power(samples))
        for start, end in find_runs(envelope > (-30 if sound == "cough" else -18), max_gap=4):
            clip = samples[start * mel.HOP_LENGTH : end * mel.HOP_LENGTH]
            if envelope[start:end].max() < -10:
                continue
            if sound == "cough" and _is_single_cough(envelope[start:end]):
                self.coughs.append(clip)
            elif sound == "breathing" and end - start >= 30:
                self.breaths.append(clip[:SAMPLE_RATE_HZ])
            elif sound in ("speech", "vowel") and end - start >= 15:
                self.words.append(clip[:SAMPLE_RATE_HZ])

    @property
    def can_synthesize(self) -> bool:
        return bool(self.coughs and self.breaths)


@dataclass(frozen=True)
class Scene:
    samples: Array
    coughs: list[TimeInterval]
    inhalations: list[TimeInterval]


def synthesize_scene(library: ClipLibrary, duration_seconds: float, rng: Generator) -> Scene:
    """Mix bouts of one to three coughs; most are followed by a breath, and some by a word."""
    scene = Scene(np.zeros(round(duration_seconds * SAMPLE_RATE_HZ), np.float32), [], [])
    cursor_seconds = rng.uniform(0.05, 1)

    def append_clip(
        clips: list[Array], gain_range_db: tuple[int, int], intervals: list[TimeInterval]
    ) -> bool:
        """Return False if the drawn clip does not fit in the scene."""
        nonlocal cursor_seconds
        clip = clips[rng.integers(len(clips))]
        start = round(cursor_seconds * SAMPLE_RATE_HZ)
        if start + len(clip) > len(scene.samples):
            return False
        indices = np.arange(len(clip))
        fade = np.minimum(1, np.minimum(indices, indices[::-1]) / _FADE_SAMPLES)
        peak = np.sqrt(mel.compute_mel_power(clip)[:, mel.MODEL_BANDS].sum(axis=1).max())
        gain = 10 ** (rng.uniform(*gain_range_db) / 20) / peak
        scene.samples[start : start + len(clip)] += clip * fade * gain
        intervals.append((cursor_seconds, cursor_seconds + len(clip) / SAMPLE_RATE_HZ))
        cursor_seconds = intervals[-1][1]
        return True

    while append_clip(library.coughs, (-9, 0), scene.coughs):
        for _ in range(rng.integers(3)):
            cursor_seconds += rng.uniform(-0.06, 0.2)
            append_clip(library.coughs, (-12, 0), scene.coughs)
        cursor_seconds += rng.uniform(0.05, 0.5)
        if rng.random() < 0.65:
            append_clip(library.breaths, (-40, -10), scene.inhalations)
        elif library.words and rng.random() < 0.4:
            append_clip(library.words, (-30, -2), [])
        cursor_seconds += rng.uniform(0.05, 0.7)
    noise_gain = 10 ** rng.uniform(-4.5, -2.8)
    scene.samples[:] += generate_room_noise(len(scene.samples), rng) * noise_gain
    return scene


def generate_room_noise(sample_count: int, rng: Generator) -> Array:
    """Return noise between white and brown, with a standard deviation of 1."""
    spectrum = np.fft.rfft(rng.standard_normal(sample_count))
    frequencies_hz = np.fft.rfftfreq(sample_count, 1 / SAMPLE_RATE_HZ)
    spectrum /= np.maximum(frequencies_hz, 80) ** rng.uniform(0, 1)
    noise = np.fft.irfft(spectrum, sample_count)
    return np.asarray(noise / noise.std(), np.float32)


def generate_interference(sample_count: int, rng: Generator) -> Array:
    """Return hiss, hum, beeps or clicks: what a microphone records when nobody coughs."""
    seconds = np.arange(sample_count) / SAMPLE_RATE_HZ
    samples = generate_room_noise(sample_count, rng) * 10 ** rng.uniform(-4, 0)
    if rng.random() < 0.6:
        frequency_hz = np.exp(rng.uniform(np.log(50), np.log(3500)))
        phase = 2 * np.pi * frequency_hz * (seconds + rng.choice([0, 0.2]) * seconds**2)
        samples = samples + np.tanh(np.sin(phase) * rng.choice([0.1, 5]))
    if rng.random() < 0.5:
        gate = np.sin(2 * np.pi * rng.uniform(0.1, 3) * seconds) > rng.uniform(-0.5, 0.99)
        samples = np.where(gate, samples, 0)
    return np.asarray(samples, np.float32)


def _is_single_cough(envelope: Array) -> bool:
    """True if the envelope has a sharp attack and no second burst."""
    if not 18 <= len(envelope) <= 55 or envelope[:6].max() < envelope.max() - 8:
        return False
    rebound_db = envelope[8:] - np.minimum.accumulate(envelope[8:])
    return bool(rebound_db.max() < 12)
