"""Input widgets that validate their value."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QAction, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionButton,
)

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.widgets.factories import (
    ComboBox,
    create_label,
    create_row,
    paint_chevron,
    set_optional_text,
)


class ValueField[T](QLineEdit):
    """A field for an optional value.

    Every keystroke that gives a valid value emits it, so a shortcut never acts on a stale one.
    Invalid text is outlined at once, emits the value from before the edit, and is rejected with
    a message when editing ends.
    """

    value_edited = Signal(object)
    error_changed = Signal(str)

    def __init__(
        self, name: str, parse_text: Callable[[str], T], format_value: Callable[[T], str]
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setMaxLength(16)
        self.value: T | None = None
        self._value_before_edit: T | None = None
        self._parse_text, self._format_value = parse_text, format_value
        self._parse_error = ""  # of the text that is being edited
        self.textEdited.connect(self._parse_edit)
        self.editingFinished.connect(self._finish_edit)

    def set_unit(self, unit: str) -> None:
        """Show `unit` at the field's right edge."""
        label = create_label(unit, "faint", wrap=False)
        layout = create_row(None, label)
        layout.setContentsMargins(0, 0, 6, 0)
        self.setLayout(layout)
        self.setTextMargins(0, 0, label.sizeHint().width(), 0)

    def set_value(self, value: T | None, *, force: bool = False) -> None:
        """Show `value`. An edit in progress is kept if it has that value, unless `force`."""
        if force or value != self.value:
            self.value = self._value_before_edit = value
            self._set_parse_error("")
            self._show_value()

    def _parse_edit(self, text: str) -> None:
        try:
            self.value, message = self._parse_text(text) if text.strip() else None, ""
        except ValueError as error:
            self.value = self._value_before_edit
            message = _("{field}: “{text}” was not accepted. {reason}").format(
                field=self.accessibleName(), text=text, reason=error
            )
        self._set_parse_error(message)
        self.value_edited.emit(self.value)

    def _finish_edit(self) -> None:
        self._value_before_edit = self.value
        self._show_value()
        if self._parse_error:
            self.error_changed.emit(self._parse_error)

    def _show_value(self) -> None:
        self.setText("" if self.value is None else self._format_value(self.value))

    def _set_parse_error(self, message: str) -> None:
        """Also withdraws the message about the previous text."""
        had_error, self._parse_error = bool(self._parse_error), message
        if had_error != bool(message):
            self.setProperty("invalid", bool(message))
            self.style().polish(self)
        if had_error:
            self.error_changed.emit("")


def create_error_label(*fields: ValueField[Any]) -> QLabel:
    """Create a label with a line for each of `fields` whose text was rejected."""
    label = create_label(style="warning")
    messages = dict.fromkeys(fields, "")

    def show_error(field: ValueField[Any], message: str) -> None:
        messages[field] = message
        set_optional_text(label, "\n".join(filter(None, messages.values())))

    for field in fields:
        field.error_changed.connect(partial(show_error, field))
    label.hide()
    return label


class KeyboardSearchBox(ComboBox):
    """A letter selects an item, as M does Male, and does not trigger the film's shortcut."""

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.text().isalpha()
            and not event.modifiers() & ~Qt.KeyboardModifier.ShiftModifier
        ):
            event.accept()
            return True
        return super().event(event)


class ChoiceBox[T](ComboBox):
    """A combo box over the keys of `labels`."""

    def __init__(self, accessible_name: str, labels: Mapping[T, str]) -> None:
        super().__init__(accessible_name)
        self._values = list(labels)
        self.addItems(list(labels.values()))

    @property
    def value(self) -> T:
        return self._values[self.currentIndex()]


class CheckMenu(QMenu):
    """Stays open after a click, so that several items can be checked."""

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if action := self.actionAt(event.position().toPoint()):
            action.trigger()
        else:
            super().mouseReleaseEvent(event)


class MenuButton(QPushButton):
    """A button with a menu. Its text is elided, and never widens the layout."""

    def __init__(self, text: str, menu: QMenu) -> None:
        super().__init__(text)
        self.setAccessibleName(text)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        menu.setParent(self, Qt.WindowType.Popup)
        self.setMenu(menu)

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionButton()
        self.initStyleOption(option)
        option.features &= ~QStyleOptionButton.ButtonFeature.HasMenu
        area = self.rect().adjusted(8, 0, -20, 0)
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            self.style().drawControl(
                QStyle.ControlElement.CE_PushButtonBevel, option, painter, self
            )
            painter.setPen(self.palette().buttonText().color())
            painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)
        paint_chevron(self)


class MultipleChoiceButton[T](MenuButton):
    selection_edited = Signal(object)  # a tuple of the keys of `labels`

    def __init__(self, title: str, labels: Mapping[T, str]) -> None:
        super().__init__(title, CheckMenu())
        self._title = title
        self.options: dict[T, QAction] = {}
        for option, label in labels.items():
            self.options[option] = self.menu().addAction(label)
            self.options[option].setCheckable(True)
        self.menu().triggered.connect(self._emit_selection)

    def set_selection(self, selection: Iterable[T]) -> None:
        selection = set(selection)
        for option, action in self.options.items():
            action.setChecked(option in selection)
        self.setText(f"{self._title} ({len(selection)})" if selection else self._title)

    def _emit_selection(self) -> None:
        selection = (option for option, action in self.options.items() if action.isChecked())
        self.selection_edited.emit(tuple(selection))
