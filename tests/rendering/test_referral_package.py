from dataclasses import replace
from datetime import date, datetime
from io import BytesIO
from zipfile import ZipFile

import imagecodecs
import numpy as np
import pydicom
import pytest
from msgspec import structs
from PIL import ExifTags, Image, PngImagePlugin
from support.dicom_files import write_dicom
from support.image_files import write_zip
from support.paths import SELF_TEST_DIRECTORY
from support.pdf_text import contains_text
from support.visits import create_visit

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.observations import Referral
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.domain.visit import Attachment
from covidnet_gui.rendering.referral_package import save_referral_package
from covidnet_gui.rendering.report import ReportOptions
from covidnet_gui.xray.loader import load_radiograph

pytestmark = pytest.mark.usefixtures("qapp")
IDENTIFIER = "Zyxwv"
PIXELS = np.random.default_rng(0).integers(4096, size=(80, 96), dtype=np.uint16)


def create_named_visit(file_suffix=".dcm", study_date="2026-03-09"):
    metadata = DicomMetadata(IDENTIFIER, IDENTIFIER, study_date=study_date, view="PA")
    visit = create_visit(
        xray_fields={"metadata": metadata},
        patient=Patient("key", IDENTIFIER, "", IDENTIFIER, date(1984, 5, 6), Sex.FEMALE),
        created_at=datetime(2026, 3, 9),
        note=IDENTIFIER,
        referral=Referral(IDENTIFIER, datetime(2026, 3, 9)),
    )
    film = visit.primary_film
    result = structs.replace(film.analysis.result, file=f"/{IDENTIFIER}/{IDENTIFIER}{file_suffix}")
    return replace(visit, films=(replace(film, analysis=replace(film.analysis, result=result)),))


@pytest.fixture
def create_package(tmp_path):
    def create(original, *, deidentify, visit=None, earlier_visit=None):
        visit = visit or create_named_visit()
        films = (*visit.films, *(earlier_visit.films if earlier_visit else ()))
        originals = {film.key: original for film in films if original}
        options = ReportOptions(IDENTIFIER, IDENTIFIER, earlier_visit)
        path = tmp_path / "referral.zip"
        save_referral_package(visit, path, originals, options, deidentify=deidentify)
        with ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    return create


@pytest.fixture
def named_dicom(tmp_path):
    lut = pydicom.Dataset()
    lut.LUTDescriptor, lut.LUTExplanation = [4096, 0, 16], IDENTIFIER
    lut.add_new("LUTData", "OW", (np.arange(4096, dtype="<u2") * 16).tobytes())
    keywords = ("PatientName", "PatientID", "InstitutionName", "ImageComments", "AccessionNumber")
    dataset = pydicom.dcmread(
        write_dicom(
            tmp_path / "source.dcm",
            PIXELS,
            bits=12,
            **dict.fromkeys(keywords, IDENTIFIER),
            PatientBirthDate="19840506",
            StudyDate="20260309",
            StudyInstanceUID="1.2.3.777",
            VOILUTSequence=[lut],
            ViewPosition="PA",
            PixelSpacing=[0.2, 0.2],
        )
    )
    dataset.private_block(0x11, IDENTIFIER, create=True).add_new(1, "LO", IDENTIFIER)
    dataset.file_meta.SourceApplicationEntityTitle = IDENTIFIER
    dataset.preamble = IDENTIFIER.encode().ljust(128, b"\0")
    dataset.save_as(tmp_path / "source.dcm")
    return (tmp_path / "source.dcm").read_bytes()


def test_package_holds_the_report_and_the_unchanged_original(create_package, named_dicom):
    members = create_package(named_dicom, deidentify=False)
    assert list(members) == ["report.pdf", "film-1.dcm"]
    assert members["film-1.dcm"] == named_dicom
    assert contains_text(members["report.pdf"], IDENTIFIER)


def test_deidentified_report_has_no_identifier_or_date(create_package):
    earlier_visit = create_named_visit(study_date="2026-02-27")
    report = create_package(None, deidentify=True, earlier_visit=earlier_visit)["report.pdf"]
    for identifier in (IDENTIFIER, "1984-", "2026-", f"{date.today():%Y-%m-%d}"):
        assert not contains_text(report, identifier)
    for expected in ("41 years", "Female", "10 days apart", "burned into the image"):
        assert contains_text(report, expected)


def test_deidentified_report_does_not_quote_a_tag(create_package):
    visit = create_visit("unsuitable")
    analysis = visit.primary_film.analysis
    reason = Notice(ImageCode.LATERAL_VIEW, {"tag": "(0008,103E)", "value": f"LAT {IDENTIFIER}"})
    analysis = replace(analysis, result=structs.replace(analysis.result, rejection_reason=reason))
    visit = replace(visit, films=(Attachment(analysis),))
    report = create_package(None, deidentify=True, visit=visit)["report.pdf"]
    assert contains_text(report, "lateral view")
    assert not contains_text(report, IDENTIFIER)


