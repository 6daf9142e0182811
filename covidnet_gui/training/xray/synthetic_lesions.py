"""Synthetic disease, so that a hospital with only normal films also has positive samples."""

import cv2
import numpy as np
from numpy.random import Generator

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.training.xray.augmentation import (
    apply_blur,
    generate_blob,
    generate_smooth_noise,
    quantize_image,
)
from covidnet_gui.xray.preprocessing import scale_to_unit


def add_opacity(
    image: GrayscaleImage, lung_mask: Array, rng: Generator, *, is_nodular: bool = False
) -> tuple[GrayscaleImage, Array]:
    """Add consolidation, or a cluster of nodules in an upper zone. Also return its mask."""
    lung_pixels = np.argwhere(lung_mask > 0.5)
    center = lung_pixels[rng.integers(len(lung_pixels) // (2 if is_nodular else 1))]
    radius = rng.uniform(0.06, 0.2) * np.sqrt(len(lung_pixels))
    blob = generate_blob(rng, radius, center) * (1 + 0.3 * generate_smooth_noise(rng, 14))
    mask = np.clip(1.6 * blob - 0.2, 0, 1) * apply_blur(lung_mask.astype(np.float32), 2)
    if is_nodular:
        coarse_noise = generate_smooth_noise(rng, int(rng.integers(35, 80)))
        texture = np.clip(
            0.45 + 0.5 * coarse_noise + 0.25 * generate_smooth_noise(rng, 100), 0, 1.2
        )
    else:
        noise = generate_smooth_noise(rng, 40) + 0.7 * generate_smooth_noise(rng, 80)
        texture = 1 + rng.uniform(0.05, 0.25) * noise
    return _blend_tissue(image, mask * texture * rng.uniform(0.3, 0.85), 92), mask


def add_masses(
    image: GrayscaleImage, lung_mask: Array, rng: Generator
) -> tuple[GrayscaleImage, Array]:
    """Add projections of irregular spheres, as nodules and masses. Also return their mask."""
    lung_pixels = np.argwhere(lung_mask > 0.5)
    typical_radius = np.exp(rng.uniform(np.log(0.035), np.log(0.14))) * np.sqrt(len(lung_pixels))
    rows, columns = np.indices(image.shape, np.float32)
    outline_noise = 1 + rng.uniform(0.02, 0.14) * generate_smooth_noise(rng, 24)
    density, mask = np.zeros((2, *image.shape), np.float32)
    for row, column in rng.choice(lung_pixels, rng.choice([1, 1, 2, 4, 7, 10])):
        radius = typical_radius * rng.uniform(0.65, 1.35)
        distances = np.hypot(rows - row, columns - column) * outline_noise / radius
        thickness = np.clip(1 - distances**2, 0, 1) ** rng.uniform(0.25, 0.6)
        density = 1 - (1 - density) * (1 - thickness * rng.uniform(0.3, 0.65))
        mask = np.maximum(mask, distances < 1 + 3 / radius)
    return _blend_tissue(image, apply_blur(density, rng.uniform(0.5, 1.2)), 96), mask


def add_white_out(image: GrayscaleImage, lung_mask: Array, rng: Generator) -> GrayscaleImage:
    """Make the lung in `lung_mask` opaque, and hide its outline."""
    dilated = cv2.dilate(lung_mask.astype(np.float32), np.ones((2 * rng.integers(3, 8) + 1,) * 2))
    density = apply_blur(dilated, rng.uniform(2, 6)) * rng.uniform(0.8, 1)
    return _blend_tissue(image, density, rng.uniform(72, 97))


def _blend_tissue(image: GrayscaleImage, density: Array, tissue_percentile: float) -> Array:
    values = scale_to_unit(image)
    tissue = float(np.percentile(values[::4, ::4], tissue_percentile))
    return quantize_image(values + np.clip(density, 0, 1) * np.maximum(tissue - values, 0))
