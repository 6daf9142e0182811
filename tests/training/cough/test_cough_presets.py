"""Each cough preset, at tiny size, on synthetic audio."""

import csv
import json
import shutil

import numpy as np
import pytest
from support.audio_files import synthesize_bursts, synthesize_tone, write_audio_dataset, write_wav
from support.commands import run_cli
from support.torch_files import create_cnn14_state, write_zip_checkpoint

import covidnet_gui.training.layers  # noqa: F401  (sets TensorFlow's options)

# isort: split
import keras

from covidnet_gui.cough import mel
from covidnet_gui.cough.pipeline import analyze_cough_file
from covidnet_gui.inference.manifest import ModelManifest
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.training.cough import ablation

ONSETS = [0.4, 1.3, 2.2]


@pytest.fixture(scope="module")
def data_directory_with_audio(tmp_path_factory):
    return write_audio_dataset(tmp_path_factory.mktemp("audio"))


@pytest.fixture(scope="module")
def run_preset(data_directory_with_audio, tmp_path_factory):
    work_directory = tmp_path_factory.mktemp("work")

    def run(preset, output_directory, *options):
        arguments = "--data", data_directory_with_audio, "--work", work_directory, *options
        return run_cli("train", preset, "--out", output_directory, *arguments)

    return run


@pytest.fixture(scope="module")
def detector_directory(run_preset, tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("detector")
    assert run_preset("listener", output_directory, "--effort", 0.04) == 0
    return output_directory


@pytest.fixture
def output_directory(detector_directory, tmp_path):
    return shutil.copytree(detector_directory, tmp_path / "models")


def analyze_samples(model_directory, samples):
    path = write_wav(model_directory / "input.wav", samples)
    return analyze_cough_file(path, ModelRegistry(model_directory))


def analyze_both_classes(model_directory):
    """Return the analyses of a negative and of a positive that are not in the data set."""
    return [
        analyze_samples(model_directory, synthesize_bursts(ONSETS, 3, frequency_hz, seed=99))
        for frequency_hz in (600, 1800)
    ]


def test_the_detector_learns_the_marked_onsets(output_directory):
    result = analyze_samples(output_directory, synthesize_bursts(ONSETS, 3, seed=99)).result
    assert [start for start, _ in result.coughs] == pytest.approx(ONSETS, abs=0.15)
    tone_result = analyze_samples(output_directory, synthesize_tone(32_000, 700)).result
    assert tone_result.outcome == "unsuitable"


def test_the_scorer_learns_and_shows_the_pitch(run_preset, output_directory):
    assert run_preset("cough", output_directory) == 0
    negative, positive = analyze_both_classes(output_directory)
    assert negative.result.probability < 0.4 and positive.result.probability > 0.6
    assert positive.result.accuracy > 0.9 and positive.result.external_auc[0] > 0.9
    peak_band = positive.heatmap.max(axis=1).argmax() * mel.BAND_COUNT / len(positive.heatmap)
    assert peak_band == pytest.approx(mel.get_band_index(1800), abs=4)


def test_the_external_split_is_scored_but_not_fitted(
    data_directory_with_audio, output_directory, tmp_path
):
    data_directory = shutil.copytree(data_directory_with_audio, tmp_path / "audio")
    with (data_directory / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))
    with (data_directory / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(
            row | {"split": "external"} if row["source"] == "south" else row for row in rows
        )
    assert run_cli("train", "cough-svm", "--data", data_directory, "--out", output_directory) == 0
    spec = ModelManifest.read(output_directory).roles["cough"]
    assert spec.sample_counts == {"north": 12}
    assert spec.reliability["figures"]["on a corpus left out"][1]["name"] == "AUC inside south"
    negative, positive = analyze_both_classes(output_directory)
    assert negative.result.probability < positive.result.probability


def test_the_papers_network_trains_and_is_evaluated(
    run_preset, data_directory_with_audio, output_directory, tmp_path, monkeypatch
):
    assert run_preset("paper-cough", output_directory, "--effort", 0.002) == 0
    monkeypatch.setattr("covidnet_gui.evaluation.cough_metrics.SCENE_COUNT", 2)
    options = "--models", output_directory, "--out", tmp_path
    assert run_cli("evaluate", data_directory_with_audio, *options) == 0
    figures = json.loads((tmp_path / "figures.json").read_text())["Coughs, test"]
    counts = {figure["name"]: figure["counts"] for figure in figures}
    assert (counts["coughs refused"], counts["breathing refused"]) == ("0/8", "2/2")
    assert counts["mean AUC inside the sources"] == "4 against 4"


def test_the_ablation_writes_a_row_for_each_trial(run_preset, output_directory, monkeypatch):
    def build_tiny_teacher(*_):
        window = keras.Input((mel.WINDOW_FRAMES, mel.BAND_COUNT), name="window")
        tokens = keras.layers.Reshape((1, mel.WINDOW_STEPS, -1))(window)
        return keras.Model(window, {"tokens": keras.layers.Dense(8)(tokens)})

    monkeypatch.setattr(ablation, "build_audio_encoder", build_tiny_teacher)
    monkeypatch.setattr(ablation, "SEED_COUNT", 1)
    assert run_preset("cough-ablation", output_directory) == 0
    rows = (output_directory / "cough-ablation.md").read_text().splitlines()[2:]
    assert len(rows) == 14 and all(float(row.split("|")[2]) > 0.8 for row in rows)


def test_cnn14_trains_from_the_users_checkpoint(run_preset, output_directory, tmp_path):
    checkpoint_path = write_zip_checkpoint(tmp_path / "cnn14.pth", {"model": create_cnn14_state()})
    assert run_preset("cough-cnn14", output_directory, "--checkpoint", checkpoint_path) == 0
    assert ModelManifest.read(output_directory).roles["cough"].encoders == ["cnn14-encoder"]
    negative, positive = analyze_both_classes(output_directory)
    assert negative.result.probability < positive.result.probability
    assert np.ptp(positive.heatmap, axis=0).any()


def test_cnn14_names_a_missing_or_wrong_checkpoint(run_preset, tmp_path, capsys):
    assert run_preset("cough-cnn14", tmp_path) == 2
    assert "--checkpoint" in capsys.readouterr().err
    checkpoint_path = write_zip_checkpoint(tmp_path / "other.pth", {"a": np.zeros(2, np.float32)})
    assert run_preset("cough-cnn14", tmp_path, "--checkpoint", checkpoint_path) == 1
    assert "not a CNN14" in capsys.readouterr().err
