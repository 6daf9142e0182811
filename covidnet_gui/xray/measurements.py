"""Measurements from the models' maps: the extent of opacity, and the cardiothoracic ratio."""

from typing import NamedTuple

import cv2
import numpy as np

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox, LineSegment
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.xray.preprocessing import INPUT_SIZE
from covidnet_gui.xray.segmentation import Lungs, select_largest_components

BACKGROUND_LOGIT = -4  # the lesion logit of a patch whose class activation is 0
# The readers' scale: 0 is none, 1 under 25% of the lung, 2 to 50%, 3 to 75%, and 4 over that.
_EXTENTS = (0, 1, 2, 3, 4)
_FRACTIONS = (0.0, 0.125, 0.375, 0.625, 0.875)
_MIN_WHITE_OUT_EVIDENCE = 0.25  # the opaque fraction according to the map
_WHITE_OUT_DENSITY = 0.67  # from air at 0 to the mediastinum at 1
_MIN_CONTRAST = 40  # gray levels


class CardiothoracicMeasurement(NamedTuple):
    ratio: float | None = None
    lines: tuple[LineSegment, ...] = ()


def convert_extent_to_fraction(extent: float) -> float:
    return float(np.interp(extent, _EXTENTS, _FRACTIONS))


def convert_fraction_to_extent(fraction: float) -> float:
    return float(np.interp(fraction, _FRACTIONS, _EXTENTS))


def measure_opaque_fractions(
    opacity_cam: Array, image: GrayscaleImage, lungs: Lungs
) -> list[float]:
    """Return the expected opaque fraction of the right lung and of the left."""
    probabilities = cv2.resize(sigmoid(opacity_cam + BACKGROUND_LOGIT), (INPUT_SIZE, INPUT_SIZE))
    fractions = []
    for mask in lungs.side_masks:
        fraction = cv2.mean(probabilities, mask.view(np.uint8))[0]
        # The map underestimates a uniformly opaque lung, so gray levels confirm a white-out.
        if fraction >= _MIN_WHITE_OUT_EVIDENCE and _is_as_dense_as_mediastinum(image, mask, lungs):
            fraction = max(fraction, _FRACTIONS[-1])
        fractions.append(fraction)
    return fractions


def _is_as_dense_as_mediastinum(image: GrayscaleImage, mask: Array, lungs: Lungs) -> bool:
    """Compare the lung's lower quartile with the levels of air and of the mediastinum."""
    air_level = np.percentile(image[lungs.mask], 2)
    columns = slice(max(lungs.midline - 5, 0), lungs.midline + 6)
    contrast = max(np.median(image[lungs.mask.any(axis=1), columns]) - air_level, _MIN_CONTRAST)
    return bool(np.percentile(image[mask], 25) - air_level >= _WHITE_OUT_DENSITY * contrast)


def measure_cardiothoracic_ratio(
    outputs: dict[str, Array], frame: BoundingBox
) -> CardiothoracicMeasurement:
    """Divide the heart's width by the inner width of the chest. `frame` positions the lines."""
    masks = (
        select_largest_components(outputs["heart"], 1),
        select_largest_components(outputs["aerated_lungs"], 2),
    )
    if not all(mask.any() for mask in masks):
        return CardiothoracicMeasurement()
    heart, chest = (_find_widest_span(mask, frame) for mask in masks)
    if not chest[0][0] < heart[0][0] < heart[1][0] < chest[1][0]:
        return CardiothoracicMeasurement()
    ratio = (heart[1][0] - heart[0][0]) / (chest[1][0] - chest[0][0])
    return CardiothoracicMeasurement(round(ratio, 3), (heart, chest))


def _find_widest_span(mask: Array, frame: BoundingBox) -> LineSegment:
    """Return a horizontal line between the outermost columns, at the mean row of its two ends."""
    first, last = np.flatnonzero(mask.any(axis=0))[[0, -1]].tolist()
    row = np.mean([np.flatnonzero(mask[:, column]).mean() for column in (first, last)]).item()
    left, right = (frame.map_point(x / INPUT_SIZE, row / INPUT_SIZE) for x in (first, last + 1))
    return (round(left[0], 4), round(left[1], 4)), (round(right[0], 4), round(right[1], 4))
