"""The command line. Each command's module has `run_command(options)`, which returns the status."""

from covidnet_gui.cli.entry_point import main

__all__ = ["main"]
