"""The base class of dialogs that ask for a few values."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from covidnet_gui.common.limits import MAX_NAME_LENGTH
from covidnet_gui.messages.translation import _
from covidnet_gui.ui.widgets.factories import create_column, create_label, set_optional_text


class FormDialog(QDialog):
    """A description, labeled fields and an error line. Override `accept` to validate."""

    def __init__(
        self, parent: QWidget, title: str, accept_text: str, description: str = ""
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(460)
        self.form = QFormLayout()
        self.description = create_label()
        self.error_label = create_label(style="warning")
        self.buttons = QDialogButtonBox()
        roles = QDialogButtonBox.ButtonRole
        self.accept_button = self.buttons.addButton(accept_text, roles.AcceptRole)
        self._cancel_button = self.buttons.addButton(_("Cancel"), roles.RejectRole)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        parts = self.description, (self.form, 1), self.error_label, self.buttons
        self.setLayout(create_column(*parts, margin=16, spacing=12))
        self.accept_button.setDefault(True)
        set_optional_text(self.description, description)
        self.show_error("")

    def add_field[W: QWidget](self, label: str, widget: W) -> W:
        widget.setAccessibleName(label)
        self.form.addRow(label, widget)
        return widget

    def show_error(self, text: str) -> None:
        set_optional_text(self.error_label, text)

    def showEvent(self, event: QShowEvent) -> None:
        """The buttons were created before the fields, so Qt would give them the focus first."""
        children = self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
        fields = [
            widget
            for widget in children
            if widget is not self.buttons and widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        if fields and not event.spontaneous():
            self.setTabOrder(fields[-1], self.accept_button)
            self.setTabOrder(self.accept_button, self._cancel_button)
            fields[0].setFocus()
        super().showEvent(event)

    def run(self) -> bool:
        """Return True if the user accepts. The fields can be read until the event loop resumes."""
        self.resize(self.minimumWidth(), max(self.heightForWidth(self.minimumWidth()), 0))
        is_accepted = bool(self.exec())
        self.deleteLater()
        return is_accepted


def create_name_field(text: str) -> QLineEdit:
    return QLineEdit(text, maxLength=MAX_NAME_LENGTH)
