"""Measures the DICOM node on loopback, and prints Markdown rows. For Linux, with dcmtk.

python -m benchmarks.dicom_node FILM [--counts 500 5000]
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from statistics import median

import cv2
import numpy as np
import psutil
from pydicom import Dataset, uid

from covidnet_gui.dicom.network.peers import AllowedCaller, Peer
from covidnet_gui.services.dicom_node.settings import NodeSettings, save_settings
from covidnet_gui.xray.loader import load_radiograph

ROOT = Path(__file__).resolve().parent.parent
LOOPBACK = "127.0.0.1"
OBJECTS_PER_RESULT = 3
BURST_FILM_SIZE = 1024
LARGE_FILM_SIZE = 3000
LATENCY_SAMPLE_COUNT = 5
FILMS_PER_ASSOCIATION = 500
PROGRESS_TIMEOUT_SECONDS = 300
PEER_ENVIRONMENT = os.environ | {"TCP_NODELAY": "1"}

type Row = tuple[str, str]


def find_dcmtk_program(name: str) -> Path:
    """pynetdicom installs programs with the same names, so look beside dcmdump."""
    return Path(shutil.which("dcmdump") or sys.exit("Install dcmtk.")).with_name(name)


def find_free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def write_films(source_path: Path, size: int, count: int) -> Iterator[list[Path]]:
    """Write DX films, each of another patient."""
    pixels = cv2.resize(load_radiograph(source_path).pixels, (size, size)).astype(np.uint16)
    noise = np.random.default_rng(0).integers(16, size=pixels.shape, dtype=np.uint16)
    dataset = Dataset()
    dataset.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dataset.Modality = "DX"
    if size == BURST_FILM_SIZE:  # 8 bits, so that a store of 5,000 films fits on the disk
        dataset.set_pixel_data(pixels.astype(np.uint8), "MONOCHROME2", 8)
    else:
        dataset.set_pixel_data(pixels * 16 + noise, "MONOCHROME2", 12)
    with tempfile.TemporaryDirectory() as directory:
        paths = [Path(directory, f"{index}.dcm") for index in range(count)]
        for path in paths:
            for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
                setattr(dataset, keyword, uid.generate_uid())
            dataset.PatientID = dataset.PatientName = os.urandom(6).hex()
            dataset.save_as(path, enforce_file_format=True)
        yield paths


class Archive:
    """storescp, which discards each object after counting it."""

    def __init__(self) -> None:
        self.peer = Peer("ARCHIVE", LOOPBACK, find_free_port())
        self._received = threading.Semaphore(0)
        self.process = subprocess.Popen(
            [find_dcmtk_program("storescp"), "-v", "--ignore", str(self.peer.port)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=PEER_ENVIRONMENT,
        )
        threading.Thread(target=self._count_results, daemon=True).start()

    def wait_for_results(self, count: int) -> None:
        for _ in range(count):
            if not self._received.acquire(timeout=PROGRESS_TIMEOUT_SECONDS):
                raise TimeoutError(f"No result arrived for {PROGRESS_TIMEOUT_SECONDS} s.")

    def _count_results(self) -> None:
        object_count = 0
        for line in self.process.stdout:
            object_count += "Received Store Request" in line
            if "Association Received" in line:  # an aborted association is retried whole
                object_count = 0
            elif "Association Release" in line and object_count == OBJECTS_PER_RESULT:
                self._received.release()


class Node:
    """`serve`, or the window, in another process."""

    def __init__(self, process: subprocess.Popen[str], port: int, archive: Archive) -> None:
        self.process, self.port, self.archive = process, port, archive

    def send_films(self, paths: Sequence[Path]) -> int:
        """Return the number of success responses."""
        command = [find_dcmtk_program("storescu"), "-v", "-aet", "XRAY", "-aec", "COVIDNET"]
        return subprocess.run(
            [*command, LOOPBACK, str(self.port), *paths],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=PEER_ENVIRONMENT,
            check=True,
        ).stdout.count("Received Store Response (Success)")

    def measure_round_trip(self, path: Path) -> float:
        started_at = time.perf_counter()
        self.send_films([path])
        self.archive.wait_for_results(1)
        return time.perf_counter() - started_at


@contextmanager
def run_node(*arguments: str) -> Iterator[Node]:
    archive, port = Archive(), find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        callers = (AllowedCaller("XRAY"),)
        save_settings(
            Path(directory),
            NodeSettings(is_enabled=True, port=port, allowed_callers=callers, archive=archive.peer),
        )
        display = {} if "DISPLAY" in os.environ else {"QT_QPA_PLATFORM": "offscreen"}
        process = subprocess.Popen(
            [sys.executable, "-m", *arguments],
            cwd=ROOT,
            env=os.environ | display | {"COVIDNET_DATA": directory},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        try:
            deadline = time.monotonic() + PROGRESS_TIMEOUT_SECONDS
            while not psutil.Process(process.pid).net_connections():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{arguments} did not start to listen.")
                time.sleep(0.2)
            yield Node(process, port, archive)
        finally:
            for child in (process, archive.process):
                child.kill()
                child.wait()


def measure_latency(source_path: Path) -> Iterator[Row]:
    with (
        write_films(source_path, LARGE_FILM_SIZE, 1 + LATENCY_SAMPLE_COUNT) as paths,
        run_node("covidnet_gui", "serve") as node,
    ):
        first, *later = map(node.measure_round_trip, paths)
    yield (
        "A 3000 x 3000 film, from sending it until its results are in the archive (target 2 s)",
        f"{median(later):.2f} s, median of {len(later)}; {first:.2f} s for the first film",
    )


def measure_bursts(source_path: Path, counts: Sequence[int]) -> Iterator[Row]:
    """Each count is cumulative, in one process."""
    with run_node("covidnet_gui", "serve") as node:
        for sent_count, count in zip([0, *counts], counts, strict=False):
            success_count, receiving_seconds, total_seconds = 0, 0.0, 0.0
            for batch in batched(range(sent_count, count), FILMS_PER_ASSOCIATION, strict=False):
                with write_films(source_path, BURST_FILM_SIZE, len(batch)) as paths:
                    started_at = time.perf_counter()
                    success_count += node.send_films(paths)
                    receiving_seconds += time.perf_counter() - started_at
                    node.archive.wait_for_results(len(paths))
                    total_seconds += time.perf_counter() - started_at
            if not sent_count:
                yield (
                    f"`serve`, a burst of {count:,} films of 1024 x 1024",
                    f"{success_count:,} stored and answered in {receiving_seconds:.0f} s; "
                    f"every result in the archive after {total_seconds:.0f} s",
                )
            # Without the libraries' pages, whose eviction by the kernel would hide a leak.
            memory = psutil.Process(node.process.pid).memory_info()
            mebibytes = (memory.rss - memory.shared) / 1024**2
            yield f"`serve`, anonymous memory after {count:,} films", f"{mebibytes:.0f} MiB"


def measure_window_stall(source_path: Path, count: int) -> Iterator[Row]:
    with (
        write_films(source_path, BURST_FILM_SIZE, count) as paths,
        run_node("benchmarks.dicom_window") as node,
    ):
        print("start", file=node.process.stdin, flush=True)
        node.archive.wait_for_results(node.send_films(paths))
        stall_seconds = float(node.process.communicate()[0])
    yield (
        f"The window's longest stall during a burst of {count:,} films (target 50 ms)",
        f"{stall_seconds * 1000:.0f} ms",
    )


def measure_node(source_path: Path, counts: Sequence[int] = (500, 5000)) -> Iterator[Row]:
    yield from measure_latency(source_path)
    yield from measure_window_stall(source_path, counts[0])
    yield from measure_bursts(source_path, counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path, help="a frontal chest X-ray")
    parser.add_argument("--counts", type=int, nargs="+", default=[500, 5000])
    options = parser.parse_args()
    for name, value in measure_node(options.film, options.counts):
        print(f"| {name} | {value} |", flush=True)
