from contextlib import closing

import pytest

from covidnet_gui.storage.store import Store


@pytest.fixture
def store(data_directory):
    with closing(Store(data_directory)) as opened_store:
        yield opened_store
