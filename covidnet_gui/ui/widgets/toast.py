"""A confirmation that floats over its parent for a few seconds."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QPushButton, QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.widgets.factories import ElidedLabel, create_row

DISPLAY_DURATION_MS = 8000
MARGIN = 14


class Toast(QFrame):
    def __init__(self, parent: QWidget, undo_action: QAction) -> None:
        super().__init__(parent)
        self._anchor = parent
        self.setObjectName("toast")
        self.label = ElidedLabel()
        self.undo_button = QPushButton(_("Undo"))
        self.undo_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.undo_button.clicked.connect(undo_action.trigger)
        self.setLayout(create_row(self.label, self.undo_button, margin=8, spacing=12))
        self._hide_timer = QTimer(self, singleShot=True, interval=DISPLAY_DURATION_MS)
        self._hide_timer.timeout.connect(self.hide)
        self.hide()
        parent.installEventFilter(self)

    def show_text(self, text: str, *, can_undo: bool = False) -> None:
        self.label.setText(text)
        self.undo_button.setVisible(can_undo)
        self.show()
        self._update_geometry()
        self.raise_()
        self._hide_timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._update_geometry()
        return False

    def _update_geometry(self) -> None:
        area, size = self._anchor.rect(), self.sizeHint()
        self.resize(min(size.width(), area.width() - 2 * MARGIN), size.height())
        self.move((area.width() - self.width()) // 2, area.height() - self.height() - MARGIN)
