"""Each way of storing a film gives the plain film's picture."""

import numpy as np
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import Dataset
from pydicom.pixels.processing import apply_modality_lut
from support.dicom_files import write_dicom
from support.image_files import FILM, FILM_12_BIT, assert_same_image, create_film

from covidnet_gui.dicom.metadata import read_metadata
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.xray_result import ImageCorrection
from covidnet_gui.xray.loader import load_display_image, load_radiograph

NEGATIVE_12_BIT = 4095 - FILM_12_BIT
SIGNED_12_BIT = FILM_12_BIT.astype(np.int16) - 2048
INPUTS = np.arange(4096)
WINDOW = {"WindowCenter": 2048, "WindowWidth": 4096}
NOISE = np.random.default_rng(0).integers(16, size=FILM.shape, dtype=np.uint16)


def create_lut(entries, bits=16, dtype="<u2", count=None, first=0, vr="OW"):
    item, entries = Dataset(), np.asarray(entries, dtype)
    count = len(entries) if count is None else count
    item.add_new("LUTDescriptor", "US", [count % 65536, first % 65536, bits])
    item.add_new("LUTData", vr, entries.tobytes() if vr == "OW" else entries.tolist())
    return [item]


def create_overlay(mask, origin=(1, 1), group=0x6000):
    data = np.packbits(mask, bitorder="little").tobytes()
    return [
        (group << 16 | 0x0010, "US", mask.shape[0]),
        (group << 16 | 0x0011, "US", mask.shape[1]),
        (group << 16 | 0x0050, "SS", list(origin)),
        (group << 16 | 0x3000, "OW", data + bytes(len(data) % 2)),
    ]


