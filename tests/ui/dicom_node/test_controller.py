import socket

import pydicom
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMainWindow
from support.commands import start_python
from support.dicom_nodes import TagAnalyzer, create_node_settings
from support.dicom_peers import (
    LOOPBACK,
    TIMEOUT_SECONDS,
    Orthanc,
    count_successes,
    find_free_port,
    is_port_open,
    run_scu,
    run_storescp,
)
from support.dicom_studies import write_study_film

from covidnet_gui.dicom.network.peers import Peer
from covidnet_gui.services.dicom_node.settings import load_settings, save_settings
from covidnet_gui.services.task_runner import ThreadTaskRunner
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.ui.dicom_node.controller import DicomNodeController
from covidnet_gui.ui.dicom_node.queue_dialog import QueueDialog
from covidnet_gui.ui.dicom_node.retrieve_dialog import RetrieveDialog
from covidnet_gui.ui.dicom_node.settings_dialog import SettingsDialog


class ControllerDriver:
    def __init__(self, qtbot, data_directory):
        self._qtbot, self._data_directory = qtbot, data_directory
        self.window = QMainWindow()
        qtbot.addWidget(self.window)
        runner = ThreadTaskRunner()
        self.workspace = Workspace(data_directory, runner, TagAnalyzer())
        self._timer = QTimer(interval=10, timeout=runner.run_callbacks)
        self._timer.start()
        self.workspace.start()
        session = self.workspace.session
        self.controller = DicomNodeController(self.window, self.workspace, lambda: session.visit)
        self.window.statusBar().addPermanentWidget(self.controller.status_widget)
        self.window.show()

    def start(self, expected_status="DICOM: on", **fields):
        settings = create_node_settings(is_enabled=True, **fields)
        save_settings(self._data_directory, settings)
        self.controller.start()
        self.wait_for_status(expected_status)
        return settings

    def wait_until(self, predicate):
        self._qtbot.waitUntil(lambda: bool(predicate()), timeout=TIMEOUT_SECONDS * 1000)

    def wait_for_status(self, expected):
        widget = self.controller.status_widget
        self.wait_until(lambda: widget.isVisible() and widget.text() == expected)

    def open_dialog(self, action, dialog_type):
        action.trigger()
        (dialog,) = (item for item in self.window.findChildren(dialog_type) if item.isVisible())
        return dialog

    def open_settings(self):
        return self.open_dialog(self.controller.settings_action, SettingsDialog)

    def open_film(self, path):
        session = self.workspace.session
        self.workspace.importer.open_files((path, None), session.visit)
        self.wait_until(lambda: session.visit.films and self.workspace.is_idle)

    def close(self):
        self._timer.stop()
        self.controller.close()
        self.workspace.close()


@pytest.fixture
def node_driver(qtbot, data_directory):
    driver = ControllerDriver(qtbot, data_directory)
    yield driver
    driver.close()


def test_node_that_is_off_opens_no_socket_and_imports_no_library(data_directory):
    archive = Peer("ARCHIVE", LOOPBACK, find_free_port())
    save_settings(data_directory, create_node_settings(archive=archive))
    code = """
import threading
events = []
sys.addaudithook(lambda name, _: name.startswith("socket.") and events.append(name))
from PySide6.QtWidgets import QApplication, QWidget
from covidnet_gui.common.paths import get_data_directory
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.task_runner import ThreadTaskRunner
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.ui.dicom_node.controller import DicomNodeController
application, window = QApplication(), QWidget()
workspace = Workspace(get_data_directory(), ThreadTaskRunner(), Analyzer())
controller = DicomNodeController(window, workspace, lambda: None)
controller.start()
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()
application.processEvents()
controller.settings_action.trigger()
print(events, sys.modules.keys() & {"pynetdicom", "highdicom", "pydicom", "numpy"})
"""
    with start_python(code) as process:
        assert process.communicate(timeout=TIMEOUT_SECONDS)[0].strip() == "[] set()"


