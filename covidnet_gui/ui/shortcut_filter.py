"""Gives the window's Ctrl shortcuts precedence over the editing keys of text fields."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow, QPlainTextEdit


class ShortcutFilter(QObject):
    """On Linux, a text field would take Ctrl+U, Ctrl+D and Ctrl+E, and erase text or move."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self._window = window
        for field in (*window.findChildren(QLineEdit), *window.findChildren(QPlainTextEdit)):
            field.installEventFilter(self)
            field.setAcceptDrops(False)  # a dropped file would be inserted as its path

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A key press arrives only if the shortcut's action is disabled.
        if isinstance(event, QKeyEvent) and self._is_window_shortcut(event):
            event.ignore()
            return True
        return False

    def _is_window_shortcut(self, event: QKeyEvent) -> bool:
        has_control = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if not has_control or event.matches(QKeySequence.StandardKey.Undo):
            return False
        if event.matches(QKeySequence.StandardKey.Paste):
            data = QApplication.clipboard().mimeData()
            has_files = data and any(url.isLocalFile() for url in data.urls())
            return bool(has_files or (data and data.hasImage() and not data.hasText()))
        sequence = QKeySequence(event.keyCombination())
        return any(action.shortcut() == sequence for action in self._window.actions())
