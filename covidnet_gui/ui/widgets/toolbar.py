"""The main buttons, and the name of the patient on screen."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton, QWidget

from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.translation import _, ngettext
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.descriptions import SEPARATOR, describe_demographics, describe_patient
from covidnet_gui.ui.widgets.factories import ElidedLabel, create_button, create_column, create_row

PATIENT_HEADER_WIDTH = 400  # reserved for the name and the earlier visits
MAX_LISTED_VISIT_COUNT = 20


class Toolbar(QWidget):
    visit_chosen = Signal(str)  # the key of an earlier visit
    patient_chosen = Signal(object)  # the stored `Patient` who has the typed id

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.setObjectName("toolbar")
        groups = (
            (actions.new_visit,),
            (actions.open_xray, actions.open_cough, actions.open_directory, actions.record),
            (
                actions.compare,
                actions.save_report,
                actions.print_report,
                actions.save_referral_package,
            ),
        )
        self._layout = create_row(spacing=2)
        self.buttons = {action: create_button(action) for group in groups for action in group}
        for group in groups:
            for action in group:
                self.buttons[action].setIconSize(QSize(20, 20))
                self.buttons[action].setFocusPolicy(Qt.FocusPolicy.TabFocus)
                self._layout.addWidget(self.buttons[action])
            divider = QFrame()
            divider.setObjectName("divider")
            divider.setFixedSize(1, 20)
            self._layout.addWidget(divider)
        # The order in which buttons lose their text as the window narrows.
        self._collapse_order = (
            actions.print_report,
            actions.open_directory,
            actions.save_referral_package,
            actions.open_cough,
            actions.record,
            actions.compare,
            actions.save_report,
            actions.open_xray,
            actions.new_visit,
        )
        self.name, self.demographics = ElidedLabel(style="strong"), ElidedLabel(style="faint")
        for label in (self.name, self.demographics):
            label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.earlier_visits = QPushButton()
        self.earlier_visits.setObjectName("accent")
        self.earlier_visits.setMenu(QMenu(self.earlier_visits))
        self.earlier_visits.menu().aboutToShow.connect(self._fill_earlier_visit_menu)
        self._layout.addLayout(create_column(self.name, self.demographics, spacing=0), 1)
        self._layout.addSpacing(8)
        self._layout.addWidget(self.earlier_visits)
        self.setLayout(self._layout)
        self._visit = Visit()
        self._earlier_visits: Sequence[Visit] = ()

    def set_visit(self, visit: Visit, earlier_visits: Sequence[Visit]) -> None:
        self._visit, self._earlier_visits = visit, earlier_visits
        self.name.setText(
            visit.patient.name or (_("New visit") if visit.is_blank else _("Unnamed patient"))
        )
        self.demographics.setText(describe_demographics(visit))
        count = len(earlier_visits)
        self.earlier_visits.setText(
            ngettext("{count} earlier visit", "{count} earlier visits", count).format(count=count)
        )
        self.earlier_visits.setVisible(count > 0)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        for button in self.buttons.values():
            button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for action in self._collapse_order:
            button_width = sum(button.sizeHint().width() for button in self.buttons.values())
            if button_width + PATIENT_HEADER_WIDTH <= self.width():
                break
            self.buttons[action].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def _fill_earlier_visit_menu(self) -> None:
        menu = self.earlier_visits.menu()
        menu.clear()
        for visit in self._earlier_visits[:MAX_LISTED_VISIT_COUNT]:
            parts = (
                format_date(visit.created_at.date()),
                visit.patient.name,
                compose_verdict(visit).brief,
            )
            action = menu.addAction(_escape_mnemonics(SEPARATOR.join(filter(None, parts))))
            action.triggered.connect(lambda *, key=visit.key: self.visit_chosen.emit(key))
        menu.addSeparator()
        patients = {visit.patient.key: visit.patient for visit in self._earlier_visits}
        patients.pop(self._visit.patient.key, None)
        for patient in patients.values():
            text = _("Add this visit to the record of {patient}").format(
                patient=describe_patient(patient)
            )
            action = menu.addAction(_escape_mnemonics(text))
            action.triggered.connect(lambda *, value=patient: self.patient_chosen.emit(value))


def _escape_mnemonics(text: str) -> str:
    return text.replace("&", "&&")
