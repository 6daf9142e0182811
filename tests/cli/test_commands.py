import csv
import json
import shutil
import signal
import sys
import time

import pytest
from support.commands import run_analyze, run_cli, start_python
from support.paths import SELF_TEST_DIRECTORY, get_pydicom_sample, get_shared_path

from covidnet_gui.common import crash_log, resources
from covidnet_gui.domain.xray_result import FLAGGED_OUTCOMES


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["RG1_UNCI.dcm", "RG1_UNCR.dcm", "RG1_J2KI.dcm", "RG1_J2KR.dcm"])
def test_abnormal_film_is_flagged(capsys, name):
    status, document = run_analyze(capsys, "--xray", get_pydicom_sample(name))
    assert status == 0
    assert document["xray"]["outcome"] in FLAGGED_OUTCOMES and document["xray"]["regions"]


def test_analyze_scores_both_inputs_and_stores_nothing(capsys, cough, data_directory):
    film = get_shared_path("files/dicom/chest/rsna-00436515.dcm")
    status, document = run_analyze(capsys, "--xray", film, "--cough", cough)
    assert status == 0
    assert document["xray"]["outcome"] in FLAGGED_OUTCOMES and document["xray"]["regions"]
    assert document["cough"]["coughs"] and 0 < document["cough"]["probability"] < 1
    assert not data_directory.exists()


def test_missing_file_gives_an_error_and_no_score(capsys, tmp_path):
    status, document = run_analyze(capsys, "--xray", tmp_path / "gone.png")
    assert (status, document["cough"], document["xray"]["probabilities"]) == (1, None, None)
    assert document["xray"]["reason_code"] == "file.not_found"
    assert document["xray"]["outcome"] == "error" and document["headline"].startswith("No result")


@pytest.mark.parametrize(
    "arguments",
    [
        ["analyze"],
        ["analyse"],
        ["batch", SELF_TEST_DIRECTORY, "--out", "a.txt"],
        ["train", "x"],
        ["--nonsense"],
    ],
)
def test_usage_error_exits_with_2(arguments):
    try:
        status = run_cli(*arguments)
    except SystemExit as exit:
        status = exit.code
    assert status == 2


def test_commands_load_neither_qt_nor_tensorflow(tmp_path):
    (tmp_path / "normal").mkdir()
    shutil.copy(SELF_TEST_DIRECTORY / "ramp.png", tmp_path / "normal")
    code = """
from covidnet_gui.cli import main
input_directory = sys.argv[1]
main(["analyze", "--xray", input_directory + "/normal/ramp.png"]), main(["train", "--list"])
main(["evaluate", input_directory, "--out", input_directory + "/out"])
print({"PySide6", "tensorflow", "keras", "librosa"} & sys.modules.keys())
"""
    assert start_python(code, tmp_path).communicate()[0].endswith("set()\n")
    assert (tmp_path / "out" / "report.html").exists()


@pytest.fixture
def input_directory(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    for source, name in (("ramp.png", "a.png"), ("tone.wav", "a.wav"), ("tone.mp3", "deep/a.png")):
        shutil.copy(SELF_TEST_DIRECTORY / source, tmp_path / "in" / name)
    (tmp_path / "in" / "notes.txt").write_text("notes")
    return tmp_path / "in"


def test_batch_gives_each_file_a_line_by_its_content(input_directory, tmp_path):
    assert run_cli("batch", input_directory, "--out", tmp_path / "out.jsonl") == 1
    outcomes = [
        [line[key] and line[key]["outcome"] for key in ("xray", "cough")]
        for line in read_json_lines(tmp_path / "out.jsonl")
    ]
    assert outcomes == [
        ["unsuitable", None],
        [None, "unsuitable"],
        ["error", None],
        [None, "unsuitable"],
    ]


def test_batch_pairs_by_stem_and_renames_an_existing_table(input_directory, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    run_cli("batch", input_directory, "--pair", "--out", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [bool(row["xray_file"] and row["cough_file"]) for row in rows] == [True, False, False]
    assert (tmp_path / "out-earlier-1.csv").read_text() == "earlier"


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_interrupted_batch_keeps_its_lines(tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(2000):
        shutil.copy(SELF_TEST_DIRECTORY / "tone.wav", tmp_path / "in" / f"{index}.wav")
    output_path = tmp_path / "out.jsonl"
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "from covidnet_gui.cli import main; sys.exit(main())"
    )
    process = start_python(code, "batch", tmp_path / "in", "--out", output_path)
    while process.poll() is None and not (output_path.exists() and output_path.stat().st_size):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130 and 0 < len(read_json_lines(output_path)) < 2000


@pytest.mark.parametrize("defect", ["damaged", "missing"])
def test_damaged_or_missing_model_gives_no_verdict(defect, tmp_path, capsys, monkeypatch):
    model_directory = shutil.copytree(
        resources.MODEL_DIRECTORY, tmp_path / "m", ignore=lambda *_: ["listener.tflite"]
    )
    if defect == "damaged":
        (model_directory / "listener.tflite").write_bytes(b"other bytes")
    monkeypatch.setattr(resources, "MODEL_DIRECTORY", model_directory)
    assert run_cli("analyze", "--cough", SELF_TEST_DIRECTORY / "tone.wav", "--json") == 1
    captured = capsys.readouterr()
    assert not captured.out and f"listener.tflite is {defect}" in captured.err


def test_crash_log_omits_the_exception_message():
    name = "Secret" + "name"
    try:
        raise ValueError(name)
    except ValueError as error:
        crash_log.log_exception(error)
    log = crash_log.get_log_path().read_text()
    assert "ValueError" in log and "test_crash_log" in log and name not in log


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no libraries")
def test_missing_library_names_its_package(monkeypatch, capsys):
    monkeypatch.setattr(
        "covidnet_gui.rendering.qt_platform.GUI_LIBRARIES", {"libabsent.so.1": "libabsent1"}
    )
    assert run_cli() == 1
    assert "apt install libabsent1" in capsys.readouterr().err
