"""The windows of labeled coughs that a scorer trains on, and the weights that balance them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from covidnet_gui.cough import mel
from covidnet_gui.cough.detection import DETECTOR_HOP_FRAMES, DETECTOR_ROLE, detect_events
from covidnet_gui.cough.scoring import create_cough_mask
from covidnet_gui.cough.windows import WindowEncoder
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.cough_metrics import get_stratum
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import TrainingConfig, require_samples
from covidnet_gui.training.cough.inputs import load_waveforms

MAX_WINDOWS_PER_RECORDING = 2


@dataclass(frozen=True, eq=False)
class ScorerDataset:
    samples: list[Sample]
    powers: list[Array]  # for each sample
    # For each window: the index of its sample, its first frame, and its steps that are a cough.
    sample_indices: Array
    offsets: Array
    cough_masks: Array

    @cached_property
    def is_positive(self) -> Array:
        """The label of each sample."""
        return np.array([sample.label == "positive" for sample in self.samples])

    def extract_window(self, index: int) -> Array:
        power = self.powers[self.sample_indices[index]]
        return mel.extract_looped_window(power, self.offsets[index])

    def average_windows(self, values: Array) -> Array:
        """Return the mean of each sample's window `values`."""
        return np.bincount(self.sample_indices, values) / np.bincount(self.sample_indices)


def select_labeled_coughs(config: TrainingConfig, *splits: str) -> list[Sample]:
    return [
        sample
        for split in splits
        for sample in config.select_split(split, is_audio=True)
        if sample.label in ("positive", "negative") and sample.sound == "cough"
    ]


def load_scorer_dataset(config: TrainingConfig, *splits: str) -> ScorerDataset:
    """A recording in which the app detects no cough gets no score, so it is left out."""
    samples = select_labeled_coughs(config, *splits)
    require_samples(samples, "coughs labelled positive and negative")
    detector = config.load_models()[DETECTOR_ROLE]
    powers = dict(zip(samples, map(mel.compute_mel_power, load_waveforms(samples)), strict=True))

    def select_windows(sample: Sample) -> dict[str, Array]:
        """Choose the windows with the most cough. An unused row has an empty mask."""
        power = powers[sample]
        coughs = detect_events(WindowEncoder(power), detector).coughs
        offsets = np.array(mel.list_window_offsets(len(power), DETECTOR_HOP_FRAMES))
        masks = np.array([create_cough_mask(coughs, len(power), offset) for offset in offsets])
        order = np.argsort(-masks.sum(axis=1), stable=True)[:MAX_WINDOWS_PER_RECORDING]
        padding = 0, MAX_WINDOWS_PER_RECORDING - len(order)
        return {
            "offsets": np.pad(offsets[order], padding),
            "masks": np.pad(masks[order], (padding, (0, 0))),
        }

    windows = compute_cached(config, "cough-windows", samples, select_windows)
    is_used = windows["masks"].any(axis=2)
    has_cough = is_used.any(axis=1)
    samples = require_samples([samples[index] for index in np.flatnonzero(has_cough)], "coughs")
    return ScorerDataset(
        samples,
        [powers[sample] for sample in samples],
        np.nonzero(is_used[has_cough])[0],
        np.array(windows["offsets"][is_used]),
        np.array(windows["masks"][is_used]),
    )


def compute_balancing_weights(samples: list[Sample], *, by_month: bool = True) -> Array:
    """Give both classes the same total weight inside each source and month.

    That total is the harmonic mean of the two counts, so a stratum with one class has weight 0.
    """
    strata: list[object] = [
        get_stratum(sample) if by_month else sample.source for sample in samples
    ]
    cells = list(zip(strata, (sample.label for sample in samples), strict=True))
    counts = Counter(cells)

    def compute_weight(stratum: object, label: str) -> float:
        total_count = counts[stratum, "positive"] + counts[stratum, "negative"]
        return 2 * (total_count - counts[stratum, label]) / total_count

    return np.array([compute_weight(*cell) for cell in cells])
