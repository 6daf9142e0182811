"""Which visit and which patient an opened file goes to."""

import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from support.stores import load_all_visits
from support.visits import create_visit

from covidnet_gui.cough.loader import load_recording
from covidnet_gui.domain.observations import Conclusion, Review, VitalSigns
from covidnet_gui.domain.visit import get_current_time
from covidnet_gui.services.task_runner import Pool
from covidnet_gui.services.visit_import import IdentityAnswer, Placement
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.repository import write_visit

ADA = {"PatientID": "17", "PatientName": "Obi^Ada", "IssuerOfPatientID": "North"}


@pytest.fixture
def old_visit(workspace):
    visit = create_visit(
        name="Ada",
        note="Yesterday's note",
        review=Review(Conclusion.AGREE),
        created_at=get_current_time() - timedelta(days=1),
    )
    workspace.store.write(write_visit, visit)
    return workspace.open_visit(visit.key)


def test_film_is_shown_stored_and_listed(workspace, write_film):
    path = write_film("normal", **ADA)
    workspace.importer.open_files((path, None), workspace.session.visit)
    assert [file.file for file in workspace.session.visit.pending_files] == [str(path)]
    visit = workspace.settle()
    assert (visit.xray_result.outcome, visit.pending_files) == ("normal", ())
    assert (visit.patient.name, visit.patient.patient_id) == ("Obi Ada", "17")
    assert workspace.store.read(load_original, visit.films[0].key) == path.read_bytes()
    assert [row.visit.key for row in workspace.worklist.rows] == [visit.key]


def test_file_goes_to_the_patient_named_in_the_question(workspace, write_film, write_cough):
    second = workspace.add_patient(write_film(), name="B")
    first = workspace.add_patient(write_film(), name="A")
    workspace.session.open_visit(second.key)
    asked_about = workspace.session.visit
    assert workspace.settle().key == second.key
    workspace.importer.open_files((None, write_cough()), asked_about)
    workspace.settle()
    counts = {visit.key: len(visit.recordings) for visit in load_all_visits(workspace.store)}
    assert counts == {first.key: 1, second.key: 0}


def test_late_result_reaches_its_visit_and_not_the_screen(workspace, write_film):
    workspace.runner.paused_pools = {Pool.INTERACTIVE}
    first = workspace.add_patient(write_film("covid"), name="A")
    second = workspace.add_patient(name="B")
    workspace.runner.paused_pools.clear()
    assert workspace.settle() == second
    assert workspace.open_visit(first.key).xray_result.outcome == "covid"


def test_new_film_on_an_earlier_visit_starts_a_clean_visit(workspace, old_visit, write_film):
    visit = workspace.drop(write_film())
    assert visit.key != old_visit.key and visit.patient == old_visit.patient
    assert (visit.note, visit.recordings, visit.review) == ("", (), None)
    assert [earlier.key for earlier in workspace.session.earlier_visits] == [old_visit.key]


def test_replacing_a_cough_makes_no_copy_of_the_visit(workspace, old_visit, write_cough):
    path = write_cough()
    workspace.drop(cough=path)
    (visit,) = load_all_visits(workspace.store)
    assert (visit.created_at, visit.review) == (old_visit.created_at, old_visit.review)
    assert visit.cough_result.file == str(path)
    assert visit.primary_recording.added_at.date() == get_current_time().date()


def test_second_film_during_the_first_analysis_keeps_both(workspace, write_film):
    workspace.runner.paused_pools = {Pool.INTERACTIVE, Pool.FILE_INPUT}
    workspace.drop(write_film("covid"))
    workspace.drop(write_film("normal"))
    workspace.runner.paused_pools.clear()
    workspace.settle()
    (visit,) = load_all_visits(workspace.store)
    assert [film.analysis.result.outcome for film in visit.films] == ["covid", "normal"]
    assert visit.xray_result.outcome == "covid"


def test_agreement_never_covers_a_film_that_arrives_later(workspace, write_film):
    visit = workspace.drop(write_film("normal"))
    workspace.runner.paused_pools = {Pool.FILE_INPUT}
    workspace.drop(write_film("covid"))
    workspace.repairs.set_review(visit.key, Conclusion.AGREE)
    assert workspace.settle().review
    workspace.runner.paused_pools.clear()
    visit = workspace.settle()
    assert (visit.xray_result.outcome, visit.review) == ("covid", None)


def test_typed_name_survives_the_tags(workspace, write_film):
    workspace.runner.paused_pools = {Pool.INTERACTIVE}
    visit = workspace.drop(write_film(**ADA))
    workspace.session.edit_patient(visit.key, name="Typed")
    workspace.runner.paused_pools.clear()
    assert workspace.settle().patient.name == "Typed"
    assert load_all_visits(workspace.store)[0].patient.name == "Typed"


@pytest.mark.parametrize("tags", [{"PatientName": "Eze^Ben"}, {"IssuerOfPatientID": "South"}])
@pytest.mark.parametrize("answer", IdentityAnswer)
def test_conflicting_tags_are_questioned_before_attaching(workspace, write_film, tags, answer):
    first = workspace.drop(write_film(**ADA))
    workspace.drop(write_film(**ADA | tags))
    (question,) = workspace.questions
    assert question.patient == first.patient and question.film_patient.patient_id == "17"
    assert len(load_all_visits(workspace.store)[0].files) == 1

    workspace.importer.answer(question, answer)
    assert not workspace.settle().pending_files
    expected_film_counts, expected_flags = {
        IdentityAnswer.SAME_PATIENT: ([2], [False]),
        IdentityAnswer.OTHER_PATIENT: ([1, 1], [True, True]),
        IdentityAnswer.CANCEL: ([1], [False]),
    }[answer]
    assert [len(visit.films) for visit in load_all_visits(workspace.store)] == expected_film_counts
    assert [row.has_identity_conflict for row in workspace.worklist.rows] == expected_flags


