"""Uses a PulseAudio null sink. Each test has its own process, since Qt connects only once."""

import os
import shutil
import subprocess
import tempfile
import time
import wave
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from support.commands import start_python
from support.paths import SELF_TEST_DIRECTORY
from support.stores import save_visits
from support.visits import create_visit

from covidnet_gui.domain.visit import get_current_time
from covidnet_gui.storage.store import Store

TONE = SELF_TEST_DIRECTORY / "tone.wav"

pytestmark = pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs pulseaudio")

SETUP_SCRIPT = """
import subprocess
from pathlib import Path
from PySide6.QtWidgets import QApplication
from support.window_driver import MainWindowDriver
application = QApplication([])
driver, audio_path = MainWindowDriver(Path(sys.argv[1])), Path(sys.argv[2])
panel, controller = driver.panel.cough, driver.window.cough_controller
"""


def run_script(steps, environment, data_directory, audio_path):
    code = f"{SETUP_SCRIPT}{steps}\ndriver.close()\nprint('done')"
    process = start_python(code, data_directory, audio_path, env=os.environ | environment)
    return process.communicate(timeout=90)[0]


@pytest.fixture
def isolated_environment():
    with tempfile.TemporaryDirectory() as directory:  # a socket's path must be short
        yield {
            "PULSE_SERVER": f"unix:{directory}/socket",
            "XDG_RUNTIME_DIR": directory,
            "HOME": directory,
        }


@pytest.fixture
def audio_server(isolated_environment):
    socket = Path(isolated_environment["HOME"], "socket")
    modules = (
        "module-null-sink sink_name=room",
        "module-remap-source master=room.monitor source_name=microphone",
        f"module-native-protocol-unix socket={socket} auth-anonymous=1",
    )
    command = [
        "pulseaudio",
        "-n",
        "--exit-idle-time=-1",
        *(f"--load={module}" for module in modules),
    ]
    with subprocess.Popen(command, env=os.environ | isolated_environment) as daemon:
        while not socket.exists() and daemon.poll() is None:
            time.sleep(0.05)
        yield isolated_environment
        daemon.terminate()


def test_play_and_seek(audio_server, data_directory, tmp_path):
    with wave.open(str(tmp_path / "four-seconds.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes((np.sin(np.arange(64_000) / 6) * 9000).astype(np.int16).tobytes())
    steps = """
driver.drop(audio_path)
driver.press("P")
driver.wait_until(lambda: panel.view.position_seconds > 0.3)
driver.click(panel.view)
assert controller.player and 1.5 < panel.view.position_seconds < 2.5
driver.wait_until(lambda: not controller.player)
assert not driver.messages
"""
    assert (
        run_script(steps, audio_server, data_directory, tmp_path / "four-seconds.wav") == "done\n"
    )


def test_record(audio_server, data_directory):
    steps = """
driver.press("Ctrl+R")
assert "arm's length" in panel.detail.text()
player = subprocess.Popen(["sh", "-c", 'for n in 1 2 3; do paplay -d room "$0"; done', audio_path])
driver.wait_until(lambda: panel.level_meter.value() > 50)
driver.wait_until(lambda: player.poll() is not None)
driver.press("Ctrl+R")
from covidnet_gui.cough import mel
power = mel.compute_mel_power(driver.visit.primary_recording.analysis.samples)
assert abs(power.sum(axis=0).argmax() - mel.get_band_index(440)) <= 1
assert not Path(driver.visit.cough_result.file).exists()
"""
    assert run_script(steps, audio_server, data_directory, TONE) == "done\n"


def test_recording_on_an_earlier_day_starts_a_new_visit(audio_server, data_directory):
    created_at = get_current_time() - timedelta(days=40)
    store = Store(data_directory)
    save_visits(store, create_visit(name="Ada", created_at=created_at))
    store.close()
    steps = """
driver.select_row("Ada")
earlier_visit = driver.visit
driver.press("Ctrl+R")
player = subprocess.Popen(["sh", "-c", 'for n in 1 2 3; do paplay -d room "$0"; done', audio_path])
driver.wait_until(lambda: panel.level_meter.value() > 50)
driver.wait_until(lambda: player.poll() is not None)
driver.press("Ctrl+R")
assert driver.visit.is_from_today and driver.visit.patient == earlier_visit.patient
assert len(driver.visit.recordings) == 1 and not driver.visit.films
(stored_visit,) = driver.workspace.session.earlier_visits
assert stored_visit.files.keys() == earlier_visit.files.keys()
"""
    assert run_script(steps, audio_server, data_directory, TONE) == "done\n"


def test_discarded_recording_is_reported(audio_server, data_directory):
    steps = """
driver.press("Ctrl+R")
driver.press("Ctrl+N")
driver.wait_until(lambda: driver.messages)
assert "discarded" in driver.messages[0] and not controller.recorder and driver.visit.is_blank
"""
    assert run_script(steps, audio_server, data_directory, TONE) == "done\n"


def test_missing_device_changes_nothing(isolated_environment, data_directory):
    steps = """
driver.drop(audio_path)
visit = driver.visit
driver.press("Ctrl+R")
driver.press("P")
assert "No microphone" in driver.messages[0] and "No speaker" in driver.messages[1]
assert driver.visit == visit and panel.view.isVisible()
"""
    assert run_script(steps, isolated_environment, data_directory, TONE) == "done\n"
