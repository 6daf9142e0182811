"""Modality and VOI lookup tables.

pydicom 3.0 rejects 12-bit entries, and 8-bit entries in either of their two layouts.
"""

from dataclasses import dataclass

import numpy as np
from pydicom import Dataset

from covidnet_gui.dicom.attributes import get_items, get_raw_bytes
from covidnet_gui.domain.arrays import Array


@dataclass(frozen=True, eq=False)
class LookupTable:
    entries: Array
    first_input: int

    def apply(self, values: Array) -> Array:
        indices = np.clip(np.rint(values) - self.first_input, 0, len(self.entries) - 1)
        outputs: Array = self.entries[indices.astype(np.intp)].astype(np.float32)
        return outputs


def read_lookup_tables(dataset: Dataset, keyword: str, inputs: Array) -> list[LookupTable]:
    """Return the usable tables of the sequence `keyword`. `inputs` is a sample of their input."""
    tables = (_parse_lookup_table(item, inputs) for item in get_items(dataset, keyword))
    return [table for table in tables if table]


def _parse_lookup_table(item: Dataset, inputs: Array) -> LookupTable | None:
    descriptor, data = get_raw_bytes(item, "LUTDescriptor"), get_raw_bytes(item, "LUTData")
    if len(descriptor) != 6:
        return None
    entry_count, first_input, entry_bits = np.frombuffer(descriptor, "<u2").tolist()
    entry_count = entry_count or 65536
    if len(data) >= 2 * entry_count:
        entries = np.frombuffer(data, "<u2", entry_count)
    elif entry_bits <= 8 and len(data) in (entry_count, entry_count + 1):
        entries = np.frombuffer(data, np.uint8, entry_count)
    else:
        return None
    # The VR does not tell reliably whether this value is signed, so the inputs decide.
    if first_input >= 32768 and inputs.max() < first_input:
        first_input -= 65536
    return LookupTable(entries, first_input) if np.ptp(entries) else None
