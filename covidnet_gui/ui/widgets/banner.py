"""The verdict: an icon, the headline, the next step, and the result of each input."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import Urgency, Verdict
from covidnet_gui.rendering.primitives import create_status_icon
from covidnet_gui.rendering.signals import SIGNALS
from covidnet_gui.ui.widgets.factories import (
    create_column,
    create_label,
    create_row,
    set_optional_text,
)

MINIMUM_HEIGHT = 84
ICON_SIZE = 42


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setAccessibleName(_("Verdict"))
        self.setMinimumHeight(MINIMUM_HEIGHT)
        self.urgency = Urgency.NONE
        self.headline = create_label(scale=1.45)
        self.model_result = create_label(style="strong")
        self.film_warning = create_label(style="strong")
        self.advice, self.xray, self.cough = create_label(), create_label(), create_label()
        self._icon = create_label(wrap=False)
        verdict_labels = self.headline, self.model_result, self.film_warning, self.advice
        for label in (*verdict_labels, self.xray, self.cough):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            label.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        verdict = create_column(None, *verdict_labels, None, spacing=0)
        inputs = create_column(None, self.xray, self.cough, None, spacing=2)
        layout = create_row(self._icon, (verdict, 3), (inputs, 2), spacing=16)
        layout.setContentsMargins(16, 5, 12, 5)
        self.setLayout(layout)

    def set_verdict(self, verdict: Verdict) -> None:
        self.urgency = verdict.urgency
        icon = create_status_icon(verdict.urgency, inverse=True)
        self._icon.setPixmap(icon.pixmap(ICON_SIZE, ICON_SIZE))
        self.headline.setText(verdict.headline)
        set_optional_text(self.model_result, verdict.model_result)
        set_optional_text(self.film_warning, verdict.film_warning)
        self.advice.setText(verdict.advice)
        self.xray.setText(_("X-ray: {result}").format(result=verdict.xray))
        self.xray.setToolTip(verdict.xray_tooltip)
        self.cough.setText(_("Cough: {result}").format(result=verdict.cough))
        self.cough.setToolTip(verdict.cough_tooltip)
        self.setAccessibleDescription(
            f"{verdict.headline}. {verdict.film_warning} {verdict.advice}"
        )
        self.updateGeometry()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(SIGNALS[self.urgency][0]))
            painter.drawRoundedRect(self.rect(), 8, 8)
