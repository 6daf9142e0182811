"""From grayscale pixels to network inputs. Training and inference share these functions."""

import cv2
import numpy as np
from PIL import Image

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox

INPUT_SIZE = 224
PAPER_INPUT_SIZE = 150
_BORDER_TOLERANCE = 0.03  # of the image's range, since JPEG leaves noise in a uniform border
_MAX_NESTED_BORDERS = 4


def compute_bounding_box(mask: Array) -> BoundingBox:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    row_count, column_count = mask.shape
    return BoundingBox(x / column_count, y / row_count, width / column_count, height / row_count)


def crop_and_resize(pixels: GrayscaleImage) -> tuple[GrayscaleImage, BoundingBox]:
    """Remove uniform borders and resize to 224 x 224. Also return the part that was kept."""
    top, bottom, left, right = 0, pixels.shape[0], 0, pixels.shape[1]
    for _ in range(_MAX_NESTED_BORDERS):
        cropped = pixels[top:bottom, left:right]
        row_ranges, column_ranges = np.ptp(cropped, axis=1), np.ptp(cropped, axis=0)
        tolerance = _BORDER_TOLERANCE * max(row_ranges.max(), column_ranges.max())
        rows = np.flatnonzero(row_ranges > tolerance)
        columns = np.flatnonzero(column_ranges > tolerance)
        if min(len(rows), len(columns)) < 16:
            break
        top, bottom = top + int(rows[0]), top + int(rows[-1]) + 1
        left, right = left + int(columns[0]), left + int(columns[-1]) + 1
        if cropped.shape == (bottom - top, right - left):
            break
    image = Image.fromarray(pixels[top:bottom, left:right])
    height, width = pixels.shape
    frame = BoundingBox(left / width, top / height, (right - left) / width, (bottom - top) / height)
    return np.asarray(image.resize((INPUT_SIZE, INPUT_SIZE), Image.Resampling.BICUBIC)), frame


def crop_affine(image: Array, box: BoundingBox, size: int) -> Array:
    """Resample the part of `image` inside `box` to a square, with zeros beyond the image."""
    height, width = image.shape
    step_x, step_y = box.width * width / size, box.height * height / size
    to_source = np.array([
        [step_x, 0, box.x * width + step_x / 2 - 0.5],
        [0, step_y, box.y * height + step_y / 2 - 0.5],
    ])  # fmt: skip
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_source, (size, size), flags=flags)


def scale_to_unit(image: GrayscaleImage) -> Array:
    return image / np.float32(255)


def stretch_contrast(image: GrayscaleImage) -> Array:
    """Map the 1st percentile to 0 and the 99th to 1."""
    low, high = np.percentile(image[::2, ::2], (1, 99))
    stretched: Array = np.clip((image - low) / max(high - low, 1), 0, 1).astype(np.float32)
    return stretched


def blank_lungs(image: GrayscaleImage, lung_mask: Array) -> GrayscaleImage:
    """Hide the lungs, for the control that measures what the rest of a film predicts."""
    is_hidden = cv2.dilate(lung_mask.view(np.uint8), np.ones((7, 7)))
    blanked: GrayscaleImage = np.where(is_hidden, 128, image)
    return blanked


def standardize_lung_crop(image: GrayscaleImage, lung_mask: Array, frame: BoundingBox) -> Array:
    """Crop to `frame`, standardize the lungs' convex hull, and fade the rest to gray."""
    coarse_mask = lung_mask[2::4, 2::4].astype(np.uint8)
    hull = cv2.fillConvexPoly(coarse_mask, cv2.convexHull(cv2.findNonZero(coarse_mask)), 1)
    alpha = cv2.blur(cv2.dilate(hull, np.ones((3, 3))).astype(np.float32), (3, 3))
    alpha = crop_affine(alpha, frame, INPUT_SIZE)
    crop = crop_affine(image.astype(np.float32), frame, INPUT_SIZE)
    mean, deviation = (v.item() for v in cv2.meanStdDev(crop, mask=(alpha > 0.9).view(np.uint8)))
    standardized: Array = np.clip((crop - mean) * (0.22 / max(deviation, 1)), -0.6, 0.6)
    return 0.5 + alpha * standardized


def resize_for_paper(image: GrayscaleImage) -> Array:
    """Return the input of the paper's networks: 150 x 150, in 0..1."""
    size = (PAPER_INPUT_SIZE, PAPER_INPUT_SIZE)
    return scale_to_unit(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
