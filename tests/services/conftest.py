from functools import partial

import pytest
from support import workspaces

from covidnet_gui.storage import database


@pytest.fixture
def start_workspace(data_directory, monkeypatch):
    """Each call starts another copy of the application on the same data directory."""
    monkeypatch.setattr(database, "BUSY_TIMEOUT_SECONDS", 0.02)
    started = []

    def start(**options):
        started.append(workspaces.WorkspaceDriver(data_directory, **options))
        return started[-1]

    yield start
    for workspace in started:
        workspace.close()
    assert not (data_directory / "crash.log").exists(), (data_directory / "crash.log").read_text()


@pytest.fixture
def workspace(start_workspace):
    return start_workspace()


@pytest.fixture
def write_film(tmp_path):
    return partial(workspaces.write_film, tmp_path / "input")


@pytest.fixture
def write_cough(tmp_path):
    return partial(workspaces.write_cough, tmp_path / "input")
