"""Asks for the passphrase of a backup."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.dialogs.form_dialog import FormDialog

MIN_PASSPHRASE_LENGTH = 8


class NewPassphraseDialog(FormDialog):
    def __init__(self, parent: QWidget) -> None:
        description = _(
            "The backup is encrypted with a passphrase. Keep it in a safe place: without it, "
            "nobody can restore the backup."
        )
        super().__init__(parent, _("Back up"), _("Continue"), description)
        self._passphrase = self.add_field(_("Passphrase"), _create_passphrase_field())
        self._repetition = self.add_field(_("Repeat it"), _create_passphrase_field())
        self._unencrypted = QCheckBox(_("Do not encrypt: anyone with the file can read it"))
        self.form.addRow(self._unencrypted)
        for field in (self._passphrase, self._repetition):
            self._unencrypted.toggled.connect(field.setDisabled)

    @property
    def passphrase(self) -> str | None:
        """None if the user declined encryption."""
        return None if self._unencrypted.isChecked() else self._passphrase.text()

    def accept(self) -> None:
        if self.passphrase is not None and len(self.passphrase) < MIN_PASSPHRASE_LENGTH:
            self.show_error(
                _("Use at least {count} characters.").format(count=MIN_PASSPHRASE_LENGTH)
            )
        elif self.passphrase not in (None, self._repetition.text()):
            self.show_error(_("The two passphrases differ."))
        else:
            super().accept()


def ask_passphrase(parent: QWidget, reason: str) -> str | None:
    """Return None if the user cancels."""
    dialog = FormDialog(parent, _("Restore"), _("Restore"), reason)
    field = dialog.add_field(_("Passphrase"), _create_passphrase_field())
    return field.text() if dialog.run() else None


def _create_passphrase_field() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)
