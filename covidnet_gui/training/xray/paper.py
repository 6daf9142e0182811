"""The paper's X-ray method: two binary networks on the whole image, and its decision rule."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import keras
import numpy as np
from keras import layers, ops
from numpy.random import Generator

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.xray_result import XRAY_CLASSES
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import (
    TrainingConfig,
    compute_sampling_weights,
    count_by_source,
    require_samples,
)
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.layers import DenseHead, Tensor
from covidnet_gui.training.losses import binary_loss
from covidnet_gui.training.trainer import Batch, BatchSampler, save_loss_curve, train_network
from covidnet_gui.training.xray.loading import load_film
from covidnet_gui.xray.preprocessing import (
    PAPER_INPUT_SIZE,
    crop_affine,
    resize_for_paper,
    scale_to_unit,
)

DISEASES = ("pneumonia", "covid")
INPUT_SHAPE = (PAPER_INPUT_SIZE, PAPER_INPUT_SIZE)
BATCH_SIZE = 32
VGG_PRESET = "hf://timm/vgg16.tv_in1k"
MAX_VGG_FILMS_PER_CLASS = 700
MAX_VALIDATION_FILMS_PER_CLASS = 50
IMPOSSIBLE_CLASS_LOGIT = -1000


@dataclass(frozen=True)
class _Method:
    """What differs between the paper's own network and its VGG-16 transfer."""

    build_network: Callable[[], keras.Model]
    load_input: Callable[[Sample], Array]  # cached on disk
    augment_input: Callable[[Array, Generator], Array]
    step_count: int
    max_films_per_class: int | None = None


def train_paper(config: TrainingConfig) -> None:
    method = _Method(_build_paper_network, _load_resized_film, _zoom_and_flip, step_count=3000)
    image = keras.Input(INPUT_SHAPE, name="picture")
    _train_and_export(config, method, image, features=image)


def train_vgg(config: TrainingConfig) -> None:
    import keras_hub

    image = keras.Input(INPUT_SHAPE, name="picture")
    imagenet_normalization = layers.Normalization(
        mean=(0.485, 0.456, 0.406), variance=(0.0524, 0.0502, 0.0506)
    )
    features = imagenet_normalization(ops.repeat(ops.expand_dims(image, -1), 3, -1))
    # The layers are applied one by one, so that loading the result needs only Keras.
    for layer in keras_hub.models.Backbone.from_preset(VGG_PRESET).layers[1:]:
        features = layer(features)
    encoder = keras.Model(image, features)

    def build_head() -> keras.Model:
        inputs = keras.Input(features.shape[1:])
        logit, cam = DenseHead([64], [0.5])(inputs)
        return keras.Model(inputs, {"logit": logit, "cam": cam})

    def compute_features(sample: Sample) -> Array:
        # On AVX2, oneDNN runs a batch of one with its reference kernel, about 100 times slower.
        batch = np.stack([resize_for_paper(load_film(sample)[0])] * 2)
        return np.asarray(encoder.predict_on_batch(batch)[0])

    method = _Method(
        build_head,
        compute_features,
        lambda inputs, _: inputs,
        step_count=1000,
        max_films_per_class=MAX_VGG_FILMS_PER_CLASS,
    )
    _train_and_export(config, method, image, features)


def _build_paper_network() -> keras.Model:
    image = keras.Input(INPUT_SHAPE)
    features = ops.expand_dims(image, -1)
    for _ in range(2):
        features = layers.Conv2D(16, 3, padding="same", activation="relu")(features)
    features = layers.MaxPooling2D()(features)
    for filter_count in (32, 64, 128, 256):
        for _ in range(2):
            convolution = layers.SeparableConv2D(filter_count, 3, padding="same", activation="relu")
            features = convolution(features)
        features = layers.MaxPooling2D()(layers.BatchNormalization(momentum=0.9)(features))
    logit, cam = DenseHead([512, 128, 64], [0.7, 0.5, 0.3])(features)
    return keras.Model(image, {"logit": logit, "cam": cam})


