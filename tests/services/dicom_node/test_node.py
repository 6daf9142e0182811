import subprocess
from contextlib import ExitStack, closing
from datetime import date

import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid
from support.dicom_nodes import NodeDriver, create_node_settings, render_plain_content
from support.dicom_peers import (
    LOOPBACK,
    Orthanc,
    find_dcmtk_program,
    find_free_port,
    run_scu,
    run_storescp,
)
from support.dicom_studies import write_study_film

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.dicom.network import limits, query_retrieve
from covidnet_gui.dicom.network.failures import FailureCause, NetworkError
from covidnet_gui.dicom.network.peers import Peer
from covidnet_gui.dicom.results.objects import build_result_objects, encode_object
from covidnet_gui.dicom.results.self_check import create_sample_content
from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.patient import Patient
from covidnet_gui.services.dicom_node import sender, watcher
from covidnet_gui.storage.send_queue import SendState, count_entries

PATIENT = Patient(patient_id="ID-4711", name="Tester Alpha")
UNOFFERED_SOP_CLASS = "2.25.1"


@pytest.fixture
def start_node(data_directory):
    with ExitStack() as drivers:

        def start(render_content=render_plain_content, **fields):
            driver = NodeDriver(data_directory, create_node_settings(**fields), render_content)
            return drivers.enter_context(closing(driver))

        yield start


@pytest.fixture
def archive(tmp_path):
    with run_storescp(tmp_path / "archive") as peer:
        yield peer


def read_archive(tmp_path):
    return [pydicom.dcmread(path) for path in (tmp_path / "archive").iterdir()]


def test_received_film_is_listed_once_and_leaves_the_open_visit(start_node, archive, tmp_path):
    driver = start_node(archive=archive)
    open_key = driver.workspace.session.visit.key
    path = write_study_film(tmp_path / "film.dcm")
    assert driver.send_files(path, path) == 2
    driver.wait_until_sent()
    assert driver.send_files("-xi", path) == 1
    driver.wait_until_sent()
    (row,) = driver.workspace.worklist.rows
    assert (row.visit.patient.name, len(row.visit.films)) == (PATIENT.name, 1)
    assert driver.workspace.session.visit.key == open_key
    assert len(read_archive(tmp_path)) == 3


@pytest.mark.parametrize(
    "views", [("PA", "LL"), ("LL", "PA"), ("PA", "OTHER")], ids=lambda views: "-".join(views)
)
def test_second_view_joins_the_visit_and_sends_nothing(start_node, archive, tmp_path, views):
    driver, study_uid = start_node(archive=archive), uid.generate_uid()
    for view in views:
        path = write_study_film(tmp_path / view, StudyInstanceUID=study_uid, ViewPosition=view)
        assert driver.send_files(path) == 1
        driver.wait_until_sent()
    (visit,) = driver.load_visits()
    assert (len(visit.films), visit.xray_result.outcome) == (2, "covid")
    assert len(read_archive(tmp_path)) == 3


def test_refused_film_is_sent_as_not_assessed(start_node, archive, tmp_path):
    driver = start_node(archive=archive)
    refused_path = write_study_film(tmp_path / "hip.dcm", ViewPosition="OTHER")
    truncated_path = write_study_film(tmp_path / "truncated.dcm", PixelData=b"\0\0")
    assert driver.send_files(refused_path, truncated_path) == 2
    driver.wait_until_sent()
    (report,) = (dataset for dataset in read_archive(tmp_path) if dataset.Modality == "SR")
    assert "not_assessed" in str(report)
    assert "NumericValue" not in {element.keyword for element in report.iterall()}


def test_full_disk_gets_out_of_resources_and_stores_nothing(start_node, tmp_path):
    driver, path = start_node(), write_study_film(tmp_path / "film.dcm", size=1024)

    def set_page_limit(count):
        pragma = f"PRAGMA max_page_count = {count}"
        driver.workspace.store.write(lambda connection: connection.execute(pragma).fetchone())

    set_page_limit(1)  # SQLite raises this to the current size, then reports a full disk
    assert "Refused: OutOfResources" in run_scu("storescu", driver.settings.port, path)
    assert driver.load_visits() == []
    set_page_limit(10**6)
    assert driver.send_files(path) == 1
    assert len(driver.load_visits()) == 1


