import os

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import pytest
from hypothesis import settings
from support.paths import get_pydicom_sample, get_shared_path
from support.phantoms import write_phantoms

from covidnet_gui.inference.registry import ModelRegistry

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("COVIDNET_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


@pytest.fixture(scope="session")
def models():
    return ModelRegistry(thread_count=2)


@pytest.fixture
def abnormal_film_path():
    """A real film with many masses, which needs nothing beside the checkout."""
    return get_pydicom_sample("RG1_J2KI.dcm")


@pytest.fixture
def plain_film_path():
    return get_shared_path("files/dicom/chest/siim-pa-8bit.dcm")


@pytest.fixture
def cough():
    return get_shared_path("files/audio/cough.m4a")


@pytest.fixture(scope="session")
def phantom_data(tmp_path_factory):
    return write_phantoms(tmp_path_factory.mktemp("phantoms"))
