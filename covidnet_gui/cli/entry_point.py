"""The command line. Each command imports what it needs, so that none waits for another's."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from covidnet_gui.cli.arguments import parse_arguments
from covidnet_gui.common import crash_log
from covidnet_gui.common.errors import CovidnetError, UsageError, describe_os_error
from covidnet_gui.messages.translation import set_language


def main(arguments: Sequence[str] | None = None) -> int:
    # OpenBLAS's idle threads spin, and take the cores from the networks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    _prepare_standard_streams()
    options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
    set_language(options.language or "en")
    if arguments is None and options.command == "analyze":
        _disable_garbage_collection()
    try:
        command = import_module(f"covidnet_gui.cli.{options.command.replace('-', '_')}")
        return int(command.run_command(options))
    except CovidnetError as error:
        print(f"covidnet: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        print(f"covidnet: {subject}{describe_os_error(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        print(f"covidnet: {crash_log.log_exception(error)}", file=sys.stderr)
        if sys.flags.dev_mode:
            raise
        return 1


def _disable_garbage_collection() -> None:
    """For a process that reads one visit and exits. Collections mostly traverse the libraries."""
    gc.disable()
    atexit.register(gc.freeze)  # the collection at exit runs even if `gc` is disabled


def _prepare_standard_streams() -> None:
    """Replace the streams that a windowed build or a service lacks with the null device.

    Each takes the lowest free descriptor, so native libraries cannot log into an output file.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            null_stream = open(os.devnull, mode, errors="backslashreplace")  # noqa: PTH123, SIM115
            setattr(sys, name, null_stream)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