VARIANTS = {
    "12 bits": (FILM_12_BIT, {"bits": 12}),
    "signed": (SIGNED_12_BIT, {"bits": 12}),
    "no sign extension": (SIGNED_12_BIT & 0xFFF, {"bits": 12}),
    "MONOCHROME1": (255 - FILM, {"photometric": "MONOCHROME1"}),
    "INVERSE": (255 - FILM, {"PresentationLUTShape": "INVERSE"}),
    "inverted once": (
        255 - FILM,
        {"photometric": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
    ),
    "RGB": (np.dstack([FILM] * 3), {"photometric": "RGB"}),
    "no photometric interpretation": (FILM, {"PhotometricInterpretation": ""}),
    "no bits stored": (FILM_12_BIT, {"BitsStored": None, "HighBit": None}),
    "high bit 15": (FILM_12_BIT << 4, {"bits": 12, "HighBit": 15, **WINDOW}),
    "high bit 13": (FILM_12_BIT << 2, {"bits": 12, "HighBit": 13, **WINDOW}),
    "high bit 15, signed": (SIGNED_12_BIT << 4, {"bits": 12, "HighBit": 15}),
    "high bit overstated": (FILM_12_BIT, {"bits": 12, "HighBit": 15}),
    "noise in unused bits": (FILM_12_BIT | NOISE << 12, {"bits": 12}),
    "bits stored understated": (FILM_12_BIT << 2, {"bits": 12}),
    "rescale, then window": (
        FILM_12_BIT,
        {"RescaleSlope": 2, "RescaleIntercept": -100, "WindowCenter": 3996, "WindowWidth": 8192},
    ),
    "negative slope": (NEGATIVE_12_BIT, {"RescaleSlope": -1, "RescaleIntercept": 4095}),
    "slope only": (NEGATIVE_12_BIT, {"RescaleSlope": -1}),
    "decimal commas": (
        FILM_12_BIT * 2,
        {"RescaleSlope": ("DS", b"0,50"), "WindowCenter": ("DS", b"2048,0"), "WindowWidth": 4096},
    ),
    **{
        f"slope {text!r}": (FILM_12_BIT, {"RescaleSlope": ("DS", text), **WINDOW})
        for text in (b"", b"0", b"NaN", b"inf", b"1e300", b"none", b"1\\1")
    },
    **{
        f"window width {text!r}": (FILM_12_BIT, {"WindowCenter": 0, "WindowWidth": ("DS", text)})
        for text in (b"", b"0", b"-5", b"NaN", b"auto")
    },
    "first window misses": (FILM_12_BIT, {"WindowCenter": [9000, 2048], "WindowWidth": [50, 4096]}),
    "modality LUT": (NEGATIVE_12_BIT, {"ModalityLUTSequence": create_lut(4095 - INPUTS)}),
    "modality LUT, 12 bits": (
        NEGATIVE_12_BIT,
        {"ModalityLUTSequence": create_lut(4095 - INPUTS, 12)},
    ),
    "modality LUT, signed": (
        -SIGNED_12_BIT,
        {"ModalityLUTSequence": create_lut(4095 - INPUTS, first=-2048)},
    ),
    "modality LUT, empty": (FILM_12_BIT, {"ModalityLUTSequence": [Dataset()]}),
    **{
        f"VOI LUT, {name}": (NEGATIVE_12_BIT, {"VOILUTSequence": table})
        for name, table in {
            "16 bits": create_lut(65535 - INPUTS * 16),
            "US values": create_lut(65535 - INPUTS * 16, vr="US"),
            "8 bits": create_lut(255 - INPUTS // 16, 8, "u1"),
            "8 bits in words": create_lut(255 - INPUTS // 16, 8),
            "8 bits in high bytes": create_lut((255 - INPUTS // 16) * 256, 8),
            "wrong bit count": create_lut(4095 - INPUTS, 8),
            "65536 entries": create_lut(np.maximum(4095 - np.arange(65536), 0)),
            "after a broken one": create_lut([], count=9) + create_lut(4095 - INPUTS),
        }.items()
    },
    **{
        f"VOI LUT, {name}": (FILM_12_BIT, {"VOILUTSequence": table, **WINDOW})
        for name, table in {
            "empty": create_lut([], count=4096),
            "short": create_lut(INPUTS[:3000], count=4096),
            "constant": create_lut(INPUTS * 0),
            "no descriptor": [Dataset()],
            "not a sequence": ("SQ", b"\x01\x02\x03\x04\x05\x06"),
        }.items()
    },
    "padding": (np.where(FILM, SIGNED_12_BIT, -30000).astype("i2"), {"PixelPaddingValue": -30000}),
    "shutter with no edges": (FILM, {"ShutterShape": "RECTANGULAR"}),
    "shutter of no size": (
        FILM,
        {
            "ShutterShape": "CIRCULAR",
            "CenterOfCircularShutter": [0, 0],
            "RadiusOfCircularShutter": 1,
        },
    ),
    "overlay cut short": (
        FILM,
        {"elements": [*create_overlay(FILM > 0), (0x60003000, "OW", b"ab")]},
    ),
    "implausible spacing": (FILM, {"PixelSpacing": [0, 0], "PixelAspectRatio": [1, 100]}),
    "copies of one frame": (np.stack([FILM, FILM]), {}),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_plain_film_at_both_depths(name, tmp_path):
    pixels, tags = VARIANTS[name]
    radiograph = load_radiograph(path := write_dicom(tmp_path / "a", pixels, **tags))
    assert_same_image(radiograph.pixels, tolerance=3)
    assert not radiograph.rejection_reason and not radiograph.notes
    deep_pixels, black, white = load_display_image(path, ImageCorrection())
    windowed = np.clip((deep_pixels - float(black)) / (white - black) * 255, 0, 255)
    assert_same_image(windowed, radiograph.pixels)


def test_pydicom_rejects_a_12_bit_modality_lut():
    """If this fails, pydicom can replace `lookup_table`."""
    dataset = Dataset()
    dataset.set_pixel_data(FILM_12_BIT, "MONOCHROME2", 12)
    dataset.ModalityLUTSequence = create_lut(INPUTS, 12)
    with pytest.raises(TypeError):
        apply_modality_lut(FILM_12_BIT, dataset)


def test_window_that_hides_the_image_is_ignored_with_a_note(tmp_path):
    radiograph = load_radiograph(write_dicom(tmp_path / "a", FILM, WindowCenter=900, WindowWidth=9))
    assert_same_image(radiograph.pixels)
    assert [note.code for note in radiograph.notes] == [ImageCode.WINDOW_IGNORED]


def test_sigmoid_window_follows_the_standard(tmp_path):
    path = write_dicom(tmp_path / "a", FILM_12_BIT, VOILUTFunction="SIGMOID", **WINDOW)
    expected = 255 / (1 + np.exp(-4 * (FILM_12_BIT - 2048.0) / 4096))
    assert_same_image(load_radiograph(path).pixels, expected)


def test_display_image_keeps_every_level_and_what_the_window_clips(tmp_path):
    values = INPUTS.reshape(64, 64).astype(np.uint16)
    path = write_dicom(tmp_path / "a", values, bits=12, WindowCenter=2048, WindowWidth=3000)
    image = load_display_image(path, ImageCorrection())
    assert image.pixels.dtype == np.uint16 and len(np.unique(image.pixels)) == 4096
    assert 0 < image.black_level < image.white_level < 65535


def test_display_image_applies_the_correction(tmp_path):
    path = write_dicom(tmp_path / "a", FILM)
    image = load_display_image(path, ImageCorrection(clockwise_quarter_turns=1, is_inverted=True))
    assert_same_image(image.pixels / 257, np.rot90(255 - FILM, -1))


@pytest.mark.parametrize(
    "keyword",
    ["PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing", "PixelAspectRatio"],
)
def test_pixels_are_made_square(keyword, tmp_path):
    radiograph = load_radiograph(write_dicom(tmp_path / "a", FILM[::2], **{keyword: [2, 1]}))
    assert_same_image(radiograph.pixels, tolerance=6)
    assert radiograph.metadata.pixel_spacing_mm == (None if keyword == "PixelAspectRatio" else 1)


def test_large_film_is_not_halved(tmp_path):
    path = write_dicom(tmp_path / "a", create_film(2049, 1000), PixelSpacing=[0.2, 0.2])
    radiograph = load_radiograph(path)
    assert radiograph.pixels.shape == (2048, 1000)
    assert radiograph.metadata == read_metadata(pydicom.dcmread(path))


STORED_BY_ORIENTATION = {
    "LF": FILM,
    "RF": FILM[:, ::-1],
    "LH": FILM[::-1],
    "RH": FILM[::-1, ::-1],
    "FL": FILM.T,
    "FR": FILM.T[::-1],
    "HL": FILM.T[:, ::-1],
    "HR": FILM.T[::-1, ::-1],
}


@pytest.mark.parametrize("directions", STORED_BY_ORIENTATION)
@pytest.mark.parametrize("refinement", ["", "P", "AH"])
def test_every_orientation_gives_the_same_picture(directions, refinement, tmp_path):
    orientation = [direction + refinement for direction in directions]
    path = write_dicom(
        tmp_path / "a", STORED_BY_ORIENTATION[directions], PatientOrientation=orientation
    )
    radiograph = load_radiograph(path)
    assert np.array_equal(radiograph.pixels, FILM)
    assert radiograph.metadata.has_orientation_tag and not radiograph.rejection_reason
    is_mirrored = directions in ("RF", "LH", "FL", "HR")
    expected = ImageCode.STORED_MIRRORED if is_mirrored else ImageCode.STORED_ROTATED
    assert [note.code for note in radiograph.notes] == ([] if directions == "LF" else [expected])


@pytest.mark.parametrize("value", [b"", b"R", b"R\\L", b"F\\H", b"R\\", b"X\\Y"])
def test_malformed_orientation_flips_nothing(value, tmp_path):
    radiograph = load_radiograph(
        write_dicom(tmp_path / "a", FILM, PatientOrientation=("CS", value))
    )
    assert np.array_equal(radiograph.pixels, FILM) and not radiograph.metadata.has_orientation_tag


def test_spacing_shutter_and_overlay_precede_the_orientation(tmp_path):
    marker = np.ones((4, 4), bool)
    path = write_dicom(
        tmp_path / "a",
        FILM.T[::2],
        elements=create_overlay(marker, origin=(41, 11)),
        PatientOrientation=["F", "L"],
        PixelSpacing=[0.4, 0.2],
        **RECTANGLE,
    )
    pixels = load_radiograph(path).pixels
    assert pixels.shape == FILM.shape
    assert (pixels[10:14, 80:88] == 255).all() and not pixels[:, :38].any()


ROWS, COLUMNS = np.indices(FILM.shape)
RECTANGLE = {
    "ShutterShape": "RECTANGULAR",
    "ShutterLeftVerticalEdge": 11,
    "ShutterRightVerticalEdge": 150,
    "ShutterUpperHorizontalEdge": 21,
    "ShutterLowerHorizontalEdge": 130,
}
IN_RECTANGLE = (COLUMNS >= 10) & (COLUMNS < 150) & (ROWS >= 20) & (ROWS < 130)
CIRCLE = {"CenterOfCircularShutter": [71, 101], "RadiusOfCircularShutter": 60}
IN_CIRCLE = np.hypot(ROWS - 70, COLUMNS - 100) <= 60
SHUTTERS = {
    "rectangular": (IN_RECTANGLE, RECTANGLE),
    "circular": (IN_CIRCLE, {"ShutterShape": "CIRCULAR", **CIRCLE}),
    "both": (
        IN_RECTANGLE & IN_CIRCLE,
        {**RECTANGLE, **CIRCLE, "ShutterShape": ["RECTANGULAR", "CIRCULAR"]},
    ),
    "polygonal": (
        (COLUMNS >= 20) & (ROWS + COLUMNS <= 160),
        {"ShutterShape": "POLYGONAL", "VerticesOfThePolygonalShutter": [1, 21, 1, 161, 141, 21]},
    ),
    "bitmap": (
        IN_CIRCLE,
        {
            "ShutterShape": "BITMAP",
            "ShutterOverlayGroup": 0x6002,
            "elements": create_overlay(~IN_CIRCLE, group=0x6002),
        },
    ),
}


@pytest.mark.parametrize("name", SHUTTERS)
@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
def test_shutter_hides_the_surround(name, photometric, tmp_path):
    is_visible, tags = SHUTTERS[name]
    stored = np.where(is_visible, 255 - FILM if photometric == "MONOCHROME1" else FILM, 99)
    path = write_dicom(
        tmp_path / "a", stored, photometric, WindowCenter=127.5, WindowWidth=255, **tags
    )
    assert np.mean(load_radiograph(path).pixels != FILM * is_visible) < 0.002


def test_shuttered_values_do_not_set_the_range(tmp_path):
    stored = np.where(IN_RECTANGLE, FILM_12_BIT, 60_000).astype(np.uint16)
    pixels = load_radiograph(write_dicom(tmp_path / "a", stored, **RECTANGLE)).pixels
    assert_same_image(pixels, FILM * IN_RECTANGLE)


@given(
    top=st.integers(-12, 150), left=st.integers(-12, 180), group=st.sampled_from([0x6000, 0x601E])
)
def test_overlay_is_drawn_at_its_origin(tmp_path_factory, top, left, group):
    elements = create_overlay(np.ones((9, 7), bool), (top + 1, left + 1), group)
    path = write_dicom(
        tmp_path_factory.getbasetemp() / "overlay", 255 - FILM, "MONOCHROME1", elements=elements
    )
    is_marker = (top <= ROWS) & (top + 9 > ROWS) & (left <= COLUMNS) & (left + 7 > COLUMNS)
    assert np.array_equal(load_radiograph(path).pixels, np.where(is_marker, 255, FILM))


def test_overlay_in_an_unused_bit_is_drawn(tmp_path):
    is_marker = (ROWS < 9) & (COLUMNS < 9)
    elements = [*create_overlay(is_marker)[:3], (0x60000102, "US", 12)]
    stored = FILM_12_BIT | is_marker.astype(np.uint16) << 12
    path = write_dicom(tmp_path / "a", stored, bits=12, elements=elements)
    assert_same_image(load_radiograph(path).pixels, np.where(is_marker, 255, FILM))


def test_overlay_with_one_byte_for_each_pixel_is_drawn(tmp_path):
    marker = np.ones((8, 8), np.uint8)
    elements = [
        *create_overlay(marker),
        (0x60000100, "US", 8),
        (0x60003000, "OB", marker.tobytes()),
    ]
    pixels = load_radiograph(write_dicom(tmp_path / "a", FILM, elements=elements)).pixels
    assert np.array_equal(pixels, np.where((ROWS < 8) & (COLUMNS < 8), 255, FILM))


def test_large_overlay_is_outlined_so_that_it_hides_no_lung(tmp_path):
    path = write_dicom(tmp_path / "a", FILM, elements=create_overlay(IN_RECTANGLE))
    pixels = load_radiograph(path).pixels
    assert (pixels[20, 10:150] == 255).all()
    assert np.array_equal(pixels[24:126, 14:146], FILM[24:126, 14:146])
