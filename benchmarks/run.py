"""Runs the benchmarks in a temporary directory, and prints a Markdown table. For Linux."""

import argparse
import os
import re
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measurement import ROOT
from benchmarks.parts import PARTS, BenchmarkConfig
from covidnet_gui import __version__

DEFAULT_PARTS = ("launch", "peer", "large", "store")
# The extensions that LiteRT's and PyTorch's kernels select by.
INSTRUCTION_SETS = ("avx2", "fma", "avx_vnni", "avx512f", "avx512_vnni", "amx_int8")


def describe_processor() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    flags = fields.get("flags", "").split()
    present = ", ".join(name for name in INSTRUCTION_SETS if name in flags)
    absent = ", ".join(name for name in INSTRUCTION_SETS if name not in flags)
    return (
        f"{fields.get('model name')}, {os.process_cpu_count()} cores; "
        f"with {present or 'none'}; without {absent or 'none'}"
    )


def parse_arguments() -> argparse.Namespace:
    def parse_path(text: str) -> Path:
        return Path(text).absolute()  # not resolved: a virtual environment's Python is a symlink

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=parse_path, help="a frontal chest X-ray")
    parser.add_argument("cough", type=parse_path, help="a recording with coughs")
    parser.add_argument(
        "--only", action="extend", nargs="+", choices=PARTS, help=f"by default {DEFAULT_PARTS}"
    )
    parser.add_argument("--peer-python", type=parse_path, help="a Python with torchxrayvision")
    parser.add_argument("--previous", type=parse_path, help="a checkout of release 1.1.0")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="multiplies each count, for a quick check"
    )
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    config = BenchmarkConfig(
        options.film, options.cough, options.peer_python, options.previous, options.scale
    )
    print(f"| measure | result |\n|---|---|\n| processor | {describe_processor()} |", flush=True)
    with TemporaryDirectory() as directory, chdir(directory):
        for part in options.only or DEFAULT_PARTS:
            for name, result in PARTS[part](config):
                print(f"| {name} | {result} |", flush=True)
    for path in ROOT.glob(f"dist/covidnet_{__version__}_*.deb"):
        print(f"| the `.deb` | {path.stat().st_size / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()
