"""`covidnet serve` in its own process, with the bundled models, between dcmtk and Orthanc."""

import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from io import BytesIO

import numpy as np
import psutil
import pydicom
import pytest
from PIL import Image
from support.commands import run_cli
from support.dicom_peers import (
    LOOPBACK,
    TIMEOUT_SECONDS,
    Orthanc,
    count_successes,
    find_free_port,
    run_scu,
    run_storescp,
    start_scu,
    validate_with_dciodvfy,
    wait_until,
)
from support.dicom_studies import write_study_film
from support.paths import ROOT
from support.stores import load_all_visits

from covidnet_gui.storage.store import Store

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


class ServeProcess:
    def __init__(self, log_path, arguments):
        self._log_path = log_path
        with log_path.open("wb") as log:
            command = [sys.executable, ROOT / "main.py", "serve", *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def read_log(self):
        return self._log_path.read_text()

    def wait_for_log(self, text):
        wait_until(lambda: text in self.read_log() or self.process.poll() is not None)
        assert text in self.read_log()

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        return self.process.wait(TIMEOUT_SECONDS)

    def close(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start_serve(tmp_path):
    with ExitStack() as processes:

        def start(*arguments):
            serve = processes.enter_context(closing(ServeProcess(tmp_path / "log", arguments)))
            serve.wait_for_log("Ready.")
            return serve

        yield start


@pytest.fixture
def list_visits(data_directory):
    with closing(Store(data_directory)) as store:
        yield lambda: load_all_visits(store)


def relay_partial_transfer(listener, port, byte_count, is_stalled):
    """Forward `byte_count` bytes of one connection to `port`, then nothing more."""
    client = listener.accept()[0]
    with client, socket.create_connection((LOOPBACK, port)) as server:
        server.sendall(client.recv(65536))
        client.sendall(server.recv(65536))
        server.sendall(client.recv(byte_count, socket.MSG_WAITALL))
        is_stalled.set()
        with suppress(OSError):
            server.recv(1)


def test_result_reaches_an_archive_that_was_down(
    start_serve, list_visits, abnormal_film_path, tmp_path
):
    port, source = find_free_port(), pydicom.dcmread(abnormal_film_path)
    archive = Orthanc(tmp_path, port)
    arguments = "--port", port, "--allow", "XRAY", "--send-to", archive.peer
    serve = start_serve(*arguments)
    connections = psutil.Process(serve.process.pid).net_connections()
    assert [tuple(connection.laddr) for connection in connections] == [(LOOPBACK, port)]
    assert count_successes(run_scu("storescu", port, "-xw", abnormal_film_path)) == 1
    serve.wait_for_log("A result is waiting")
    assert serve.stop() == 0
    logs = serve.read_log()

    with archive.run():
        serve = start_serve(*arguments)
        serve.wait_for_log("Sent a result")
        series = archive.list_series(source.StudyInstanceUID)
        instances = {item["MainDicomTags"]["Modality"]: item["Instances"][0] for item in series}
        assert (len(series), set(instances)) == (3, {"OT", "SR", "DOC"})
        for modality, instance in instances.items():
            (tmp_path / modality).write_bytes(archive.request(f"/instances/{instance}/file"))
            assert validate_with_dciodvfy(tmp_path / modality) == []
        assert archive.request(f"/instances/{instances['DOC']}/pdf").startswith(b"%PDF")
        preview = Image.open(BytesIO(archive.request(f"/instances/{instances['OT']}/preview")))
        assert np.array_equal(preview, pydicom.dcmread(tmp_path / "OT").pixel_array)

    assert count_successes(run_scu("storescu", port, tmp_path / "OT")) == 1
    assert "Not Recognized" in run_scu("storescu", port, tmp_path / "OT", calling_title="OTHER")
    assert serve.stop(signal.SIGINT) == 0
    (visit,) = list_visits()
    assert (len(visit.films), visit.pending_files) == (1, ())
    assert visit.patient.patient_id == source.PatientID
    assert visit.xray_result.outcome != "normal"
    for value in (source.PatientID, source.PatientName.family_name, source.SOPInstanceUID):
        assert value not in logs + serve.read_log()


def test_kill_in_mid_transfer_keeps_exactly_the_answered_films(start_serve, list_visits, tmp_path):
    port = find_free_port()
    paths = [write_study_film(tmp_path / f"{index}.dcm", size=512) for index in range(5)]
    serve = start_serve("--port", port, "--allow", "XRAY")
    senders = [start_scu("storescu", port, path) for path in paths[:4]]
    assert [count_successes(sender.communicate()[0]) for sender in senders] == [1] * 4

    is_stalled = threading.Event()
    with socket.create_server((LOOPBACK, 0)) as relay:
        arguments = relay, port, paths[4].stat().st_size // 2, is_stalled
        threading.Thread(target=relay_partial_transfer, args=arguments, daemon=True).start()
        sender = start_scu("storescu", relay.getsockname()[1], paths[4])
        assert is_stalled.wait(TIMEOUT_SECONDS)
        serve.stop(signal.SIGKILL)
        assert count_successes(sender.communicate(timeout=TIMEOUT_SECONDS)[0]) == 0
    assert len(list_visits()) == 4

    start_serve("--port", port, "--allow", "XRAY")
    assert count_successes(run_scu("storescu", port, *paths)) == 5
    wait_until(lambda: not any(visit.pending_files for visit in list_visits()))
    assert [len(visit.films) for visit in list_visits()] == [1] * 5


def test_signal_stops_serve_while_peers_are_silent(start_serve, tmp_path):
    port = find_free_port()
    with socket.create_server((LOOPBACK, 0)) as archive:
        archive.settimeout(TIMEOUT_SECONDS)
        peer = f"ARCHIVE@{LOOPBACK}:{archive.getsockname()[1]}"
        serve = start_serve("--port", port, "--allow", "XRAY", "--send-to", peer)
        assert count_successes(run_scu("storescu", port, write_study_film(tmp_path / "a"))) == 1
        with archive.accept()[0], socket.create_connection((LOOPBACK, port)):
            assert serve.stop() == 0
    assert serve.read_log().endswith("Stopped.\n")
    assert "Traceback" not in serve.read_log()


def test_watched_film_is_sent_with_no_listening_socket(start_serve, abnormal_film_path, tmp_path):
    (tmp_path / "exports").mkdir()
    (tmp_path / "exports" / "IM0001").write_bytes(abnormal_film_path.read_bytes())
    with run_storescp(tmp_path / "archive") as peer:
        serve = start_serve("--watch", tmp_path / "exports", "--send-to", peer)
        serve.wait_for_log("Sent a result")
    connections = psutil.Process(serve.process.pid).net_connections()
    assert psutil.CONN_LISTEN not in [connection.status for connection in connections]
    assert len(list((tmp_path / "archive").iterdir())) == 3


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((), "--allow"),
        (("--port", "70000"), "70000"),
        (("--port", "0", "--allow", "XRAY"), "from 1 to 65535"),
        (("--bind", "everywhere"), "not an IP address"),
        (("--allow", "A" * 17), "not an AE title"),
        (("--send-to", "PACS"), "TITLE@HOST:PORT"),
        (("--watch", "no/such/directory"), "--watch"),
        (("--allow", "XRAY", "--tls-ca", "ca.pem"), "--tls-certificate"),
    ],
)
def test_invalid_arguments_are_usage_errors(capsys, arguments, expected):
    assert run_cli("serve", *arguments) == 2
    assert expected in capsys.readouterr().err
