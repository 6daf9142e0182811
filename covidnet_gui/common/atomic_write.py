"""Writes a file so that a failure leaves its previous content intact."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from covidnet_gui.common.errors import create_save_error

TEMPORARY_PREFIX = ".covidnet-"


@contextmanager
def open_atomic(target: Path) -> Iterator[Path]:
    """Yield a private temporary path, which replaces `target` if the block succeeds."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=TEMPORARY_PREFIX) as directory:
            temporary_path = Path(directory, "partial")
            temporary_path.touch(0o600)
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            temporary_path.replace(target)
    except OSError as error:
        raise create_save_error(target.name, error) from error
