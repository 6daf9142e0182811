"""Edits that change a film's lesions, and update its targets to match."""

from copy import replace

import numpy as np
from numpy.random import Generator

from covidnet_gui.domain.arrays import Array
from covidnet_gui.training.xray.dataset import Film
from covidnet_gui.training.xray.lesion_targets import MAP_NAMES, LesionTargets
from covidnet_gui.training.xray.loading import MASK_SIZE, resize_mask
from covidnet_gui.training.xray.synthetic_lesions import add_masses, add_opacity, add_white_out
from covidnet_gui.xray.preprocessing import INPUT_SIZE

WHITE_OUT_RATE = 0.1
NODULAR_RATE = 0.35


def add_synthetic_lesion(film: Film, rng: Generator) -> Film:
    """Add a lesion to a normal film."""
    is_nodular = False
    if rng.random() < WHITE_OUT_RATE:
        mask = resize_mask(film.lungs[rng.integers(2)], INPUT_SIZE)
        image = add_white_out(film.image, mask, rng)
        film = replace(film, lung_weight=1.0)
    else:
        is_nodular = rng.random() < NODULAR_RATE
        lung_mask = resize_mask(film.lungs.sum(axis=0), INPUT_SIZE)
        image, mask = add_opacity(film.image, lung_mask, rng, is_nodular=is_nodular)
    return _replace_lesions(film, image, mask, ("any",) if is_nodular else ("any", "opacity"))


def add_synthetic_masses(film: Film, rng: Generator) -> Film:
    """Add masses to a normal film. Few real films have a box round one."""
    image, mask = add_masses(film.image, resize_mask(film.lungs.sum(axis=0), INPUT_SIZE), rng)
    return _replace_lesions(film, image, mask, ("any",))


def _replace_lesions(film: Film, image: Array, mask: Array, positives: tuple[str, ...]) -> Film:
    """Only real films teach what tuberculosis and effusion look like, so those stay unknown."""
    labels = np.array([name in positives for name in MAP_NAMES], np.float32)
    weights = np.maximum(labels, [name == "pneumothorax" for name in MAP_NAMES])
    masks = labels[:, None, None] * resize_mask(mask, MASK_SIZE)
    return replace(film, image=image, lesions=LesionTargets(masks, weights, labels, weights))


def mirror_half(film: Film, rng: Generator) -> Film:
    """Replace one half of a film with a reflection of the other.

    The clear half of a one-sided film then gives a negative film from the same machine, which
    hospitals with only abnormal films otherwise lack.
    """
    midline, side = film.midline, int(rng.integers(2))

    def reflect(array: Array) -> Array:
        size = array.shape[-1]
        columns, axis = np.arange(size), round(midline * size)
        reflected = np.clip(2 * axis - 1 - columns, 0, size - 1)
        sources = np.maximum(columns, reflected) if side else np.minimum(columns, reflected)
        return np.ascontiguousarray(array[..., sources])

    lesions = film.lesions
    masks = reflect(lesions.masks)
    peaks = masks.max(axis=(1, 2))
    is_localized = lesions.masks.any(axis=(1, 2))
    # A lesion that was removed may have left an unmarked one behind; one without a mask is lost.
    is_doubtful = (lesions.labels > 0) & (peaks < 0.5)
    weight_factors = np.where(is_doubtful, 0.5 * (is_localized & (peaks == 0)), 1)
    targets = LesionTargets(
        masks, lesions.mask_weights, peaks >= 0.5, lesions.label_weights * weight_factors
    )
    both_lungs = reflect(film.lungs[side])
    is_image_left = np.arange(MASK_SIZE) < midline * MASK_SIZE
    lungs = np.stack([both_lungs * is_image_left, both_lungs * ~is_image_left])
    sample = replace(film.sample, columns={})  # its extents no longer hold
    return Film(sample, reflect(film.image), lungs, film.lung_weight, None, targets)
