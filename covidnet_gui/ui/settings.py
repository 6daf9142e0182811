"""The user's preferences in settings.ini. The file holds no patient data."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings

from covidnet_gui.ui.dialogs.file_chooser import clear_qt_file_history

FILE_NAME = "settings.ini"
# Release 1.1.0 stored the last directory, whose name may be a patient's.
OBSOLETE_DIRECTORY_KEY = "folder"


class Setting[T]:
    """A descriptor for one stored key. A missing or malformed value reads as `default`."""

    def __init__(self, key: str, default: T) -> None:
        self.key, self.default = key, default

    def __get__(self, settings: Settings, owner: type) -> T:
        value: Any = settings.store.value(self.key, self.default)
        if isinstance(self.default, bool):
            value = {"true": True, "false": False}.get(str(value).lower())
        elif isinstance(value, list):  # QSettings splits text at a comma that is not quoted
            value = ", ".join(map(str, value))
        return value if isinstance(value, type(self.default)) else self.default

    def __set__(self, settings: Settings, value: T) -> None:
        settings.store.setValue(self.key, value)


class Settings:
    is_dark = Setting("dark", False)
    should_keep_visits = Setting("keep", True)
    should_pair_by_name = Setting("pair", False)
    geometry = Setting("geometry", QByteArray())
    language = Setting("language", "")  # empty follows the system
    clinic_name = Setting("clinic", "")
    clinician_name = Setting("clinician", "")

    def __init__(self, data_directory: Path) -> None:
        data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.store = QSettings(str(data_directory / FILE_NAME), QSettings.Format.IniFormat)
        if self.store.contains(OBSOLETE_DIRECTORY_KEY):
            self.store.remove(OBSOLETE_DIRECTORY_KEY)
            clear_qt_file_history()

    @property
    def has_theme(self) -> bool:
        """False while the theme follows the system."""
        return self.store.contains(vars(Settings)["is_dark"].key)
