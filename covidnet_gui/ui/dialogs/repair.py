"""Dialogs that choose the file and the patient of a repair."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

from covidnet_gui.common.limits import MAX_NAME_LENGTH
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Visit, get_file_name
from covidnet_gui.messages.translation import _
from covidnet_gui.services.repairs import Repairs
from covidnet_gui.ui.descriptions import describe_patient
from covidnet_gui.ui.dialogs.form_dialog import FormDialog
from covidnet_gui.ui.widgets.fields import ChoiceBox


def add_file_field(dialog: FormDialog, visit: Visit, selected_key: str | None) -> ChoiceBox[str]:
    """Add a choice among the attachments of `visit`, whose value is the attachment's key."""
    labels = {
        film.key: _("X-ray: {result}").format(result=get_file_name(film)) for film in visit.films
    }
    for recording in visit.recordings:
        labels[recording.key] = _("Cough: {result}").format(result=get_file_name(recording))
    field = ChoiceBox(_("File"), labels)
    dialog.form.insertRow(0, _("File"), field)
    if selected_key in labels:
        field.setCurrentIndex(list(labels).index(selected_key))
    return field


class PatientDialog(FormDialog):
    """Chooses a stored patient other than `current_patient`, or a new one if `allow_new`."""

    def __init__(
        self,
        parent: QWidget,
        texts: tuple[str, str, str],  # title, accept button, description
        repairs: Repairs,
        current_patient: Patient,
        *,
        allow_new: bool,
    ) -> None:
        super().__init__(parent, *texts)
        self._repairs, self._current_patient, self._allow_new = repairs, current_patient, allow_new
        self._patients: list[Patient] = []
        self._is_finished = False
        self.search = QLineEdit(placeholderText=_("Name or ID"), maxLength=MAX_NAME_LENGTH)
        self.add_field(_("Search"), self.search)
        self.patient_list = self.add_field(_("Patient"), QListWidget())
        self.patient_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(620)
        self.search.textChanged.connect(self._find_patients)
        self.patient_list.itemSelectionChanged.connect(self._update_accept_button)
        self._find_patients("")

    @property
    def patient(self) -> Patient:
        return self._patients[self.patient_list.currentRow()]

    def done(self, result: int) -> None:
        self._is_finished = True
        super().done(result)

    def _find_patients(self, search: str) -> None:
        self.patient_list.clear()
        self._update_accept_button()
        self._repairs.find_patients(search, partial(self._show_patients, search))

    def _show_patients(self, search: str, patients: list[Patient]) -> None:
        if self._is_finished or search != self.search.text():
            return
        self._patients = [item for item in patients if item.key != self._current_patient.key]
        labels = [describe_patient(patient) for patient in self._patients]
        if self._allow_new:
            self._patients.insert(0, Patient())
            labels.insert(0, _("New patient"))
        self.patient_list.clear()
        self.patient_list.addItems(labels)
        self.show_error("" if labels else _("No other patient matches."))

    def _update_accept_button(self) -> None:
        self.accept_button.setEnabled(bool(self.patient_list.selectedItems()))