def _load_resized_film(sample: Sample) -> Array:
    return cv2.resize(load_film(sample)[0], INPUT_SHAPE, interpolation=cv2.INTER_AREA)


def _zoom_and_flip(image: Array, rng: Generator) -> Array:
    width, height = rng.uniform(0.7, 1.3, 2)
    crop_box = BoundingBox((1 - width) / 2, (1 - height) / 2, width, height)
    zoomed_image = crop_affine(image, crop_box, PAPER_INPUT_SIZE)
    return scale_to_unit(zoomed_image[:, :: rng.choice([1, -1])])


def _train_and_export(
    config: TrainingConfig, method: _Method, image: Tensor, features: Tensor
) -> None:
    """Train one network per disease on `features`, and export them as one model of `image`."""
    training_samples = _select_samples(config, "train", method.max_films_per_class)
    validation_samples = _select_samples(config, "val", MAX_VALIDATION_FILMS_PER_CLASS)
    outputs = []
    for disease in DISEASES:
        name, network = f"{config.preset}-{disease}", method.build_network()
        history = train_network(
            config,
            name,
            network,
            binary_loss,
            _create_sampler(config, method, training_samples, disease),
            _create_sampler(config, method, validation_samples, disease),
            step_count=method.step_count,
            learning_rate=1e-3,
            weight_decay=0,
        )
        save_loss_curve(config, name, history)
        outputs.append(network(features))
    combined_outputs = _apply_decision_rule(*outputs)
    export_network(config, "film", keras.Model(image, combined_outputs, name="film"))
    spec = ModelSpec(
        preset=config.preset,
        network="film",
        preprocessing="paper",
        outputs=list(combined_outputs),
        classes=list(XRAY_CLASSES),
        thresholds={"normal": 0.5, "abnormal": 0.5, "pneumonia": 0, "covid": 0},
        sample_counts=count_by_source(training_samples),
    )
    register_role(config, "film", spec)


def _select_samples(config: TrainingConfig, split: str, max_per_class: int | None) -> list[Sample]:
    trusted_samples = [sample for sample in config.select_split(split) if sample.is_trusted]
    selected_samples = []
    for label in ("normal", *DISEASES):
        subset = [sample for sample in trusted_samples if sample.label == label]
        order = config.create_rng(split).permutation(len(require_samples(subset, f"{label} films")))
        selected_samples += [subset[index] for index in order[:max_per_class]]
    return selected_samples


def _create_sampler(
    config: TrainingConfig, method: _Method, samples: list[Sample], disease: str
) -> BatchSampler:
    """Return a sampler of batches that are half `disease` and half normal, on average."""
    inputs = compute_cached(
        config, config.preset, samples, lambda sample: {"input": method.load_input(sample)}
    )["input"]
    labels = np.array([sample.label for sample in samples])
    weights = compute_sampling_weights([(sample.label, "") for sample in samples])
    weights[~np.isin(labels, ("normal", disease))] = 0

    def sample_batch(rng: Generator) -> Batch:
        indices = rng.choice(len(labels), BATCH_SIZE, p=weights / weights.sum())
        return {
            "input": np.array([method.augment_input(inputs[index], rng) for index in indices]),
            "truth": labels[indices, None] == disease,
        }

    return sample_batch


def _apply_decision_rule(
    pneumonia: dict[str, Tensor], covid: dict[str, Tensor]
) -> dict[str, Tensor]:
    """Both scores under 0.5 mean normal. Otherwise the higher one gives the class and the map."""
    is_covid = ops.expand_dims(covid["logit"] > pneumonia["logit"], -1)
    other_logit = covid["logit"] * 0 + IMPOSSIBLE_CLASS_LOGIT
    return {
        "abnormal": ops.maximum(pneumonia["logit"], covid["logit"]),
        "kind": ops.concatenate([pneumonia["logit"], covid["logit"], other_logit], axis=1),
        "cam": ops.where(is_covid, covid["cam"], pneumonia["cam"]),
    }
