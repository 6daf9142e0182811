"""Runs dcmtk, Orthanc and dicom3tools as peers, on free loopback ports."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from covidnet_gui.dicom.network.peers import Peer

LOOPBACK = "127.0.0.1"
TIMEOUT_SECONDS = 90


def find_program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not path:
        pytest.skip(f"needs {name}, from the package dcmtk, orthanc or dicom3tools")
    return path


def find_dcmtk_program(name):
    """pynetdicom installs programs with the same names, so look beside dcmdump."""
    return str(Path(find_program("dcmdump")).with_name(name))


def find_free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def wait_until(predicate, timeout_seconds=TIMEOUT_SECONDS):
    """Return the first truthy value of `predicate`."""
    deadline = time.monotonic() + timeout_seconds
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"still false after {timeout_seconds} s"
        time.sleep(0.05)
    return value


def is_port_open(port):
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=5):
        return True
    return False


def validate_with_dciodvfy(path):
    """Return dciodvfy's error lines."""
    process = subprocess.run([find_program("dciodvfy"), path], capture_output=True, check=False)
    lines = process.stderr.decode(errors="replace").splitlines()
    assert {"SCImage", "ComprehensiveSR", "EncapsulatedPDF"} & set(lines), lines
    return [line for line in lines if "Error" in line]


def start_scu(name, port, *arguments, calling_title="XRAY", called_title="COVIDNET"):
    """Start dcmtk's storescu or echoscu."""
    command = [find_dcmtk_program(name), "-v", "-aet", calling_title, "-aec", called_title]
    return subprocess.Popen(
        [*command, LOOPBACK, str(port), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"TCP_NODELAY": "1"},
    )


def run_scu(name, port, *arguments, **titles):
    """Return the program's log."""
    with start_scu(name, port, *arguments, **titles) as process:
        return process.communicate(timeout=TIMEOUT_SECONDS)[0]


def count_successes(storescu_log):
    return storescu_log.count("Received Store Response (Success)")


@contextmanager
def run_server_process(command, port):
    environment = os.environ | {"TCP_NODELAY": "1"}
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment
    ) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_port_open(port))
            assert process.poll() is None, f"{command[0]} exited with status {process.returncode}"
            yield
        finally:
            process.kill()


@contextmanager
def run_storescp(output_directory, *arguments, port=None):
    port = port or find_free_port()
    output_directory.mkdir(exist_ok=True)
    options = ["-od", output_directory, "--unique-filenames", *arguments]
    with run_server_process([find_dcmtk_program("storescp"), *map(str, options), str(port)], port):
        yield Peer("ARCHIVE", LOOPBACK, port)


class Orthanc:
    """An archive that knows one modality: COVIDNET, at `node_port`."""

    def __init__(self, directory, node_port):
        self.peer = Peer("ORTHANC", LOOPBACK, find_free_port())
        self._http_port = find_free_port()
        self._configuration_path = directory / "orthanc.json"
        configuration = {
            "StorageDirectory": str(directory),
            "IndexDirectory": str(directory),
            "Plugins": [],
            "RemoteAccessAllowed": False,
            "AuthenticationEnabled": False,
            "HttpPort": self._http_port,
            "HttpThreadsCount": 2,
            "DefaultEncoding": "Utf8",
            "DicomAet": self.peer.ae_title,
            "DicomPort": self.peer.port,
            "DicomCheckCalledAet": True,
            "DicomCheckModalityHost": True,
            "DicomAlwaysAllowEcho": False,
            "DicomAlwaysAllowStore": False,
            "DicomModalities": {"node": ["COVIDNET", LOOPBACK, node_port]},
        }
        self._configuration_path.write_text(json.dumps(configuration))

    @contextmanager
    def run(self):
        command = [find_program("Orthanc"), self._configuration_path]
        with run_server_process(command, self._http_port):
            wait_until(lambda: is_port_open(self.peer.port))
            yield self

    def request(self, path, data=None):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        url = f"http://{LOOPBACK}:{self._http_port}{path}"
        with opener.open(url, data, TIMEOUT_SECONDS) as response:
            return response.read()

    def upload_file(self, path):
        self.request("/instances", path.read_bytes())

    def list_series(self, study_uid):
        query = {"Level": "Series", "Query": {"StudyInstanceUID": study_uid}, "Expand": True}
        return json.loads(self.request("/tools/find", json.dumps(query).encode()))
