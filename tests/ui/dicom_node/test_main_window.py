from support.dicom_nodes import TagAnalyzer, create_node_settings
from support.dicom_peers import count_successes, is_port_open, run_scu, run_storescp
from support.dicom_studies import write_study_film

from covidnet_gui.services.dicom_node.settings import save_settings


def test_received_film_is_listed_and_answered_without_taking_the_screen(
    launch_window, data_directory, tmp_path
):
    with run_storescp(tmp_path / "archive") as archive:
        settings = create_node_settings(is_enabled=True, archive=archive)
        save_settings(data_directory, settings)
        driver = launch_window(TagAnalyzer())
        driver.drop(write_study_film(tmp_path / "a.dcm", PatientID="1", PatientName="Open^Visit"))
        driver.wait_until(driver.window.dicom_node.send_action.isEnabled)
        received_path = write_study_film(tmp_path / "b.dcm", PatientName="Received^Film")
        assert count_successes(run_scu("storescu", settings.port, received_path)) == 1
        driver.wait_until(lambda: len(list((tmp_path / "archive").iterdir())) == 3)
        driver.wait_until(lambda: len(driver.workspace.worklist.rows) == 2)
    assert driver.visit.patient.name == "Open Visit"
    driver.close()
    assert not is_port_open(settings.port)
