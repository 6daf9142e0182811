"""Runs and times child processes. For Linux."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

ROOT = Path(__file__).resolve().parent.parent

type Row = tuple[str, str]  # the measure and its result


@dataclass(frozen=True)
class Command:
    arguments: Sequence[object]
    checkout: Path = ROOT  # the source tree on PYTHONPATH
    data_directory: str = "data"

    def add_arguments(self, *arguments: object) -> Command:
        return Command((*self.arguments, *arguments), self.checkout, self.data_directory)


@dataclass(frozen=True)
class Measurement:
    started_at: float
    seconds: float
    peak_mebibytes: float
    output: str


def create_module_command(name: str, *arguments: object, **fields: object) -> Command:
    return Command((sys.executable, "-m", f"benchmarks.{name}", *arguments), **fields)


def measure_command(command: Command) -> Measurement:
    environment = os.environ | {
        "PYTHONPATH": str(command.checkout),
        "COVIDNET_DATA": str(Path(command.data_directory).absolute()),
    }
    if "DISPLAY" not in environment:
        environment["QT_QPA_PLATFORM"] = "offscreen"
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each launch compiles its libraries
    arguments = list(map(str, command.arguments))
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        started_at = time.time()
        process = subprocess.Popen(arguments, stdout=stdout, stderr=stderr, env=environment)
        _, wait_status, usage = os.wait4(process.pid, 0)
        seconds = time.time() - started_at
        process.returncode = os.waitstatus_to_exitcode(wait_status)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise RuntimeError(f"{arguments} exited with {process.returncode}:\n{stderr.read()}")
        return Measurement(started_at, seconds, usage.ru_maxrss / 1024, stdout.read())


def measure_medians(commands: Mapping[str, Command], run_count: int) -> dict[str, Measurement]:
    """Return each command's median run. Runs are interleaved, so that drift affects all alike."""
    rounds = [
        {name: measure_command(command) for name, command in commands.items()}
        for _ in range(run_count)
    ]
    return {
        name: sorted((runs[name] for runs in rounds), key=lambda run: run.seconds)[run_count // 2]
        for name in commands
    }


def format_durations(measurements: Mapping[str, Measurement]) -> str:
    return "; ".join(f"{name} {run.seconds:.2f} s" for name, run in measurements.items())


def format_window_timing(seconds: float, stall_seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms, longest stall {stall_seconds * 1000:.0f} ms"
