"""A model directory that release 1.1.0 wrote.

Its `gate`, `lungs` and `film` presets were trained on drawn phantoms, with narrow layers and a
one-layer encoder. Only the LiteRT files are kept. The expected values are that release's output.
"""

import pytest
from support.commands import run_analyze
from support.paths import ROOT

from covidnet_gui.inference.manifest import ModelManifest

FORMAT_1_MODEL_DIRECTORY = ROOT / "tests" / "fixtures" / "format-1-models"
VERSION = "0e8fc7b0f7"


def test_the_version_is_unchanged():
    assert ModelManifest.read(FORMAT_1_MODEL_DIRECTORY).version == VERSION


@pytest.mark.parametrize(
    ("file_name", "outcome", "normal_probability"),
    [("clear.jpg", "normal", 0.81), ("patch.jpg", "abnormal", 0.003)],
)
def test_the_models_give_the_same_result(file_name, outcome, normal_probability, capsys):
    film_path = FORMAT_1_MODEL_DIRECTORY / file_name
    status, output = run_analyze(capsys, "--models", FORMAT_1_MODEL_DIRECTORY, "--xray", film_path)
    assert (status, output["models"].split()[0]) == (0, VERSION)
    assert output["xray"]["outcome"] == outcome
    assert output["xray"]["probabilities"]["normal"] == pytest.approx(normal_probability, abs=0.05)
    assert output["xray"]["findings"] == {}
    assert bool(output["xray"]["regions"]) == (outcome != "normal")
