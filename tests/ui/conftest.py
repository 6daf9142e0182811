from functools import partial

import pytest
from support.scripted_analyzer import ScriptedAnalyzer, write_film
from support.stores import save_visits

from covidnet_gui.storage.store import Store


@pytest.fixture
def launch_window(qtbot, data_directory, tmp_path):
    """Return a function that opens a window. By default its analyzer loads no model."""
    from PySide6.QtCore import QLocale, QSettings
    from support.window_driver import MainWindowDriver

    from covidnet_gui.messages.translation import set_language

    # Qt's file dialog writes to the user's own configuration directory otherwise.
    QSettings.setPath(
        QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(tmp_path / "config")
    )
    drivers = []

    def launch(analyzer=None, language="en"):
        drivers.append(MainWindowDriver(data_directory, analyzer or ScriptedAnalyzer(), language))
        return drivers[-1]

    yield launch
    for driver in drivers:
        if isinstance(analyzer := driver.workspace.analyzer, ScriptedAnalyzer):
            analyzer.may_finish.set()
        driver.dispose()
    set_language("en")
    QLocale.setDefault(QLocale.system())


@pytest.fixture
def driver(launch_window):
    return launch_window()


@pytest.fixture
def create_film(tmp_path):
    (tmp_path / "films").mkdir()
    return partial(write_film, tmp_path / "films")


@pytest.fixture
def store_visits(data_directory):
    """Return a function that writes visits to the store, before a window opens it."""

    def write(*visits):
        store = Store(data_directory)
        save_visits(store, *visits)
        store.close()

    return write
