"""Locations of sample files."""

from importlib.metadata import distribution
from pathlib import Path

import pytest

from covidnet_gui.common import resources

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
SELF_TEST_DIRECTORY = resources.ASSET_DIRECTORY / "self-test"


def get_shared_path(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/{name}, which is not part of the project")
    return SHARED / name


def get_pydicom_sample(name):
    """A file of the pydicom-data package."""
    return Path(distribution("pydicom-data").locate_file(f"data_store/data/{name}"))
