"""Geometric augmentation, as 3 x 3 matrices on coordinates in 0..1."""

import cv2
import numpy as np
from numpy.random import Generator

from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import BoundingBox

HORIZONTAL_FLIP = np.array([[-1.0, 0, 1], [0, 1, 0], [0, 0, 1]])
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


def sample_framing(lungs: BoundingBox, rng: Generator, *, cuts_lungs: bool = False) -> Array:
    """Return a rotation and a crop whose edges lie between the lungs and a little past the film."""
    starts = np.array([lungs.x, lungs.y])
    sizes = np.array([lungs.width, lungs.height])
    lung_edges = np.concatenate([starts, starts + sizes])  # left, top, right, bottom
    outward = np.array([-1, -1, 1, 1])
    film_edges = np.array([0, 0, 1, 1]) + outward * rng.choice([0, 0, 0.06, 0.18])
    tightness = np.clip(rng.uniform(-0.2, 0.8) + rng.uniform(-0.3, 0.3, 4), 0, 0.95)
    edges = film_edges + tightness * (lung_edges - film_edges)
    if cuts_lungs:
        for index in rng.choice(
            4, rng.choice([1, 1, 1, 2]), replace=False, p=[0.2, 0.25, 0.2, 0.35]
        ):
            depth = rng.uniform(0.05, 0.42 if rng.random() < 0.8 else 0.6) * sizes[index % 2]
            edges[index] = lung_edges[index] - outward[index] * depth
    left, top = edges[:2]
    width, height = np.maximum(edges[2:] - edges[:2], 0.2)
    crop = np.array([[1 / width, 0, -left / width], [0, 1 / height, -top / height], [0, 0, 1]])
    degrees = np.clip(rng.normal(0, 5), -15, 15) * rng.choice([0, 1])
    return np.asarray(
        crop @ np.vstack([cv2.getRotationMatrix2D((0.5, 0.5), degrees, 1), [0, 0, 1]])
    )


def sample_perspective(rng: Generator) -> Array:
    """Return the projection of a camera that is not perpendicular to the film."""
    inset = (0.5 - _UNIT_SQUARE) * rng.uniform(0.02, 0.3, (4, 2))
    return cv2.getPerspectiveTransform(_UNIT_SQUARE, (_UNIT_SQUARE + inset).astype(np.float32))


def warp_image(image: Array, matrix: Array, border_value: int | None = 0) -> Array:
    """Warp a square image. A `border_value` of None replicates the edge."""
    size = len(image)
    to_pixels = np.array([[size, 0, -0.5], [0, size, -0.5], [0, 0, 1]])
    return cv2.warpPerspective(
        image,
        to_pixels @ matrix @ np.linalg.inv(to_pixels),
        (size, size),
        flags=cv2.INTER_CUBIC if image.dtype == np.uint8 else cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE if border_value is None else cv2.BORDER_CONSTANT,
        borderValue=border_value or 0,
    )


def compute_cropped_fractions(mask: Array, matrix: Array) -> Array:
    """Return the fraction of `mask` that `matrix` moves past the left, top, right and bottom."""
    points = (np.argwhere(mask > 0.5)[:, ::-1] + 0.5) / len(mask)
    if not len(points):
        return np.zeros(4)
    warped = cv2.perspectiveTransform(points[None], matrix)[0]
    return np.concatenate([(warped < 0).mean(axis=0), (warped > 1).mean(axis=0)])
