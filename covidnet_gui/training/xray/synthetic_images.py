"""Synthetic images that quality control must reject: collages, photos, text and diagrams."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise, product

import cv2
import numpy as np
from matplotlib import cbook
from numpy.random import Generator
from PIL import Image
from sklearn.datasets import load_sample_images

from covidnet_gui.domain.arrays import GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.training.xray.augmentation import generate_smooth_noise, quantize_image
from covidnet_gui.training.xray.synthetic_annotations import generate_text
from covidnet_gui.xray.preprocessing import INPUT_SIZE, crop_affine

_CANVAS_SIZE = 2 * INPUT_SIZE
_GRIDS = ((1, 2), (1, 2), (1, 2), (2, 1), (2, 1), (2, 2), (2, 2), (1, 3), (3, 1), (2, 3), (3, 3))


def create_collage(sample_film: Callable[[], GrayscaleImage], rng: Generator) -> GrayscaleImage:
    """Tile two or more films, in cells of unequal size, or inset one in another's corner."""
    canvas = np.full((_CANVAS_SIZE, _CANVAS_SIZE), rng.choice([0, 0, 128, 255]), np.uint8)

    def paste_film(top: int, left: int, height: int, width: int) -> None:
        tile = cv2.resize(sample_film(), (width, height), interpolation=cv2.INTER_AREA)
        canvas[top : top + height, left : left + width] = tile

    def sample_cells(count: int) -> list[tuple[int, int]]:
        sizes = rng.uniform(1, rng.choice([1, 3.5]), count)
        edges = np.cumulative_sum(sizes, include_initial=True) / sizes.sum() * _CANVAS_SIZE
        return list(pairwise(edges.astype(int).tolist()))

    if rng.random() < 0.08:
        paste_film(0, 0, _CANVAS_SIZE, _CANVAS_SIZE)
        size = int(rng.uniform(0.28, 0.5) * _CANVAS_SIZE)
        top, left = rng.integers(2, size=2) * (_CANVAS_SIZE - size)
        paste_film(top, left, size, size)
        return canvas
    cells = list(product(*map(sample_cells, _GRIDS[rng.integers(len(_GRIDS))])))
    gap = int(rng.choice([0, 0, 4, 12]))
    for (top, bottom), (left, right) in cells:
        height, width = bottom - top - gap, right - left - gap
        scales = rng.permutation([1, rng.uniform(0.35, 1)]) if rng.random() < 0.35 else (1, 1)
        tile_height, tile_width = int(height * scales[0]), int(width * scales[1])
        alignment = rng.choice([0, 0.5, 1])
        top += int(alignment * (height - tile_height))
        left += int(alignment * (width - tile_width))
        paste_film(top, left, tile_height, tile_width)
    return canvas


def create_unrelated_image(rng: Generator) -> GrayscaleImage:
    """Return part of a photo, a page of text, a diagram or a texture."""
    size = 3 * INPUT_SIZE
    canvas = np.full((size, size), rng.choice([20, 128, 245]), np.uint8)
    match rng.integers(6):
        case 0 | 1 | 2:
            scale = rng.uniform(0.15, 1)
            left, top = rng.uniform(0, 1 - scale, 2)
            photo = _load_photos()[rng.integers(3)]
            return crop_affine(photo, BoundingBox(left, top, scale, scale), size)
        case 3:
            line_height, color = int(rng.integers(12, 70)), 255 if canvas[0, 0] < 100 else 0
            for y in range(line_height, size, line_height):
                cv2.putText(canvas, generate_text(rng, 70), (20, y), 0, line_height / 40, color, 1)
        case 4:
            for _ in range(rng.integers(1, 14)):
                x, y, width, height = rng.integers(10, size, 4).tolist()
                color, thickness = int(rng.integers(256)), int(rng.choice([-1, -1, 3]))
                if rng.random() < 0.5:
                    cv2.rectangle(canvas, (x, y), (width, height), color, thickness)
                else:
                    axes = width // 4, height // 3
                    cv2.ellipse(canvas, (x, y), axes, 0, 0, 360, color, thickness)
        case _:
            cell_count = int(np.exp(rng.uniform(0.7, 5.4)))
            return quantize_image(0.5 + 0.2 * generate_smooth_noise(rng, cell_count))
    return canvas


@cache
def _load_photos() -> list[GrayscaleImage]:
    """Load the sample photos of Matplotlib and scikit-learn."""
    portrait = np.asarray(Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))
    photos = (portrait, *load_sample_images().images)
    return [cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) for photo in photos]
