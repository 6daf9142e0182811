"""Unique identifiers."""

import re
import uuid

from covidnet_gui.dicom.equipment import IMPLEMENTATION_CLASS_UID

MAX_UID_LENGTH = 64
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_OID, IMPLEMENTATION_CLASS_UID)


def is_usable_uid(text: str) -> bool:
    """True for digits and dots. Archives index such a UID even if it is not valid."""
    return len(text) <= MAX_UID_LENGTH and re.fullmatch(r"[0-9]+(\.[0-9]+)+", text) is not None


def is_valid_uid(text: str) -> bool:
    return is_usable_uid(text) and re.fullmatch(r"[12](\.(0|[1-9][0-9]*))+", text) is not None


def derive_uid(*parts: str) -> str:
    """Return a UID under the 2.25 root that depends only on `parts`."""
    return f"2.25.{uuid.uuid5(_NAMESPACE, ascii(parts)).int}"
