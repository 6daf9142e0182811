"""Shows the open visit in the forms and the banner, and saves what the clinician enters."""

from PySide6.QtWidgets import QApplication

from covidnet_gui.domain.observations import Conclusion, Referral
from covidnet_gui.domain.visit import Visit, get_current_time
from covidnet_gui.messages.verdict import compose_current_verdict
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.controllers.visit_commands import VisitCommands, is_analyzed
from covidnet_gui.ui.descriptions import describe_conflict
from covidnet_gui.ui.dialogs.referral import ask_referral_destination
from covidnet_gui.ui.widgets.banner import Banner
from covidnet_gui.ui.widgets.toolbar import Toolbar
from covidnet_gui.ui.widgets.visit_panel import VisitPanel


class VisitController:
    def __init__(
        self,
        context: WindowContext,
        commands: VisitCommands,
        panel: VisitPanel,
        toolbar: Toolbar,
        banner: Banner,
    ) -> None:
        self._context, self._panel, self._toolbar, self._banner = context, panel, toolbar, banner
        self._visit = Visit()
        actions, session = context.actions, context.session
        panel.patient.patient_edited.connect(
            lambda attribute, value: session.edit_patient(self._visit.key, **{attribute: value})
        )
        panel.patient.age_edited.connect(lambda value: self._edit("stated_age_years", value))
        panel.vital_signs.edited.connect(lambda value: self._edit("vital_signs", value))
        panel.review.note_edited.connect(lambda value: self._edit("note", value))
        panel.follow_up.lab_results_edited.connect(lambda value: self._edit("lab_results", value))
        panel.review.conclusion_chosen.connect(lambda value: self._review(self._visit, value))
        toolbar.visit_chosen.connect(lambda key: session.open_visit(key))
        actions.new_visit.triggered.connect(self._start_visit)
        commands.bind(
            actions.agree, lambda visit: self._review(visit, Conclusion.AGREE), _has_result
        )
        commands.bind(actions.overrule, self._show_conclusion_menu)
        commands.bind(
            actions.record_referral, self._record_referral, lambda visit: not visit.is_blank
        )
        context.signals.visit_changed.connect(self._show_visit)
        self._show_visit()

    def _show_visit(self) -> None:
        session, panel = self._context.session, self._panel
        visit, is_new_visit = session.visit, session.visit.key != self._visit.key
        self._visit = visit
        if is_new_visit and (popup := QApplication.activePopupWidget()):
            popup.close()  # it was opened for the previous visit
        panel.patient.set_visit(visit)
        conflict = session.identity_conflict
        panel.patient.set_conflict(describe_conflict(conflict) if conflict else "")
        panel.vital_signs.set_vital_signs(visit.vital_signs, is_new_visit=is_new_visit)
        panel.review.set_visit(visit)
        panel.follow_up.set_visit(visit)
        panel.review.conclusion.setEnabled(is_analyzed(visit))
        panel.review.conclusion_options[Conclusion.AGREE].setEnabled(_has_result(visit))
        self._toolbar.set_visit(visit, session.earlier_visits)
        self._banner.set_verdict(compose_current_verdict(visit))

    def _start_visit(self) -> None:
        self._context.session.new_visit()
        self._panel.ensureWidgetVisible(self._panel.patient)
        self._panel.patient.patient_id.setFocus()

    def _edit(self, attribute: str, value: object) -> None:
        self._context.session.edit_visit(self._visit.key, **{attribute: value})

    def _review(self, visit: Visit, conclusion: Conclusion | None) -> None:
        self._context.workspace.repairs.set_review(visit.key, conclusion)

    def _show_conclusion_menu(self, visit: Visit) -> None:
        if visit.key == self._visit.key:
            self._context.actions.full_screen.setChecked(False)
            self._context.actions.compare.setChecked(False)
            button = self._panel.review.conclusion
            self._panel.ensureWidgetVisible(button)
            button.menu().popup(button.mapToGlobal(button.rect().bottomLeft()))

    def _record_referral(self, visit: Visit) -> None:
        destination = ask_referral_destination(self._context.window, visit)
        if destination is not None:
            referred_at = visit.referral.referred_at if visit.referral else get_current_time()
            referral = Referral(destination, referred_at) if destination else None
            self._context.session.edit_visit(visit.key, referral=referral)


def _has_result(visit: Visit) -> bool:
    return visit.has_files and is_analyzed(visit)
