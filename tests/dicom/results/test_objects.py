import subprocess
from dataclasses import replace
from io import BytesIO

import highdicom
import msgspec
import numpy as np
import pydicom
import pytest
from highdicom.base import get_module_attribute_map
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset, config
from pydicom.datadict import dictionary_VR
from pydicom.sr.codedict import codes
from pydicom.valuerep import validate_value
from support.dicom_peers import find_dcmtk_program, validate_with_dciodvfy
from support.dicom_studies import write_study_film
from support.paths import SHARED, get_shared_path

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.dicom.attributes import get_text
from covidnet_gui.dicom.parser import open_dataset
from covidnet_gui.dicom.results import concepts
from covidnet_gui.dicom.results.objects import build_result_objects, encode_object
from covidnet_gui.dicom.results.self_check import check_result_objects, create_sample_content
from covidnet_gui.dicom.results.source import clean_value
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.xray_result import (
    Finding,
    ImageCorrection,
    LungExtent,
    XrayOutcome,
    XrayResult,
)
from covidnet_gui.xray.loader import load_radiograph

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:pydicom")

SHARED_SOURCES = sorted(
    path.relative_to(SHARED).as_posix()
    for pattern in ("dicom/chest/*", "dicom/names/*", "dicom/not-chest/*", "edge-cases/*.dcm")
    for path in (SHARED / "files").glob(pattern)
)


def create_content(**result_fields):
    content = create_sample_content()
    return replace(content, result=msgspec.structs.replace(content.result, **result_fields))


def read_header(tmp_path, **attributes):
    return open_dataset(
        write_study_film(tmp_path / "source.dcm", **attributes), stop_before_pixels=True
    )


def build_and_decode(content, source):
    datasets = build_result_objects(content, source)
    return [pydicom.dcmread(BytesIO(encode_object(dataset))) for dataset in datasets]


def assert_valid(content, source, directory):
    """Return the objects, once dciodvfy has passed each."""
    datasets = []
    for dataset in build_result_objects(content, source):
        path = directory / f"{dataset.Modality}.dcm"
        path.write_bytes(encode_object(dataset))
        assert validate_with_dciodvfy(path) == []
        datasets.append(pydicom.dcmread(path))
    return datasets


def read_report(report):
    return highdicom.sr.ComprehensiveSR.from_dataset(report).content


def get_values(dataset, keyword):
    return [element.value for element in dataset.iterall() if element.keyword == keyword]


def test_self_check_passes_without_the_iod_tables():
    get_module_attribute_map.cache_clear()
    check_result_objects()
    assert get_module_attribute_map.cache_info().currsize == 0


def test_objects_join_the_source_study(tmp_path):
    attributes = {
        "IssuerOfPatientID": "Clinic",
        "PatientBirthDate": "19800229",
        "PatientSex": "F",
        "AccessionNumber": "A17",
        "StudyTime": "101500.25",
    }
    source = read_header(tmp_path, **attributes)
    datasets = assert_valid(create_sample_content(), source, tmp_path)
    assert [dataset.Modality for dataset in datasets] == ["OT", "SR", "DOC"]
    for dataset in datasets:
        for keyword in ("StudyInstanceUID", "PatientName", "PatientID", "StudyDate", *attributes):
            assert dataset[keyword].value == source[keyword].value
        assert source.SOPInstanceUID in get_values(dataset, "ReferencedSOPInstanceUID")
    assert len({dataset.SeriesInstanceUID for dataset in (source, *datasets)}) == 4


@pytest.mark.parametrize("name", SHARED_SOURCES or ["files/dicom"])
def test_sample_source_gives_valid_objects(name, tmp_path):
    try:
        source = open_dataset(get_shared_path(name), stop_before_pixels=True)
    except UnreadableError:
        pytest.skip("the reader refuses this file, so it has no result")
    for dataset in assert_valid(create_sample_content(), source, tmp_path):
        assert dataset.StudyInstanceUID == source.StudyInstanceUID
        if "untagged" in name:
            assert dataset.PatientName.original_string == source.PatientName.original_string
        else:
            assert str(dataset.PatientName) == get_text(source, "PatientName")


