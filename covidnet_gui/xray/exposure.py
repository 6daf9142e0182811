"""Detects films whose exposure can hide disease. The networks see only a normalized image."""

import numpy as np

from covidnet_gui.domain.arrays import GrayscaleImage
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.xray.preprocessing import INPUT_SIZE, compute_bounding_box, crop_affine
from covidnet_gui.xray.segmentation import Lungs

# Gray levels. Under 1% of the normal training films are past any of these limits.
_MIN_BRIGHT_LEVEL = 115  # the 90th percentile of the chest
_MAX_DARK_LEVEL = 150  # its 10th percentile
_MIN_CONTRAST = 48  # between those two
_BLACK_LEVEL, _WHITE_LEVEL = 8, 249
_MAX_BLACK_FRACTION = 0.25  # of the lungs
_MAX_WHITE_FRACTION = 0.25  # of the chest


def find_exposure_fault(image: GrayscaleImage, lungs: Lungs) -> XrayCode | None:
    chest = crop_affine(image, compute_bounding_box(lungs.mask), INPUT_SIZE // 4)
    dark_level, bright_level = np.percentile(chest, (10, 90))
    black_fraction = np.mean(image[lungs.mask] <= _BLACK_LEVEL)
    if bright_level < _MIN_BRIGHT_LEVEL or black_fraction > _MAX_BLACK_FRACTION:
        return XrayCode.TOO_DARK
    if dark_level > _MAX_DARK_LEVEL or np.mean(chest >= _WHITE_LEVEL) > _MAX_WHITE_FRACTION:
        return XrayCode.TOO_LIGHT
    return XrayCode.LOW_CONTRAST if bright_level - dark_level < _MIN_CONTRAST else None