def test_second_film_is_compared_with_the_first_if_only_the_id_was_typed(workspace, write_film):
    workspace.add_patient(write_film(**ADA), patient_id="17")
    workspace.drop(write_film(**ADA))
    assert not workspace.questions
    workspace.drop(write_film(**ADA | {"PatientName": "Eze^Ben"}))
    (question,) = workspace.questions
    assert (question.patient.name, question.film_patient.name) == ("Obi Ada", "Eze Ben")
    workspace.importer.answer(question, IdentityAnswer.SAME_PATIENT)
    assert len(workspace.settle().films) == 3


def test_shared_id_is_flagged_until_resolved(workspace, write_film):
    first = workspace.add_patient(write_film(**ADA))
    second = workspace.add_patient(write_film(**ADA | {"PatientName": "Eze^Ben"}))
    conflict = workspace.session.identity_conflict
    assert (conflict.patient, conflict.other) == (second.patient, first.patient)
    assert workspace.session.earlier_visits == ()
    workspace.session.confirm_identity(second.key)
    workspace.settle()
    assert workspace.session.identity_conflict is None
    assert [row.has_identity_conflict for row in workspace.worklist.rows] == [False, False]


def test_corrected_id_is_flagged_until_confirmed(workspace, write_film):
    visit = workspace.drop(write_film(**ADA))
    for patient_id in ("18", "19"):
        workspace.session.edit_patient(visit.key, patient_id=patient_id)
        workspace.settle()
        assert workspace.session.identity_conflict.other.patient_id == "17"
        assert workspace.worklist.rows[0].has_identity_conflict
        workspace.session.confirm_identity(visit.key)
        workspace.settle()
        assert not workspace.worklist.rows[0].has_identity_conflict


def test_equal_identity_joins_the_stored_patient(workspace, write_film):
    first = workspace.add_patient(write_film(**ADA))
    second = workspace.add_patient(write_film(**ADA))
    assert second.patient == first.patient and second.key != first.key


def test_typed_id_is_completed_from_the_tags(workspace, write_film):
    workspace.add_patient(patient_id="17")
    patient = workspace.drop(write_film(**ADA, PatientBirthDate="19900102")).patient
    assert (patient.name, patient.issuer, patient.birth_date.year) == ("Obi Ada", "North", 1990)


def test_typed_id_joins_the_stored_patient_that_the_tags_name(workspace, write_film):
    first = workspace.add_patient(write_film(**ADA))
    workspace.add_patient(patient_id="17")
    second = workspace.drop(write_film(**ADA))
    assert second.patient == first.patient and second.key != first.key


def test_typed_id_and_name_are_kept_and_completed(workspace, write_film):
    workspace.add_patient(patient_id="17", name="Ada Obi")
    patient = workspace.drop(write_film(**ADA)).patient
    assert (patient.name, patient.issuer) == ("Ada Obi", "North")


def test_typed_id_offers_earlier_visits_without_merging(workspace, write_film):
    first = workspace.add_patient(write_film(**ADA))
    second = workspace.add_patient(patient_id="17")
    assert [visit.key for visit in workspace.session.earlier_visits] == [first.key]
    assert second.patient.key != first.patient.key
    workspace.session.edit_patient(second.key, patient_id="170")
    assert workspace.session.earlier_visits == ()


def test_same_film_twice_opens_the_first_visit(workspace, write_film, write_cough, tmp_path):
    path = write_film()
    first = workspace.drop(path)
    copy = shutil.copy(path, tmp_path / "renamed.dcm")
    visit = workspace.drop(copy, write_cough(), Placement.NEW_PATIENT)
    assert (visit.key, len(visit.films), len(visit.recordings)) == (first.key, 1, 1)
    assert workspace.import_paths(path, copy) == "Already in the list: 2."
    assert len(load_all_visits(workspace.store)) == 1


def test_deleted_film_can_be_opened_again(workspace, write_film):
    path = write_film()
    workspace.maintenance.delete_visit(workspace.drop(path).key)
    assert workspace.drop(path).xray_result and len(load_all_visits(workspace.store)) == 1


def test_missing_file_gives_an_error_result(workspace, tmp_path):
    result = workspace.drop(tmp_path / "missing.dcm").xray_result
    assert result.outcome == "error" and result.rejection_reason.code.startswith("file.")


def test_pasted_file_is_stored_and_its_temporary_copy_deleted(workspace, write_film):
    path = shutil.copy(write_film(), workspace.store.scratch.create_path("pasted.png"))
    assert workspace.drop(path).file_name == "pasted.png" and not path.exists()


def test_typed_data_is_saved_and_a_blank_visit_is_not(workspace):
    workspace.session.new_visit()
    assert workspace.settle().is_blank and not load_all_visits(workspace.store)
    workspace.session.edit_visit(workspace.session.visit.key, vital_signs=VitalSigns(85))
    visit = workspace.settle()
    assert load_all_visits(workspace.store) == [replace(visit, vital_signs=VitalSigns(85))]


def test_recording_is_stored_as_its_file_and_decoded_on_opening(workspace, write_cough):
    path = write_cough()
    visit = workspace.drop(cough=path)
    workspace.session.new_visit()
    samples = workspace.open_visit(visit.key).recordings[0].analysis.samples
    assert samples.tolist() == load_recording(path).get_channel(0).tolist() and samples.any()
    assert samples.tobytes() not in workspace.store.path.read_bytes()
