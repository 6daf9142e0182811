from dataclasses import replace
from io import BytesIO

import pydicom
import pytest
from PIL import Image
from pydicom.fileset import FileSet
from pypdf import PdfReader
from support.commands import run_cli
from support.dicom_peers import validate_with_dciodvfy
from support.dicom_studies import write_study_film
from support.image_files import write_zip
from support.visits import create_visit

from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion, Review, VitalSigns
from covidnet_gui.domain.visit import FileKind, PendingFile
from covidnet_gui.messages.verdict import DISCLAIMER
from covidnet_gui.rendering.dicom_export import render_result_content, write_dicom_results
from covidnet_gui.services.dicom_node.result_objects import build_film_objects
from covidnet_gui.xray.loader import load_radiograph

pytestmark = pytest.mark.usefixtures("qapp")


def read_texts(datasets):
    """Return the text of the secondary capture, the structured report and the PDF."""
    capture, report, document = datasets
    texts = [element.value for element in report.iterall() if element.keyword == "TextValue"]
    pages = PdfReader(BytesIO(document.EncapsulatedDocument)).pages
    pdf_text = " ".join(word for page in pages for word in page.extract_text().split())
    return capture.ImageComments, " ".join(texts), pdf_text


@pytest.mark.parametrize("review", [None, Review(Conclusion.TUBERCULOSIS)])
def test_each_object_states_the_aid_and_the_review(tmp_path, review):
    source_path = write_study_film(
        tmp_path / "film.dcm", SpecificCharacterSet="ISO_IR 144", PatientName="Тест"
    )
    vital_signs = VitalSigns(spo2_percent=85, temperature_celsius=40)
    visit = create_visit(review=review, vital_signs=vital_signs)
    paths = write_dicom_results(visit, source_path, tmp_path / "new" / "directory")
    assert [validate_with_dciodvfy(path) for path in paths] == [[], [], []]
    datasets = [pydicom.dcmread(path) for path in paths]
    assert {dataset.SpecificCharacterSet for dataset in datasets} == {"ISO_IR 144"}
    for text in read_texts(datasets):
        assert DISCLAIMER in text
        assert ("not reviewed" in text.lower()) == (review is None)


def test_refused_film_does_not_show_another_film_s_clear_result():
    visit = create_visit("normal")
    (refused_film,) = create_visit("unsuitable").films
    visit = replace(visit, films=(*visit.films, refused_film))
    for text in read_texts(build_film_objects(visit, refused_film, None, render_result_content)):
        assert "not assessed" in text
        assert "No pneumonia" not in text


def test_each_object_states_a_film_warning():
    visit = create_visit(xray_fields={"notes": (Notice(XrayCode.CROPPED_BASE),)})
    datasets = build_film_objects(visit, visit.primary_film, None, render_result_content)
    texts = read_texts(datasets)
    assert all("The lung bases are cut off" in text for text in texts)
    assert texts[-1].index("The lung bases") < texts[-1].index("Vital signs")  # in the verdict
    assert datasets[0].Rows > render_result_content(create_visit()).annotated_image.shape[0]


def test_agreement_with_one_film_is_not_reported_for_another():
    visit = create_visit("covid", review=Review(Conclusion.AGREE))
    (normal_film,) = create_visit("normal").films
    visit = visit.put_file(normal_film)
    for film, expected_flag in ((visit.primary_film, "FINAL"), (normal_film, "PRELIMINARY")):
        datasets = build_film_objects(visit, film, None, render_result_content)
        assert datasets[1].PreliminaryFlag == expected_flag
        for text in read_texts(datasets):
            assert ("Clinician agrees" in text) == (film is visit.primary_film)


def test_pending_lateral_does_not_withhold_the_result():
    visit = create_visit("covid").put_file(PendingFile(FileKind.XRAY, "lateral.dcm"))
    datasets = build_film_objects(visit, visit.primary_film, None, render_result_content)
    assert all("typical of COVID-19" in text for text in read_texts(datasets))


@pytest.mark.parametrize("container_name", ["disc.zip", "DICOMDIR"])
def test_film_in_a_container_gives_objects_in_its_study(tmp_path, container_name):
    source = pydicom.dcmread(write_study_film(tmp_path / "film.dcm"))
    (disc := tmp_path / "disc").mkdir()
    if container_name == "DICOMDIR":
        source.update({"StudyTime": "1200", "StudyID": "1", "SeriesNumber": 1, "InstanceNumber": 1})
        (file_set := FileSet()).add(source)
        file_set.write(disc)
    else:
        write_zip(disc / container_name, {"IM1": (tmp_path / "film.dcm").read_bytes()})
    paths = write_dicom_results(create_visit(), disc / container_name, tmp_path / "output")
    identities = {(d.PatientID, d.StudyInstanceUID) for d in map(pydicom.dcmread, paths)}
    assert identities == {(source.PatientID, source.StudyInstanceUID)}


def test_revision_follows_what_the_objects_show():
    visit = create_visit()
    visits = visit, visit, replace(visit, note="Seen."), replace(visit, review=Review("agree"))
    assert len({render_result_content(visit).revision for visit in visits}) == 3


@pytest.mark.parametrize("suffix", [".dcm", ".png", ".jpg"])
def test_analyze_writes_three_valid_objects(abnormal_film_path, tmp_path, suffix):
    path = abnormal_film_path
    if suffix != ".dcm":
        path = tmp_path / f"film{suffix}"
        Image.fromarray(load_radiograph(abnormal_film_path).pixels[::2, ::2]).save(path)
    assert run_cli("analyze", "--xray", path, "--dicom-out", tmp_path / "out") == 0
    paths = list((tmp_path / "out").iterdir())
    assert [validate_with_dciodvfy(path) for path in paths] == [[], [], []]


def test_analyze_writes_nothing_for_a_file_with_no_image(tmp_path):
    (tmp_path / "empty.dcm").touch()
    assert (
        run_cli("analyze", "--xray", tmp_path / "empty.dcm", "--dicom-out", tmp_path / "out") == 1
    )
    assert not (tmp_path / "out").exists()
