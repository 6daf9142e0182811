"""Cuts, augments and encodes the detector's training windows."""

from collections import Counter
from enum import StrEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from covidnet_gui.common.errors import LabelError
from covidnet_gui.cough import mel
from covidnet_gui.cough.detection import DETECTOR_HOP_FRAMES
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.datasets.cough_marks import parse_cough_marks
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.datasets.synthetic_audio import (
    ClipLibrary,
    generate_interference,
    synthesize_scene,
)
from covidnet_gui.domain.arrays import Array
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.cough import augmentation
from covidnet_gui.training.cough.detector_labels import (
    LabeledWindow,
    label_marked_window,
    label_negative_window,
    label_scene,
    label_unmarked_window,
)
from covidnet_gui.training.cough.inputs import load_audio_encoder

SCENE_COUNT = 1000
INTERFERENCE_COUNT = 200
MARKED_COPY_COUNT = 18
MAX_NEGATIVE_COPY_COUNT = 12
NEGATIVE_WINDOWS_PER_SOURCE = 1000


class WindowKind(StrEnum):
    MARKED = auto()  # a real recording with marked cough times
    UNMARKED = auto()  # a real recording that holds coughs at unknown times
    NEGATIVE = auto()  # a real recording with no cough
    INTERFERENCE = auto()  # synthetic, with no cough
    SCENE = auto()  # synthetic; supervises only the inhalation track


class WindowRequest(NamedTuple):
    kind: WindowKind
    recording_index: int
    copy_index: int  # copy 0 of a real recording is not augmented


class DetectorDataset:
    def __init__(self, samples: list[Sample], waveforms: list[Array]) -> None:
        self.samples, self.waveforms = samples, waveforms
        self.marks = [parse_cough_marks(sample) for sample in samples]
        powers = map(mel.compute_mel_power, waveforms)
        self.peak_frames = [int(mel.compute_envelope(power).argmax()) for power in powers]
        self.negative_indices = [
            index for index, sample in enumerate(samples) if sample.sound != "cough"
        ]
        self.library = ClipLibrary()
        for sample, waveform in zip(samples, waveforms, strict=True):
            self.library.add_recording(sample.sound, waveform)
        if not self.library.can_synthesize:
            raise LabelError("This preset needs recordings whose `sound` is cough, and breathing.")

    def list_requests(self, config: TrainingConfig, fraction: float) -> list[WindowRequest]:
        """List the windows to encode; `fraction` scales the number of copies."""
        negative_counts = Counter(self.samples[index].source for index in self.negative_indices)
        copy_counts: list[tuple[WindowKind, int, float]] = [
            (WindowKind.SCENE, 0, SCENE_COUNT),
            (WindowKind.INTERFERENCE, 0, INTERFERENCE_COUNT),
        ]
        for index, sample in enumerate(self.samples):
            if sample.sound != "cough":
                count = NEGATIVE_WINDOWS_PER_SOURCE / negative_counts[sample.source]
                count = min(count, MAX_NEGATIVE_COPY_COUNT)
                copy_counts.append((WindowKind.NEGATIVE, index, count))
            elif self.marks[index]:
                copy_counts.append((WindowKind.MARKED, index, MARKED_COPY_COUNT))
            else:
                copy_counts.append((WindowKind.UNMARKED, index, 2))
        return [
            WindowRequest(kind, index, copy_index)
            for kind, index, count in copy_counts
            for copy_index in range(config.scale_count(count * fraction))
        ]

    def encode_windows(
        self, config: TrainingConfig, split: str, requests: list[WindowRequest]
    ) -> dict[str, Array]:
        encoder = load_audio_encoder(config)

        def encode_window(request: WindowRequest) -> dict[str, Array]:
            rng = config.create_rng("listener", split, request.kind.value, *request[1:])
            window = self.create_window(request, rng)
            return {
                "input": encoder(mel.normalize_window(window.power))["tokens"].astype(np.float16),
                "targets": window.targets,
                "mask": window.mask,
                "has_cough": np.array([bool(window.has_cough)]),
                "has_cough_mask": np.array([window.has_cough is not None]),
            }

        depends_on = encoder.checksum, self.samples
        return compute_cached(config, f"listener-{split}", requests, encode_window, depends_on)

    def create_window(self, request: WindowRequest, rng: Generator) -> LabeledWindow:
        if request.kind == WindowKind.INTERFERENCE:
            power = _compute_window(generate_interference(augmentation.WINDOW_SAMPLES, rng))
            return label_negative_window(power, "interference")
        if request.kind == WindowKind.SCENE:
            scene = synthesize_scene(self.library, mel.WINDOW_SECONDS, rng)
            power = augmentation.apply_random_equalizer(_compute_window(scene.samples), rng)
            return label_scene(power, scene.inhalations)
        return self._create_real_window(request, rng)

    def _create_real_window(self, request: WindowRequest, rng: Generator) -> LabeledWindow:
        index = request.recording_index
        waveform = self.waveforms[index]
        peak_frame = self.peak_frames[index]
        if request.copy_index == 0:
            recording_power = mel.compute_mel_power(waveform)
            # The window that the app reads, so that its tokens match those of inference exactly.
            offset = min(
                mel.list_window_offsets(len(recording_power), DETECTOR_HOP_FRAMES),
                key=lambda offset: abs(offset + mel.WINDOW_FRAMES / 2 - peak_frame),
            )
            start_seconds, speed = offset / mel.FRAMES_PER_SECOND, 1.0
            power = mel.extract_padded_window(recording_power, offset)
        else:
            # Only the loudest moment of an unmarked recording is certain to be a cough.
            anchor_seconds = peak_frame / mel.FRAMES_PER_SECOND
            if request.kind != WindowKind.UNMARKED and rng.random() < 0.6:
                anchor_seconds = rng.uniform(0, len(waveform) / SAMPLE_RATE_HZ)
            speed = float(np.exp(rng.uniform(-0.15, 0.15)))
            start_seconds = max(anchor_seconds - rng.uniform(0.3, 3.2), rng.uniform(-0.5, 0))
            cropped = augmentation.crop_waveform(waveform, start_seconds, speed)
            if rng.random() < 0.3:
                cropped = augmentation.add_reverberation(cropped, rng)
            power = _compute_window(cropped)
        if request.kind == WindowKind.NEGATIVE:
            window = label_negative_window(power, self.samples[index].sound)
        elif request.kind == WindowKind.UNMARKED:
            window = label_unmarked_window(power)
        else:
            marks = [
                ((start - start_seconds) / speed, (end - start_seconds) / speed)
                for start, end in self.marks[index]
            ]
            window = label_marked_window(power, marks)
        if request.copy_index == 0:
            return window
        return window._replace(power=self._degrade_window(power, rng))

    def _degrade_window(self, power: Array, rng: Generator) -> Array:
        if rng.random() < 0.3:
            waveform = self.waveforms[rng.choice(self.negative_indices)]
            background = _compute_window(
                augmentation.crop_waveform(waveform, rng.uniform(-2, 1), 1)
            )
            power = augmentation.mix_background(power, background, rng.uniform(12, 35))
        if rng.random() < 0.4:
            power = augmentation.insert_noise(power, rng, (18, 55))
        return augmentation.apply_random_equalizer(power, rng)


def _compute_window(waveform: Array) -> Array:
    return mel.extract_padded_window(mel.compute_mel_power(waveform), 0)
