"""The frozen program's entry point. It replaces the run-time hooks that build.spec removes."""

import os
import sys
from importlib import import_module
from pathlib import Path

from covidnet_gui.cli import main


def set_qt_search_paths() -> None:
    """Keep Qt from loading the plugins and libraries of another installation."""
    library_directory = Path(__file__).parent
    qt_directory = library_directory / "PySide6"
    if sys.platform == "win32":
        os.environ["PATH"] = f"{library_directory}{os.pathsep}{os.environ.get('PATH', '')}"
    else:
        qt_directory /= "Qt"
    os.environ["QT_PLUGIN_PATH"] = str(qt_directory / "plugins")


def run_multiprocessing_child() -> None:
    """If `multiprocessing` started this process, run its task and exit."""
    if {"--multiprocessing-fork", "-c"} & set(sys.argv):
        import_module("pyi_rth_multiprocessing")  # defines `freeze_support` for a frozen program
        import_module("multiprocessing").freeze_support()


if __name__ == "__main__":
    set_qt_search_paths()
    run_multiprocessing_child()
    raise SystemExit(main())
