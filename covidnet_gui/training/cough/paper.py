"""The `paper-cough` preset: the paper's network, on the Mel spectrogram as a color image."""

import keras
import numpy as np
from keras import layers, ops
from numpy.random import Generator

from covidnet_gui.cough import mel
from covidnet_gui.cough.scoring import SCORER_ROLE
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import TrainingConfig, count_by_source
from covidnet_gui.training.cough.augmentation import apply_shear_and_zoom
from covidnet_gui.training.cough.scorer_data import ScorerDataset, load_scorer_dataset
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.layers import DenseHead
from covidnet_gui.training.losses import binary_loss
from covidnet_gui.training.trainer import Batch, BatchSampler, save_loss_curve, train_network

BATCH_SIZE = 32


def train_paper_scorer(config: TrainingConfig) -> None:
    training, validation = load_scorer_dataset(config, "train"), load_scorer_dataset(config, "val")
    network = _build_network()
    history = train_network(
        config,
        "paper-cough",
        network,
        binary_loss,
        _create_sampler(training),
        _create_sampler(validation),
        step_count=1000,
        learning_rate=1e-3,
        weight_decay=0,
    )
    save_loss_curve(config, "paper-cough", history)
    export_network(config, SCORER_ROLE, network)
    spec = ModelSpec(
        config.preset,
        SCORER_ROLE,
        "window",
        ["logit", "cam"],
        ["negative", "positive"],
        sample_counts=count_by_source(training.samples),
    )
    register_role(config, SCORER_ROLE, spec)


def _build_network() -> keras.Model:
    window = keras.Input((mel.WINDOW_FRAMES, mel.BAND_COUNT), name="window")
    decibels = (ops.transpose(window, (0, 2, 1)) - mel.PEAK_LEVEL) * mel.DECIBELS_PER_LEVEL
    image = layers.AveragePooling2D((1, 4))(
        ops.expand_dims(decibels / mel.DYNAMIC_RANGE_DB + 1, -1)
    )
    # The "hot" color map: black, red, yellow, white.
    features = ops.concatenate([ops.clip(3 * image - channel, 0, 1) for channel in range(3)], -1)
    for width in (32, 32, 64, 64):
        features = layers.SeparableConv2D(width, 3, padding="same", activation="relu")(features)
        features = layers.MaxPooling2D()(layers.BatchNormalization(momentum=0.9)(features))
    logit, cam = DenseHead([64], [0.5])(features)
    return keras.Model(window, {"logit": logit, "cam": cam}, name=SCORER_ROLE)


def _create_sampler(dataset: ScorerDataset) -> BatchSampler:
    """Sources are pooled, as in the paper."""
    labels = dataset.is_positive[dataset.sample_indices]

    def sample_batch(rng: Generator) -> Batch:
        indices = rng.integers(len(labels), size=BATCH_SIZE)
        windows = (mel.normalize_window(dataset.extract_window(index)) for index in indices)
        inputs = [apply_shear_and_zoom(window, rng) for window in windows]
        return {"input": np.array(inputs), "truth": labels[indices, None]}

    return sample_batch