@pytest.mark.parametrize(
    "attributes",
    [
        {"PatientAge": "51", "PatientSex": "U", "StudyDate": "00000000", "StudyTime": "25:61"},
        {"PatientName": "a^b^c^d^e^f^g", "PatientID": "x" * 90, "AccessionNumber": "9" * 30},
        {"PatientName": "x" * 90, "PatientID": "a\\b", "SOPInstanceUID": "999.01.2"},
        {"PatientName": "a\tb\nc", "StudyDescription": "\x01", "PatientBirthDate": "1980.02.30"},
        {"StudyInstanceUID": "../../x", "SOPInstanceUID": "1..2"},
        {"StudyInstanceUID": "", "SeriesInstanceUID": "", "SpecificCharacterSet": "UTF-9"},
    ],
)
def test_invalid_source_gives_valid_objects(tmp_path, attributes):
    datasets = assert_valid(create_sample_content(), read_header(tmp_path, **attributes), tmp_path)
    assert len({dataset.StudyInstanceUID for dataset in datasets}) == 1


def test_name_is_limited_in_characters_not_bytes(tmp_path):
    name = "Ж" * 64 + "=" + "山" * 64
    for dataset in build_and_decode(
        create_sample_content(), read_header(tmp_path, PatientName=name)
    ):
        assert dataset.PatientName == name


@given(
    st.sampled_from(
        [
            "PatientName",
            "PatientID",
            "PatientAge",
            "PatientSex",
            "StudyID",
            "StudyDate",
            "StudyTime",
        ]
    ),
    st.text() | st.text("0123456789.:^=\\Y", max_size=14),
)
def test_cleaned_value_is_valid_and_stable(keyword, text):
    value = clean_value(keyword, text)
    validate_value(dictionary_VR(keyword), value, config.RAISE)
    assert "\\" not in value
    assert clean_value(keyword, value) == value


@pytest.mark.parametrize(
    ("character_set", "name", "headline", "expected"),
    [
        ("ISO_IR 100", "Müller^Zoé", "Opacité", "ISO_IR 100"),
        ("ISO_IR 144", "Тест^Имя", "Opacity", "ISO_IR 144"),
        ("ISO_IR 144", "Тест^Имя", "Opacité", "ISO_IR 192"),
        (["", "ISO 2022 IR 87"], "Yamada=山田", "Opacity", ["", "ISO 2022 IR 87"]),
        (["", "ISO 2022 IR 87"], "Yamada=山田", "Opacité", "ISO_IR 192"),
        (["", "ISO 2022 IR 87"], "Yamamoto=山本", "Opacity", "ISO_IR 192"),
        ("GB18030", "王^小东", "Opacité", "GB18030"),
        ("GBK", "王^小东", "Opacity", "ISO_IR 192"),
        ("ISO_IR 138", "שרון", "Opacity", "ISO_IR 138"),
        ("", "Tester", "Opacity", None),
        ("", "Tester", "Opacité", "ISO_IR 192"),
    ],
)
def test_character_set_is_kept_if_it_can_encode_the_text(
    tmp_path, character_set, name, headline, expected
):
    source = read_header(tmp_path, SpecificCharacterSet=character_set, PatientName=name)
    datasets = assert_valid(replace(create_sample_content(), headline=headline), source, tmp_path)
    for dataset in datasets:
        assert dataset.get("SpecificCharacterSet") == expected
        assert dataset.PatientName == name
    assert headline in get_values(datasets[1], "TextValue")


def test_report_holds_coded_findings_scores_boxes_and_version(tmp_path):
    findings = {
        "opacity": Finding(0.75, True),
        "tuberculosis": Finding(0.5, True),
        "effusion": Finding(0.125, False),
        "pneumothorax": Finding(0.0, False),
        "a_finding_of_a_later_model": Finding(1.0, True),
    }
    content = create_content(findings=findings, extent=LungExtent(1, 0), cardiothoracic_ratio=0.46)
    report = assert_valid(content, read_header(tmp_path), tmp_path)[1]
    subprocess.run([find_dcmtk_program("dsrdump"), tmp_path / "SR.dcm"], check=True)
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    assert content.result.model_version in get_values(report, "TextValue")

    film_group, *finding_groups = read_report(report).get_image_measurement_groups()
    assert [item.value for item in film_group.get_measurements()] == [0.875, 0.46, 1, 0]
    for group, (name, finding) in zip(finding_groups, findings.items(), strict=True):
        code = concepts.get_finding_code(name)
        assert group.finding_type == (code if finding.is_present else None)
        assert group.get_measurements()[0].value == finding.score
        expected = concepts.FLAGGED if finding.is_present else concepts.NOT_FLAGGED
        assert group.get_qualitative_evaluations(name=code)[0].value == expected
    assert finding_groups[-1].finding_type.scheme_designator == concepts.PRIVATE_SCHEME

    (region_group,) = read_report(report).get_planar_roi_measurement_groups()
    assert region_group.finding_type == codes.DCM.Opacity
    assert region_group.finding_sites[0].value == codes.SCT.UpperZoneOfLung
    assert region_group.finding_sites[0].laterality == codes.SCT.Right
    assert region_group.roi.value.tolist() == [[8, 16], [24, 16], [24, 24], [8, 24], [8, 16]]


