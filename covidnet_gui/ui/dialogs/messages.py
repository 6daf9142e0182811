"""Message boxes and questions. Their text is never interpreted as markup."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from covidnet_gui.messages.translation import _


def show_message(
    parent: QWidget, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> None:
    """Show `text` without blocking, unless a visible box already shows it."""
    if not any(box.isVisible() and box.text() == text for box in parent.findChildren(QMessageBox)):
        box = _create_box(parent, text, icon)
        box.addButton(_("OK"), QMessageBox.ButtonRole.AcceptRole)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()


def ask_question(
    parent: QWidget, text: str, *answers: str, default: int | None = None
) -> int | None:
    """Return the index of the chosen answer, or None for Cancel.

    Enter chooses `answers[default]`, or Cancel if `default` is None.
    """
    box = _create_box(parent, text, QMessageBox.Icon.Question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    cancel_button = box.addButton(_("Cancel"), QMessageBox.ButtonRole.RejectRole)
    box.setDefaultButton(cancel_button if default is None else buttons[default])
    box.exec()
    box.deleteLater()
    clicked_button = box.clickedButton()
    return next((index for index, button in enumerate(buttons) if button is clicked_button), None)


def confirm_action(parent: QWidget, text: str, button_text: str) -> bool:
    return ask_question(parent, text, button_text) is not None


def _create_box(parent: QWidget, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "COVIDNet", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box
