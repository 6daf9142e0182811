"""Runs the command line, in this process or in another."""

import json
import subprocess
import sys

from support.paths import ROOT

from covidnet_gui.cli import main


def run_cli(*arguments):
    return main([str(argument) for argument in arguments])


def run_analyze(capsys, *arguments):
    capsys.readouterr()
    status = run_cli("analyze", "--json", *arguments)
    return status, json.loads(capsys.readouterr().out)


def start_python(code, *arguments, **options):
    """Another process, which sees the package and these helpers."""
    start = f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]!r}\n"
    command = [sys.executable, "-c", start + code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
