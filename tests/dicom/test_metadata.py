"""The patient, the acquisition, and the attributes that deny a frontal radiograph."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid
from pydicom.datadict import dictionary_VR
from support.dicom_files import create_item, write_dicom
from support.image_files import FILM, get_error_notice, write_file

from covidnet_gui.dicom.equipment import MANUFACTURER
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.xray.loader import load_radiograph, read_file_metadata


@pytest.fixture
def load_with_tags(tmp_path):
    return lambda **tags: load_radiograph(write_dicom(tmp_path / "film", FILM, **tags))


def create_code(value="", meaning="", **tags):
    return [create_item(CodeValue=value, CodeMeaning=meaning, **tags)]


def test_every_field_is_read_from_the_header_alone(tmp_path):
    path = write_dicom(
        tmp_path / "a",
        FILM,
        PatientName="Doe^Jo",
        PatientID="007",
        IssuerOfPatientID="CLINIC",
        PatientBirthDate="20260701",
        PatientSex="F",
        PatientAge="006M",
        StudyDate="20270101",
        AcquisitionDateTime="20270102003015.25+0100",
        ViewCodeSequence=create_code("272479007"),
        PatientOrientation=["L", "F"],
        ImagerPixelSpacing=[0.2, 0.2],
        StudyInstanceUID="1.2",
        SeriesInstanceUID="1.3",
        SOPInstanceUID="1.4",
    )
    expected = DicomMetadata(
        *("007", "Doe Jo", 0.5, "2027-01-01", "PA", True, "CLINIC", "2026-07-01", "female"),
        *("2027-01-02T00:30:15", "1.2", "1.3", "1.4", 0.2),
    )
    assert load_radiograph(path).metadata == expected
    assert read_file_metadata(write_file(path, path.read_bytes()[: -FILM.size])) == expected


def test_other_files_have_empty_metadata(tmp_path):
    write_file(tmp_path / "text", b"notes")
    write_file(tmp_path / "zeros", bytes(128) + b"DICM" + bytes(10**6))
    for name in ("text", "zeros", "missing"):
        assert read_file_metadata(tmp_path / name) == DicomMetadata()


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"StudyDate": "20260301", "StudyTime": "0930"}, "2026-03-01T09:30:00"),
        ({"StudyDate": "20260301", "StudyTime": "000000"}, "2026-03-01T00:00:00"),
        (
            {"StudyDate": ("DA", b"2026.03.01"), "StudyTime": ("TM", b"09:30:05")},
            "2026-03-01T09:30:05",
        ),
        (
            {"StudyDate": "20260301", "StudyTime": "2359", "AcquisitionDate": "20260302"},
            "2026-03-02",
        ),
        ({"StudyDate": "20200101", "ContentDate": "20260301"}, "2020-01-01"),
        ({"AcquisitionDate": ("DA", b"00000000"), "ContentDate": "20260301"}, "2026-03-01"),
        ({"StudyDate": "19000101", "StudyTime": "0930"}, ""),
    ],
)
def test_acquisition_time(tags, expected, load_with_tags):
    assert load_with_tags(**tags).metadata.acquired_at == expected


@pytest.mark.parametrize(
    ("age", "birth_date", "date_keyword", "expected"),
    [
        (b"000D", "20260301", "StudyDate", 0),
        (b"000D", "", "StudyDate", 0),
        (b"000W", "", "StudyDate", 0),
        (b"", "20260301", "StudyDate", 0),
        (b"000Y", "", "StudyDate", None),
        (b"000Y", "20250901", "StudyDate", 0.5),
        (b"000D", "19760301", "StudyDate", 50),
        (b"45 y", "", "StudyDate", 45),
        (b"999Y", "", "StudyDate", None),
        (b"", "19000101", "StudyDate", None),
        (b"", "20270101", "StudyDate", None),
        (b"", "20240301", "AcquisitionDate", 2),
        (b"", "20240301", "SeriesDate", 2),
        (b"", "20240301", "ContentDate", 2),
    ],
)
def test_age(age, birth_date, date_keyword, expected, load_with_tags):
    tags = {"PatientAge": ("AS", age), "PatientBirthDate": birth_date, date_keyword: "20260301"}
    assert load_with_tags(**tags).metadata.age_years == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("birth_date", "is_adult"), [("20080301", True), ("20080302", False)])
def test_age_changes_on_the_birthday(birth_date, is_adult, load_with_tags):
    metadata = load_with_tags(PatientBirthDate=birth_date, StudyDate="20260301").metadata
    assert (metadata.age_years >= 18) == is_adult


def test_backslashes_stay_in_text(load_with_tags):
    metadata = load_with_tags(PatientID="123\\24", PatientName="A\\B^C").metadata
    assert (metadata.patient_id, metadata.patient_name) == ("123\\24", "A\\B C")


@pytest.mark.parametrize(
    ("character_set", "name", "expected"),
    [
        ("\\ISO 2022 IR 58", b"\x1b$)A" + "测试".encode("gb2312"), "测试"),
        ("\\ISO 2022 IR 149", b"\x1b$)C" + "홍길동".encode("euc_kr"), "홍길동"),
        ("\\ISO 2022 IR 87", "山田".encode("iso2022_jp"), "山田"),
        ("GB18030", "王^小東".encode("gb18030"), "王 小東"),
        ("ISO_IR 203", "Œuf^Šablon".encode("iso8859_15"), "Œuf Šablon"),
        ("\\ISO 2022 IR 203", b"\x1b-b" + "Œuf".encode("iso8859_15"), "Œuf"),
        ("ISO_IR 100", "Müller".encode("latin-1"), "Müller"),
        ("ISO_IR 144", "Люк".encode("iso8859_5"), "Люк"),
        ("ISO_IR 192", "Ñandú".encode(), "Ñandú"),
        ("", b"Doe", "Doe"),
        ("", "Ñandú".encode(), None),
        ("", "Müller".encode("latin-1"), None),
        ("ISO_IR 6", "Müller".encode("latin-1"), None),
        ("WINDOWS CYR", "Люк".encode("cp1251"), None),
        ("ISO_IR 100", "José".encode(), None),
        ("ISO_IR 192", "José".encode("latin-1"), None),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_name_is_decoded_or_noted(character_set, name, expected, tmp_path):
    path = write_dicom(
        tmp_path / "a", FILM, SpecificCharacterSet="ISO 2022 IR 100 ", PatientName="#" * 16
    )
    content = path.read_bytes().replace(b"ISO 2022 IR 100 ", character_set.encode().ljust(16))
    radiograph = load_radiograph(write_file(path, content.replace(b"#" * 16, name.ljust(16))))
    if expected:
        assert radiograph.metadata.patient_name == expected and not radiograph.notes
    else:
        assert [note.code for note in radiograph.notes] == [ImageCode.NAME_ENCODING]


@pytest.mark.parametrize(
    ("keyword", "value", "code"),
    [
        *(("Modality", value, ImageCode.OTHER_MODALITY) for value in ("CT", "ES", "RF", "RTIMAGE")),
        ("SOPClassUID", uid.CTImageStorage, ImageCode.OTHER_MODALITY),
        ("SOPClassUID", uid.DigitalXRayImageStorageForProcessing, ImageCode.FOR_PROCESSING),
        ("PresentationIntentType", "FOR PROCESSING", ImageCode.FOR_PROCESSING),
        *(
            ("ViewPosition", view, ImageCode.LATERAL_VIEW)
            for view in ("LL", "RL", "LAT", "LEFT_LATERAL")
        ),
        *(("ViewPosition", view, ImageCode.DECUBITUS_VIEW) for view in ("LLD", "RLD", "AP DECUB")),
        *(("ViewPosition", view, ImageCode.OTHER_VIEW) for view in ("RLO", "LAO", "PA OBLIQUE")),
        ("ViewCodeSequence", create_code("399173006"), ImageCode.LATERAL_VIEW),
        ("ViewCodeSequence", create_code("R-10232"), ImageCode.LATERAL_VIEW),
        ("ViewCodeSequence", create_code("private", "Latéral"), ImageCode.LATERAL_VIEW),
        ("ViewCodeSequence", create_code("260427002", "lateral oblique"), ImageCode.OTHER_VIEW),
        (
            "PatientOrientationCodeSequence",
            create_code(PatientOrientationModifierCodeSequence=create_code("102536004")),
            ImageCode.DECUBITUS_VIEW,
        ),
        ("PatientOrientation", ["A", "F"], ImageCode.LATERAL_VIEW),
        ("PatientOrientation", ["L", "P"], ImageCode.OTHER_VIEW),
    ],
)
def test_denying_tag_is_believed_and_named(keyword, value, code, load_with_tags):
    radiograph = load_with_tags(PatientID="7", **{keyword: value})
    assert radiograph.rejection_reason.code == code
    assert keyword in format_notice(radiograph.rejection_reason)
    assert radiograph.pixels.shape == FILM.shape and radiograph.metadata.patient_id == "7"


@pytest.mark.parametrize(
    "tags",
    [
        *({"Modality": value} for value in ("CR", "DX", "DR", "RG", "OT", "XC", "")),
        *({"ViewPosition": view} for view in ("PA", "AP", "PA AND LAT", "BILAT")),
        {"ViewCodeSequence": create_code("399348003", "antero-posterior")},
        {"PatientOrientationCodeSequence": create_code("private", "décubitus dorsal")},
        {"ViewPosition": "PA", "PatientOrientation": ["A", "F"]},
        {"PresentationIntentType": "FOR PRESENTATION", "PixelIntensityRelationship": "LIN"},
    ],
)
def test_other_tags_refuse_nothing(tags, load_with_tags):
    assert not load_with_tags(**tags).rejection_reason


def test_own_result_objects_are_refused(load_with_tags, tmp_path):
    assert (
        load_with_tags(Manufacturer=MANUFACTURER).rejection_reason.code == ImageCode.RESULT_OBJECT
    )
    report = create_item(SOPClassUID=uid.ComprehensiveSRStorage, Manufacturer=MANUFACTURER)
    report.save_as(tmp_path / "report", implicit_vr=True)
    assert get_error_notice(tmp_path / "report").code == ImageCode.RESULT_OBJECT


OPTIONAL_KEYWORDS = [
    *("PatientName", "PatientID", "PatientAge", "PatientBirthDate", "PatientSex", "StudyDate"),
    *("StudyTime", "AcquisitionDateTime", "Manufacturer", "Modality", "ViewPosition"),
    *("ViewCodeSequence", "PatientOrientation", "PixelSpacing", "PixelAspectRatio", "ShutterShape"),
    *("RescaleSlope", "RescaleIntercept", "WindowCenter", "WindowWidth", "VOILUTFunction"),
    *("ModalityLUTSequence", "VOILUTSequence", "PresentationLUTShape", "StudyInstanceUID"),
]
VALUES = st.binary(max_size=12) | st.text("0123456789.,-e\\", max_size=12).map(str.encode)


@given(values=st.dictionaries(st.sampled_from(OPTIONAL_KEYWORDS), VALUES, min_size=8))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_malformed_optional_attributes_never_cost_the_image(values, tmp_path_factory):
    tags = {keyword: (dictionary_VR(keyword), value) for keyword, value in values.items()}
    path = write_dicom(tmp_path_factory.getbasetemp() / "malformed", FILM, **tags)
    radiograph = load_radiograph(path)
    assert radiograph.pixels.std() > 5 and radiograph.metadata == read_file_metadata(path)
