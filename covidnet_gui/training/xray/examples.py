"""Augmented training examples: one input image, with the targets of all three heads."""

from copy import replace
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.training.encoders import GRID_SIZE
from covidnet_gui.training.xray import transforms
from covidnet_gui.training.xray.augmentation import (
    apply_camera_lighting,
    quantize_image,
    randomize_style,
)
from covidnet_gui.training.xray.dataset import Film, FilmDataset
from covidnet_gui.training.xray.example_mixes import ExampleMix
from covidnet_gui.training.xray.film_edits import (
    add_synthetic_lesion,
    add_synthetic_masses,
    mirror_half,
)
from covidnet_gui.training.xray.lesion_targets import MAP_NAMES
from covidnet_gui.training.xray.loading import MASK_SIZE, resize_mask
from covidnet_gui.training.xray.synthetic_annotations import add_annotations
from covidnet_gui.training.xray.synthetic_images import create_collage, create_unrelated_image
from covidnet_gui.xray.measurements import convert_extent_to_fraction
from covidnet_gui.xray.preprocessing import (
    blank_lungs,
    compute_bounding_box,
    crop_and_resize,
    stretch_contrast,
)

type Example = dict[str, Array]

IMAGE_KINDS = ["chest", "ct", "lateral", "limb", "abdomen", "head", "other", "collage"]
FLAGS = ("negative", "photo", "mirrored")
SYNTHETIC_LESION_RATE = 0.14  # of normal films
HALF_MIRROR_RATE = 0.12  # of films whose lesions are localized
# The fraction of one lung beyond an edge: below the first it is whole, from the second it is cut.
CROP_LIMITS = (0.03, 0.12)


def create_example(
    film: Film,
    mix: ExampleMix,
    tile_source: FilmDataset,
    rng: Generator,
    *,
    is_blanked: bool = False,
) -> Example:
    """`tile_source` supplies the tiles of collages. `is_blanked` hides the lungs."""
    if film.sample.label == "not-chest":
        matrix = transforms.sample_framing(BoundingBox(0.2, 0.2, 0.6, 0.6), rng)
        image = transforms.warp_image(film.image, matrix)
        return _create_rejection_example(image, _get_image_kind(film), rng)
    draw = rng.random()
    if draw < mix.unrelated_image_rate:
        return _create_rejection_example(create_unrelated_image(rng), "other", rng)
    if draw < mix.unrelated_image_rate + mix.collage_rate:
        collage = create_collage(lambda: tile_source.sample_film(rng).image, rng)
        return _create_rejection_example(collage, "collage", rng)

    if film.sample.label == "normal" and not is_blanked:
        if rng.random() < mix.mass_rate:
            film = add_synthetic_masses(film, rng)
        elif rng.random() < SYNTHETIC_LESION_RATE:
            film = add_synthetic_lesion(film, rng)
    is_symmetric = film.lesions.is_localized and rng.random() < HALF_MIRROR_RATE
    if is_symmetric:
        film = mirror_half(film, rng)
    if is_blanked:
        film = blank_film(film)
    return _create_chest_example(film, mix, rng, is_symmetric=is_symmetric)


def blank_film(film: Film) -> Film:
    return replace(film, image=blank_lungs(film.image, film.get_lungs().mask))


@lru_cache(maxsize=20_000)
def create_plain_targets(film: Film) -> Example:
    """Return the targets of a film without augmentation."""
    example = _create_empty_example()
    if film.sample.label == "not-chest":
        example["kind"][...] = IMAGE_KINDS.index(_get_image_kind(film))
    else:
        # Not `mirrored`: the absence of augmentation would predict it.
        example["flag_weights"][:2] = example["turn_weight"][...] = 1
        _set_spatial_targets(example, film, np.eye(3))
    return example


def _get_image_kind(film: Film) -> str:
    return film.sample["detail"] if film.sample["detail"] in IMAGE_KINDS else "other"


def _create_chest_example(
    film: Film, mix: ExampleMix, rng: Generator, *, is_symmetric: bool
) -> Example:
    is_photo, is_mirrored = rng.random() < mix.photo_rate, rng.random() < 0.5
    lung_box = compute_bounding_box(film.lungs.sum(axis=0) > 0.5)
    border_value = [None, 0, 0, 255][rng.integers(4)]
    if is_photo:
        matrix, border_value = (
            transforms.sample_perspective(rng),
            int(rng.choice([20, 60, 200, 250])),
        )
    elif rng.random() < mix.lung_crop_rate:
        matrix = transforms.sample_framing(lung_box, rng, cuts_lungs=True)
    else:  # resampling blurs, so a quarter of the films keep their pixels
        matrix = transforms.sample_framing(lung_box, rng) if rng.random() < 0.75 else np.eye(3)
    if is_mirrored:
        matrix = transforms.HORIZONTAL_FLIP @ matrix
    image = randomize_style(transforms.warp_image(film.image, matrix, border_value), rng)
    if rng.random() < 0.25:
        image = add_annotations(image, rng)
    if is_photo:
        image = apply_camera_lighting(image, rng)

    example = _create_empty_example()
    example["flags"][:] = False, is_photo, is_mirrored
    example["flag_weights"][:] = 1, 1, not is_symmetric
    example["turn_weight"][...] = 1
    if rng.random() < mix.misorientation_rate:
        is_negative = rng.random() < 0.5
        turns = rng.integers(4) if is_negative else rng.integers(1, 4)
        image = np.rot90(255 - image if is_negative else image, turns)
        example["turns"][...], example["flags"][0] = turns, is_negative
        example["flag_weights"][2] = 0
    else:
        _set_spatial_targets(example, film, matrix)
    return example | {"input": quantize_image(stretch_contrast(image))}


