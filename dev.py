"""Sets up a fresh clone, then runs it: `python dev.py app|test|lint|build|bench|train [ARGS]`.

Any Python from 3.9 starts this. uv then finds or fetches the version that the project needs.
"""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV_DIRECTORY = ROOT / ".venv"
TOOL_DIRECTORY = ROOT / ".tools"
PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# For each task: the extras that it needs, and its commands.
TASKS = {
    "app": ([], [[str(ROOT / "main.py")]]),
    "train": (["train"], [[str(ROOT / "main.py"), "train"]]),
    "test": (["test"], [["-m", "pytest"]]),
    "lint": (
        ["test"],
        [
            ["-m", "ruff", "check"],
            ["-m", "ruff", "format", "--check"],
            ["-m", "mypy"],
            ["-c", "from importlinter.cli import lint_imports; raise SystemExit(lint_imports())"],
        ],
    ),
    "build": (["build"], [["packaging/build.py"]]),
    "bench": (["test"], [["-m", "benchmarks.run"]]),
}


def run_uv(*arguments: str) -> None:
    if not (TOOL_DIRECTORY / "uv").exists():
        pip_install = [sys.executable, "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip_install, "--target", str(TOOL_DIRECTORY), "uv"], check=True)
    executable = TOOL_DIRECTORY / "bin" / ("uv.exe" if os.name == "nt" else "uv")
    subprocess.run([str(executable), "--system-certs", *arguments], cwd=ROOT, check=True)


def install_dependencies(extras: list[str]) -> None:
    """Install once for each change of pyproject.toml, so that later starts need no network."""
    stamp_path = VENV_DIRECTORY / "-".join(["installed", *extras])
    project_definition = (ROOT / "pyproject.toml").read_bytes()
    if stamp_path.exists() and stamp_path.read_bytes() == project_definition:
        return
    if not PYTHON.exists():
        run_uv("venv", "--clear", str(VENV_DIRECTORY))
    flags = [f"--extra={extra}" for extra in extras]
    run_uv("pip", "install", "--python", str(PYTHON), "--requirements", "pyproject.toml", *flags)
    stamp_path.write_bytes(project_definition)


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        print(__doc__, file=sys.stderr)
        return 2
    task, *arguments = sys.argv[1:]
    extras, commands = TASKS[task]
    install_dependencies(extras)
    # These tasks resolve relative paths against the caller's working directory.
    working_directory = None if task in ("app", "train") else ROOT
    exit_codes = [
        subprocess.call([str(PYTHON), *command, *arguments], cwd=working_directory)
        for command in commands
    ]
    return next((code for code in exit_codes if code), 0)


if __name__ == "__main__":
    sys.exit(main())
