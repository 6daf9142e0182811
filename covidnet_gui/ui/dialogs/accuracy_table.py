"""The sensitivity and specificity in use, beside those of a proposed profile."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QGridLayout

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.widgets.factories import Card, create_label

if TYPE_CHECKING:
    from covidnet_gui.evaluation.operating_point import OperatingPoint


class AccuracyTable(Card):
    def __init__(self) -> None:
        super().__init__(_("Accuracy"))
        layout = QGridLayout(self)
        layout.setSpacing(12)
        layout.addWidget(create_label(_("Positive test, and not called normal")), 1, 0)
        layout.addWidget(create_label(_("Negative test, and called normal")), 2, 0)
        self.current_labels, self.proposed_labels = (
            (create_label(heading, "title"), create_label(), create_label())
            for heading in (_("Now"), _("With the new profile"))
        )
        for column, labels in enumerate((self.current_labels, self.proposed_labels), 1):
            for row, label in enumerate(labels):
                layout.addWidget(label, row, column)
        for column in range(3):
            layout.setColumnStretch(column, 1)

    def set_points(self, current: OperatingPoint | None, proposed: OperatingPoint | None) -> None:
        from covidnet_gui.evaluation.calibration_text import format_estimate  # loads NumPy

        self.setVisible(current is not None)
        for labels, point in ((self.current_labels, current), (self.proposed_labels, proposed)):
            for label in labels:
                label.setVisible(point is not None)
            if point:
                labels[1].setText(format_estimate(point.sensitivity))
                labels[2].setText(format_estimate(point.specificity))
