"""Directories and received films, which are filed without the user."""

import zipfile
from datetime import date

import pytest
from pydicom.uid import generate_uid
from support.stores import load_all_visits

from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.services.task_runner import Pool
from covidnet_gui.storage import send_queue
from covidnet_gui.storage.errors import StoreAccessError

ADA = {"PatientID": "17", "PatientName": "Obi^Ada"}
STUDY = {"StudyInstanceUID": "1.2.3", "SeriesInstanceUID": "1.2.3.4"}
ARCHIVE = "PACS@127.0.0.1:104"


def receive(workspace, path, *arguments, **options):
    return workspace.receiver.receive_file(path.read_bytes(), path.name, *arguments, **options)


def test_directory_fills_the_list_without_taking_the_screen(workspace, write_film, write_cough):
    open_visit = workspace.add_patient(name="Open")
    write_film("normal"), write_film("error")
    summary = workspace.import_paths(write_cough().parent)
    assert summary == "Chest X-rays read: 1. Coughs: 1. Files not assessed: 1."
    assert len(workspace.worklist.rows) == 4 and workspace.session.visit == open_visit


@pytest.mark.parametrize(
    "tags",
    [{"PatientName": "ANONYMOUS", **STUDY}, {"PatientID": "0", **STUDY}, ADA],
    ids=["anonymous", "placeholder id", "two studies"],
)
def test_two_refused_films_get_two_rows(workspace, write_film, tags):
    paths = [write_film("unsuitable", **tags) for _ in range(2)]
    workspace.import_paths(*paths)
    assert len(workspace.worklist.rows) == 2


def test_slices_of_one_series_get_one_row(workspace, write_film):
    paths = [write_film("slice", Modality="CT", **STUDY) for _ in range(4)]
    for _ in range(2):
        workspace.import_paths(*paths)
        assert [len(visit.films) for visit in load_all_visits(workspace.store)] == [1]


def test_archive_with_one_film_is_shown(workspace, write_film, tmp_path):
    with zipfile.ZipFile(tmp_path / "film.zip", "w") as archive:
        archive.write(write_film(**ADA), "film.dcm")
    workspace.import_paths(tmp_path / "film.zip")
    assert workspace.session.visit.patient.name == "Obi Ada"


def test_cancel_drops_the_remaining_files(workspace, write_film):
    workspace.import_queue.add([write_film() for _ in range(5)], pair_by_name=False)
    workspace.runner.run_until(lambda: workspace.import_queue.done_count == 2)
    workspace.import_queue.cancel()
    workspace.settle()
    assert len(load_all_visits(workspace.store)) == 2 and not workspace.import_queue.is_running


@pytest.mark.parametrize("outcomes", [("covid", "unsuitable"), ("unsuitable", "covid")])
def test_lateral_joins_its_study(workspace, write_film, outcomes):
    for outcome in outcomes:
        receive(workspace, write_film(outcome, **ADA, **STUDY))
    assert workspace.settle().is_blank
    (visit,) = load_all_visits(workspace.store)
    assert (len(visit.films), visit.xray_result.outcome) == (2, "covid")


def test_same_instance_is_stored_once_for_each_patient(workspace, write_film):
    tags = {"SOPInstanceUID": generate_uid(), **STUDY}
    receipts = [
        receive(workspace, write_film(**patient, **tags))
        for patient in (ADA, ADA, ADA | {"PatientName": "Eze^Ben"})
    ]
    assert [receipt.is_duplicate for receipt in receipts] == [False, True, False]
    assert receipts[0].visit_key == receipts[1].visit_key != receipts[2].visit_key


def test_complete_copy_is_accepted_after_an_unreadable_one(workspace, write_film):
    tags = {"SOPInstanceUID": generate_uid(), **STUDY, **ADA}
    for outcome in ("error", "normal"):
        assert not receive(workspace, write_film(outcome, **tags)).is_duplicate
        workspace.settle()
    assert load_all_visits(workspace.store)[0].xray_result.outcome == "normal"


@pytest.mark.parametrize("is_preallocated", [False, True])
def test_complete_copy_is_accepted_while_a_partial_one_is_pending(
    workspace, write_film, is_preallocated
):
    content = write_film(**ADA, **STUDY).read_bytes()
    partial_content = content[:-32] + (bytes(32) if is_preallocated else b"")
    receipts = [
        workspace.receiver.receive_file(copy, "film.dcm")
        for copy in (partial_content, content, content)
    ]
    assert [receipt.is_duplicate for receipt in receipts] == [False, False, True]
    assert len({receipt.visit_key for receipt in receipts}) == 1


def test_prior_film_is_dated_by_its_study(workspace, write_film):
    receive(workspace, write_film(StudyDate="20200304", **ADA), is_prior=True)
    assert load_all_visits(workspace.store)[0].created_at.date() == date(2020, 3, 4)


def test_receiving_is_refused_while_visits_are_not_kept(start_workspace, write_film):
    with pytest.raises(StoreAccessError):
        receive(start_workspace(is_persistent=False), write_film())


def test_send_entry_is_due_after_the_result_and_again_after_a_review(workspace, write_film):
    def claim_entry(now=0):
        return workspace.store.write(send_queue.claim_due_entry, now, lease_seconds=60)

    workspace.runner.paused_pools = {Pool.BACKGROUND}
    receipt = receive(workspace, write_film(**ADA), ARCHIVE)
    workspace.settle()
    assert claim_entry() is None
    workspace.runner.paused_pools.clear()
    workspace.settle()
    entry = claim_entry()
    assert (entry.visit_key, entry.destination) == (receipt.visit_key, ARCHIVE)
    assert claim_entry(59) is None and claim_entry(60).id == entry.id

    workspace.repairs.set_review(receipt.visit_key, Conclusion.NORMAL)
    workspace.settle()
    workspace.store.write(send_queue.mark_sent, entry)  # sent without the review
    workspace.store.write(send_queue.mark_sent, claim_entry())
    assert claim_entry(1000) is None
    workspace.maintenance.delete_visit(receipt.visit_key)
    workspace.settle()
    assert not any(workspace.store.read(send_queue.count_entries).values())
