"""Targets must follow the image through every augmentation."""

from copy import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.phantoms import draw_phantom

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.geometry import FULL_FRAME, BoundingBox
from covidnet_gui.training.xray import transforms
from covidnet_gui.training.xray.dataset import FilmDataset, create_film
from covidnet_gui.training.xray.example_mixes import LESION_MIX
from covidnet_gui.training.xray.examples import create_example, create_plain_targets
from covidnet_gui.training.xray.film_edits import mirror_half
from covidnet_gui.training.xray.lesion_targets import MAP_NAMES, create_lesion_targets

BOX = BoundingBox(0.2, 0.35, 0.2, 0.2)
SEEDS = st.integers(0, 2**32)


def create_targets(label, boxes=None, **columns):
    targets = create_lesion_targets(Sample(Path(), label, False, columns, boxes or {}), FULL_FRAME)
    rows = zip(targets.labels, targets.label_weights, targets.mask_weights, strict=True)
    return dict(zip(MAP_NAMES, rows, strict=True))


@pytest.fixture(scope="module")
def film():
    image, lung_mask = (cv2.resize(array, (224, 224)) for array in draw_phantom(0, (0.3, 0.45)))
    sample = Sample(Path(), "pneumonia", False, {}, {"opacity": (BOX,)})
    return create_film(sample, image, FULL_FRAME, lung_mask - 127.0)


def test_only_a_normal_film_is_a_full_negative():
    assert set(create_targets("normal").values()) == {(0, 1, 1)}
    boxed = create_targets("pneumonia", {"opacity": (BOX,)})
    assert boxed["opacity"] == (1, 1, 1)
    assert boxed["effusion"][0] == 0 and boxed["effusion"][1] < 0.5


def test_a_finding_without_boxes_has_no_negative_patches():
    assert create_targets("other", detail="tuberculosis")["tuberculosis"] == (1, 1, 0)


def test_covid_that_shows_nothing_teaches_nothing():
    assert set(create_targets("covid", detail="clear").values()) == {(0, 0, 0)}


@given(seed=SEEDS)
def test_mirroring_a_half_doubles_or_removes_the_lesion(film, seed):
    mirrored = mirror_half(film, np.random.default_rng(seed))
    shows_lesion = [mirrored.image[101, column] > 120 for column in (67, 157)]
    assert shows_lesion == [mirrored.lesions.labels[0]] * 2
    assert mirrored.lesions.masks[0].any() == shows_lesion[0]


@given(seed=SEEDS)
def test_the_lesion_stays_on_its_own_lung(film, seed):
    example = create_example(film, LESION_MIX, FilmDataset([film]), np.random.default_rng(seed))
    assert example["input"].shape == (224, 224)
    assert all(np.isfinite(values).all() for values in example.values())
    lesion = example["lesions"][..., 0].astype(float)
    assert (lesion * example["lung_sides"].sum(axis=-1)).sum() >= 0.7 * lesion.sum() - 0.5


@pytest.mark.parametrize(
    ("label", "detail", "expected"),
    [
        ("covid", "", (1, 1)),
        ("pneumonia", "", (0, 1)),
        ("covid", "clear", (1, 0)),
        ("normal", "", (0, 0)),
    ],
)
def test_only_a_real_lesion_has_a_covid_target(film, label, detail, expected):
    sample = Sample(Path(), label, False, {"detail": detail})
    targets = create_plain_targets(
        replace(film, sample=sample, lesions=create_lesion_targets(sample, FULL_FRAME))
    )
    assert (targets["covid"], targets["covid_weights"]) == expected


def test_cropped_fractions_name_the_edge():
    mask = np.ones((10, 10))
    shift_down = np.array([[1, 0, 0], [0, 1, 0.3], [0, 0, 1]])
    assert transforms.compute_cropped_fractions(mask, shift_down) == pytest.approx([0, 0, 0, 0.3])