@pytest.mark.filterwarnings("ignore::UserWarning:pydicom")
def test_identifiers_are_stored_as_text(start_node, tmp_path, data_directory):
    text = "../x'; DROP TABLE visits; --"
    driver = start_node()
    path = write_study_film(tmp_path / "film.dcm", PatientID=text, StudyInstanceUID="../x")
    assert driver.send_files(path) == 1
    assert [visit.patient.patient_id for visit in driver.load_visits()] == [text]
    assert not [path for path in tmp_path.rglob("*") if path.name.startswith("x")]


def test_watcher_skips_own_objects_and_non_images(start_node, tmp_path, monkeypatch):
    monkeypatch.setattr(watcher, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(watcher, "INCOMPLETE_TIMEOUT_SECONDS", 0)
    (directory := tmp_path / "exports").mkdir()
    datasets = build_result_objects(create_sample_content(), None)
    datasets[1].Manufacturer = datasets[1].ManufacturerModelName = "another maker's report"
    for index, dataset in enumerate(datasets):
        (directory / f"{index}.dcm").write_bytes(encode_object(dataset))
    write_study_film(directory / "last.dcm")
    driver = start_node(watch_directory=str(directory))
    driver.wait_until(
        lambda: any(visit.patient.name == PATIENT.name for visit in driver.load_visits())
    )
    assert len(driver.load_visits()) == 1


def test_queue_survives_an_outage_and_a_restart(start_node, tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "MAX_RETRY_DELAY_SECONDS", 0)
    peer = Peer("ARCHIVE", LOOPBACK, find_free_port())
    driver = start_node(archive=peer)
    driver.send_files(*(write_study_film(tmp_path / f"{index}.dcm") for index in range(2)))
    entry = driver.wait_for_failure()
    assert (entry.state, entry.error) == (SendState.WAITING, FailureCause.CONNECTION_REFUSED)
    driver.close()
    with run_storescp(tmp_path / "archive", port=peer.port):
        start_node(archive=peer).wait_until_sent()
    assert len(read_archive(tmp_path)) == 6


@given(st.integers(0, 10**5))
def test_backoff_doubles_up_to_its_limit(failure_count):
    delay, next_delay = (sender.compute_backoff(failure_count + step, 300) for step in (0, 1))
    assert 2 <= delay <= next_delay == min(2 * delay, 300)


def test_review_sends_the_result_again(start_node, archive, tmp_path):
    driver = start_node(archive=archive)
    driver.send_files(write_study_film(tmp_path / "film.dcm"))
    driver.wait_until_sent()
    driver.workspace.repairs.set_review(driver.load_visits()[0].key, Conclusion.TUBERCULOSIS)
    driver.wait_until_sent()
    datasets = read_archive(tmp_path)
    assert len({dataset.SOPInstanceUID for dataset in datasets}) == 6
    assert sum("not reviewed" in dataset.SeriesDescription for dataset in datasets) == 3


def test_result_of_a_reassigned_film_is_not_sent(start_node, archive, tmp_path):
    driver = start_node(archive=archive)
    driver.send_files(write_study_film(tmp_path / "film.dcm"))
    driver.wait_until_sent()
    visit_key = driver.load_visits()[0].key
    driver.workspace.repairs.split_visit(visit_key, Patient(patient_id="2", name="Tester Beta"))
    driver.workspace.repairs.set_review(visit_key, Conclusion.AGREE)
    entry = driver.wait_for_failure()
    assert (entry.state, entry.error) == (SendState.FAILED, FailureCause.PATIENT_MISMATCH)
    assert len(read_archive(tmp_path)) == 3


def test_result_that_cannot_be_built_does_not_block_the_queue(start_node, archive, tmp_path):
    def render_content(visit):
        if visit.patient.patient_id == "first":
            raise ValueError("rendering failed")
        return render_plain_content(visit)

    driver = start_node(render_content, archive=archive)
    driver.send_files(*(write_study_film(tmp_path / key, PatientID=key) for key in ("first", "2")))
    expected = {SendState.WAITING: 0, SendState.SENT: 1, SendState.FAILED: 1}
    driver.wait_until(lambda: driver.workspace.store.read(count_entries) == expected)
    assert driver.wait_for_failure().error == FailureCause.RESULT_NOT_BUILT


@pytest.fixture(scope="module")
def stocked_orthanc(tmp_path_factory):
    """Holds two studies of PATIENT, a CT scan, a namesake's id and an id with the same prefix."""
    directory, port = tmp_path_factory.mktemp("orthanc"), find_free_port()
    with Orthanc(directory, port).run() as orthanc:
        for attributes in (
            {"StudyDate": "20240301"},
            {"Modality": "CT", "SOPClassUID": uid.CTImageStorage},
            {"PatientName": "Tester^Beta"},
            {"PatientID": "ID-47110"},
            {"PatientID": "Ж-1", "PatientName": "Тест"},
            {"StudyDate": "20250301"},
        ):
            path = write_study_film(directory / "film.dcm", **attributes)
            subprocess.run([find_dcmtk_program("dcmcjpls"), path, path], check=True)
            orthanc.upload_file(path)
        for dataset in build_result_objects(create_sample_content(), pydicom.dcmread(path)):
            orthanc.request("/instances", encode_object(dataset))
        yield {"archive": orthanc.peer, "port": port}


@pytest.mark.parametrize("service", ["C-GET", "C-MOVE"])
def test_earlier_films_are_retrieved(start_node, stocked_orthanc, monkeypatch, service):
    if service == "C-MOVE":
        monkeypatch.setattr(query_retrieve, "STUDY_ROOT_GET", UNOFFERED_SOP_CLASS)
    driver = start_node(**stocked_orthanc)
    studies, other_person_count = driver.node.find_studies(PATIENT)
    assert [study.metadata.study_date for study in studies] == ["2025-03-01", "2024-03-01"]
    assert other_person_count == 1
    assert [driver.node.retrieve_study(study.metadata.study_uid) for study in studies] == [1, 1]
    visits = driver.load_visits()
    assert [visit.created_at.date() for visit in visits] == [date(2024, 3, 1), date(2025, 3, 1)]
    assert [visit.xray_result.outcome for visit in visits] == ["covid", "covid"]
    assert visits[0].patient == visits[1].patient
    assert not any(driver.workspace.store.read(count_entries).values())


def test_move_to_a_node_that_rejects_the_archive_is_named(start_node, stocked_orthanc, monkeypatch):
    monkeypatch.setattr(query_retrieve, "STUDY_ROOT_GET", UNOFFERED_SOP_CLASS)
    node = start_node(allowed_callers=(), **stocked_orthanc).node
    with pytest.raises(NetworkError) as raised:
        node.retrieve_study(node.find_studies(PATIENT)[0][0].metadata.study_uid)
    assert raised.value.cause == FailureCause.UNKNOWN_DESTINATION


def test_query_matches_only_a_literal_id(start_node, stocked_orthanc, monkeypatch):
    node = start_node(**stocked_orthanc).node
    assert len(node.find_studies(Patient(patient_id="Ж-1", name="Тест"))[0]) == 1
    for patient_id in ("", " ", "*", "ID-471?", "ID-4711\\ID-47110"):
        with pytest.raises(CovidnetError, match="patient id"):
            node.find_studies(Patient(patient_id=patient_id))
    monkeypatch.setattr(limits, "MAX_MATCH_COUNT", 1)
    with pytest.raises(CovidnetError, match="over 1 matches"):
        node.find_studies(PATIENT)
