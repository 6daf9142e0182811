"""The DICOM settings page."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPushButton, QSpinBox, QWidget

from covidnet_gui.common.errors import UsageError
from covidnet_gui.dicom.network.peers import MAX_PORT, AllowedCaller, Peer
from covidnet_gui.dicom.network.tls import TlsFiles
from covidnet_gui.messages.translation import _
from covidnet_gui.services.dicom_node.settings import NodeSettings
from covidnet_gui.ui.dialogs.file_chooser import FileChooser
from covidnet_gui.ui.dialogs.form_dialog import FormDialog
from covidnet_gui.ui.dicom_node.background import BackgroundTasks
from covidnet_gui.ui.widgets.factories import create_label, create_row, set_optional_text

DEFAULT_ARCHIVE_PORT = 104
MIN_WIDTH = 720
ROW_SPACING = 4  # with the TLS rows, the page must fit a screen that is 768 pixels high


class SettingsDialog(FormDialog):
    """Stays open after Save until its owner calls `finish_saving` or `fail_saving`."""

    save_requested = Signal(NodeSettings)

    def __init__(self, parent: QWidget, settings: NodeSettings) -> None:
        super().__init__(parent, _("DICOM settings"), _("Save"))
        self.setMinimumWidth(MIN_WIDTH)
        self.form.setVerticalSpacing(ROW_SPACING)
        self._tasks = BackgroundTasks(self)
        self._file_chooser = FileChooser(self)
        self.enabled_box = QCheckBox(_("Receive films and send results while COVIDNet is open"))
        self.enabled_box.setChecked(settings.is_enabled)
        self.form.addRow(self.enabled_box)
        self._add_receiving_fields(settings)
        self._add_archive_fields(settings.archive)
        self._add_tls_fields(settings.tls_files)

    def read_settings(self) -> NodeSettings:
        """Raises UsageError, which names the invalid value."""
        callers = filter(str.strip, self.callers_field.text().split(","))
        return NodeSettings(
            is_enabled=self.enabled_box.isChecked(),
            ae_title=self.ae_title_field.text().strip(),
            bind_address=self.bind_field.text().strip(),
            port=self.port_field.value(),
            allowed_callers=tuple(map(AllowedCaller.parse, callers)),
            archive=self._read_archive(),
            watch_directory=self.watch_field.text().strip() or None,
            tls_files=self._read_tls_files(),
        )

    def accept(self) -> None:
        try:
            settings = self.read_settings()
            has_input = settings.allowed_callers or settings.watch_directory
            if settings.is_enabled and not (has_input or settings.archive):
                raise UsageError(_("Enter an allowed sender, a watched folder or an archive."))
        except UsageError as error:
            self.show_error(str(error))
            return
        self.show_error("")
        self.accept_button.setEnabled(False)
        self.save_requested.emit(settings)

    def finish_saving(self) -> None:
        super().accept()

    def fail_saving(self, message: str) -> None:
        self.accept_button.setEnabled(True)
        self.show_error(message)

    def _add_receiving_fields(self, settings: NodeSettings) -> None:
        self.form.addRow(create_label(_("This computer"), "title"))
        self.ae_title_field = self.add_field(_("AE title"), QLineEdit(settings.ae_title))
        self.bind_field = self.add_field(_("Address"), QLineEdit(settings.bind_address))
        self._add_hint(_("Other machines cannot reach 127.0.0.1. Enter this computer's address."))
        self.port_field = self.add_field(_("Port"), _create_port_field(settings.port))
        callers = ", ".join(map(str, settings.allowed_callers))
        self.callers_field = self.add_field(_("Allowed senders"), QLineEdit(callers))
        self._add_hint(_("AE titles, with commas between, such as: XRAY1, XRAY2@192.168.1.21"))
        self.watch_field = self._add_path_field(
            _("Watched folder"), settings.watch_directory, self._file_chooser.choose_directory
        )
        self._add_hint(_("The films that it already holds are imported too."))

    def _add_archive_fields(self, archive: Peer | None) -> None:
        self.form.addRow(create_label(_("Archive (PACS)"), "title"))
        self.archive_title_field = self.add_field(
            _("Archive's AE title"), QLineEdit(archive.ae_title if archive else "")
        )
        self.archive_host_field = self.add_field(
            _("Archive's address"), QLineEdit(archive.host if archive else "")
        )
        self.archive_port_field = _create_port_field(
            archive.port if archive else DEFAULT_ARCHIVE_PORT
        )
        self.archive_port_field.setAccessibleName(_("Archive's port"))
        self.test_button = QPushButton(_("Test connection"), autoDefault=False)
        self.test_button.clicked.connect(self._test_connection)
        row = create_row((self.archive_port_field, 1), self.test_button)
        self.form.addRow(_("Archive's port"), row)
        self.test_label = create_label()
        self.form.addRow(self.test_label)
        set_optional_text(self.test_label, "")

    def _add_tls_fields(self, tls_files: TlsFiles | None) -> None:
        self.tls_box = QCheckBox(_("Encrypt every connection (TLS)"))
        self.form.addRow(self.tls_box)
        first_row_index = self.form.rowCount()
        files = tls_files or TlsFiles("", "")
        self.certificate_field, self.key_field, self.authority_field = (
            self._add_path_field(label, path, self._choose_file)
            for label, path in (
                (_("Certificate"), files.certificate_path),
                (_("Private key"), files.key_path),
                (_("Certificate authority"), files.authority_path),
            )
        )

        def set_rows_visible(is_visible: bool) -> None:
            for row_index in range(first_row_index, self.form.rowCount()):
                self.form.setRowVisible(row_index, is_visible)

        self.tls_box.setChecked(tls_files is not None)
        self.tls_box.toggled.connect(set_rows_visible)
        set_rows_visible(tls_files is not None)

    def _add_hint(self, text: str) -> None:
        self.form.addRow("", create_label(text, "faint", wrap=False))

    def _add_path_field(
        self, label: str, path: str | None, choose_path: Callable[[str], Path | None]
    ) -> QLineEdit:
        path_field = QLineEdit(path or "")
        path_field.setAccessibleName(label)
        button = QPushButton(_("Choose…"), autoDefault=False)
        button.clicked.connect(
            lambda: path_field.setText(str(choose_path(label) or path_field.text()))
        )
        self.form.addRow(label, create_row((path_field, 1), button))
        return path_field

    def _choose_file(self, title: str) -> Path | None:
        return next(iter(self._file_chooser.choose_files(title, allow_multiple=False)), None)

    def _read_archive(self) -> Peer | None:
        ae_title = self.archive_title_field.text().strip()
        host = self.archive_host_field.text().strip()
        if not ae_title and not host:
            return None
        if not ae_title or not host:
            raise UsageError(_("Enter the archive's AE title and address."))
        return Peer(ae_title, host, self.archive_port_field.value())

    def _read_tls_files(self) -> TlsFiles | None:
        if not self.tls_box.isChecked():
            return None
        certificate_path, key_path, authority_path = (
            path_field.text().strip()
            for path_field in (self.certificate_field, self.key_field, self.authority_field)
        )
        if not certificate_path or not key_path:
            raise UsageError(_("TLS needs a certificate and its private key."))
        return TlsFiles(certificate_path, key_path, authority_path or None)

    def _test_connection(self) -> None:
        try:
            settings = self.read_settings()
        except UsageError as error:
            self._show_test_result(str(error))
            return
        self.test_button.setEnabled(False)
        set_optional_text(self.test_label, _("Testing…"))
        self._tasks.run(
            lambda: _test_archive(settings), self._show_test_result, self._show_test_result
        )

    def _show_test_result(self, text: str) -> None:
        self.test_button.setEnabled(True)
        set_optional_text(self.test_label, text)
        self.test_label.setMinimumHeight(
            self.test_label.heightForWidth(self.form.geometry().width())
        )


def _test_archive(settings: NodeSettings) -> str:
    from covidnet_gui.dicom.network.client import ArchiveClient  # imports pynetdicom

    if settings.archive is None:
        raise UsageError(_("Enter the archive's AE title and address."))
    ArchiveClient(settings.ae_title, settings.archive, settings.tls_files).send_echo()
    return _("Connected: the archive answered.")


def _create_port_field(port: int) -> QSpinBox:
    return QSpinBox(minimum=1, maximum=MAX_PORT, value=port)
