"""The configuration of one `covidnet train` call, and sample selection."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.inference.manifest import MANIFEST_NAME
from covidnet_gui.inference.registry import ModelRegistry


@dataclass(frozen=True)
class TrainingConfig:
    preset: str
    samples: list[Sample]
    output_directory: Path
    work_directory: Path  # caches and checkpoints
    seed: int = 0
    effort: float = 1.0  # scales the steps and the augmented copies
    include_external: bool = False
    checkpoint_path: Path | None = None  # pretrained weights to start from

    def load_models(self) -> ModelRegistry:
        """Load the roles in `output_directory`, and the bundled models for the other roles."""
        has_manifest = (self.output_directory / MANIFEST_NAME).exists()
        return ModelRegistry(self.output_directory if has_manifest else None)

    def scale_count(self, count: float) -> int:
        return max(1, round(count * self.effort))

    def create_rng(self, *key: object) -> np.random.Generator:
        """Return a generator that depends only on `seed` and `key`, not on thread scheduling."""
        return np.random.default_rng([self.seed, zlib.crc32(repr(key).encode())])

    def select_split(self, name: str, *, is_audio: bool = False) -> list[Sample]:
        """If the data has no `val` split, one group in six is assigned to it."""
        names = {name, "external"} if name == "train" and self.include_external else {name}
        samples = [sample for sample in self.samples if sample.is_audio == is_audio]
        if not any(sample.split == "val" for sample in samples):
            samples = _assign_validation_split(samples)
        return [sample for sample in samples if sample.split in names]


def require_samples(samples: list[Sample], description: str) -> list[Sample]:
    if not samples:
        raise LabelError(f"This preset needs {description}, and the data has too few.")
    return samples


def count_by_source(samples: list[Sample]) -> dict[str, int]:
    return dict(sorted(Counter(sample.source for sample in samples).items()))


def compute_sampling_weights(keys: list[tuple[str, str]], power: float = 0.0) -> np.ndarray:
    """Return a probability per (class, source) key: classes equal, sources by size**power."""
    key_counts = Counter(keys)
    totals: dict[str, float] = {}
    for (label, _), size in key_counts.items():
        totals[label] = totals.get(label, 0) + size**power
    weights = np.array([key_counts[key] ** (power - 1) / totals[key[0]] for key in keys])
    return np.asarray(weights / weights.sum())


def _assign_validation_split(samples: list[Sample]) -> list[Sample]:
    group_counts: Counter[str] = Counter()
    splits: dict[str, str] = {}
    assigned = []
    for sample in samples:
        if sample.split in ("", "train"):
            if sample.group not in splits:
                group_counts[sample.label] += 1
                splits[sample.group] = "val" if group_counts[sample.label] % 6 == 2 else "train"
            sample = replace(sample, columns=sample.columns | {"split": splits[sample.group]})
        assigned.append(sample)
    return assigned
