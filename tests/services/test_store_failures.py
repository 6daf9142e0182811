"""A failing store, failing models, two copies of the application, and closing."""

import shutil
import sqlite3
import threading
import time
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from support.stores import install_format_1_store, load_all_visits, read_all_bytes
from support.workspaces import FakeAnalyzer

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.observations import Conclusion, VitalSigns
from covidnet_gui.messages.verdict import compose_verdict
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.background_analysis import MAX_ATTEMPT_COUNT
from covidnet_gui.services.task_runner import Pool, ThreadTaskRunner
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.storage import pending_files
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.errors import StoreProblem
from covidnet_gui.storage.store import Store


@contextmanager
def break_store(path, problem):
    """Make an existing store fail to open until the block ends."""
    content = path.read_bytes()
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        if problem == StoreProblem.LOCKED:
            connection.execute("BEGIN EXCLUSIVE")
        elif problem == StoreProblem.NEWER:
            connection.execute("PRAGMA user_version = 99")
        else:
            path.write_bytes(b"damaged" * 1000)
        yield
    path.write_bytes(content)


@pytest.mark.parametrize("problem", [StoreProblem.LOCKED, StoreProblem.NEWER, StoreProblem.DAMAGED])
def test_work_on_a_failing_store_is_kept_and_retried(start_workspace, write_film, problem):
    first = start_workspace()
    first.close()
    paths = write_film(), write_film()
    with break_store(first.store.path, problem):
        workspace = start_workspace()
        visits = [workspace.add_patient(path, name=path.name) for path in paths]
        assert workspace.maintenance.status.problem == problem
        assert [row.is_saved for row in workspace.worklist.rows] == [False, False]
        assert workspace.open_visit(visits[0].key).xray_result.outcome == "covid"
        assert workspace.flush() == workspace.maintenance.status.unsaved_count == 2
    workspace.settle()
    workspace.poll_and_settle()
    assert workspace.maintenance.status.problem is None
    assert [row.is_saved for row in workspace.worklist.rows] == [True, True]
    for visit, path in zip(load_all_visits(workspace.store), paths, strict=True):
        assert workspace.store.read(load_original, visit.films[0].key) == path.read_bytes()


def test_full_disk_is_retried_on_closing(workspace, write_film):
    def limit_pages(count):
        workspace.store.read(
            lambda connection: connection.execute(f"PRAGMA max_page_count={count}")
        )

    limit_pages(1)
    visit = workspace.drop(write_film(ImageComments="x" * 10_000))
    workspace.session.edit_visit(visit.key, note="Typed meanwhile")
    assert workspace.flush() == 1 and workspace.maintenance.status.problem == StoreProblem.FULL
    limit_pages(10**6)
    assert workspace.flush() == 0
    assert [visit.note for visit in load_all_visits(workspace.store)] == ["Typed meanwhile"]


def test_damaged_store_is_set_aside_and_a_backup_restored(start_workspace, write_film, tmp_path):
    first = start_workspace()
    first.add_patient(write_film(), name="Backed up")
    first.maintenance.back_up(tmp_path / "backup", "passphrase", lambda path: None)
    first.flush()
    first.close()
    first.store.path.write_bytes(b"damaged" * 1000)

    workspace, outcomes, prompts = start_workspace(), [], []
    workspace.add_patient(write_film(), name="Unsaved")
    workspace.maintenance.set_aside_store(outcomes.append)
    for passphrase in (None, "passphrase"):
        workspace.maintenance.restore(
            tmp_path / "backup", passphrase, outcomes.append, prompts.append
        )
    workspace.settle()
    damaged_path, report = outcomes
    assert damaged_path.read_bytes().startswith(b"damaged")
    assert (report.restored_count, len(prompts)) == (1, 1)
    assert workspace.maintenance.status.problem is None and len(workspace.worklist.rows) == 2
    assert [v.patient.name for v in load_all_visits(workspace.store)] == ["Backed up", "Unsaved"]


def test_setting_aside_salvages_the_readable_visits(start_workspace, write_film):
    first = start_workspace()
    visit = first.add_patient(write_film(), name="Readable")
    first.store.write(lambda connection: connection.execute("DROP TABLE properties"))
    first.close()
    workspace = start_workspace()
    assert workspace.maintenance.status.problem == StoreProblem.DAMAGED
    workspace.maintenance.set_aside_store(lambda path: None)
    assert workspace.open_visit(visit.key).patient.name == "Readable"
    assert workspace.maintenance.status.problem is None


def test_visit_deleted_by_another_copy_stays_deleted(start_workspace, write_film):
    first, second = start_workspace(), start_workspace()
    visit = first.add_patient(write_film(), name="Ada")
    second.open_visit(visit.key)
    first.maintenance.delete_visit(visit.key)
    first.settle()
    second.session.edit_visit(visit.key, note="Typed")
    assert second.settle().is_blank and "deleted" in second.messages[0]
    assert not load_all_visits(second.store)