@pytest.mark.parametrize("turn_count", range(4))
@pytest.mark.parametrize("orientation", ["", "LF", "RF", "LH", "RH", "FL", "FR", "HL", "HR"])
def test_box_covers_the_same_stored_pixels(tmp_path, orientation, turn_count):
    stored = np.tile(np.arange(60, dtype=np.uint8), (40, 1))
    stored[4:12, 10:25] = 255
    source = pydicom.dcmread(write_study_film(tmp_path / "film.dcm"))
    source.PatientOrientation = list(orientation)
    source.set_pixel_data(stored, "MONOCHROME2", 8)
    source.save_as(tmp_path / "film.dcm")
    analyzed = np.rot90(load_radiograph(tmp_path / "film.dcm").pixels, -turn_count)
    rows, columns = np.nonzero(analyzed > 200)
    height, width = analyzed.shape
    box = BoundingBox(
        columns.min() / width,
        rows.min() / height,
        (np.ptp(columns) + 1) / width,
        (np.ptp(rows) + 1) / height,
    )
    region = msgspec.structs.replace(create_sample_content().result.regions[0], box=box)
    content = create_content(regions=(region,), correction=ImageCorrection(turn_count))
    (coordinates,) = get_values(build_result_objects(content, source)[1], "GraphicData")
    corners = {tuple(point) for point in np.reshape(coordinates, (-1, 2)).round(3)}
    assert corners == {(10, 4), (25, 4), (25, 12), (10, 12)}


def test_raster_source_gets_a_study_and_boxes_on_the_capture(tmp_path):
    content = replace(create_sample_content(), film_bounds=BoundingBox(0, 0.5, 1, 0.5))
    capture, report, _document = assert_valid(content, None, tmp_path)
    assert set(get_values(report, "ReferencedSOPInstanceUID")) == {capture.SOPInstanceUID}
    assert get_values(report, "GraphicData")[0][:6] == [4, 30, 12, 30, 12, 33]


def test_unnamed_raster_films_share_no_patient_or_study():
    first, second = (
        build_result_objects(
            replace(create_sample_content(), patient=Patient(), film_key=key), None
        )
        for key in ("a", "b")
    )
    assert first[0].PatientID != second[0].PatientID
    assert first[0].StudyInstanceUID != second[0].StudyInstanceUID


def test_refused_film_has_no_score(tmp_path):
    result = XrayResult("hip.dcm", XrayOutcome.UNSUITABLE, Notice.from_text("Not a chest."))
    content = replace(create_sample_content(), result=result)
    report = assert_valid(content, read_header(tmp_path), tmp_path)[1]
    assert get_values(report, "NumericValue") == []
    assert "not_assessed" in get_values(report, "CodeValue")


@pytest.mark.parametrize("conclusion", [None, *Conclusion])
def test_each_object_states_the_review(conclusion):
    datasets = build_and_decode(replace(create_sample_content(), conclusion=conclusion), None)
    for dataset in datasets:
        assert "aid" in dataset.SeriesDescription
        assert ("not reviewed" in dataset.SeriesDescription) == (conclusion is None)
    assert ("not_reviewed" in get_values(datasets[1], "CodeValue")) == (conclusion is None)


def test_uids_change_only_with_the_revision():
    def get_uids(revision):
        content = replace(create_sample_content(), revision=revision)
        return {dataset.SOPInstanceUID for dataset in build_result_objects(content, Dataset())}

    assert get_uids("first") == get_uids("first")
    assert len(get_uids("first") | get_uids("second")) == 6


def test_every_outcome_has_a_code():
    assert set(concepts.OUTCOME_CODES) == set(XrayOutcome)
