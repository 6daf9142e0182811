"""Bacterial against viral pneumonia. Only children's films have this label."""

import keras
import numpy as np
from keras import layers, ops

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.metrics import estimate_auc
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import (
    TrainingConfig,
    compute_sampling_weights,
    count_by_source,
    require_samples,
)
from covidnet_gui.training.encoders import reshape_to_grid
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.losses import binary_loss
from covidnet_gui.training.trainer import Batch, BatchSampler, save_loss_curve, train_network
from covidnet_gui.training.xray.encoded_data import BATCH_SIZE, ENCODER_NAME, load_encoder
from covidnet_gui.training.xray.loading import load_film
from covidnet_gui.xray.model_runner import InputType
from covidnet_gui.xray.preprocessing import stretch_contrast

CAUSES = ["viral", "bacterial"]


def train_cause(config: TrainingConfig) -> None:
    training_samples, validation_samples = (_select_samples(config, s) for s in ("train", "val"))
    encoder = load_encoder(config)
    training_tokens = _encode_films(config, training_samples, encoder)
    validation_tokens = _encode_films(config, validation_samples, encoder)
    network = _build_network(training_tokens.shape[1:])
    history = train_network(
        config,
        "cause",
        network,
        binary_loss,
        _create_sampler(training_tokens, _get_labels(training_samples)),
        _create_sampler(validation_tokens, _get_labels(validation_samples)),
        step_count=500,
    )
    save_loss_curve(config, "cause", history)
    exported = export_network(config, "cause", network)

    scores = np.array([exported(tokens)["logit"].item() for tokens in validation_tokens])
    is_bacterial = _get_labels(validation_samples)
    auc = estimate_auc("AUC on val", [(scores[is_bacterial], scores[~is_bacterial])])
    print(f"Bacterial against viral, AUC on val: {auc}")
    spec = ModelSpec(
        config.preset,
        "cause",
        InputType.FILM,
        ["logit", "cam"],
        CAUSES,
        [ENCODER_NAME],
        reliability={"only_for": "children aged 1 to 5", "auc_on_val": str(auc)},
        sample_counts=count_by_source(training_samples),
    )
    register_role(config, "cause", spec)


def _select_samples(config: TrainingConfig, split: str) -> list[Sample]:
    samples = [
        sample
        for sample in config.select_split(split)
        if sample.label == "pneumonia" and any(cause in sample["detail"] for cause in CAUSES)
    ]
    return require_samples(samples, "pneumonia films whose `detail` is bacterial or viral")


def _get_labels(samples: list[Sample]) -> Array:
    return np.array(["bacterial" in sample["detail"] for sample in samples])


def _encode_films(config: TrainingConfig, samples: list[Sample], encoder: InterpreterPool) -> Array:
    def encode_film(sample: Sample) -> dict[str, Array]:
        tokens = encoder(stretch_contrast(load_film(sample)[0]))["tokens"]
        return {"tokens": tokens.astype(np.float16)}

    return compute_cached(config, "cause", samples, encode_film, encoder.checksum)["tokens"]


def _build_network(token_shape: tuple[int, ...]) -> keras.Model:
    tokens = keras.Input(token_shape, name="tokens")
    features = layers.Dropout(0.2)(reshape_to_grid(tokens))
    cam = ops.squeeze(layers.Dense(1, use_bias=False)(features), -1)
    logit = ops.expand_dims(ops.mean(cam, axis=(1, 2)), -1)
    return keras.Model(tokens, {"logit": logit, "cam": cam}, name="cause")


def _create_sampler(tokens: Array, labels: Array) -> BatchSampler:
    weights = compute_sampling_weights([(str(label), "") for label in labels])

    def sample_batch(rng: np.random.Generator) -> Batch:
        rows = rng.choice(len(labels), BATCH_SIZE, p=weights)
        return {"input": tokens[rows], "truth": labels[rows, None]}

    return sample_batch
