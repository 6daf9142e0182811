"""The column beside the film: the cough, the patient, findings, vital signs and review."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QScrollArea, QWidget

from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.widgets.cough_panel import CoughPanel
from covidnet_gui.ui.widgets.factories import create_column, create_row
from covidnet_gui.ui.widgets.findings_list import FindingsList
from covidnet_gui.ui.widgets.follow_up_form import FollowUpForm
from covidnet_gui.ui.widgets.patient_form import PatientForm
from covidnet_gui.ui.widgets.review_form import ReviewForm
from covidnet_gui.ui.widgets.vital_signs_form import VitalSignsForm

MINIMUM_WIDTH = 330
TWO_COLUMN_WIDTH = 450


class VisitPanel(QScrollArea):
    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self.cough = CoughPanel(actions)
        self.patient = PatientForm()
        self.findings = FindingsList()
        self.vital_signs = VitalSignsForm()
        self.review = ReviewForm(actions)
        self.follow_up = FollowUpForm(actions)
        observations = create_column((self.vital_signs, 1), self.follow_up)
        self._columns = create_row((self.findings, 1), (observations, 1), spacing=6)
        content = QWidget()
        content.setLayout(
            create_column((self.cough, 4), self.patient, self._columns, (self.review, 1))
        )
        self.setWidget(content)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(MINIMUM_WIDTH)

    def resizeEvent(self, event: QResizeEvent) -> None:
        directions = QBoxLayout.Direction
        is_wide = self.width() >= TWO_COLUMN_WIDTH
        self._columns.setDirection(directions.LeftToRight if is_wide else directions.TopToBottom)
        for index in range(self._columns.count()):  # stacked cards must not share one height
            self._columns.setStretch(index, 1 if is_wide else 0)
        super().resizeEvent(event)
