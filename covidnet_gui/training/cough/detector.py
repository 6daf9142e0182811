"""The `listener` preset: whether a window holds a cough, and the times of its events."""

import keras
import numpy as np
from keras import layers, ops
from msgspec.structs import replace
from numpy.random import Generator

from covidnet_gui.cough import mel
from covidnet_gui.cough.detection import DETECTOR_ROLE, detect_events
from covidnet_gui.cough.segmentation import TRACK_NAMES
from covidnet_gui.cough.windows import WindowEncoder
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.inference.registry import Model
from covidnet_gui.training.config import TrainingConfig, count_by_source, require_samples
from covidnet_gui.training.cough.detector_data import DetectorDataset, WindowKind
from covidnet_gui.training.cough.inputs import ENCODER_NAME, load_audio_encoder, load_waveforms
from covidnet_gui.training.encoders import EMBEDDING_WIDTH
from covidnet_gui.training.export import export_network, register_role
from covidnet_gui.training.layers import EvidencePool, Tensor
from covidnet_gui.training.losses import binary_cross_entropy
from covidnet_gui.training.trainer import Batch, BatchSampler, save_loss_curve, train_network

STEP_COUNT = 2500
WIDTH = 48
# The windows of each kind in one batch.
BATCH_COMPOSITION = {
    WindowKind.MARKED: 7,
    WindowKind.UNMARKED: 8,
    WindowKind.NEGATIVE: 12,
    WindowKind.INTERFERENCE: 1,
    WindowKind.SCENE: 4,
}
TRACK_LOSS_WEIGHTS = (3.0, 6.0, 3.0)  # in the order of `TRACK_NAMES`
WINDOW_THRESHOLD = 0.5
MAX_RECORDING_THRESHOLD = 0.95
MAX_REJECTED_COUGH_FRACTION = 0.018  # of the validation split


def train_detector(config: TrainingConfig) -> None:
    training, validation = _load_dataset(config, "train"), _load_dataset(config, "val")
    network = _build_network()
    history = train_network(
        config,
        DETECTOR_ROLE,
        network,
        _compute_loss,
        _create_sampler(config, training, "train", 1.0),
        _create_sampler(config, validation, "val", 0.1),
        step_count=STEP_COUNT,
        weight_decay=0.2,
    )
    save_loss_curve(config, DETECTOR_ROLE, history)
    spec = ModelSpec(
        config.preset,
        DETECTOR_ROLE,
        "window",
        ["heard", "tracks"],
        list(TRACK_NAMES),
        [ENCODER_NAME],
        thresholds={"heard": WINDOW_THRESHOLD},
        sample_counts=count_by_source(training.samples),
    )
    exported = export_network(config, DETECTOR_ROLE, network)
    detector = Model(spec, exported, (load_audio_encoder(config),))
    thresholds = spec.thresholds | {"recording": _select_recording_threshold(detector, validation)}
    register_role(config, DETECTOR_ROLE, replace(spec, thresholds=thresholds))


def _load_dataset(config: TrainingConfig, split: str) -> DetectorDataset:
    samples = require_samples(config.select_split(split, is_audio=True), "recordings")
    return DetectorDataset(samples, load_waveforms(samples))


def _create_sampler(
    config: TrainingConfig, dataset: DetectorDataset, split: str, copy_fraction: float
) -> BatchSampler:
    requests = dataset.list_requests(config, copy_fraction)
    columns = dataset.encode_windows(config, split, requests)
    kinds = np.array([request.kind for request in requests])
    pools = [(np.flatnonzero(kinds == kind), count) for kind, count in BATCH_COMPOSITION.items()]

    def sample_batch(rng: Generator) -> Batch:
        indices = np.concatenate([rng.choice(pool, count) for pool, count in pools if len(pool)])
        return {name: column[indices] for name, column in columns.items()}

    return sample_batch


def _build_network() -> keras.Model:
    tokens = keras.Input((1, mel.WINDOW_STEPS, EMBEDDING_WIDTH), name="tokens")
    features = layers.Dense(WIDTH, activation="relu")(layers.SpatialDropout2D(0.25)(tokens))
    for dilation in (1, 2, 4, 8, 16):
        convolution = layers.Conv2D(
            WIDTH, (1, 3), padding="same", dilation_rate=(1, dilation), activation="relu"
        )
        features = features + convolution(features)
    # A summary of the whole window separates a cough from a similar burst in speech or laughter.
    summary = ops.concatenate(
        [ops.max(features, 2, keepdims=True), ops.mean(features, 2, keepdims=True)], -1
    )
    context = layers.Dense(WIDTH)(layers.Dropout(0.2)(summary))
    features = ops.relu(layers.Dense(WIDTH)(features) + context)
    heard = EvidencePool()(ops.squeeze(layers.Dense(1)(features), -1))
    tracks = ops.squeeze(layers.Dense(len(TRACK_NAMES))(features), 1)
    return keras.Model(tokens, {"heard": heard, "tracks": tracks}, name=DETECTOR_ROLE)


def _compute_loss(outputs: dict[str, Tensor], batch: Batch) -> Tensor:
    loss = binary_cross_entropy(outputs["heard"], batch["has_cough"], batch["has_cough_mask"])
    for track, weight in enumerate(TRACK_LOSS_WEIGHTS):
        loss += weight * binary_cross_entropy(
            outputs["tracks"][..., track], batch["targets"][..., track], batch["mask"][..., track]
        )
    return loss


def _select_recording_threshold(detector: Model, validation: DetectorDataset) -> float:
    """Return the highest threshold that rejects at most `MAX_REJECTED_COUGH_FRACTION` of coughs."""
    detections = [
        detect_events(WindowEncoder(mel.compute_mel_power(waveform)), detector)
        for sample, waveform in zip(validation.samples, validation.waveforms, strict=True)
        if sample.sound == "cough"
    ]
    confidences = [detection.confidence if detection.coughs else 0 for detection in detections]
    threshold = np.quantile(confidences, MAX_REJECTED_COUGH_FRACTION, method="lower")
    return float(
        np.clip(np.floor(threshold * 1000) / 1000, WINDOW_THRESHOLD, MAX_RECORDING_THRESHOLD)
    )
