"""The clinician's conclusion and note."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QAction, QActionGroup, QTextCursor
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QSizePolicy

from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.translation import _
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.widgets.factories import (
    Card,
    create_button,
    create_column,
    create_row,
    create_title,
)
from covidnet_gui.ui.widgets.fields import MenuButton


class ReviewForm(Card):
    """The conclusion is a menu, since a wheel or a stray key would change a combo box."""

    conclusion_chosen = Signal(object)  # a `Conclusion`, or None
    note_edited = Signal(str)

    def __init__(self, actions: Actions) -> None:
        super().__init__(_("Review"))
        self._visit = Visit()
        self.conclusion = MenuButton(_("Your conclusion"), QMenu())
        self.conclusion_options = self._add_conclusion_options(self.conclusion.menu())
        self.note = QPlainTextEdit(placeholderText=_("Your note"), tabChangesFocus=True)
        self.note.setAccessibleName(_("Your note"))
        self.note.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 16)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.note.textChanged.connect(lambda: self.note_edited.emit(self.note.toPlainText()))
        conclusion_row = create_row(
            create_title(_("Review")), create_button(actions.agree), (self.conclusion, 1), spacing=6
        )
        self.setLayout(create_column(conclusion_row, (self.note, 1), margin=8))

    def set_visit(self, visit: Visit) -> None:
        if visit.key != self._visit.key or self.note.toPlainText() != visit.note:
            with QSignalBlocker(self.note):
                self.note.setPlainText(visit.note)
                if visit.key == self._visit.key:  # merged with another window's edit
                    self.note.moveCursor(QTextCursor.MoveOperation.End)
        self._visit = visit
        option = self.conclusion_options[visit.review.conclusion if visit.review else None]
        option.setChecked(True)
        self.conclusion.setText(option.text())

    def _add_conclusion_options(self, menu: QMenu) -> dict[Conclusion | None, QAction]:
        group = QActionGroup(menu)
        options: dict[Conclusion | None, QAction] = {}
        for conclusion in (*Conclusion, None):
            action = menu.addAction(get_label(conclusion) if conclusion else _("Not reviewed"))
            action.setCheckable(True)
            action.triggered.connect(lambda *, value=conclusion: self.conclusion_chosen.emit(value))
            options[conclusion] = group.addAction(action)
        menu.insertSeparator(options[None])
        return options
