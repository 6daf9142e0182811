"""Training films in memory, with their targets and sampling probabilities."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import FULL_FRAME, BoundingBox
from covidnet_gui.training.config import compute_sampling_weights
from covidnet_gui.training.xray.lesion_targets import (
    LesionTargets,
    create_lesion_targets,
)
from covidnet_gui.training.xray.loading import MASK_SIZE, load_mask, resize_mask
from covidnet_gui.xray.preprocessing import INPUT_SIZE
from covidnet_gui.xray.segmentation import Lungs, find_lungs

PSEUDO_MASK_WEIGHT = 0.3
# By label. The empty label is that of the films in `anatomy.csv`.
LABEL_SHARES = {
    "normal": 0.42,
    "pneumonia": 0.2,
    "covid": 0.13,
    "other": 0.19,
    "not-chest": 0.03,
    "": 0.03,
}


@dataclass(frozen=True, eq=False)
class Film:
    sample: Sample
    image: GrayscaleImage
    lungs: Array  # (2, 64, 64): the lung on the image's left, then the other
    lung_weight: float  # of `lungs` as a segmentation target
    heart_masks: Array | None  # (2, 64, 64): the heart, and the lungs without it
    lesions: LesionTargets
    frame: BoundingBox = FULL_FRAME  # the part of the file's image that `image` shows

    @property
    def midline(self) -> float:
        """The position between the lungs, as a fraction of the width."""
        right_columns, left_columns = (np.flatnonzero(mask.any(axis=0)) for mask in self.lungs)
        return float(right_columns[-1] + 1 + left_columns[0]) / 2 / MASK_SIZE

    def get_lungs(self) -> Lungs:
        mask = resize_mask(self.lungs.sum(axis=0), INPUT_SIZE) > 0.5
        return Lungs(mask, round(self.midline * INPUT_SIZE))


@dataclass(frozen=True, eq=False)
class FilmDataset:
    films: list[Film]
    label_shares: dict[str, float] = field(default_factory=lambda: LABEL_SHARES)

    def sample_index(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self._cumulative_weights, rng.random()))

    def sample_film(self, rng: np.random.Generator) -> Film:
        return self.films[self.sample_index(rng)]

    @cached_property
    def _cumulative_weights(self) -> Array:
        """Labels get `label_shares`; inside a label, sources count by the root of their size."""
        samples = [film.sample for film in self.films]
        weights = compute_sampling_weights([(s.label, s.source) for s in samples], power=0.5)
        weights *= [self.label_shares[sample.label] for sample in samples]
        totals = np.cumsum(weights)
        return np.asarray(totals / totals[-1])


def create_film(
    sample: Sample, image: GrayscaleImage, frame: BoundingBox, lung_logits: Array
) -> Film | None:
    lung_path, heart_path = sample.get_mask_path("lungs"), sample.get_mask_path("heart")
    heart_masks, lung_weight = None, PSEUDO_MASK_WEIGHT
    if lung_path and heart_path:  # this `lungs` mask excludes the heart, unlike the others
        heart_masks = np.stack([load_mask(heart_path, frame), load_mask(lung_path, frame)])
    elif lung_path:
        lung_logits, lung_weight = load_mask(lung_path, frame) - 0.5, 1.0
    lung_masks = np.zeros((2, MASK_SIZE, MASK_SIZE), np.float16)
    if sample.label != "not-chest":
        if not (lungs := find_lungs(lung_logits.astype(np.float32))):
            return None
        lung_masks[:] = [resize_mask(mask, MASK_SIZE) for mask in lungs.side_masks]
    return Film(
        sample,
        image,
        lung_masks,
        lung_weight,
        heart_masks,
        create_lesion_targets(sample, frame),
        frame,
    )