def test_deidentified_dicom_keeps_only_what_displays_it(create_package, named_dicom):
    members = create_package(named_dicom, deidentify=True, earlier_visit=create_named_visit())
    content, source = members["film-1.dcm"], pydicom.dcmread(BytesIO(named_dicom))
    for identifier in (IDENTIFIER, "19840506", "20260309", "1.2.3.777", source.SOPInstanceUID):
        assert identifier.encode() not in content
    dataset = pydicom.dcmread(BytesIO(content))
    assert np.array_equal(dataset.pixel_array, PIXELS)
    assert dataset.VOILUTSequence[0].LUTData == source.VOILUTSequence[0].LUTData
    assert (dataset.ViewPosition, dataset.PatientIdentityRemoved) == ("PA", "YES")
    assert contains_text(members["report.pdf"], dataset.PatientID)
    assert pydicom.dcmread(BytesIO(members["earlier-film.dcm"])).PatientID == dataset.PatientID


@pytest.mark.parametrize(
    "source_path", sorted(SELF_TEST_DIRECTORY.glob("*.dcm")), ids=lambda path: path.name
)
def test_deidentified_dicom_displays_as_its_source(create_package, source_path, tmp_path):
    members = create_package(source_path.read_bytes(), deidentify=True)
    (path := tmp_path / "copy.dcm").write_bytes(members["film-1.dcm"])
    assert np.array_equal(load_radiograph(path).pixels, load_radiograph(source_path).pixels)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP"])
def test_deidentified_photo_is_upright_and_has_no_metadata(create_package, image_format):
    exif, text_chunks, buffer = Image.Exif(), PngImagePlugin.PngInfo(), BytesIO()
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Orientation] = IDENTIFIER, 6
    text_chunks.add_text("Patient", IDENTIFIER)
    Image.fromarray((PIXELS >> 4).astype(np.uint8)).save(
        buffer, image_format, exif=exif, pnginfo=text_chunks, comment=IDENTIFIER
    )
    content = create_package(buffer.getvalue(), deidentify=True)["film-1.png"]
    assert IDENTIFIER.encode() not in content
    image = Image.open(BytesIO(content))
    assert np.array_equal(image, np.rot90(np.asarray(Image.open(buffer)), -1))
    assert not image.info


def test_deidentified_png_keeps_16_bits(create_package):
    Image.fromarray(PIXELS).save(buffer := BytesIO(), "PNG")
    content = create_package(buffer.getvalue(), deidentify=True)["film-1.png"]
    assert np.array_equal(Image.open(BytesIO(content)), PIXELS)


def test_deidentified_16_bit_color_png_gives_the_displayed_pixels(create_package):
    visit = create_named_visit(".png")
    original = bytes(imagecodecs.png_encode(np.dstack([PIXELS] * 3)))
    content = create_package(original, deidentify=True, visit=visit)["film-1.png"]
    assert np.array_equal(Image.open(BytesIO(content)), visit.primary_film.analysis.pixels)


@pytest.mark.parametrize("deidentify", [False, True])
def test_zip_original_gives_only_its_film(create_package, named_dicom, tmp_path, deidentify):
    path = write_zip(tmp_path / "disc.zip", {"IM1": named_dicom, "patients.txt": "Other"})
    visit = create_named_visit(".zip")
    members = create_package(path.read_bytes(), deidentify=deidentify, visit=visit)
    assert list(members) == ["report.pdf", "film-1.dcm"]
    assert np.array_equal(pydicom.dcmread(BytesIO(members["film-1.dcm"])).pixel_array, PIXELS)
    assert (IDENTIFIER.encode() in members["film-1.dcm"]) != deidentify


@pytest.mark.parametrize("original", [None, b"%PDF-1.4 Zyxwv", b"\0" * 128 + b"DICM Zyxwv"])
def test_missing_or_uncleanable_original_gives_the_displayed_pixels(create_package, original):
    visit = create_named_visit()
    members = create_package(original, deidentify=True, visit=visit)
    assert list(members) == ["report.pdf", "film-1.png"]
    pixels = Image.open(BytesIO(members["film-1.png"]))
    assert np.array_equal(pixels, visit.primary_film.analysis.pixels)


def test_identity_conflict_is_not_deidentified_away(create_package, tmp_path):
    visit = replace(create_named_visit(), patient=Patient(patient_id="2", name="Other"))
    with pytest.raises(CovidnetError, match="another patient"):
        create_package(None, deidentify=True, visit=visit)
    assert not (tmp_path / "referral.zip").exists()
