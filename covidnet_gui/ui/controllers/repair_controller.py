"""Removes and moves files, merges and splits patients, undoes these, and deletes a visit."""

from functools import partial
from typing import NamedTuple

from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import N_, _
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.services.repairs import RepairKind
from covidnet_gui.storage.repository import load_visit
from covidnet_gui.ui.controllers.context import WindowContext
from covidnet_gui.ui.controllers.film_controller import FilmController
from covidnet_gui.ui.controllers.visit_commands import VisitCommands
from covidnet_gui.ui.descriptions import describe_conflict, describe_patient, describe_visit
from covidnet_gui.ui.dialogs.form_dialog import FormDialog
from covidnet_gui.ui.dialogs.messages import ask_question, confirm_action
from covidnet_gui.ui.dialogs.repair import PatientDialog, add_file_field


class RepairTexts(NamedTuple):
    done: str
    undo: str
    undone: str


_TEXTS = {
    RepairKind.REVIEW: RepairTexts(
        N_("The review was saved."), N_("&Undo the review"), N_("The last review was undone.")
    ),
    RepairKind.REMOVE_FILE: RepairTexts(
        N_("The file was removed."), N_("&Undo the file's removal"), N_("The file was put back.")
    ),
    RepairKind.MOVE_FILE: RepairTexts(
        N_("The file was moved."), N_("&Undo the file's move"), N_("The file was put back.")
    ),
    RepairKind.MERGE: RepairTexts(
        N_("The patients were merged."), N_("&Undo the merge"), N_("The merge was undone.")
    ),
    RepairKind.SPLIT: RepairTexts(
        N_("The visit was moved."), N_("&Undo the visit's move"), N_("The visit was put back.")
    ),
}


class RepairController:
    def __init__(
        self, context: WindowContext, commands: VisitCommands, films: FilmController
    ) -> None:
        self._context, self._films = context, films
        self._repairs = context.workspace.repairs
        actions = context.actions
        commands.bind(actions.remove_file, self._remove_file, _has_attachments)
        commands.bind(actions.move_file, self._move_file, _has_attachments)
        commands.bind(actions.merge_patients, self._merge_patients)
        commands.bind(actions.split_patient, self._split_visit)
        commands.bind(actions.delete_visit, self._delete_visit, lambda visit: not visit.is_blank)
        actions.undo.triggered.connect(self._request_undo)
        context.signals.repairs_changed.connect(self._offer_undo)
        self._update_undo_action()

    def assign_patient(self, patient: Patient) -> None:
        """Add the open visit to the record of the stored `patient`."""
        self._repairs.split_visit(self._context.session.visit.key, patient)

    def resolve_conflict(self) -> None:
        session = self._context.session
        visit, conflict = session.visit, session.identity_conflict
        if not conflict:
            return
        answers = _("Same person"), _("Two people")
        index = ask_question(self._context.window, describe_conflict(conflict), *answers)
        if index is None:
            return
        is_same_person = index == 0
        if conflict.film_key and not is_same_person:
            self._repairs.move_file(conflict.film_key, conflict.other)
        elif not conflict.film_key and is_same_person:
            self._repairs.merge_patients(conflict.patient, conflict.other)
        else:
            session.confirm_identity(visit.key)

    def _remove_file(self, visit: Visit) -> None:
        dialog = FormDialog(
            self._context.window, _("Remove a file"), _("Remove"), describe_visit(visit)
        )
        file_field = add_file_field(dialog, visit, self._get_shown_film_key())
        if dialog.run():
            self._repairs.remove_file(file_field.value)

    def _move_file(self, visit: Visit) -> None:
        texts = _("Move a file to another patient"), _("Move"), describe_visit(visit)
        dialog = self._create_patient_dialog(texts, visit, allow_new=True)
        file_field = add_file_field(dialog, visit, self._get_shown_film_key())
        if dialog.run():
            self._repairs.move_file(file_field.value, dialog.patient)

    def _merge_patients(self, visit: Visit) -> None:
        description = _("Every visit of {patient} goes to the patient whom you choose.").format(
            patient=describe_patient(visit.patient)
        )
        texts = _("Merge with another patient"), _("Merge"), description
        dialog = self._create_patient_dialog(texts, visit, allow_new=False)
        if dialog.run():
            self._repairs.merge_patients(visit.patient, dialog.patient)

    def _split_visit(self, visit: Visit) -> None:
        description = _("{visit}\n\nOnly this visit goes to the patient whom you choose.").format(
            visit=describe_visit(visit)
        )
        texts = _("Move this visit to another patient"), _("Move"), description
        dialog = self._create_patient_dialog(texts, visit, allow_new=True)
        if dialog.run():
            self._repairs.split_visit(visit.key, dialog.patient)

    def _delete_visit(self, visit: Visit) -> None:
        question = _("Delete this visit? This cannot be undone.\n\n{visit}\n{result}").format(
            visit=describe_visit(visit), result=compose_verdict(visit).brief
        )
        if confirm_action(self._context.window, question, _("Delete")):
            self._context.workspace.maintenance.delete_visit(visit.key)

    def _request_undo(self) -> None:
        """A review of a visit that is not on screen is undone only after a question names it."""
        session, visit_key = self._context.session, self._repairs.undo_visit_key
        if visit_key is None or visit_key == session.visit.key:
            self._undo()
        else:
            self._context.workspace.read(
                partial(load_visit, key=visit_key, with_media=False),
                lambda visit: self._context.defer(partial(self._confirm_undo, visit)),
            )

    def _confirm_undo(self, visit: Visit | None) -> None:
        if visit is None:  # deleted: undoing reports that, and drops the entry
            self._undo()
            return
        question = _(
            "Undo the last review? Its visit is not on screen.\n\n{visit}\n{result}"
        ).format(visit=describe_visit(visit), result=compose_verdict(visit).brief)
        is_confirmed = confirm_action(self._context.window, question, _("Undo the review"))
        if is_confirmed and self._repairs.undo_visit_key == visit.key:
            self._undo()

    def _undo(self) -> None:
        if undo_kind := self._repairs.undo_kind:
            self._repairs.undo()
            self._context.toast.show_text(_(_TEXTS[undo_kind].undone))

    def _create_patient_dialog(
        self, texts: tuple[str, str, str], visit: Visit, *, allow_new: bool
    ) -> PatientDialog:
        window = self._context.window
        return PatientDialog(window, texts, self._repairs, visit.patient, allow_new=allow_new)

    def _get_shown_film_key(self) -> str | None:
        return self._films.film.key if self._films.film else None

    def _offer_undo(self) -> None:
        if undo_kind := self._repairs.undo_kind:
            self._context.toast.show_text(_(_TEXTS[undo_kind].done), can_undo=True)
        self._update_undo_action()

    def _update_undo_action(self) -> None:
        undo_kind, action = self._repairs.undo_kind, self._context.actions.undo
        action.setEnabled(undo_kind is not None)
        action.setText(_(_TEXTS[undo_kind].undo) if undo_kind else _("&Undo"))


def _has_attachments(visit: Visit) -> bool:
    return bool(visit.films or visit.recordings)
