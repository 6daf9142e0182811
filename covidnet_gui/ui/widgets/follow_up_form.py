"""The test results and the referral of the open visit."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from covidnet_gui.domain.observations import LabResult, LabTest
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.labels import describe_lab_result
from covidnet_gui.messages.translation import _
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.widgets.factories import (
    Card,
    create_button,
    create_column,
    create_label,
    create_row,
    set_optional_text,
)
from covidnet_gui.ui.widgets.fields import MenuButton


class FollowUpForm(Card):
    lab_results_edited = Signal(object)  # a tuple of `LabResult`

    def __init__(self, actions: Actions) -> None:
        super().__init__(_("Test result"))
        self._visit = Visit()
        self.lab_results = MenuButton(_("Test result"), QMenu())
        self.lab_options = self._add_lab_options(self.lab_results.menu())
        self.details = create_label()
        buttons = create_row(
            (self.lab_results, 1), create_button(actions.record_referral), spacing=6
        )
        self.setLayout(create_column(buttons, self.details, margin=8, spacing=4))

    def set_visit(self, visit: Visit) -> None:
        self._visit = visit
        for lab_result, action in self.lab_options.items():
            action.setChecked(lab_result in visit.lab_results)
        details = [describe_lab_result(lab_result) for lab_result in visit.lab_results]
        if referral := visit.referral:
            details.append(
                _("Referred to {destination} on {date}").format(
                    destination=referral.destination, date=format_date(referral.referred_at.date())
                )
            )
        set_optional_text(self.details, "\n".join(details))

    def _add_lab_options(self, menu: QMenu) -> dict[LabResult, QAction]:
        options = {}
        for test in LabTest:
            for is_positive in (True, False):
                lab_result = LabResult(test, is_positive)
                options[lab_result] = menu.addAction(describe_lab_result(lab_result))
                options[lab_result].setCheckable(True)
                options[lab_result].toggled.connect(partial(self._toggle_lab_result, lab_result))
            menu.addSeparator()
        return options

    def _toggle_lab_result(self, lab_result: LabResult, is_checked: bool) -> None:
        current_results = self._visit.lab_results
        if is_checked != (lab_result in current_results):
            results = [result for result in current_results if result.test != lab_result.test]
            if is_checked:
                results.append(lab_result)
            self.lab_results_edited.emit(tuple(results))
