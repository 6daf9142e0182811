"""The `paper` and `vgg16` presets, at a tiny size."""

import numpy as np
import pytest
from support.commands import run_cli

from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.training.xray import paper

# isort: split
import keras
import keras_hub

IMAGE = np.random.default_rng(0).random(paper.INPUT_SHAPE)


@pytest.fixture
def tiny_vgg(monkeypatch):
    """Replaces the ImageNet download with a narrow VGG of random weights."""
    backbone = keras_hub.models.VGGBackbone([1] * 5, [4] * 5, image_shape=(None, None, 3))
    monkeypatch.setattr(keras_hub.models.Backbone, "from_preset", lambda preset: backbone)


@pytest.mark.usefixtures("tiny_vgg")
@pytest.mark.parametrize("preset", ["paper", "vgg16"])
def test_the_preset_trains_and_exports_the_decision_rule(preset, phantom_data, tmp_path):
    arguments = "--data", phantom_data, "--out", tmp_path, "--effort", 0.0004
    assert run_cli("train", preset, *arguments) == 0
    model = ModelRegistry(tmp_path)["film"]
    outputs = model(IMAGE)
    assert model.spec.preset == preset
    assert outputs["abnormal"] == outputs["kind"].max()
    assert outputs["cam"].shape == (4, 4)
    expected = keras.saving.load_model(tmp_path / "film.keras")(IMAGE[None])
    np.testing.assert_allclose(outputs["kind"], expected["kind"][0], atol=1e-3)
