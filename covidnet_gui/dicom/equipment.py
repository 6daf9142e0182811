"""The equipment attributes that identify the objects written by this program."""

from typing import TYPE_CHECKING

from covidnet_gui import __version__

if TYPE_CHECKING:
    from pydicom import Dataset

MANUFACTURER = "COVIDNet"
MODEL_NAME = "COVIDNet aid"
IMPLEMENTATION_CLASS_UID = "2.25.297239936175691458727809367259170084974"
IMPLEMENTATION_VERSION_NAME = f"COVIDNET_{__version__}"[:16]


def is_own_object(dataset: Dataset) -> bool:
    """Either attribute suffices, since an archive or an anonymizer may rewrite the other."""
    return bool(
        dataset.get("Manufacturer") == MANUFACTURER
        or dataset.get("ManufacturerModelName") == MODEL_NAME
    )