def _set_spatial_targets(example: Example, film: Film, matrix: Array) -> None:
    def warp_masks(masks: Array, size: int) -> Array:
        warped = (transforms.warp_image(mask.astype(np.float32), matrix) for mask in masks)
        return np.stack([resize_mask(mask, size) for mask in warped], axis=-1)

    cropped = np.max([transforms.compute_cropped_fractions(m, matrix) for m in film.lungs], axis=0)
    example["cropped"][:] = cropped >= CROP_LIMITS[1]
    example["cropped_weights"][:] = (cropped < CROP_LIMITS[0]) | (cropped >= CROP_LIMITS[1])
    is_whole = cropped.max() < CROP_LIMITS[0]

    lungs = warp_masks(film.lungs, MASK_SIZE).sum(axis=-1)
    example["anatomy"][..., 0], example["anatomy_weights"][0] = lungs, film.lung_weight
    if film.heart_masks is not None:
        example["anatomy"][..., 1:] = warp_masks(film.heart_masks, MASK_SIZE)
        example["anatomy_weights"][1:] = 3

    targets = film.lesions
    masks = warp_masks(targets.masks, GRID_SIZE)
    is_near_lungs = cv2.dilate(resize_mask(lungs, GRID_SIZE), np.ones((3, 3)))[..., None] > 0.1
    weights = np.where(is_near_lungs, targets.mask_weights, np.maximum(targets.mask_weights, 0.3))
    # Tuberculosis and other lesions are often opaque, so they are no negatives for opacity.
    if not targets.labels[1]:
        weights[..., 1] *= 1 - masks[..., 0]
    example["lesions"][:], example["lesion_weights"][:] = masks, np.maximum(weights, masks)
    is_visible = (masks.max(axis=(0, 1)) > 0.3) | is_whole | (targets.labels == 0)
    example["labels"][:] = targets.labels
    example["label_weights"][:] = targets.label_weights * is_visible

    example["covid"][:] = film.sample.label == "covid"
    if film.sample.label != "normal":  # a synthetic lesion says nothing of a disease
        example["covid_weights"][:] = example["labels"][0] * example["label_weights"][0]

    example["lung_sides"][:] = warp_masks(film.lungs, GRID_SIZE)
    if (extent := film.sample.extent) and is_whole:
        example["fractions"][:] = [
            convert_extent_to_fraction(e) for e in (extent.right, extent.left)
        ]
        example["fraction_weights"][:] = 1


def _create_rejection_example(image: GrayscaleImage, kind: str, rng: Generator) -> Example:
    image = randomize_style(crop_and_resize(image)[0], rng)
    if rng.random() < 0.25:
        image = add_annotations(image, rng)
    image = image[:, :: rng.choice([1, -1])]
    if rng.random() < (0.1 if kind == "collage" else 0.4):
        image = np.rot90(255 - image if rng.random() < 0.4 else image, rng.integers(4))
    example = _create_empty_example()
    example["kind"][...] = IMAGE_KINDS.index(kind)
    return example | {"input": quantize_image(stretch_contrast(image))}


def _create_empty_example() -> Example:
    """Return the targets of an upright chest film of which nothing else is known."""
    map_count = len(MAP_NAMES)
    shapes = {
        **dict.fromkeys(("kind", "turns", "turn_weight"), ()),
        **dict.fromkeys(("flags", "flag_weights"), (len(FLAGS),)),
        **dict.fromkeys(("cropped", "cropped_weights"), (4,)),
        "anatomy": (MASK_SIZE, MASK_SIZE, 3),
        "anatomy_weights": (3,),
        **dict.fromkeys(("lesions", "lesion_weights"), (GRID_SIZE, GRID_SIZE, map_count)),
        **dict.fromkeys(("labels", "label_weights"), (map_count,)),
        **dict.fromkeys(("covid", "covid_weights"), (1,)),
        "lung_sides": (GRID_SIZE, GRID_SIZE, 2),
        **dict.fromkeys(("fractions", "fraction_weights"), (2,)),
    }
    return {name: np.zeros(shape, np.float16) for name, shape in shapes.items()}
