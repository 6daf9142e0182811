"""Runs on X11, since only that platform binds Ctrl+U, Ctrl+D and Ctrl+E in text fields."""

import os
import shutil
import subprocess

import pytest
from support.commands import start_python
from support.paths import SELF_TEST_DIRECTORY

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")

SCRIPT = """
from pathlib import Path
from PySide6.QtWidgets import QApplication
from support.scripted_analyzer import ScriptedAnalyzer
from support.window_driver import MainWindowDriver
application = QApplication([])
driver = MainWindowDriver(Path(sys.argv[1]), ScriptedAnalyzer())
driver.type_text(driver.panel.patient.name, "Ada")
driver.press("Home")
driver.press("Ctrl+D", answers=["Cancel"])
driver.press("Ctrl+U", answers=[Path(sys.argv[2])])
print(driver.visit.patient.name, len(driver.visit.recordings))
driver.close()
"""


@pytest.fixture
def display():
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1366x768x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_window_shortcuts_take_precedence_in_a_text_field(display, data_directory, tmp_path):
    environment = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "XDG_CONFIG_HOME": str(tmp_path)}
    audio_path = SELF_TEST_DIRECTORY / "tone.wav"
    process = start_python(SCRIPT, data_directory, audio_path, env=os.environ | environment)
    assert process.communicate(timeout=200)[0] == "Ada 1\n"
