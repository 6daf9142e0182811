"""Splits the segmenter's output into a right and a left lung."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.xray.preprocessing import INPUT_SIZE, compute_bounding_box

_MIN_LUNG_AREA = 0.012  # of the image
_CROP_MARGIN = 0.05
_MEDIASTINUM_HALF_WIDTH = 6  # pixels


@dataclass(frozen=True, eq=False)
class Lungs:
    """Pairs hold the patient's right lung, which is on the image's left, and then the left."""

    mask: Array  # (224, 224) bool, over the resized film
    midline: int  # the column between the lungs

    @cached_property
    def side_masks(self) -> tuple[Array, Array]:
        is_right_lung = np.arange(INPUT_SIZE) < self.midline
        return self.mask & is_right_lung, self.mask & ~is_right_lung

    @cached_property
    def boxes(self) -> tuple[BoundingBox, ...]:
        """A lung that is outside the image has an empty box."""
        return tuple(map(compute_bounding_box, self.side_masks))

    @cached_property
    def crop_frame(self) -> BoundingBox:
        """Both lungs with a margin, clipped to the image."""
        margin = _CROP_MARGIN
        padding = BoundingBox(-margin, -margin, 1 + 2 * margin, 1 + 2 * margin)
        box = compute_bounding_box(self.mask).map_box(padding)
        x, y = max(box.x, 0), max(box.y, 0)
        return BoundingBox(x, y, min(box.x + box.width, 1) - x, min(box.y + box.height, 1) - y)

    def get_zone(self, x: float, y: float) -> str:
        is_left = x * INPUT_SIZE >= self.midline
        box = self.boxes[is_left] if self.boxes[is_left].height else self.boxes[not is_left]
        third = int(np.clip(3 * (y - box.y) / box.height, 0, 2))
        return f"{('right', 'left')[is_left]} {('upper', 'middle', 'lower')[third]}"


def find_lungs(logits: Array) -> Lungs | None:
    """Return None unless two lungs lie side by side."""
    mask = select_largest_components(logits, 2)
    if not mask.any():
        return None
    heights = mask.sum(axis=0)
    first, last = np.flatnonzero(heights)[[0, -1]]
    middle = np.arange(first + (last - first) // 4, last - (last - first) // 4 + 1)
    midline = int(np.median(middle[heights[middle] == heights[middle].min()]))
    smaller_area = min(heights[:midline].sum(), heights[midline:].sum())
    if smaller_area < _MIN_LUNG_AREA * mask.size or heights[midline] > 0.8 * heights.max():
        return None
    return Lungs(mask, midline)


def find_single_lung(logits: Array, *, is_right_lung: bool | None) -> Lungs | None:
    """Return the one visible lung, or None if there is none.

    If `is_right_lung` is None, the image is whole, so the other lung must be opaque. It is then
    taken to be the mirror image of the visible one.
    """
    mask = select_largest_components(logits, 1)
    if mask.mean() < _MIN_LUNG_AREA:
        return None
    first, last = np.flatnonzero(mask.any(axis=0))[[0, -1]].tolist()
    is_whole_image = is_right_lung is None
    if is_whole_image:
        is_right_lung = first + last < INPUT_SIZE
    midline = last + _MEDIASTINUM_HALF_WIDTH if is_right_lung else first - _MEDIASTINUM_HALF_WIDTH
    midline = min(max(midline, 0), INPUT_SIZE - 1)
    if is_whole_image:
        mask = mask | mask[:, np.clip(2 * midline - np.arange(INPUT_SIZE), 0, INPUT_SIZE - 1)]
    return Lungs(mask, midline)


def select_largest_components(logits: Array, count: int) -> Array:
    """Return a (224, 224) mask of up to `count` components that are level with the largest."""
    mask = cv2.resize(logits, (INPUT_SIZE, INPUT_SIZE)) > 0
    _, labels, statistics, centroids = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = statistics[1:, cv2.CC_STAT_AREA]
    if not len(areas):
        return mask
    top, height = statistics[1 + areas.argmax(), [cv2.CC_STAT_TOP, cv2.CC_STAT_HEIGHT]]
    areas = np.where(abs(centroids[1:, 1] - top - height / 2) < 0.75 * height, areas, 0)
    largest = np.argsort(areas)[-count:]
    return np.isin(labels, 1 + largest[areas[largest] > 0.1 * areas.max()])
