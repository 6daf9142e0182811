"""Logs where the program failed. Exception messages are omitted, since they may name a patient."""

import faulthandler
import sys
import traceback
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TextIO

from covidnet_gui import __version__
from covidnet_gui.common import paths
from covidnet_gui.messages.translation import _


def get_log_path() -> Path:
    return paths.get_data_directory() / "crash.log"


def log_exception(error: BaseException) -> str:
    """Append the traceback of `error` to the log, and return a message for the user."""
    lines = [
        f"  {frame.f_globals.get('__name__')}:{line_number} {frame.f_code.co_qualname}\n"
        for frame, line_number in traceback.walk_tb(error.__traceback__)
    ]
    with suppress(OSError), _open_log() as log:
        log.write(f"{datetime.now():%Y-%m-%d %H:%M} {__version__} {sys.platform} ")
        log.writelines([f"{type(error).__qualname__}\n", *lines])
    message = _("COVIDNet met a fault of its own ({error_type}). See {path}.")
    return message.format(error_type=type(error).__name__, path=get_log_path())


def enable_fault_handler() -> None:
    """Log the Python stack if native code, such as a decoder or Qt, crashes."""
    with suppress(OSError):
        faulthandler.enable(_open_log())


def _open_log() -> TextIO:
    get_log_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return get_log_path().open("a", encoding="utf-8")
