"""The bundled files are intact, their exports agree with Keras, and their maps are Grad-CAM."""

import numpy as np
import pytest
from support.paths import get_pydicom_sample
from support.phantoms import draw_phantom

import covidnet_gui.training.layers  # noqa: F401  (sets TensorFlow's options, and registers layers)

# isort: split
import keras
import tensorflow as tf

from covidnet_gui.common.resources import MODEL_DIRECTORY
from covidnet_gui.inference.manifest import ModelManifest, compute_checksum
from covidnet_gui.training.layers import DenseHead
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.preprocessing import crop_and_resize, stretch_contrast


def load_network(name):
    return keras.saving.load_model(MODEL_DIRECTORY / f"{name}.keras")


def compute_grad_cam(features, compute_logit):
    with tf.GradientTape() as tape:
        tape.watch(features)
        logit = compute_logit(features)
    weights = tf.reduce_mean(tape.gradient(logit, features), axis=(1, 2), keepdims=True)
    cam = tf.nn.relu(tf.reduce_sum(weights * features, axis=-1)).numpy()[0]
    return cam / cam.max()


@pytest.fixture(scope="module")
def film_input():
    pixels = load_radiograph(get_pydicom_sample("RG1_J2KI.dcm")).pixels
    return stretch_contrast(crop_and_resize(pixels)[0])


def test_the_files_match_their_checksums():
    for name, expected in ModelManifest.read(MODEL_DIRECTORY).checksums.items():
        assert compute_checksum((MODEL_DIRECTORY / name).read_bytes()) == expected
    assert sum(path.stat().st_size for path in MODEL_DIRECTORY.rglob("*")) < 60e6


def test_the_xray_roles_share_one_encoder_pass(models):
    inputs = {(models[r].spec.preprocessing, models[r].encoders) for r in ("gate", "lungs", "film")}
    assert len(inputs) == 1


def test_the_quantized_encoder_agrees_with_keras(models):
    model, film_input = models["film"], draw_phantom(0)[0][16:240, 16:240] / 255
    expected = load_network(model.spec.encoders[0])(film_input[None])["tokens"].numpy()
    assert np.corrcoef(expected.ravel(), model.encode(film_input).ravel())[0, 1] > 0.995


@pytest.mark.parametrize("role", ["eraser", "gate", "lungs", "film"])
def test_exported_heads_agree_with_keras(role, models, film_input):
    model = models[role]
    inputs = model.encode(film_input)
    outputs = model.network(inputs)
    for name, expected in load_network(model.spec.network)(inputs[None]).items():
        np.testing.assert_allclose(outputs[name], expected[0], atol=1e-3)


def test_each_lesion_map_is_grad_cam(models, film_input):
    tokens = models["film"].encode(film_input)
    cams = np.maximum(models["film"].network(tokens)["cams"], 0)
    network = load_network("film")
    feature_layer = network.get_layer("features").output
    features = keras.Model(network.input, feature_layer)(tokens[None])
    classifier = keras.Model(feature_layer, network.output["logits"])
    active_channels = np.flatnonzero(cams.max(axis=(0, 1)))
    assert len(active_channels) >= 2
    for channel in active_channels:
        expected = compute_grad_cam(features, lambda f, channel=channel: classifier(f)[:, channel])
        cam = cams[..., channel]
        np.testing.assert_allclose(cam / cam.max(), expected, atol=1e-3)


def test_the_dense_heads_map_is_grad_cam():
    keras.utils.set_random_seed(0)
    head, features = DenseHead([16, 8], [0.5, 0.5]), tf.random.normal((1, 4, 4, 6))
    cam = head(features)[1].numpy()[0]
    expected = compute_grad_cam(features, lambda f: head(f)[0])
    np.testing.assert_allclose(cam / cam.max(), expected, atol=1e-4)
