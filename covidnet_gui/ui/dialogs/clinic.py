"""Asks for the names that a report carries."""

from PySide6.QtWidgets import QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.dialogs.form_dialog import FormDialog, create_name_field
from covidnet_gui.ui.settings import Settings


def edit_clinic_names(parent: QWidget, settings: Settings) -> None:
    description = _("These names are printed on each report.")
    dialog = FormDialog(parent, _("Clinic and clinician"), _("Save"), description)
    clinic = dialog.add_field(_("Clinic"), create_name_field(settings.clinic_name))
    clinician = dialog.add_field(_("Clinician"), create_name_field(settings.clinician_name))
    if dialog.run():
        settings.clinic_name = clinic.text().strip()
        settings.clinician_name = clinician.text().strip()
