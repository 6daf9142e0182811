"""Loads labeled films and masks, resized as the pipeline resizes them."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from covidnet_gui.common.errors import LabelError, UnreadableError
from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.preprocessing import INPUT_SIZE, crop_affine, crop_and_resize

MASK_SIZE = 64


def load_film(sample: Sample) -> tuple[GrayscaleImage, BoundingBox]:
    try:
        return crop_and_resize(load_radiograph(sample.path).pixels)
    except UnreadableError as error:
        raise LabelError(f"{sample.path}: {error}") from error


def load_mask(path: Path, frame: BoundingBox) -> Array:
    """Return the part `frame` of a whole-film mask, as (64, 64) values in 0..1."""
    with Image.open(path) as image:
        mask = np.asarray(image.convert("L")) > 127
    return resize_mask(crop_affine(resize_mask(mask, INPUT_SIZE), frame, INPUT_SIZE), MASK_SIZE)


def resize_mask(mask: Array, size: int) -> Array:
    interpolation = cv2.INTER_AREA if size < len(mask) else cv2.INTER_LINEAR
    return cv2.resize(mask.astype(np.float32), (size, size), interpolation=interpolation)
