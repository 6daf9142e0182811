"""Parses typed numbers and dates. A `ValueError` carries a message for the clinician."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

from PySide6.QtCore import QLocale

from covidnet_gui.domain.triage import ValidRange
from covidnet_gui.messages.formatting import format_number
from covidnet_gui.messages.translation import SOURCE_LANGUAGE, _, get_language

_DECIMAL_PATTERN = re.compile(r"(?P<number>\d+(?:[.,]\d*)?|[.,]\d+)(?P<unit>\D*)")
_INTEGER_PATTERN = re.compile(r"(?P<number>\d+)(?P<unit>\D*)")


def parse_number(
    text: str, valid_range: ValidRange, *, is_integer: bool = False, units: Sequence[str] = ()
) -> float:
    """Parse `text`, whose decimal sign is a point or a comma in every language.

    One of `units` may follow the number. So may a prefix of one, since each keystroke is parsed.
    """
    pattern = _INTEGER_PATTERN if is_integer else _DECIMAL_PATTERN
    match = pattern.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if match and any(
        _normalize_unit(unit).startswith(_normalize_unit(match["unit"])) for unit in ("", *units)
    ):
        value = float(match["number"].replace(",", "."))
        if valid_range.contains(value):
            return int(value) if is_integer else value
    template = (
        _("Enter a whole number from {minimum} to {maximum}.")
        if is_integer
        else _("Enter a number from {minimum} to {maximum}.")
    )
    minimum, maximum = format_number(valid_range.minimum), format_number(valid_range.maximum)
    raise ValueError(template.format(minimum=minimum, maximum=maximum))


def format_editable_number(value: float) -> str:
    return f"{round(value, 2):g}".replace(".", QLocale().decimalPoint())


def parse_date(text: str, earliest: date, latest: date) -> date:
    """Parse day, month and four-digit year in the locale's order, or an ISO 8601 date."""
    parts = re.findall(r"\d+", text)
    if len(parts) == 3:
        order = "yMd" if len(parts[0]) == 4 else _get_date_order()
        values = dict(zip(order, map(int, parts), strict=True))
        try:
            parsed_date = date(values["y"], values["M"], values["d"])
        except ValueError, OverflowError:
            pass
        else:
            if earliest <= parsed_date <= latest:
                return parsed_date
    example = format_editable_date(date(1990, 12, 31))
    raise ValueError(_("Enter a past date, such as {example}.").format(example=example))


def format_editable_date(value: date) -> str:
    if get_language() == SOURCE_LANGUAGE:  # English-speaking countries differ in the order
        return value.isoformat()
    parts = {"y": f"{value.year:04}", "M": f"{value.month:02}", "d": f"{value.day:02}"}
    return "/".join(parts[letter] for letter in _get_date_order())


def _normalize_unit(unit: str) -> str:
    return "".join(unicodedata.normalize("NFKC", unit).casefold().split())


def _get_date_order() -> str:
    """Return a permutation of "dMy"."""
    locale = QLocale.system() if get_language() == SOURCE_LANGUAGE else QLocale()
    pattern = locale.dateFormat(QLocale.FormatType.ShortFormat)
    return "".join(sorted("dMy", key=pattern.find))
