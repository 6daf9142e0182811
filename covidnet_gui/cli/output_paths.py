"""Checks of the paths that commands write to."""

import sys
from itertools import count
from pathlib import Path

from covidnet_gui.common.errors import UsageError
from covidnet_gui.messages.translation import _
from covidnet_gui.storage.export import TableFormat


def validate_output_path(path: Path, *, can_overwrite: bool) -> None:
    if path.exists() and not can_overwrite:
        message = _("{path} exists. Choose another name, or add --overwrite.")
        raise UsageError(message.format(path=path))
    if not path.parent.is_dir():
        raise UsageError(_("The folder {path} does not exist.").format(path=path.parent))


def validate_table_path(path: Path) -> None:
    if path.suffix.lower() not in TableFormat or path.is_dir():
        raise UsageError(_("--out must name a .csv or a .jsonl file."))


def prepare_table_path(path: Path) -> None:
    """Create its directory, and rename an existing table so that it is not overwritten."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists() and path.stat().st_size:
        candidates = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        renamed = path.rename(next(candidate for candidate in candidates if not candidate.exists()))
        message = _("The earlier {old_name} is now {new_name}.")
        print(message.format(old_name=path.name, new_name=renamed.name), file=sys.stderr)
