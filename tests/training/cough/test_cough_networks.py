"""The bundled cough networks, the balancing weights and the calibration."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.audio_files import synthesize_bursts

import covidnet_gui.training.layers  # noqa: F401  (sets TensorFlow's options, and registers layers)

# isort: split
import keras
import tensorflow as tf

from covidnet_gui.common import resources
from covidnet_gui.cough import mel
from covidnet_gui.cough.scorer_input import pack_scorer_input
from covidnet_gui.cough.scoring import run_scorer
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.training.cough.cross_validation import assess_scorer
from covidnet_gui.training.cough.linear_scorer import CELL_COLUMN_COUNT, LinearModel
from covidnet_gui.training.cough.scorer_data import compute_balancing_weights
from covidnet_gui.training.cough.scorer_network import build_scorer_network

WINDOW = mel.normalize_window(mel.compute_mel_power(synthesize_bursts())[: mel.WINDOW_FRAMES])
COUGH_MASK = WINDOW[::2].max(axis=1) > 0.7


def load_network(name):
    return keras.saving.load_model(resources.MODEL_DIRECTORY / f"{name}.keras")


def create_sample(index, is_positive, source, date=""):
    label = "positive" if is_positive else "negative"
    return Sample(Path(f"{index}.wav"), label, True, {"source": source, "date": date})


def test_the_exports_agree_with_keras(models):
    tokens = models["listener"].encode(WINDOW)
    exact_tokens = load_network("sound-encoder")(WINDOW[None])["tokens"].numpy()
    assert np.corrcoef(exact_tokens.ravel(), tokens.ravel())[0, 1] > 0.995  # 8-bit kernels
    for role, inputs in (
        ("listener", tokens),
        ("cough", pack_scorer_input(WINDOW, tokens, COUGH_MASK)),
    ):
        exported = models[role].network(inputs)
        for name, expected in load_network(role)(inputs[None]).items():
            np.testing.assert_allclose(exported[name], expected[0], atol=1e-3)


def test_the_heatmap_is_grad_cam_and_varies_with_pitch(models):
    tokens, network = models["cough"].encode(WINDOW), load_network("cough")
    packed = tf.constant(pack_scorer_input(WINDOW, tokens, COUGH_MASK)[None])
    probe = keras.Model(
        network.input, [network.get_layer("evidence").output, network.output["logit"]]
    )
    with tf.GradientTape() as tape:
        tape.watch(packed)
        evidence, logit = probe(packed)
    weighted = tf.reduce_mean(tape.gradient(logit, evidence)) * evidence
    expected = tf.nn.relu(tf.nn.avg_pool2d(weighted[..., None], (3, 5), 1, "SAME")).numpy()[
        0, ..., 0
    ]
    cam = run_scorer(models["cough"], WINDOW, tokens, COUGH_MASK)["cam"][2:29]
    np.testing.assert_allclose(cam / cam.max(), expected / expected.max(), atol=1e-3)
    assert np.ptp(cam, axis=0).max() > 0.5 * cam.max()


def test_the_network_computes_the_fitted_logit():
    rng = np.random.default_rng(0)
    model = LinearModel(*rng.normal(size=(2, 2, 8 + CELL_COLUMN_COUNT)))
    packed = pack_scorer_input(WINDOW, rng.normal(size=(1, mel.WINDOW_STEPS, 8)), COUGH_MASK)
    features = np.stack([packed[:, :-1].mean(axis=0), packed[COUGH_MASK, :-1].mean(axis=0)])
    logit = build_scorer_network(model)(packed[None])["logit"].numpy().item()
    assert logit == pytest.approx(model.compute_logits(features[None]).item(), abs=1e-3)


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("ab"), st.integers(1, 3)), min_size=1))
def test_both_classes_weigh_the_same_in_each_source_and_month(rows):
    samples = [
        create_sample(0, label, source, f"2021-0{month}-09") for label, source, month in rows
    ]
    signed_weights = compute_balancing_weights(samples) * [1 if row[0] else -1 for row in rows]
    for stratum in {row[1:] for row in rows}:
        assert signed_weights[[row[1:] == stratum for row in rows]].sum() == pytest.approx(0)


@pytest.mark.parametrize(
    ("signals", "expected_thresholds"),
    [((0, 0), set()), ((-1, -1), set()), ((2, 0), set()), ((2, 2), {"positive", "negative"})],
)
def test_a_leaning_must_hold_in_every_corpus_left_out(signals, expected_thresholds):
    is_positive, corpora = np.arange(1200) % 2 == 1, np.arange(1200) // 600
    samples = [create_sample(i, is_positive[i], "ab"[corpora[i]]) for i in range(1200)]
    logits = np.random.default_rng(0).normal(size=1200) + np.take(signals, corpora) * is_positive
    assessment = assess_scorer(samples, np.ones(1200, bool), lambda _: logits, seed=0)
    assert assessment.thresholds.keys() == expected_thresholds
    scale, offset = assessment.calibration["logit"]
    if max(signals) <= 0:
        assert scale > 0 and np.abs(sigmoid(logits * scale + offset) - 0.5).max() < 0.1
    if expected_thresholds:
        assert assessment.reliability["accuracy"]["positive"][0] > 0.9
