"""Attribute getters that treat a malformed value as an absent one."""

import math
import re
from typing import Any

from pydicom import Dataset, charset
from pydicom.multival import MultiValue
from pydicom.sequence import Sequence

type AttributeKey = str | int  # a keyword or a tag

# pydicom 3.0 lacks Latin-9, and leaves the escape sequence of GB 2312 in the decoded text.
charset.python_encoding |= {"ISO_IR 203": "iso8859_15", "ISO 2022 IR 203": "iso8859_15"}
charset.CODES_TO_ENCODINGS[b"\x1b-b"] = "iso8859_15"
charset.ENCODINGS_TO_CODES["iso8859_15"] = b"\x1b-b"
charset.handled_encodings = ("iso2022_jp", "iso2022_jp_2")  # type: ignore[assignment]

_UNDECODED_CHARACTER = re.compile("[\x1b\x80-\x9f\ufffd]")


def get_value(dataset: Dataset, key: AttributeKey) -> Any:
    try:
        return dataset[key].value
    except Exception:  # pydicom parses on access, and raises many types on a malformed value
        return None


def get_values(dataset: Dataset, key: AttributeKey) -> list[Any]:
    value = get_value(dataset, key)
    if isinstance(value, MultiValue | list):
        return list(value)
    return [] if value is None else [value]


def get_text(dataset: Dataset, key: AttributeKey) -> str:
    """Return the value as it was written, with any backslashes, and without padding."""
    parts = (
        value.decode("latin-1") if isinstance(value, bytes) else str(value)
        for value in get_values(dataset, key)
    )
    return "\\".join(parts).replace("\0", "").strip()


def get_float_values(dataset: Dataset, key: AttributeKey) -> list[float]:
    """Accept a decimal comma. Return no values if any is not a finite number."""
    try:
        values = [float(part.replace(",", ".")) for part in get_text(dataset, key).split("\\")]
    except ValueError:
        return []
    return values if all(map(math.isfinite, values)) else []


def get_integer(dataset: Dataset, key: AttributeKey, default: int = 0) -> int:
    values = get_float_values(dataset, key)
    return int(values[0]) if values else default


def get_items(dataset: Dataset, key: AttributeKey) -> list[Dataset]:
    value = get_value(dataset, key)
    return list(value) if isinstance(value, Sequence) else []


def get_raw_bytes(dataset: Dataset, key: AttributeKey) -> bytes:
    """Return an unparsed binary value, whatever its VR, with 16-bit words in little endian."""
    element = dataset.get_item(key)
    if element is None or not isinstance(element.value, bytes):
        return b""
    if getattr(element, "is_little_endian", True) or element.VR == "OB" or len(element.value) % 2:
        return element.value
    swapped = bytearray(element.value)
    swapped[::2], swapped[1::2] = swapped[1::2], swapped[::2]
    return bytes(swapped)


def is_text_misencoded(dataset: Dataset, key: AttributeKey) -> bool:
    """True if the Specific Character Set is absent, unknown or contradicted by the value."""
    text = get_text(dataset, key)
    if _UNDECODED_CHARACTER.search(text):
        return True
    if text.isascii():
        return False
    encodings = charset.convert_encodings(get_text(dataset, "SpecificCharacterSet").split("\\"))
    if encodings == [charset.default_encoding]:
        return True
    try:
        text.encode(encodings[0]).decode("utf-8")
    except UnicodeError:
        return False
    # Text in a single-byte character set is valid UTF-8 only if it was written as UTF-8.
    return len(text.encode(encodings[0])) == len(text)