def test_settings_turn_the_node_on_and_off(node_driver, data_directory, tmp_path):
    controller, port = node_driver.controller, find_free_port()
    assert not controller.status_widget.isVisible()
    dialog = node_driver.open_settings()
    dialog.enabled_box.setChecked(True)
    dialog.port_field.setValue(port)
    dialog.callers_field.setText("OTHER, XRAY@127.0.0.1,")
    dialog.accept_button.click()
    node_driver.wait_for_status("DICOM: on")
    assert load_settings(data_directory).port == port
    assert count_successes(run_scu("storescu", port, write_study_film(tmp_path / "film"))) == 1
    node_driver.wait_until(lambda: node_driver.workspace.worklist.rows)

    dialog = node_driver.open_settings()
    assert dialog.callers_field.text() == "OTHER, XRAY@127.0.0.1"
    dialog.enabled_box.setChecked(False)
    dialog.accept_button.click()
    node_driver.wait_until(lambda: not controller.status_widget.isVisible())
    node_driver.wait_until(lambda: not is_port_open(port))  # a worker closes it


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("ae_title_field", "", "not an AE title"),
        ("bind_field", "<b>here</b>", "not an IP address"),
        ("archive_host_field", LOOPBACK, "AE title and address"),
        ("callers_field", "", "allowed sender"),
    ],
)
def test_invalid_settings_are_named_and_not_saved(
    node_driver, data_directory, field, text, expected
):
    dialog = node_driver.open_settings()
    dialog.enabled_box.setChecked(True)
    getattr(dialog, field).setText(text)
    dialog.accept_button.click()
    assert expected in dialog.error_label.text()
    assert not load_settings(data_directory).is_enabled


def test_port_in_use_needs_attention(node_driver):
    with socket.create_server((LOOPBACK, 0)) as listener:
        node_driver.start("DICOM: needs attention", port=listener.getsockname()[1])
    assert "is in use" in node_driver.open_settings().error_label.text()


def test_connection_test_names_the_cause(node_driver, tmp_path):
    dialog, port = node_driver.open_settings(), find_free_port()
    dialog.archive_title_field.setText("ARCHIVE")
    dialog.archive_host_field.setText(LOOPBACK)
    dialog.archive_port_field.setValue(port)

    def run_connection_test():
        dialog.test_button.click()
        node_driver.wait_until(dialog.test_button.isEnabled)
        return dialog.test_label.text()

    assert "nothing listens on that port" in run_connection_test()
    with run_storescp(tmp_path / "archive", port=port):
        assert run_connection_test().startswith("Connected")


def test_queue_shows_a_waiting_result_until_it_is_retried(node_driver, tmp_path):
    controller = node_driver.controller
    archive = node_driver.start(archive=Peer("ARCHIVE", LOOPBACK, find_free_port())).archive
    node_driver.open_film(write_study_film(tmp_path / "film.dcm"))
    controller.send_action.trigger()
    node_driver.wait_for_status("DICOM: 1 waiting, 0 failed")
    dialog = node_driver.open_dialog(controller.queue_action, QueueDialog)
    node_driver.wait_until(lambda: "nothing listens" in dialog.cause_label.text())
    assert dialog.table.topLevelItem(0).text(0) == "Tester Alpha · ID-4711"
    with run_storescp(tmp_path / "archive", port=archive.port):
        dialog.retry_button.click()
        node_driver.wait_for_status("DICOM: on")
    datasets = map(pydicom.dcmread, (tmp_path / "archive").iterdir())
    assert {dataset.Modality for dataset in datasets} == {"OT", "SR", "DOC"}


def test_removed_entry_leaves_the_queue(node_driver, tmp_path):
    node_driver.start(archive=Peer("ARCHIVE", LOOPBACK, find_free_port()))
    node_driver.open_film(write_study_film(tmp_path / "film.dcm"))
    node_driver.controller.send_action.trigger()
    dialog = node_driver.open_dialog(node_driver.controller.queue_action, QueueDialog)
    node_driver.wait_until(dialog.table.topLevelItemCount)
    dialog.table.setCurrentItem(dialog.table.topLevelItem(0))
    dialog.remove_button.click()
    node_driver.wait_until(lambda: not dialog.table.topLevelItemCount())
    assert node_driver.workspace.session.visit.films


def test_retrieved_film_becomes_an_earlier_visit(node_driver, qtbot, tmp_path):
    controller, session = node_driver.controller, node_driver.workspace.session
    current_path = write_study_film(tmp_path / "current.dcm")
    with Orthanc(tmp_path, find_free_port()).run() as orthanc:
        orthanc.upload_file(current_path)
        orthanc.upload_file(write_study_film(tmp_path / "earlier.dcm", StudyDate="20240301"))
        node_driver.start(archive=orthanc.peer)
        node_driver.open_film(current_path)
        open_key = session.visit.key
        dialog = node_driver.open_dialog(controller.retrieve_action, RetrieveDialog)
        node_driver.wait_until(dialog.accept_button.isEnabled)
        assert dialog.study_list.count() == 1
        with qtbot.waitSignal(dialog.accepted, timeout=TIMEOUT_SECONDS * 1000):
            dialog.accept_button.click()
    node_driver.wait_until(lambda: session.earlier_visits and session.earlier_visits[0].films)
    assert (session.visit.key, session.earlier_visits[0].created_at.year) == (open_key, 2024)
