"""The conventional implementation: the same Keras models through `predict` and `GradientTape`.

Spectrograms come from librosa. Files are decoded and preprocessed by the program's own code, so
that only the inference differs.
"""

import sys
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import covidnet_gui.training.layers  # noqa: F401

# isort: split
import keras
import librosa
import numpy as np
import tensorflow as tf

from covidnet_gui.common.resources import MODEL_DIRECTORY
from covidnet_gui.cough import mel
from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.cough.scorer_input import pack_scorer_input
from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.manifest import ModelManifest
from covidnet_gui.xray.annotation_removal import inpaint_annotations
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.preprocessing import crop_and_resize, scale_to_unit, stretch_contrast

ROLES = ModelManifest.read(MODEL_DIRECTORY).roles
BATCH_SIZES = (8, 32)


@cache
def load_network(name: str) -> keras.Model:
    return keras.saving.load_model(MODEL_DIRECTORY / f"{name}.keras")


def predict_batch(network_name: str, inputs: Sequence[Array] | Array) -> dict[str, Array]:
    batch = np.array(inputs, np.float32)
    return load_network(network_name).predict(batch, batch_size=len(batch), verbose=0)


def encode_batch(role: str, inputs: Sequence[Array] | Array) -> Array:
    for name in ROLES[role].encoders:
        inputs = predict_batch(name, inputs)["tokens"]
    return np.asarray(inputs)


def analyze_films(paths: list[Path]) -> tuple[Array, list[Array]]:
    """Return the logits, and a Grad-CAM map for each of their channels."""
    images = [crop_and_resize(load_radiograph(path).pixels)[0] for path in paths]
    masks = predict_batch(ROLES["eraser"].network, list(map(scale_to_unit, images)))["ink"]
    inpainted_images = map(inpaint_annotations, images, masks, strict=True)
    tokens = encode_batch("film", list(map(stretch_contrast, inpainted_images)))
    for role in ("gate", "lungs"):
        predict_batch(ROLES[role].network, tokens)
    head = load_network(ROLES["film"].network)
    network = keras.Model(head.input, [head.get_layer("features").output, head.output["logits"]])
    with tf.GradientTape(persistent=True) as tape:
        features, logits = network(tf.constant(tokens))
        channel_logits = tf.unstack(logits, axis=1)
    heatmaps = []
    for logit in channel_logits:
        weights = tf.reduce_mean(tape.gradient(logit, features), axis=(1, 2), keepdims=True)
        heatmaps.append(tf.nn.relu(tf.reduce_sum(weights * features, axis=-1)).numpy())
    return logits.numpy(), heatmaps


def analyze_cough(path: Path) -> tuple[Array, Array]:
    """Return each window's logit, and its gradient-times-input map."""
    power = librosa.feature.melspectrogram(
        y=load_recording(path).samples,
        sr=SAMPLE_RATE_HZ,
        n_fft=400,
        hop_length=SAMPLE_RATE_HZ // mel.FRAMES_PER_SECOND,
        n_mels=mel.BAND_COUNT,
    ).T
    windows = [
        mel.normalize_window(mel.extract_looped_window(power, offset))
        for offset in mel.list_window_offsets(len(power), mel.FRAMES_PER_SECOND)
    ]
    tokens = encode_batch("listener", windows)
    predict_batch(ROLES["listener"].network, tokens)
    cough_mask = np.ones(mel.WINDOW_STEPS, bool)
    inputs = tf.constant(
        np.stack(
            [pack_scorer_input(*pair, cough_mask) for pair in zip(windows, tokens, strict=True)]
        )
    )
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        logits = load_network(ROLES["cough"].network)(inputs)["logit"]
    return logits.numpy(), tf.nn.relu(tape.gradient(logits, inputs) * inputs).numpy()


def measure_films_per_second(film_path: Path) -> float:
    """Return the warm throughput at the best of `BATCH_SIZES`."""
    film_count, rates = max(BATCH_SIZES), []
    for batch_size in BATCH_SIZES:
        analyze_films([film_path] * batch_size)
        start_time = time.perf_counter()
        for _ in range(film_count // batch_size):
            analyze_films([film_path] * batch_size)
        rates.append(film_count / (time.perf_counter() - start_time))
    return max(rates)


if __name__ == "__main__":
    match [Path(argument) for argument in sys.argv[1:]]:
        case [film_path]:
            print(measure_films_per_second(film_path))
        case [film_path, cough_path]:
            print(analyze_films([film_path])[0], analyze_cough(cough_path)[0].mean())
