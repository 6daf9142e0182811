"""Parsers for the cells of a label table."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import date
from pathlib import Path

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.table import normalize_keyword
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.messages.translation import _

SPLITS = ("train", "val", "test", "external")
_SPLIT_ALIASES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
MAX_BOX_FRACTION = 1.5  # a larger coordinate is in pixels or percent


def parse_number(text: str) -> float | None:
    """Accept a decimal point or comma. Anything but a finite number counts as unknown."""
    try:
        number = float(unicodedata.normalize("NFKC", text).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def parse_split(text: str, location: str) -> str:
    keyword = normalize_keyword(text)
    split = _SPLIT_ALIASES.get(keyword, keyword)
    if split not in ("", *SPLITS):
        message = _("{location}: “{text}” is not a split. Use one of {splits}.")
        raise LabelError(message.format(location=location, text=text, splits=", ".join(SPLITS)))
    return split


def parse_date(text: str, location: str) -> str:
    """Return an ISO date. The year must come first, since 01/02/2024 has two readings."""
    if match := re.match(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?!\d)", text):
        with suppress(ValueError):
            return date(*(int(part or 1) for part in match.groups())).isoformat()
    message = _("{location}: write the date “{text}” with the year first, as in 2026-03-14.")
    raise LabelError(message.format(location=location, text=text))


def parse_box(coordinates: list[str], location: str) -> BoundingBox:
    numbers = [number for text in coordinates if (number := parse_number(text)) is not None]
    if not len(numbers) == len(coordinates) == 4 or max(numbers) > MAX_BOX_FRACTION:
        message = _("{location}: a box must be `x y w h`, in fractions of the film from 0 to 1.")
        raise LabelError(message.format(location=location))
    return BoundingBox(*numbers)


def find_file(directory: Path, text: str) -> Path | None:
    """Windows writes backslashes and quotes a copied path, and macOS decomposes accents."""
    name = text.strip('"').replace("\\", "/")
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        if (directory / spelling).is_file():
            return directory / spelling
    return None
