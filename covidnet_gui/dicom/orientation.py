"""Patient Orientation (0020,0020), and the transform that gives the conventional display."""

import re
from typing import NamedTuple

from pydicom import Dataset

from covidnet_gui.dicom.attributes import get_text
from covidnet_gui.domain.arrays import Array


class Orientation(NamedTuple):
    """From stored to displayed pixels: first the transposition, then the flips."""

    is_transposed: bool = False
    is_flipped_vertically: bool = False
    is_flipped_horizontally: bool = False

    @property
    def is_mirrored(self) -> bool:
        return sum(self) % 2 == 1

    def apply(self, pixels: Array) -> Array:
        pixels = pixels.T if self.is_transposed else pixels
        row_step = -1 if self.is_flipped_vertically else 1
        column_step = -1 if self.is_flipped_horizontally else 1
        return pixels[::row_step, ::column_step].copy()


def get_principal_directions(dataset: Dataset) -> str:
    """Return the direction along a row and down a column, such as "LF"; empty if not stated."""
    text = get_text(dataset, "PatientOrientation").upper()
    match = re.fullmatch(r"([APRLHF])[APRLHF]*\s*[\\/]\s*([APRLHF])[APRLHF]*", text)
    return match[1] + match[2] if match else ""


def get_orientation(dataset: Dataset) -> Orientation | None:
    """Return None unless the attribute describes a frontal plane."""
    directions = get_principal_directions(dataset)
    if not re.fullmatch("[LR][HF]|[HF][LR]", directions):
        return None
    return Orientation(directions[0] in "HF", "H" in directions, "R" in directions)
