"""`calibrate` and `evaluate`, with the tiny format 1 models on drawn phantoms."""

import json
import shutil

import cv2
import pytest
from support.commands import run_analyze, run_cli, start_python
from support.paths import ROOT
from support.phantoms import draw_phantom

from covidnet_gui.evaluation import result_cache

MODEL_ARGUMENTS = ("--models", ROOT / "tests" / "fixtures" / "format-1-models")
FILMS_PER_CLASS = 32


@pytest.fixture(scope="module")
def table_path(tmp_path_factory):
    """A quarter of the abnormal films show nothing, so the default threshold misses some."""
    directory = tmp_path_factory.mktemp("clinic")
    lines = ["path,label,sex,source"]
    for index in range(2 * FILMS_PER_CLASS):
        is_abnormal = index < FILMS_PER_CLASS
        patch = (0.7, 0.48) if is_abnormal and index % 4 else None
        cv2.imwrite(directory / f"{index}.png", draw_phantom(500 + index, patch)[0])
        label = "TB" if is_abnormal else "normal"
        lines.append(f"{index}.png,{label},{'FM'[index % 2]},{'<b>' if index % 3 else 'north'}")
    (directory / "labels.csv").write_text("\n".join(lines))
    return directory / "labels.csv"


@pytest.fixture(scope="module")
def profile_path(table_path):
    """Made in another process, which shows that it does not import TensorFlow."""
    path = table_path.with_name("profile.json")
    code = (
        "from covidnet_gui.cli import main\n"
        "sys.exit(main(sys.argv[1:]) or 'tensorflow' in sys.modules)"
    )
    process = start_python(code, "calibrate", table_path, "--out", path, *MODEL_ARGUMENTS)
    output, _ = process.communicate()
    assert process.returncode == 0
    assert "specificity" in output
    return path


def evaluate(table_path, output_directory, *arguments):
    arguments = ("--out", output_directory, *MODEL_ARGUMENTS, *arguments)
    assert run_cli("evaluate", table_path, *arguments) == 0
    document = json.loads((output_directory / "figures.json").read_text())
    return {key: {f["name"]: f for f in figures} for key, figures in document.items()}


def test_evaluate_with_a_profile_reproduces_its_figures(table_path, profile_path, tmp_path):
    sensitivity = "sensitivity: abnormal films flagged or inconclusive"
    profile = json.loads(profile_path.read_text())
    assert profile["sensitivity"]["low"] < 0.9 <= profile["sensitivity"]["value"]
    # The same directory, so a cache that ignored the profile would give the first figures again.
    assert evaluate(table_path, tmp_path)["Films, all"][sensitivity]["value"] < 0.9
    figures = evaluate(table_path, tmp_path, "--profile", profile_path)["Films, all"]
    assert figures[sensitivity]["counts"] == profile["sensitivity"]["counts"]
    specificity = figures["specificity: normal films called normal"]
    assert specificity["counts"] == profile["specificity"]["counts"]
    assert profile["id"] in (tmp_path / "report.html").read_text()


def test_a_result_records_its_profile(table_path, profile_path, capsys):
    arguments = "--xray", table_path.with_name("1.png"), "--profile", profile_path
    _, output = run_analyze(capsys, *MODEL_ARGUMENTS, *arguments)
    assert output["xray"]["profile"] == json.loads(profile_path.read_text())["id"]


def test_a_profile_is_refused_for_other_models(table_path, profile_path, tmp_path, capsys):
    assert run_cli("evaluate", table_path, "--out", tmp_path, "--profile", profile_path) == 1
    assert "Calibrate again" in capsys.readouterr().err


def test_evaluate_reports_subgroups_and_resumes(table_path, tmp_path, monkeypatch):
    figures = evaluate(table_path, tmp_path)
    assert figures["Films, all: sex female"]["tuberculosis called normal"]["counts"].endswith("/16")
    page = (tmp_path / "report.html").read_text()
    assert "data:image/png" in page and "&lt;b&gt;" in page and "<b>" not in page

    cache_path = tmp_path / "findings.jsonl"
    cache_path.write_bytes(cache_path.read_bytes()[:-20])  # as after a kill
    analyzed_pairs, analyze_visits = [], result_cache.analyze_visits

    def record_pairs(pairs, models):
        analyzed_pairs.extend(pairs)
        return analyze_visits(pairs, models)

    monkeypatch.setattr(result_cache, "analyze_visits", record_pairs)
    assert evaluate(table_path, tmp_path) == figures
    assert len(analyzed_pairs) == 1


def test_calibrate_overwrites_only_when_told(table_path, profile_path, tmp_path):
    output_path = tmp_path / "profile.json"
    output_path.write_text("earlier")
    arguments = "calibrate", table_path, "--out", output_path, *MODEL_ARGUMENTS
    assert run_cli(*arguments) == 2
    assert output_path.read_text() == "earlier"
    assert run_cli(*arguments, "--overwrite") == 0
    assert output_path.read_text() == profile_path.read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("--source", "north"), 1, "Too few films"),
        (("--sensitivity", 0.99), 1, "at least 99 abnormal"),
        (("--sensitivity", 90), 2, "such as 0.9"),
        (("--sensitivity", "nan"), 2, "such as 0.9"),
    ],
)
def test_calibrate_refuses_with_the_cause(arguments, status, cause, table_path, tmp_path, capsys):
    assert run_cli("calibrate", table_path, "--out", tmp_path / "a.json", *arguments) == status
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "a.json").exists()


def test_an_unreadable_file_fails_evaluate_and_is_not_cached(table_path, tmp_path):
    shutil.copy(table_path.with_name("1.png"), tmp_path)
    (tmp_path / "2.png").write_bytes(b"not an image")
    (tmp_path / "labels.csv").write_text("path,label\n1.png,covid\n2.png,covid")
    assert run_cli("evaluate", tmp_path / "labels.csv", "--out", tmp_path, *MODEL_ARGUMENTS) == 1
    assert len((tmp_path / "findings.jsonl").read_text().splitlines()) == 1
