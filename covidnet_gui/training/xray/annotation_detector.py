"""The `eraser` preset: a small U-Net that segments burned-in annotations."""

import cv2
import keras
import numpy as np
from keras import layers, ops
from numpy.random import Generator

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.xray_result import XRAY_CLASSES
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import (
    TrainingConfig,
    compute_sampling_weights,
    count_by_source,
    require_samples,
)
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.layers import Tensor
from covidnet_gui.training.losses import binary_cross_entropy
from covidnet_gui.training.trainer import Batch, BatchSampler, save_loss_curve, train_network
from covidnet_gui.training.xray import augmentation
from covidnet_gui.training.xray.loading import load_film
from covidnet_gui.training.xray.synthetic_annotations import add_annotations
from covidnet_gui.xray.preprocessing import INPUT_SIZE, scale_to_unit

CROP_SIZE = 64
MIN_VISIBLE_DIFFERENCE = 5  # gray levels; fainter pixels have no weight in the loss


def train_eraser(config: TrainingConfig) -> None:
    training_samples, validation_samples = (
        require_samples(
            [sample for sample in config.select_split(split) if sample.label in XRAY_CLASSES],
            "chest films",
        )
        for split in ("train", "val")
    )
    crop_network = _build_network(CROP_SIZE)
    samplers = _create_sampler(training_samples), _create_sampler(validation_samples)
    history = train_network(
        config,
        "eraser",
        crop_network,
        _compute_loss,
        *samplers,
        step_count=3000,
        learning_rate=4e-3,
    )
    save_loss_curve(config, "eraser", history)
    network = _build_network(INPUT_SIZE)
    network.set_weights(crop_network.get_weights())
    export_network(config, "eraser", network)
    sample_counts = count_by_source(training_samples)
    spec = ModelSpec(config.preset, "eraser", "unit", ["ink"], [], sample_counts=sample_counts)
    register_role(config, "eraser", spec)


def _create_sampler(samples: list[Sample]) -> BatchSampler:
    weights = compute_sampling_weights([(s.label, s.source) for s in samples], power=0.8)

    def sample_batch(rng: Generator) -> Batch:
        rows = rng.choice(len(samples), 4, p=weights)
        crops = [crop for row in rows for crop in _sample_crops(load_film(samples[row])[0], rng)]
        return dict(zip(("input", "annotated", "unchanged"), np.stack(crops, axis=1), strict=True))

    return sample_batch


def _sample_crops(image: GrayscaleImage, rng: Generator) -> list[Array]:
    if rng.random() < 0.3:
        image = augmentation.apply_detail_enhancement(image, rng)
    if rng.random() < 0.15:  # the detector runs before a negative is inverted
        image = 255 - image
    annotated = add_annotations(image, rng)
    difference = cv2.absdiff(annotated, image)
    if rng.random() < 0.4:
        annotated = augmentation.randomize_style(annotated, rng)
    is_visible = difference >= MIN_VISIBLE_DIFFERENCE
    planes = np.stack([scale_to_unit(annotated), is_visible, difference == 0])
    # Annotations are sparse, so half of the crops are placed on them.
    annotated_pixels = np.argwhere(difference >= min(MIN_VISIBLE_DIFFERENCE, difference.max()))
    centers = np.array([*rng.choice(annotated_pixels, 3), *rng.integers(INPUT_SIZE, size=(3, 2))])
    corners = np.clip(centers - rng.integers(CROP_SIZE), 0, INPUT_SIZE - CROP_SIZE)
    return [planes[:, top : top + CROP_SIZE, left : left + CROP_SIZE] for top, left in corners]


def _build_network(size: int) -> keras.Model:
    def convolve(features: Tensor, width: int, strides: int = 1) -> Tensor:
        return layers.Conv2D(width, 3, strides, "same", activation="relu")(features)

    def upsample(features: Tensor, width: int) -> Tensor:
        return layers.UpSampling2D(interpolation="bilinear")(layers.Conv2D(width, 1)(features))

    image = keras.Input((size, size), name="image")
    fine = convolve(4 * ops.expand_dims(image, -1) - 2, 8)
    medium = convolve(fine, 16, 2)
    coarse = convolve(medium, 32, 2)
    for _ in range(3):
        coarse = coarse + convolve(coarse, 32)
    medium = convolve(medium + upsample(coarse, 16), 16)
    logits = layers.Conv2D(1, 1)(convolve(fine + upsample(medium, 8), 8)) - 3
    return keras.Model(image, {"ink": ops.squeeze(logits, -1)}, name="eraser")


def _compute_loss(outputs: dict[str, Tensor], batch: Batch) -> Tensor:
    weights = 2 * batch["annotated"] + batch["unchanged"]
    return binary_cross_entropy(outputs["ink"], batch["annotated"], weights)