def test_edits_of_two_copies_are_both_kept(start_workspace, write_film):
    first, second = start_workspace(), start_workspace()
    key = first.add_patient(write_film()).key
    second.open_visit(key)
    first.session.edit_visit(key, note="Theirs", vital_signs=VitalSigns(spo2_percent=95))
    first.repairs.set_review(key, Conclusion.AGREE)
    first.settle()
    second.session.edit_visit(key, vital_signs=VitalSigns(respiratory_rate=20), note="M")
    for note in ("Mi", "Min", "Mine"):
        second.session.edit_visit(key, note=note)
    for visit in (second.settle(), first.poll_and_settle()):
        assert (visit.note, visit.vital_signs) == ("Theirs\nMine", VitalSigns(95, 20))
        assert visit.review.conclusion == Conclusion.AGREE


def test_poll_notices_a_film_received_by_another_process(start_workspace, write_film):
    window, server = start_workspace(), start_workspace()
    server.receiver.receive_file(write_film().read_bytes(), "film.dcm")
    server.settle()
    assert not window.worklist.rows
    window.poll_and_settle()
    assert [row.visit.xray_result.outcome for row in window.worklist.rows] == ["covid"]


@pytest.mark.parametrize("is_persistent", [True, False])
def test_delete_all_leaves_no_patient_data(
    start_workspace, data_directory, write_film, is_persistent
):
    install_format_1_store(data_directory)
    workspace = start_workspace()
    workspace.maintenance.set_persistent(is_persistent)
    if is_persistent:
        workspace.maintenance.set_aside_store(lambda path: None)
    visit = workspace.add_patient(write_film(), name="Test Removed")
    workspace.repairs.remove_file(visit.films[0].key)
    workspace.store.scratch.create_path("recording.wav").write_text("Test One")
    workspace.runner.paused_pools = {Pool.INTERACTIVE}
    workspace.add_patient(write_film(), name="Test Pending")
    workspace.import_queue.add([write_film(PatientName="Test^Queued")], pair_by_name=False)
    workspace.maintenance.delete_all()
    workspace.runner.paused_pools.clear()
    assert workspace.settle().is_blank and not workspace.worklist.rows
    assert b"Test" not in read_all_bytes(data_directory) and workspace.repairs.undo_kind is None


def test_visits_reach_the_disk_only_once_keeping_is_on(start_workspace, data_directory, write_film):
    workspace = start_workspace(is_persistent=False)
    visits = [workspace.add_patient(write_film(), name=name) for name in ("Ada", "Ben")]
    assert len(workspace.worklist.rows) == 2 and not data_directory.exists()
    workspace.maintenance.set_persistent(True)
    workspace.settle()
    with closing(Store(data_directory)) as store:
        assert [v.patient for v in load_all_visits(store)] == [v.patient for v in visits]


def test_low_disk_space_is_reported(workspace, monkeypatch):
    for free_bytes, expected in ((10**8, True), (10**10, False)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, n=free_bytes: SimpleNamespace(free=n))
        workspace.poll_and_settle()
        assert workspace.maintenance.status.is_low_on_space == expected


def test_damaged_model_says_to_reinstall_and_the_film_is_read_afterwards(
    start_workspace, abnormal_film_path, tmp_path
):
    (tmp_path / "models.json").write_text("{")
    workspace = start_workspace(analyzer=Analyzer(tmp_path))
    visit = workspace.drop(abnormal_film_path)
    assert visit.xray_result.rejection_reason.code == AnalysisCode.MODEL_UNAVAILABLE
    advice = compose_verdict(visit).advice
    assert "Install COVIDNet again" in advice and "another copy" not in advice
    workspace.close()
    assert start_workspace().open_visit(visit.key).xray_result.outcome == "covid"


def test_closing_does_not_wait_for_an_analysis_and_loses_no_file(
    start_workspace, data_directory, write_cough
):
    has_started, has_stopped = threading.Event(), threading.Event()

    class EndlessAnalyzer(FakeAnalyzer):
        def _run_models(self, file, content):
            has_started.set()
            while not self._is_cancelled:
                time.sleep(0.01)
            has_stopped.set()
            raise CancelledError

    workspace = Workspace(data_directory, ThreadTaskRunner(), EndlessAnalyzer())
    workspace.start()
    workspace.importer.open_files((None, write_cough()), workspace.session.visit)
    assert workspace.flush() == 0 and has_started.wait(60)
    workspace.close()
    assert has_stopped.wait(60)
    (row,) = start_workspace().worklist.rows
    assert row.visit.cough_result.outcome == "inconclusive"


def test_file_that_crashes_every_start_is_given_up(start_workspace, write_film):
    workspace = start_workspace()
    workspace.receiver.receive_file(write_film().read_bytes(), "film.dcm")
    for _ in range(MAX_ATTEMPT_COUNT):
        workspace.store.write(pending_files.start_next_job, ())
    (row,) = start_workspace().worklist.rows
    assert row.visit.xray_result.rejection_reason.code == AnalysisCode.CRASHED
