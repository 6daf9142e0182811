"""The image, DICOM and tag rows of the shared `edge-cases` table that need no model."""

import cv2
import numpy as np
import pytest
from support.image_files import assert_same_image, get_error_notice
from support.paths import get_shared_path

from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.xray.loader import load_radiograph


def load_edge_case(name):
    return load_radiograph(get_shared_path(f"files/edge-cases/{name}"))


@pytest.mark.parametrize(
    "name",
    [
        *(f"orientation-{name}.dcm" for name in ("F-L", "H-R", "RP-F")),
        *(f"voi-lut-{name}.dcm" for name in ("8-bit", "8-bit-in-words", "empty", "short")),
        *(f"rescale-{name}.dcm" for name in ("empty", "comma", "zero")),
        *("modality-lut-12-bit.dcm", "high-bit-15.dcm", "jpeg-xl.dcm", "command-set-first.dcm"),
        *("exif-unreadable.png", "large-xmp.png", "rgb-16-bit-10-used.png"),
    ],
)
def test_lossless_file_gives_the_control(name):
    radiograph = load_edge_case(name)
    assert np.array_equal(radiograph.pixels, load_edge_case("control-a.dcm").pixels)
    assert not radiograph.rejection_reason


@pytest.mark.parametrize(
    "name",
    [
        *("jpeg-12-bit-scan-end-0.dcm", "jpeg-8-bit-allocated-16.dcm", "jpeg-padded.dcm"),
        "exif-wrong-type.jpg",
    ],
)
def test_lossy_file_gives_the_control(name):
    radiograph = load_edge_case(name)
    assert_same_image(radiograph.pixels, load_edge_case("control-a.dcm").pixels, tolerance=8)
    assert not radiograph.rejection_reason and not radiograph.notes


def test_film_stored_head_down_keeps_its_sides():
    expected = load_edge_case("control-rg1.dcm").pixels
    assert np.array_equal(load_edge_case("orientation-L-H.dcm").pixels, expected)


def test_scanned_pixel_spacing_is_applied():
    pixels = load_edge_case("scanned-pixel-spacing.dcm").pixels
    assert np.abs(pixels.astype(int) - load_edge_case("control-a.dcm").pixels).mean() < 3


def test_side_marker_overlay_is_drawn():
    pixels = load_edge_case("overlay-side-marker.dcm").pixels
    is_changed = pixels != load_edge_case("control-a.dcm").pixels
    assert is_changed[:100, :100].sum() == is_changed.sum() > 200
    assert (pixels[is_changed] == 255).all()


def test_shutter_leaves_the_film_in_a_black_surround():
    pixels = load_edge_case("shutter.dcm").pixels
    original = load_radiograph(get_shared_path("files/dicom/chest/rsna-00436515.dcm")).pixels
    expected = cv2.resize(original, (400, 400), interpolation=cv2.INTER_AREA)
    assert np.array_equal(pixels, np.pad(pixels[80:480, 80:480], 80))
    assert np.abs(pixels[80:480, 80:480].astype(int) - expected).mean() < 2


@pytest.mark.parametrize(
    ("name", "expected_text"),
    [
        ("two-pages.tif", "several images"),
        ("for-processing.dcm", "FOR PRESENTATION"),
        ("view-code-lateral.dcm", "lateral view (tag ViewCodeSequence"),
        ("view-decubitus.dcm", "decubitus view (tag ViewPosition: LLD"),
        ("modality-es.dcm", "modality is ES"),
    ],
)
def test_unsuitable_file_names_the_cause(name, expected_text):
    assert expected_text in format_notice(load_edge_case(name).rejection_reason)


def test_deflated_900_megapixels_are_refused():
    path = get_shared_path("files/edge-cases/deflated-900mp.dcm")
    assert get_error_notice(path).code == ImageCode.TOO_MANY_PIXELS


def test_ages():
    assert load_edge_case("age-born-today.dcm").metadata.age_years == 0
    assert int(load_edge_case("age-no-study-date.dcm").metadata.age_years) == 2


def test_identities():
    other = load_edge_case("same-id-other-patient.dcm").metadata
    assert (other.patient_id, other.patient_name) == ("T-001", "Other Beta")
    assert (other.issuer, other.birth_date) == ("HOSPITAL-B", "1950-01-01")
    assert load_edge_case("id-backslash.dcm").metadata.patient_id == "123\\24"


def test_names():
    assert load_edge_case("name-iso-2022-ir-58.dcm").metadata.patient_name.endswith(" 测试 样本")
    assert load_edge_case("name-iso-ir-203.dcm").metadata.patient_name == "Œuf Šablon"
    (note,) = load_edge_case("name-utf8-untagged.dcm").notes
    assert note.code == ImageCode.NAME_ENCODING
