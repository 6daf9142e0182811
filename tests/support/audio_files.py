"""Synthetic sounds, and writers of audio files."""

import csv
import io
import wave
from fractions import Fraction

import av
import numpy as np
from av.stream import Disposition

SAMPLE_RATE_HZ = 16_000
# By suffix: the muxer and the encoder.
FORMATS = {
    "wav": ("wav", "pcm_s16le"),
    "aiff": ("aiff", "pcm_s16be"),
    "caf": ("caf", "pcm_s16le"),
    "au": ("au", "pcm_s16be"),
    "flac": ("flac", "flac"),
    "mp3": ("mp3", "libmp3lame"),
    "aac": ("adts", "aac"),
    "m4a": ("mp4", "aac"),
    "ogg": ("ogg", "libopus"),
    "webm": ("webm", "libopus"),
    "mka": ("matroska", "flac"),
    "wma": ("asf", "wmav2"),
}


def synthesize_bursts(onsets=(0.5, 1.1, 1.7, 2.6, 3.2), seconds=4, frequency_hz=600, seed=0):
    """Return decaying bursts of noise and a tone: a cough's envelope, though not its sound."""
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 1e-4, round(seconds * SAMPLE_RATE_HZ))
    times = np.arange(round(0.3 * SAMPLE_RATE_HZ)) / SAMPLE_RATE_HZ
    for onset in onsets:
        burst = rng.normal(0, 0.1, len(times)) + 0.2 * np.sin(2 * np.pi * frequency_hz * times)
        samples[round(onset * SAMPLE_RATE_HZ) :][: len(times)] += burst * np.exp(-times * 8)
    return samples.astype(np.float32)


def synthesize_tone(sample_count, frequency_hz=50, amplitude=0.5):
    times = np.arange(sample_count) / SAMPLE_RATE_HZ
    return (amplitude * np.sin(2 * np.pi * frequency_hz * times)).astype(np.float32)


def write_wav(path, channels, sample_rate_hz=SAMPLE_RATE_HZ):
    channels = np.atleast_2d(channels)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, sample_rate_hz, 0, "NONE", ""))
        file.writeframes((channels.T * 32767).astype("<i2").tobytes())
    return path


def encode_audio(suffix, *tracks, sample_rate_hz=48_000, start_seconds=0, default_index=None):
    """Return a file's bytes. Each track is mono or stereo samples at `SAMPLE_RATE_HZ`."""
    muxer, encoder = FORMATS[suffix]
    output = io.BytesIO()
    with av.open(output, "w", format=muxer) as container:
        layouts = ["mono" if np.ndim(track) == 1 else "stereo" for track in tracks]
        streams = [
            container.add_stream(encoder, sample_rate_hz, layout=layout, bit_rate=96_000)
            for layout in layouts
        ]
        if default_index is not None:
            streams[default_index].disposition = Disposition.default
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            samples = np.ascontiguousarray(np.atleast_2d(track), np.float32)
            frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
            frame.sample_rate, frame.time_base = SAMPLE_RATE_HZ, Fraction(1, SAMPLE_RATE_HZ)
            frame.pts = start_seconds * SAMPLE_RATE_HZ
            container.mux([*stream.encode(frame), *stream.encode(None)])
    return output.getvalue()


def write_audio_dataset(directory):
    """Write two corpora in which a positive's bursts have a higher pitch, and other sounds."""
    rng, rows = np.random.default_rng(0), []

    def add_recording(samples, **columns):
        name = f"{len(rows)}.wav"
        write_wav(directory / name, samples)
        split = ("train", "train", "val", "test")[len(rows) // 4 % 4]
        rows.append({"path": name, "split": split, "date": "2021-01-05", **columns})

    for index in range(32):
        is_positive = index % 2 == 1
        onsets = np.cumsum(rng.uniform(0.45, 0.8, 3)).round(2)
        add_recording(
            synthesize_bursts(onsets, 3, 1800 if is_positive else 600, seed=index),
            source=("north", "south")[index // 2 % 2],
            sound="cough",
            label="positive" if is_positive else "negative",
            coughs=";".join(f"{onset} {onset + 0.3:.2f}" for onset in onsets) if index < 24 else "",
        )
    for index in range(16):
        sample_count = 2 * SAMPLE_RATE_HZ
        if index % 2:
            breath = rng.normal(0, 0.05, sample_count) * synthesize_tone(sample_count, 0.5, 1) ** 2
            add_recording(breath, source="sounds", sound="breathing")
        else:
            tone = synthesize_tone(sample_count, rng.uniform(200, 2000))
            add_recording(tone, source="sounds", sound="other")
    with (directory / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return directory
