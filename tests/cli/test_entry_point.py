"""Behavior that every command shares."""

import json
import os
import sys

import pytest
from support.commands import start_python
from support.paths import SELF_TEST_DIRECTORY

FILM_PATH = SELF_TEST_DIRECTORY / "ramp.png"
RUN_MAIN = "from covidnet_gui.cli import main\nsys.exit(main())"
REMOVE_STREAMS = "sys.stdin = sys.stdout = sys.stderr = sys.__stdout__ = sys.__stderr__ = None\n"


@pytest.mark.parametrize(
    ("arguments", "expected_status"),
    [
        (["--help"], 0),
        (["no-such-command", "--no-such-flag"], 2),
        (["analyze", "--xray", FILM_PATH], 1),
        (["export", "--out", "{directory}/visits.csv"], 0),
    ],
)
def test_command_needs_no_standard_streams(arguments, expected_status, data_directory, tmp_path):
    arguments = [str(argument).replace("{directory}", str(tmp_path)) for argument in arguments]
    process = start_python(REMOVE_STREAMS + RUN_MAIN, *arguments)
    assert (process.communicate()[0], process.returncode) == ("", expected_status)
    assert not (data_directory / "crash.log").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="closes descriptors after a fork")
def test_batch_writes_only_its_rows_when_the_descriptors_are_closed(data_directory, tmp_path):
    output_path = tmp_path / "results.jsonl"
    arguments = "batch", SELF_TEST_DIRECTORY / "ramp.pdf", FILM_PATH, "--out", output_path
    start_python(RUN_MAIN, *arguments, preexec_fn=lambda: os.closerange(0, 3)).communicate()
    rows = map(json.loads, output_path.read_text().splitlines())
    assert [row["xray"]["outcome"] for row in rows] == ["unsuitable"] * 2
    assert not (data_directory / "crash.log").exists()
