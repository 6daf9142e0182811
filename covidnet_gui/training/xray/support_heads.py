"""The `gate` and `lungs` presets."""

import numpy as np

from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import TrainingConfig, count_by_source, require_samples
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.trainer import save_loss_curve, train_network
from covidnet_gui.training.xray import networks, objectives
from covidnet_gui.training.xray.encoded_data import (
    ENCODER_NAME,
    TrainingData,
    create_film_sampler,
    join_samplers,
)
from covidnet_gui.training.xray.examples import FLAGS, IMAGE_KINDS
from covidnet_gui.training.xray.novelty import add_novelty_output
from covidnet_gui.xray.model_runner import InputType

GATE_STEP_COUNT = 4000
LUNGS_STEP_COUNT = 2000
GATE_THRESHOLDS = {
    "chest": 0.8,
    "novelty": 1.4,
    "negative": 0.5,
    "photo": 0.5,
    "mirrored": 0.8,
    "cropped": 0.15,
}


def train_gate(config: TrainingConfig) -> None:
    samples = config.select_split("train")
    require_samples([s for s in samples if s.label == "not-chest"], "not-chest images")
    data, targets = TrainingData.load(config), objectives.QUALITY_TARGETS
    head = networks.build_quality_head()
    history = train_network(
        config,
        "gate",
        head,
        objectives.compute_quality_loss,
        join_samplers(
            data.create_example_sampler(np.ones(len(data.example_samples)), targets, 28),
            create_film_sampler(data.training_films, targets, 4),
        ),
        create_film_sampler(data.validation_films, targets),
        step_count=GATE_STEP_COUNT,
    )
    save_loss_curve(config, "gate", history)
    export_network(config, "gate", add_novelty_output(head, data))
    spec = ModelSpec(
        config.preset,
        "gate",
        InputType.FILM,
        ["kind", "turns", "cropped", "novelty", *FLAGS],
        IMAGE_KINDS,
        [ENCODER_NAME],
        thresholds=GATE_THRESHOLDS,
        sample_counts=count_by_source([encoded.film.sample for encoded in data.training_films]),
    )
    register_role(config, "gate", spec)


def train_lungs(config: TrainingConfig) -> None:
    masked = [sample for sample in config.select_split("train") if sample.get_mask_path("lungs")]
    require_samples(masked, "films with `lungs` masks")
    data, targets = TrainingData.load(config), objectives.ANATOMY_TARGETS
    masked_films = [e for e in data.training_films if e.film.sample.get_mask_path("lungs")]
    head = networks.build_anatomy_head()
    history = train_network(
        config,
        "lungs",
        head,
        objectives.compute_anatomy_loss,
        join_samplers(
            data.create_example_sampler(data.examples["anatomy_weights"].max(axis=1), targets, 14),
            create_film_sampler(masked_films, targets, 2),
        ),
        create_film_sampler(data.validation_films, targets),
        step_count=LUNGS_STEP_COUNT,
        learning_rate=3e-3,
    )
    save_loss_curve(config, "lungs", history)
    export_network(config, "lungs", head)
    has_hearts = any(sample.get_mask_path("heart") for sample in masked)
    spec = ModelSpec(
        config.preset,
        "lungs",
        InputType.FILM,
        list(networks.ANATOMY_OUTPUTS) if has_hearts else ["lungs"],
        [],
        [ENCODER_NAME],
        sample_counts=count_by_source(masked),
    )
    register_role(config, "lungs", spec)
