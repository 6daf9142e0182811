"""“Check accuracy here”, on a store of drawn phantoms and the tiny format 1 models."""

import cv2
import pytest
from PySide6.QtCore import Qt
from shiboken6 import isValid
from support.paths import ROOT
from support.phantoms import draw_phantom
from support.visits import create_visit
from support.workspaces import WorkspaceDriver

from covidnet_gui.domain.observations import LabResult, LabTest
from covidnet_gui.inference.profile import Profile, get_active_profile_path, save_applied_profile
from covidnet_gui.messages.translation import set_language
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.storage.repository import write_visit
from covidnet_gui.ui.dialogs.accuracy_dialog import AccuracyDialog
from covidnet_gui.ui.dialogs.file_chooser import FileChooser

MODEL_DIRECTORY = ROOT / "tests" / "fixtures" / "format-1-models"


@pytest.fixture
def workspace(data_directory):
    workspace = WorkspaceDriver(data_directory, Analyzer(MODEL_DIRECTORY))
    yield workspace
    workspace.close()


def store_visits(workspace, visits_per_class):
    """Every fourth patient with a positive test has a clear film, which the model misses."""

    def write_visits(connection):
        for index in range(2 * visits_per_class):
            is_positive = index < visits_per_class
            patch = (0.7, 0.48) if is_positive and index % 4 else None
            content = cv2.imencode(".png", draw_phantom(index, patch)[0])[1].tobytes()
            lab_results = LabResult(LabTest.COVID, False), LabResult(LabTest.XPERT, is_positive)
            visit = create_visit(cough=None, name="Test Patient", lab_results=lab_results)
            write_visit(connection, visit, originals={visit.films[0].key: content})
        write_visit(connection, create_visit())  # no test result

    workspace.store.write(write_visits)


def open_dialog(workspace):
    dialog = AccuracyDialog(None, workspace)
    dialog.show()
    workspace.settle()
    return dialog


def click(qtbot, workspace, button):
    assert button.isEnabled()
    qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    workspace.settle()


def test_a_profile_is_applied_only_on_request_and_can_be_removed(qtbot, workspace):
    store_visits(workspace, 30)
    dialog = open_dialog(workspace)
    assert "60 visits" in dialog.status_label.text()
    assert "would be missed, instead of" in dialog.change_label.text()
    current, proposed = (
        [label.text() for label in labels[1:]]
        for labels in (dialog.table.current_labels, dialog.table.proposed_labels)
    )
    assert current != proposed
    assert get_active_profile_path() is None
    assert not dialog.default_button.isEnabled()

    click(qtbot, workspace, dialog.apply_button)
    profile = Profile.read(get_active_profile_path())
    assert workspace.analyzer.get_models().profile_id == profile.id
    assert profile.id in dialog.status_label.text()
    assert [label.text() for label in dialog.table.current_labels[1:]] == proposed
    assert not dialog.apply_button.isEnabled()

    click(qtbot, workspace, dialog.default_button)
    assert get_active_profile_path() is None
    assert workspace.analyzer.get_models().profile_id is None
    assert [label.text() for label in dialog.table.current_labels[1:]] == current

    qtbot.keyClick(dialog.sensitivity_box, Qt.Key.Key_End)
    assert not dialog.apply_button.isEnabled()  # the profile on screen was for 90%
    workspace.settle()
    assert "at least 49 abnormal" in dialog.change_label.text()
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert not dialog.isVisible()
    assert get_active_profile_path() is None


def test_too_few_visits_give_figures_and_a_report_but_no_profile(
    qtbot, workspace, tmp_path, monkeypatch
):
    store_visits(workspace, 4)
    dialog = open_dialog(workspace)
    assert "/4)" in dialog.table.current_labels[1].text()
    assert "Too few films" in dialog.change_label.text()
    assert not dialog.apply_button.isEnabled()
    monkeypatch.setattr(FileChooser, "choose_save_path", lambda *_: tmp_path / "report.html")
    click(qtbot, workspace, dialog.report_button)
    page = (tmp_path / "report.html").read_text()
    assert "tuberculosis called normal" in page
    assert "Test Patient" not in page
    dialog.close()


def test_a_profile_of_other_models_can_be_removed_from_an_empty_store(qtbot, workspace):
    workspace.analyzer.set_profile(save_applied_profile(Profile("other", 0.1, 0.9)))
    dialog = open_dialog(workspace)
    assert "default thresholds are in use" in dialog.status_label.text()
    assert not dialog.table.isVisible()
    click(qtbot, workspace, dialog.default_button)
    assert get_active_profile_path() is None
    dialog.close()


def test_closing_cancels_the_check(qtbot, workspace, monkeypatch):
    store_visits(workspace, 4)
    dialog = AccuracyDialog(None, workspace)
    dialog.show()
    dialog.close()
    qtbot.waitUntil(lambda: not isValid(dialog))
    posted_callbacks = []
    monkeypatch.setattr(workspace.runner, "post", posted_callbacks.append)
    workspace.settle()
    assert len(posted_callbacks) == 1  # the task's end, and no progress
    posted_callbacks[0]()


def test_report_summary_is_in_the_active_language(qtbot, workspace, tmp_path, monkeypatch):
    store_visits(workspace, 4)
    monkeypatch.setattr(FileChooser, "choose_save_path", lambda *_: tmp_path / "report.html")
    set_language("fr")
    try:
        dialog = open_dialog(workspace)
        click(qtbot, workspace, dialog.report_button)
    finally:
        set_language("en")
    summary = (tmp_path / "report.html").read_text(encoding="utf-8").partition("</section>")[0]
    assert '<section lang="fr"><h1>Exactitude</h1>' in summary and "en anglais" in summary
    assert all(label.text() in summary for label in dialog.table.current_labels)
    dialog.close()
