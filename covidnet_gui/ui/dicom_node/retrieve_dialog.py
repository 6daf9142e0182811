"""Finds a patient's earlier studies in the archive, and retrieves the chosen ones."""

from datetime import date
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.translation import _, ngettext
from covidnet_gui.ui.descriptions import SEPARATOR
from covidnet_gui.ui.dialogs.form_dialog import FormDialog
from covidnet_gui.ui.dicom_node.background import BackgroundTasks
from covidnet_gui.ui.widgets.factories import create_label, set_accessible_name

if TYPE_CHECKING:
    from covidnet_gui.dicom.network.query_retrieve import ArchivedStudy
    from covidnet_gui.services.dicom_node.node import DicomNode


class RetrieveDialog(FormDialog):
    """Acts for the patient of `visit`, whatever the window shows later."""

    def __init__(self, parent: QWidget, node: DicomNode, visit: Visit) -> None:
        patient = visit.patient
        description = SEPARATOR.join(filter(None, (patient.name, patient.patient_id)))
        super().__init__(parent, _("Retrieve earlier films"), _("Retrieve"), description)
        self.resize(620, 380)
        self._node = node
        self._visit = visit
        self._studies: list[ArchivedStudy] = []
        self._tasks = BackgroundTasks(self)
        self.study_list = set_accessible_name(_("Studies in the archive"), QListWidget())
        self.status_label = create_label(_("Searching the archive…"))
        self.form.addRow(self.study_list)
        self.form.addRow(self.status_label)
        self.accept_button.setEnabled(False)
        self._tasks.run(lambda: node.find_studies(patient), self._show_studies, self._show_failure)

    def accept(self) -> None:
        study_uids = [
            study.metadata.study_uid
            for index, study in enumerate(self._studies)
            if self.study_list.item(index).checkState() == Qt.CheckState.Checked
        ]
        if not study_uids:
            self.show_error(_("Tick the studies to retrieve."))
            return
        self.show_error("")
        self.accept_button.setEnabled(False)
        self.status_label.setText(_("Retrieving…"))
        node = self._node
        self._tasks.run(
            lambda: sum(node.retrieve_study(study_uid) for study_uid in study_uids),
            self._finish_retrieval,
            self._show_failure,
        )

    def _show_studies(self, matches: tuple[list[ArchivedStudy], int]) -> None:
        studies, other_person_count = matches
        open_uids = {film.analysis.result.metadata.study_uid for film in self._visit.films}
        self._studies = [study for study in studies if study.metadata.study_uid not in open_uids]
        for index, study in enumerate(self._studies):
            item = QListWidgetItem(_describe_study(study), self.study_list)
            item.setCheckState(Qt.CheckState.Checked if index == 0 else Qt.CheckState.Unchecked)
        sentences = [] if self._studies else [_("The archive has no other film of this patient.")]
        if other_person_count:
            template = ngettext(
                "{count} study has this id but names someone else, and is not listed.",
                "{count} studies have this id but name someone else, and are not listed.",
                other_person_count,
            )
            sentences.append(template.format(count=other_person_count))
        self.status_label.setText(" ".join(sentences))
        self.accept_button.setEnabled(bool(self._studies))

    def _finish_retrieval(self, series_count: int) -> None:
        if not series_count:
            self._show_failure(_("The ticked studies hold no film."))
            return
        super().accept()

    def _show_failure(self, message: str) -> None:
        self.status_label.clear()
        self.accept_button.setEnabled(bool(self._studies))
        self.show_error(message)


def _describe_study(study: ArchivedStudy) -> str:
    study_date = study.metadata.study_date
    date_text = format_date(date.fromisoformat(study_date)) if study_date else _("No date")
    return SEPARATOR.join(filter(None, (date_text, study.description, study.metadata.patient_name)))
