"""The parts of the benchmark. Each yields table rows, and writes into the working directory.

All work runs in child processes, since a child's peak memory starts from its parent's.
"""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from copy import replace
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.measurement import (
    ROOT,
    Command,
    Row,
    create_module_command,
    format_durations,
    format_window_timing,
    measure_command,
    measure_medians,
)

FROZEN_PATH = ROOT / "dist" / "COVIDNet" / "covidnet"
BARE_IMPORT = "import numpy, cv2, av, pydicom, ai_edge_litert.interpreter"
LARGE_FILES = {
    "uncompressed.dcm": "3000 × 3000 DICOM",
    "jpeg-2000.dcm": "3000 × 3000 lossless JPEG 2000",
    "jpeg-2000-signed.dcm": "3000 × 3000 signed JPEG 2000",
    "jpeg.dcm": "3000 × 3000 12-bit JPEG",
    "jpeg-lossless.dcm": "3000 × 3000 lossless JPEG",
    "jpeg-ls.dcm": "3000 × 3000 JPEG-LS",
    "photo.jpg": "50-megapixel photo",
    "long.wav": "9-minute recording",
}


@dataclass(frozen=True)
class BenchmarkConfig:
    film_path: Path
    cough_path: Path
    peer_python: Path | None
    previous_checkout: Path | None
    scale: float

    def scale_count(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def write_input(self, kind: str, count: int = 1) -> str:
        """Write an input of `benchmarks.inputs` unless it exists, and return its name."""
        name = f"{kind}-{count}"
        if not Path(name).exists():
            arguments = kind, count, self.film_path, self.cough_path, name
            measure_command(create_module_command("inputs", *arguments))
        return name

    def create_commands(self, *arguments: object, has_previous: bool = False) -> dict[str, Command]:
        """Return `covidnet ARGUMENTS` for each build that is present."""
        programs = {"source": Command((sys.executable, ROOT / "main.py"))}
        if FROZEN_PATH.exists():
            programs["frozen"] = Command((FROZEN_PATH,))
        if has_previous and (checkout := self.previous_checkout):
            programs["1.1.0"] = Command((sys.executable, checkout / "main.py"), checkout)
        return {name: program.add_arguments(*arguments) for name, program in programs.items()}


def measure_launch(config: BenchmarkConfig) -> Iterator[Row]:
    arguments = "analyze", "--xray", config.film_path, "--cough", config.cough_path
    commands = config.create_commands(*arguments, has_previous=True)
    commands["import"] = Command((sys.executable, "-c", BARE_IMPORT))
    runs = measure_medians(commands, config.scale_count(7))
    import_seconds = runs.pop("import").seconds
    yield "bare import", f"{import_seconds:.2f} s"
    for name, run in runs.items():
        result = f"{run.seconds:.2f} s: {run.seconds / import_seconds:.2f} times the import"
        yield f"launch to verdict, film and cough, {name}", result
    commands = config.create_commands(
        *arguments, "--report", "report.pdf", "--overwrite", "--dicom-out", "dicom"
    )
    yield "the same with a PDF and DICOM objects", format_durations(measure_medians(commands, 1))
    run = measure_command(
        create_module_command("window", f"{config.film_path}+{config.cough_path}")
    )
    yield "launch to a window", f"{json.loads(run.output)['shown'] - run.started_at:.2f} s"
    yield "peak memory of the window with a visit", f"{run.peak_mebibytes:.0f} MiB"


def measure_against_peer(config: BenchmarkConfig) -> Iterator[Row]:
    film_count = config.scale_count(120)
    directory = config.write_input("films", film_count)
    film_path = next(Path(directory).rglob("*.png"))
    for task, path, arguments in (
        ("launch to verdict, one film", film_path, ("analyze", "--xray")),
        (f"`batch`, {film_count} films", directory, ("batch", "--out", "results.csv")),
    ):
        commands = config.create_commands(*arguments, path, has_previous=True)
        if config.peer_python:
            commands["peer"] = Command((config.peer_python, ROOT / "benchmarks/peer.py", path))
        runs = measure_medians(commands, config.scale_count(3))
        peer_run = runs.get("peer")
        for name, run in runs.items():
            result = f"{run.seconds:.2f} s"
            if peer_run and run is not peer_run:
                result += f": {peer_run.seconds / run.seconds:.1f} times the peer's speed"
            yield f"{task}, {name}", result


def measure_large_inputs(config: BenchmarkConfig) -> Iterator[Row]:
    directory, run_count = config.write_input("large"), config.scale_count(3)

    def measure_drops(names: list[str], checkout: Path) -> dict[str, tuple[float, float]]:
        paths = {name: f"{directory}/{name}" for name in names}
        command = create_module_command("window", *[*paths.values()] * run_count, checkout=checkout)
        drops = json.loads(measure_command(command).output)
        return {
            name: (median(time for time, _ in drops[path]), max(stall for _, stall in drops[path]))
            for name, path in paths.items()
        }

    timings = measure_drops(list(LARGE_FILES), ROOT)
    for name, description in LARGE_FILES.items():
        flag = "--cough" if name.endswith(".wav") else "--xray"
        runs = measure_medians(config.create_commands("analyze", flag, f"{directory}/{name}"), 1)
        yield (
            description,
            f"window {format_window_timing(*timings[name])}; {format_durations(runs)}",
        )
    if config.previous_checkout:
        previous_timings = measure_drops(["jpeg-2000.dcm", "jpeg-ls.dcm"], config.previous_checkout)
        for name, timing in previous_timings.items():
            ratio = f"this release takes {timings[name][0] / timing[0]:.2f} of that time"
            yield f"{LARGE_FILES[name]}, 1.1.0", f"window {format_window_timing(*timing)}; {ratio}"


def measure_store(config: BenchmarkConfig) -> Iterator[Row]:
    counts = config.scale_count(10_000), config.scale_count(100_000)
    command = create_module_command("worklist", *counts)
    for line in measure_command(command).output.splitlines()[1:]:
        task, small, large, ratio = line.strip("| ").split(" | ")
        yield (
            f"{task}, {counts[1]:,} visits against {counts[0]:,}",
            f"{large} against {small} ms: {ratio} times",
        )


def measure_features(config: BenchmarkConfig) -> Iterator[Row]:
    visit_count = config.scale_count(10_000)
    store_directory = config.write_input("format-1-store", visit_count)
    film_path = f"{config.write_input('large')}/uncompressed.dcm"
    command = create_module_command("window_tasks", film_path, data_directory=store_directory)
    for task, timing in json.loads(measure_command(command).output).items():
        yield f"window, {visit_count:,} visits: {task}", format_window_timing(*timing)

    for task, flags in (("migration and `export --summary`", ["--summary"]), ("`export`", [])):
        commands = config.create_commands("export", "--out", "visits.csv", *flags)
        for name in commands:
            commands[name] = replace(commands[name], data_directory=f"{name}-store")
            if not Path(f"{name}-store").exists():
                shutil.copytree(store_directory, f"{name}-store")
        yield f"{task}, {visit_count:,} visits", format_durations(measure_medians(commands, 1))

    film_count = max(config.scale_count(600), 60)  # `calibrate` needs 30 films of each class
    directory = config.write_input("films", film_count)
    commands = config.create_commands("calibrate", directory, "--out", "p.json", "--overwrite")
    yield f"`calibrate`, {film_count} films", format_durations(measure_medians(commands, 1))


def measure_batch_memory(config: BenchmarkConfig) -> Iterator[Row]:
    for count in (config.scale_count(500), config.scale_count(5000)):
        arguments = "batch", config.write_input("films", count), "--out", "results.csv"
        run = measure_command(config.create_commands(*arguments)["source"])
        yield (
            f"`batch`, {count:,} films",
            f"{run.peak_mebibytes:.0f} MiB at most, {count / run.seconds:.1f} films/s",
        )


def measure_node(config: BenchmarkConfig) -> Iterator[Row]:
    counts = config.scale_count(500), config.scale_count(5000)
    command = create_module_command("dicom_node", config.film_path, "--counts", *counts)
    for line in measure_command(command).output.splitlines():
        name, result = line.strip("| ").split(" | ")
        yield name, result


def measure_keras_baseline(config: BenchmarkConfig) -> Iterator[Row]:
    arguments = "analyze", "--xray", config.film_path, "--cough", config.cough_path
    commands = {
        "source": config.create_commands(*arguments)["source"],
        "baseline": create_module_command("baseline", config.film_path, config.cough_path),
    }
    run, baseline_run = measure_medians(commands, config.scale_count(3)).values()
    yield (
        "Keras baseline: launch to verdict",
        f"{baseline_run.seconds:.1f} s and {baseline_run.peak_mebibytes:.0f} MiB: "
        f"{baseline_run.seconds / run.seconds:.0f} times as long as `analyze`",
    )
    rate = float(measure_command(create_module_command("baseline", config.film_path)).output)
    yield "Keras baseline: warm throughput", f"{rate:.1f} films/s"


PARTS: dict[str, Callable[[BenchmarkConfig], Iterator[Row]]] = {
    "launch": measure_launch,
    "peer": measure_against_peer,
    "large": measure_large_inputs,
    "store": measure_store,
    "features": measure_features,
    "memory": measure_batch_memory,
    "node": measure_node,
    "baseline": measure_keras_baseline,
}
