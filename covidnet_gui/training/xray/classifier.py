"""The `film` presets: train without each hospital to set the thresholds, then train on all."""

import re
from itertools import batched

import keras
import numpy as np

from covidnet_gui.domain.xray_result import XRAY_CLASSES
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import TrainingConfig, count_by_source, require_samples
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.trainer import History, save_loss_curve, train_network
from covidnet_gui.training.xray import cross_validation
from covidnet_gui.training.xray.decision_rule import fit_decision_rule
from covidnet_gui.training.xray.encoded_data import (
    BATCH_SIZE,
    ENCODER_NAME,
    EncodedFilm,
    TrainingData,
    create_film_sampler,
    join_samplers,
)
from covidnet_gui.training.xray.finding_calibration import add_findings
from covidnet_gui.training.xray.networks import build_lesion_head
from covidnet_gui.training.xray.objectives import LESION_TARGETS, compute_lesion_loss
from covidnet_gui.training.xray.predictions import Prediction
from covidnet_gui.xray.model_runner import InputType

MIN_HOSPITAL_COUNT = 3  # with fewer, too little is left to train on
STEP_COUNT = 1600
FOLD_STEP_COUNT = 600
AUGMENTED_BATCH_SIZE = 22  # the rest of a batch is unaugmented


def train_blanked(config: TrainingConfig) -> None:
    train_film(config, is_blanked=True)


def train_film(config: TrainingConfig, *, is_blanked: bool = False) -> None:
    for split in ("train", "val"):
        for label in XRAY_CLASSES[:3]:
            samples = [sample for sample in config.select_split(split) if sample.label == label]
            require_samples(samples, f"{label} films")
    data = TrainingData.load(config, is_blanked=is_blanked)
    training_films, validation_films = (
        [encoded for encoded in films if encoded.film.sample.label in XRAY_CLASSES]
        for films in (data.training_films, data.validation_films)
    )

    def train_head(left_out: str | None) -> tuple[keras.Model, History]:
        keras.utils.set_random_seed(config.seed)
        head = build_lesion_head()
        is_included = np.array([sample.hospital != left_out for sample in data.example_samples])
        weights = is_included & data.examples["label_weights"].any(axis=1)
        films = [encoded for encoded in training_films if encoded.film.sample.hospital != left_out]
        return head, train_network(
            config,
            f"film-without-{re.sub(r'\W', '-', left_out)}" if left_out else config.preset,
            head,
            compute_lesion_loss,
            join_samplers(
                data.create_example_sampler(weights, LESION_TARGETS, AUGMENTED_BATCH_SIZE),
                create_film_sampler(films, LESION_TARGETS, BATCH_SIZE - AUGMENTED_BATCH_SIZE),
            ),
            create_film_sampler(validation_films, LESION_TARGETS),
            step_count=FOLD_STEP_COUNT if left_out else STEP_COUNT,
            learning_rate=3e-3,
        )

    head, history = train_head(None)
    save_loss_curve(config, "film", history)
    validation = _predict(head, validation_films)
    held_out: list[Prediction] = []
    hospitals = sorted({encoded.film.sample.hospital for encoded in training_films})
    if len(hospitals) >= MIN_HOSPITAL_COUNT and not is_blanked:
        for hospital in hospitals:
            films = [
                e
                for e in (*training_films, *validation_films)
                if e.film.sample.hospital == hospital
            ]
            held_out += _predict(train_head(hospital)[0], films)

    spec = ModelSpec(
        config.preset,
        "film",
        InputType.BLANKED_FILM if is_blanked else InputType.FILM,
        ["logits", "cams", "appearance"],
        list(XRAY_CLASSES),
        [ENCODER_NAME],
        sample_counts=count_by_source([encoded.film.sample for encoded in training_films]),
    )
    spec = add_findings(fit_decision_rule(spec, validation, held_out), validation)
    export_network(config, "film", head)
    register_role(config, "film", spec)
    if held_out:
        cross_validation.write_report(config, spec, validation, held_out)


def _predict(head: keras.Model, films: list[EncodedFilm]) -> list[Prediction]:
    predictions = []
    for batch in batched(films, BATCH_SIZE, strict=False):
        outputs = head.predict_on_batch(np.array([e.tokens for e in batch], np.float32))
        predictions += [
            Prediction(encoded.film, {name: values[index] for name, values in outputs.items()})
            for index, encoded in enumerate(batch)
        ]
    return predictions
