"""Dialogs for a referral and the referral package."""

from PySide6.QtWidgets import QCheckBox, QWidget

from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.messages.verdict import DEIDENTIFICATION_WARNING
from covidnet_gui.ui.descriptions import describe_visit
from covidnet_gui.ui.dialogs.form_dialog import FormDialog, create_name_field
from covidnet_gui.ui.widgets.factories import create_label


def ask_referral_destination(parent: QWidget, visit: Visit) -> str | None:
    """Return None if the user cancels, and "" for no referral."""
    dialog = FormDialog(parent, _("Referral"), _("Save"), describe_visit(visit))
    field = create_name_field(visit.referral.destination if visit.referral else "")
    field.setPlaceholderText(_("Leave empty if not referred"))
    dialog.add_field(_("Referred to"), field)
    return field.text().strip() if dialog.run() else None


def ask_should_deidentify(parent: QWidget, visit: Visit) -> bool | None:
    """Return None if the user cancels."""
    description = _("One ZIP file holds the report and the original film, for a remote reader.")
    dialog = FormDialog(
        parent, _("Referral package"), _("Continue"), f"{describe_visit(visit)}\n\n{description}"
    )
    check_box = QCheckBox(_("Remove the patient's identity"))
    dialog.form.addRow(check_box)
    dialog.form.addRow(create_label(_(DEIDENTIFICATION_WARNING), "faint"))
    return check_box.isChecked() if dialog.run() else None
