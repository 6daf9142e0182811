"""Each X-ray preset, at a tiny size, on drawn chests."""

import json

import cv2
import numpy as np
import pytest
from support.commands import run_analyze, run_cli
from support.phantoms import draw_phantom, write_phantoms

from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.training.xray import classifier, support_heads
from covidnet_gui.xray.model_runner import ModelRunner
from covidnet_gui.xray.preprocessing import crop_and_resize
from covidnet_gui.xray.segmentation import find_lungs


def train_preset(preset, data, output_directory, effort):
    assert (
        run_cli("train", preset, "--data", data, "--out", output_directory, "--effort", effort) == 0
    )
    return output_directory


@pytest.fixture(scope="module")
def phantom_models(phantom_data, tmp_path_factory):
    """The three presets share one cache, so they use one effort."""
    model_directory = tmp_path_factory.mktemp("trained")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classifier, "STEP_COUNT", 8000)
        patch.setattr(support_heads, "LUNGS_STEP_COUNT", 8000)
        patch.setattr(support_heads, "GATE_STEP_COUNT", 12_000)
        for preset in ("gate", "lungs", "film"):
            train_preset(preset, phantom_data, model_directory, 0.015)
    return model_directory


def test_trained_models_find_a_drawn_opacity(phantom_models, tmp_path, capsys):
    cv2.imwrite(tmp_path / "abnormal.png", draw_phantom(100, (0.7, 0.48))[0])
    cv2.imwrite(tmp_path / "normal.png", draw_phantom(101)[0])
    arguments = "--models", phantom_models, "--xray"
    status, output = run_analyze(capsys, *arguments, tmp_path / "abnormal.png")
    assert status == 0 and output["xray"]["outcome"] in FLAGGED_OUTCOMES
    region = output["xray"]["regions"][0]
    assert region["peak"] == pytest.approx((0.7, 0.48), abs=0.08)
    assert (region["zone"], region["finding"]) == ("left middle", "opacity")
    assert output["xray"]["extent"]["left"] > output["xray"]["extent"]["right"]
    assert list(output["xray"]["findings"]) == ["opacity"]
    assert output["xray"]["cardiothoracic_ratio"] is None  # the data has no heart masks
    assert output["models"].endswith("for cough, eraser, listener")
    _, output = run_analyze(capsys, *arguments, tmp_path / "normal.png")
    assert (output["xray"]["outcome"], output["xray"]["regions"]) == ("normal", [])
    assert (phantom_models / "curves" / "film.png").exists()


def test_evaluate_reports_on_trained_models(phantom_models, phantom_data, tmp_path):
    assert run_cli("evaluate", phantom_data, "--models", phantom_models, "--out", tmp_path) == 0
    estimates = json.loads((tmp_path / "figures.json").read_text())["Films, test"]
    assert {e["name"]: e["counts"] for e in estimates}["wrong images refused"] == "1/1"
    assert "data:image/png" in (tmp_path / "report.html").read_text()


def test_each_hospital_is_left_out_in_turn(tmp_path, monkeypatch):
    hospitals_by_sampler = []
    create_film_sampler = classifier.create_film_sampler

    def record_hospitals(films, *arguments):
        if films[0].film.sample.split == "train":
            hospitals_by_sampler.append({encoded.film.sample.hospital[-1] for encoded in films})
        return create_film_sampler(films, *arguments)

    monkeypatch.setattr(classifier, "create_film_sampler", record_hospitals)
    model_directory = train_preset("film", write_phantoms(tmp_path, 3), tmp_path / "out", 0.002)
    assert hospitals_by_sampler == [{"0", "1", "2"}, {"1", "2"}, {"0", "2"}, {"0", "1"}]
    report = (model_directory / "leave-one-hospital-out.md").read_text()
    assert all(f"## hospital-{index}" in report for index in range(3))


def test_the_blanked_control_cannot_see_inside_the_lungs(phantom_data, tmp_path):
    models = ModelRegistry(train_preset("film-blanked", phantom_data, tmp_path, 0.002))
    film, lung_mask = (cv2.resize(image, (224, 224)) for image in draw_phantom(1))
    lungs = find_lungs(lung_mask - 127.0)
    clear, opaque = (
        ModelRunner(models, image).run("film", lungs)["cams"]
        for image in (film, cv2.resize(draw_phantom(1, (0.3, 0.46))[0], (224, 224)))
    )
    assert clear.any() and np.array_equal(clear, opaque)


def test_the_cause_model_shares_the_film_models_encoder(phantom_data, tmp_path):
    models = ModelRegistry(train_preset("child-cause", phantom_data, tmp_path, 0.002))
    assert models["cause"].encoders == models["film"].encoders
    outputs = ModelRunner(models, crop_and_resize(draw_phantom(300)[0])[0]).run("cause")
    assert outputs["logit"] == pytest.approx(outputs["cam"].mean(), abs=1e-4)


def test_the_eraser_learns_to_find_a_line(phantom_data, tmp_path):
    detector = ModelRegistry(train_preset("eraser", phantom_data, tmp_path, 0.1))["eraser"]
    plain = draw_phantom(200)[0][16:240, 16:240]
    annotated = cv2.line(plain.copy(), (50, 80), (70, 130), 255, 2)
    logits = detector(annotated / 255)["ink"]
    is_line = annotated != plain
    assert np.median(logits[is_line]) > 0 > np.quantile(logits[~is_line], 0.99)
