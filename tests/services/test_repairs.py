from datetime import date

import pytest
from support.stores import convert_to_comparable, load_all_visits, read_all_bytes

from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.services.repairs import RepairKind
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.worklist_query import WorklistQuery

ADA = {"PatientID": "17", "PatientName": "Ada"}


@pytest.fixture
def visits(workspace, write_film):
    """Two visits of Ada, the first one agreed, and one of a misspelled Ada with the same id."""
    tags = (ADA, ADA, ADA | {"PatientName": "Adda"})
    keys = [workspace.add_patient(write_film(**patient_tags)).key for patient_tags in tags]
    workspace.repairs.set_review(keys[0], Conclusion.AGREE)
    workspace.open_visit(keys[0])
    return load_all_visits(workspace.store, with_media=True)


def assert_undo_restores(workspace, visits, kind):
    assert workspace.repairs.undo_kind == kind
    workspace.repairs.undo()
    shown = workspace.settle()
    expected = [*map(convert_to_comparable, visits)]
    assert [*map(convert_to_comparable, load_all_visits(workspace.store, True))] == expected
    assert convert_to_comparable(shown) == expected[0]
    assert workspace.store.read(load_original, visits[0].films[0].key)


def test_review(workspace, visits):
    workspace.repairs.set_review(visits[0].key, Conclusion.TUBERCULOSIS)
    assert workspace.settle().review.conclusion == Conclusion.TUBERCULOSIS
    assert_undo_restores(workspace, visits, RepairKind.REVIEW)


def test_remove_file(workspace, visits):
    key = visits[0].films[0].key
    original = workspace.store.read(load_original, key)
    workspace.repairs.remove_file(key)
    visit = workspace.settle()
    assert (visit.films, visit.review) == ((), None)
    assert original not in read_all_bytes(workspace.store.data_directory)
    assert_undo_restores(workspace, visits, RepairKind.REMOVE_FILE)


def test_move_file(workspace, visits):
    workspace.repairs.move_file(visits[0].films[0].key, Patient(name="Ben"))
    assert not workspace.settle().films
    (moved,) = (visit for visit in load_all_visits(workspace.store) if visit.patient.name == "Ben")
    assert (moved.films[0].key, moved.created_at) == (visits[0].films[0].key, visits[0].created_at)
    assert_undo_restores(workspace, visits, RepairKind.MOVE_FILE)


def test_merge_resolves_the_conflict(workspace, visits):
    assert all(row.has_identity_conflict for row in workspace.worklist.rows)
    workspace.repairs.merge_patients(visits[2].patient, visits[0].patient)
    workspace.settle()
    assert {row.visit.patient for row in workspace.worklist.rows} == {visits[0].patient}
    assert not any(row.has_identity_conflict for row in workspace.worklist.rows)
    assert_undo_restores(workspace, visits, RepairKind.MERGE)


def test_split_leaves_the_other_visits(workspace, visits):
    workspace.repairs.split_visit(visits[0].key, Patient(name="Ben"))
    assert workspace.settle().patient.name == "Ben"
    assert [v.patient.name for v in load_all_visits(workspace.store)] == ["Ben", "Ada", "Adda"]
    assert_undo_restores(workspace, visits, RepairKind.SPLIT)


def test_undo_does_not_revive_a_deleted_visit(workspace, visits):
    workspace.repairs.remove_file(visits[0].films[0].key)
    workspace.maintenance.delete_visit(visits[0].key)
    workspace.settle()
    workspace.repairs.undo()
    workspace.settle()
    assert len(load_all_visits(workspace.store)) == 2 and "deleted" in workspace.messages[0]


def test_retyped_name_never_reaches_the_other_visits(workspace, visits):
    for name in ("G", "Gr", "Grace"):
        workspace.session.edit_patient(visits[0].key, name=name)
        workspace.runner.run_step()
    workspace.repairs.find_patients("grace", (results := []).extend)
    corrected = workspace.settle().patient
    assert results == [corrected]
    assert [v.patient.name for v in load_all_visits(workspace.store)] == ["Grace", "Ada", "Adda"]
    workspace.repairs.merge_patients(visits[1].patient, corrected)
    workspace.worklist.set_query(WorklistQuery("grace"))
    workspace.settle()
    assert len(workspace.worklist.rows) == 2


def test_added_sex_and_birth_date_reach_every_visit_of_the_patient(workspace, visits):
    workspace.session.edit_patient(visits[0].key, sex=Sex.FEMALE, birth_date=date(1940, 1, 1))
    workspace.maintenance.compute_summary(None, None, (summaries := []).append)
    workspace.settle()
    assert summaries[0].counts["sex"]["female"] == summaries[0].counts["age_band"]["65+"] == 2
