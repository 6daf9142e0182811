"""Intensity augmentation: how a film differs between machines and journals, apart from disease."""

import cv2
import numpy as np
from numpy.random import Generator

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.xray.preprocessing import INPUT_SIZE, scale_to_unit


def apply_blur(image: Array, sigma: float) -> Array:
    if sigma < 2.5:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    width = round(2.45 * sigma) | 1  # two box filters of this width approximate the Gaussian
    return cv2.blur(cv2.blur(image, (width, width)), (width, width))


def generate_smooth_noise(rng: Generator, cell_count: int) -> Array:
    """Return (224, 224) noise with `cell_count` cells a side and a deviation of about 1."""
    cells = rng.standard_normal((cell_count, cell_count), np.float32)
    return cv2.resize(cells, (INPUT_SIZE, INPUT_SIZE), interpolation=cv2.INTER_CUBIC)


def generate_blob(rng: Generator, radius: float, center: Array | None = None) -> Array:
    """Return a Gaussian ellipse that is 1 at `center` (row, column)."""
    row, column = rng.uniform(0.2, 0.8, 2) * INPUT_SIZE if center is None else center
    aspect = np.exp(rng.uniform(-0.4, 0.4))
    axis = np.arange(INPUT_SIZE)
    vertical = np.exp(-0.5 * ((axis - row) / (radius * aspect)) ** 2)
    horizontal = np.exp(-0.5 * ((axis - column) / (radius / aspect)) ** 2)
    return np.outer(vertical, horizontal).astype(np.float32)


def quantize_image(image: Array) -> GrayscaleImage:
    """Convert from 0..1 to uint8, with clipping."""
    quantized: GrayscaleImage = np.clip(image * 255 + 0.5, 0, 255).astype(np.uint8)
    return quantized


def randomize_style(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Apply a random selection of the intensity augmentations."""
    if rng.random() < 0.4:
        image = apply_tone_curve(image, rng)
    if rng.random() < 0.3:
        image = apply_detail_enhancement(image, rng) if rng.random() < 0.7 else soften(image, rng)
    if rng.random() < 0.8:
        image = apply_multiscale_contrast(image, rng)
    if rng.random() < 0.6:
        image = add_noise(image, rng)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))]
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], 0))
    return image


def apply_tone_curve(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Apply a random smooth, increasing lookup table, which may clip at both ends."""
    slopes = np.exp(np.interp(np.arange(256), np.linspace(0, 255, 5), rng.normal(0, 0.45, 5)))
    low, high = rng.uniform(-0.15, 0.1), rng.uniform(0.9, 1.12)
    return cv2.LUT(image, quantize_image(low + (high - low) * np.cumsum(slopes) / slopes.sum()))


def apply_multiscale_contrast(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Vary gamma, shading and the gain of three frequency bands."""
    if rng.random() < 0.2:
        tile_count = int(rng.integers(2, 8))
        image = cv2.createCLAHE(rng.uniform(0.5, 2.5), (tile_count, tile_count)).apply(image)
    values: Array = scale_to_unit(image) ** np.float32(np.exp(rng.uniform(-0.55, 0.55)))
    fine, medium, coarse = (apply_blur(values, sigma) for sigma in (0.9, 3, 12))
    gains = np.exp(rng.uniform(-0.35, 0.45) + rng.uniform(-1, 1, 3) * (0.7, 0.3, 0.15))
    bands = (values - fine, fine - medium, medium - coarse)
    values = coarse + sum(float(gain) * band for gain, band in zip(gains, bands, strict=True))
    values = values * rng.uniform(0.75, 1) + rng.uniform(0, 0.08)
    return quantize_image(values + generate_smooth_noise(rng, 2) * rng.uniform(0, 0.03))


def apply_detail_enhancement(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Amplify faint detail more than strong edges, as some digital machines do."""
    values = scale_to_unit(image)
    base = apply_blur(values, rng.uniform(2, 10))
    detail = (values - base) / np.float32(0.03)
    detail *= (np.abs(detail) + 0.1) ** np.float32(rng.uniform(-0.35, 0))
    base = 0.5 + (base - 0.5) * rng.uniform(0.55, 1)
    return quantize_image(base + detail * 0.03 * rng.uniform(1, 2))


def soften(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Downsample and upsample, to imitate a small journal figure."""
    size = int(rng.integers(110, 200))
    downsampled = cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
    return cv2.resize(downsampled, (INPUT_SIZE, INPUT_SIZE), interpolation=cv2.INTER_CUBIC)


def add_noise(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Add pixel noise and, rarely, the aliased lines of an anti-scatter grid."""
    noise = generate_smooth_noise(rng, INPUT_SIZE) * rng.uniform(0, 0.015)
    if rng.random() < 0.12:
        lines = np.sin(np.arange(INPUT_SIZE, dtype=np.float32) * rng.uniform(1.5, 3))
        noise += lines * generate_smooth_noise(rng, 2) * rng.uniform(0, 0.025)
    return quantize_image(scale_to_unit(image) + noise)


def apply_camera_lighting(image: GrayscaleImage, rng: Generator) -> GrayscaleImage:
    """Add the uneven light, glare and blur of a photo of a film on a light box."""
    values = scale_to_unit(image) * (0.9 + 0.08 * generate_smooth_noise(rng, 2))
    if rng.random() < 0.7:
        values += rng.uniform(0.25, 0.8) * generate_blob(rng, rng.uniform(10, 35))
    return quantize_image(apply_blur(values + rng.uniform(0, 0.1), rng.uniform(0.3, 1)))
