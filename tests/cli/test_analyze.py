import pytest
from support.commands import run_analyze, run_cli
from support.paths import SELF_TEST_DIRECTORY
from support.pdf_text import contains_text

RAMP_PATH = SELF_TEST_DIRECTORY / "ramp.png"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--spo2 89", "emergency"),
        ("--spo2 97 --respiratory-rate 18 --age 40", "routine"),
        ("--respiratory-rate 31 --age 40", "emergency"),
        ("--respiratory-rate 45 --age 0.5", "routine"),
        ("--respiratory-rate 50 --age 0.5", "soon"),
        ("--temperature 38.2 --age 0", "emergency"),
        ("--danger-sign unable-to-drink", "emergency"),
        ("--symptom night_sweats --sex Female", "soon"),
    ],
)
def test_vital_signs_alone_give_a_priority(capsys, arguments, expected):
    status, output = run_analyze(capsys, *arguments.split())
    assert (status, output["priority"], output["xray"]) == (0, expected, None)


@pytest.mark.parametrize(
    "arguments",
    [
        *("--spo2 101", "--spo2 0", "--spo2 0.95", "--spo2 nan", "--respiratory-rate 0"),
        *("--respiratory-rate 400", "--temperature 98.6", "--age -1", "--age inf"),
        *("--sex x", "--danger-sign x", "--symptom x"),
    ],
)
def test_impossible_value_is_a_usage_error(capsys, arguments):
    assert run_cli("analyze", "--xray", RAMP_PATH, *arguments.split()) == 2
    output = capsys.readouterr()
    assert output.out == ""
    assert f"{arguments.split()[0]} must be" in output.err


@pytest.mark.parametrize("arguments", ["--age 40", "--spo2 95 --dicom-out results"])
def test_missing_input_is_a_usage_error(arguments):
    assert run_cli("analyze", *arguments.split()) == 2


def test_unreadable_film_does_not_hide_an_emergency(capsys, tmp_path):
    assert run_cli("analyze", "--xray", tmp_path / "missing.png", "--spo2", 80) == 1
    assert capsys.readouterr().out.splitlines()[:2] == [
        "Emergency: low oxygen (SpO₂ 80%)",
        "Model: No result: the X-ray file could not be read",
    ]


def test_missing_profile_is_an_error(capsys, tmp_path):
    assert run_cli("analyze", "--xray", RAMP_PATH, "--profile", tmp_path / "profile.json") == 1
    assert "profile" in capsys.readouterr().err


def test_report_replaces_a_file_only_with_overwrite(qapp, tmp_path):
    (path := tmp_path / "report.pdf").write_text("existing")
    arguments = "analyze", "--xray", RAMP_PATH, "--report", path, "--age", 0.25, "--sex", "male"
    assert run_cli(*arguments) == 2
    assert path.read_text() == "existing"
    assert run_cli(*arguments, "--overwrite") == 1
    assert all(contains_text(path.read_bytes(), text) for text in ("No result", "3 months", "Male"))


def test_report_never_replaces_its_input(tmp_path):
    path = RAMP_PATH.copy_into(tmp_path)
    assert run_cli("analyze", "--xray", path, "--report", path, "--overwrite") == 2
    assert path.read_bytes() == RAMP_PATH.read_bytes()
