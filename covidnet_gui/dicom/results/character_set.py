"""Chooses the Specific Character Set of the result objects."""

import re
from collections.abc import Sequence
from contextlib import suppress

from pydicom import Dataset, charset
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR, TEXT_VR_DELIMS

from covidnet_gui.dicom.attributes import get_text

UTF_8 = "ISO_IR 192"
_DEFAULT_REPERTOIRE = ("", "ISO_IR 6", "ISO 2022 IR 6")
# dciodvfy rejects non-ASCII text under each of these, if it is the only term.
_POORLY_SUPPORTED_TERM = re.compile("ISO_IR 13|ISO_IR 203|GBK|ISO 2022 .*")
# The typography of the messages, which would force UTF-8 on most sources.
_ASCII_PUNCTUATION = str.maketrans(
    dict.fromkeys("‘’", "'")
    | dict.fromkeys("“”", '"')
    | dict.fromkeys("–—·", "-")
    | dict.fromkeys("\u00a0\u202f\n", " ")
    | {"…": "...", "₂": "2"}
)


def simplify_punctuation(text: str) -> str:
    return text.translate(_ASCII_PUNCTUATION)


def set_character_set(datasets: Sequence[Dataset], source: Dataset | None) -> None:
    """Use the character set of `source` if it can encode all the text, and otherwise UTF-8."""
    texts = {
        str(element.value)
        for dataset in datasets
        for element in dataset.iterall()
        if element.VR in CUSTOMIZABLE_CHARSET_VR and element.value
    }
    non_ascii_texts = [text for text in texts if not text.isascii()]
    terms = _get_terms(source) if source else []
    if not terms and not non_ascii_texts:
        return
    if not terms or not _can_encode(non_ascii_texts, terms):
        terms = [UTF_8]
    for dataset in datasets:
        dataset.SpecificCharacterSet = terms


def read_source_text(source: Dataset, keyword: str) -> str:
    """UTF-8 that `source` does not declare is decoded as such, so that its bytes are kept."""
    text = get_text(source, keyword)
    if not _get_terms(source):
        with suppress(UnicodeError):
            return text.encode("latin-1").decode("utf-8")
    return text


def _get_terms(source: Dataset) -> list[str]:
    """Return the values of Specific Character Set; none for the default repertoire."""
    terms = get_text(source, "SpecificCharacterSet").split("\\")
    return [] if all(term in _DEFAULT_REPERTOIRE for term in terms) else terms


def _can_encode(texts: Sequence[str], terms: Sequence[str]) -> bool:
    if not all(term in charset.python_encoding for term in terms):
        return False
    if texts and len(terms) == 1 and _POORLY_SUPPORTED_TERM.fullmatch(terms[0]):
        return False
    encodings = charset.convert_encodings(list(terms))
    # pydicom writes the default repertoire as Latin-1, which other programs reject.
    named_encodings = [
        encoding
        for term, encoding in zip(terms, encodings, strict=False)
        if term not in _DEFAULT_REPERTOIRE
    ]
    for text in texts:
        encoded = charset.encode_string(text, encodings)
        if charset.decode_bytes(encoded, encodings, TEXT_VR_DELIMS) != text:
            return False
        if b"\\" in encoded:  # within a multi-byte character; many parsers split the value there
            return False
        for character in text:
            if not any(character.encode(encoding, "ignore") for encoding in named_encodings):
                return False
    return True
