"""`covidnet self-test`. Freezing drops plugins and data files silently, so each one is used."""

from covidnet_gui.cli.self_test.runner import run_command

__all__ = ["run_command"]
