"""File dialogs that store no path, since a directory's name may be a patient's."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QFileDialog, QWidget
from shiboken6 import delete

from covidnet_gui.messages.translation import _


def clear_qt_file_history() -> None:
    """Remove the directories that Qt's own file dialog stores when it is destroyed."""
    settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    for key in ("FileDialog/history", "FileDialog/lastVisited"):
        settings.remove(key)
    settings.sync()


class FileChooser:
    """Each dialog starts in the last directory used, which is held in memory only."""

    def __init__(self, parent: QWidget) -> None:
        self._parent = parent
        self.directory = Path.home()

    def choose_files(
        self, title: str, suffixes: Sequence[str] = (), *, allow_multiple: bool = True
    ) -> list[Path]:
        """With no `suffixes` all files are listed, since DICOM files often have none."""
        dialog = self._create_dialog(title, suffixes)
        modes = QFileDialog.FileMode
        dialog.setFileMode(modes.ExistingFiles if allow_multiple else modes.ExistingFile)
        return self._run_dialog(dialog)

    def choose_directory(self, title: str) -> Path | None:
        dialog = self._create_dialog(title, ())
        dialog.setFileMode(QFileDialog.FileMode.Directory)
        return next(iter(self._run_dialog(dialog)), None)

    def choose_save_path(self, title: str, file_name: str) -> Path | None:
        """The dialog appends the suffix, so its overwrite prompt names the actual file."""
        suffix = Path(file_name).suffix
        dialog = self._create_dialog(title, [suffix])
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(file_name)
        return next(iter(self._run_dialog(dialog)), None)

    def _create_dialog(self, title: str, suffixes: Sequence[str]) -> QFileDialog:
        dialog = QFileDialog(self._parent, title, str(self.directory))
        name_filters = [f"{_('All files')} (*)"]
        if suffixes:
            patterns = " ".join(f"*{suffix}" for suffix in suffixes)
            name_filters.insert(0, f"{_('Usual files')} ({patterns})")
        dialog.setNameFilters(name_filters)
        return dialog

    def _run_dialog(self, dialog: QFileDialog) -> list[Path]:
        paths = [Path(name) for name in dialog.selectedFiles()] if dialog.exec() else []
        delete(dialog)
        clear_qt_file_history()
        if paths:
            self.directory = paths[0].parent
        return paths
