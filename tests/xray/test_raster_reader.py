"""Raster files as phones, scanners and editors write them."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps
from support.image_files import (
    FILM,
    FILM_12_BIT,
    OTHER_FILM,
    assert_same_image,
    create_film,
    encode_image,
    get_error_notice,
    write_file,
)

from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.xray_result import ImageCorrection
from covidnet_gui.xray.loader import load_display_image, load_radiograph

JPEG = encode_image(FILM, "JPEG", quality=98)
COLOR_12_BIT = np.dstack([FILM_12_BIT] * 3)
OPAQUE = np.full(FILM.shape, 65535, np.uint16)


def add_png_chunk(chunk_type, data, png=None, is_intact=True):
    png = png or encode_image(FILM)
    checksum = zlib.crc32(chunk_type + data) if is_intact else 0
    chunk = struct.pack(">I4s", len(data), chunk_type) + data + struct.pack(">I", checksum)
    return png[:33] + chunk + png[33:]


def add_jpeg_segment(marker, data):
    return JPEG[:2] + struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data + JPEG[2:]


def create_exif(tag, value_type, value):
    return b"II*\0" + struct.pack("<IHHHI4sI", 8, 1, tag, value_type, 1, value, 0)


def encode_pages(pages, image_format="TIFF"):
    first, *others = map(Image.fromarray, pages)
    return encode_image(first, image_format, save_all=True, append_images=others, lossless=True)


def shrink_image(pixels, size):
    return cv2.resize(pixels, (size, size), interpolation=cv2.INTER_AREA)


@pytest.fixture
def load_content(tmp_path):
    return lambda content: load_radiograph(write_file(tmp_path / "a", content))


VARIANTS = {
    **{name: encode_image(FILM, name) for name in ("PNG", "BMP", "TIFF", "GIF", "JPEG2000")},
    "WebP": encode_image(FILM, "WEBP", lossless=True),
    **{mode: encode_image(Image.fromarray(FILM).convert(mode)) for mode in ("P", "LA", "RGBA")},
    "CMYK": encode_image(Image.fromarray(FILM).convert("CMYK"), "JPEG", quality=98),
    "LAB": encode_image(Image.merge("LAB", [Image.fromarray(FILM)] * 3), "TIFF"),
    "float": encode_image(FILM / np.float32(255), "TIFF"),
    "12 bits": encode_image(FILM_12_BIT),
    "16-bit RGB, 10 used": imagecodecs.png_encode(COLOR_12_BIT >> 2),
    "16-bit RGB, all used": imagecodecs.png_encode(COLOR_12_BIT << 4),
    "16-bit RGBA": imagecodecs.png_encode(np.dstack([COLOR_12_BIT, OPAQUE])),
    "16-bit gray and alpha": imagecodecs.png_encode(np.dstack([FILM_12_BIT, OPAQUE])),
    "16-bit RGB TIFF": cv2.imencode(".tif", COLOR_12_BIT)[1].tobytes(),
    "16-bit TIFF, white is zero": imagecodecs.tiff_encode(4095 - FILM_12_BIT, photometric=0),
    "12-bit JPEG": imagecodecs.jpeg_encode(FILM_12_BIT, 98),
    "lossless JPEG": imagecodecs.jpeg_encode(FILM_12_BIT, lossless=True),
    "JPEG-LS": imagecodecs.jpegls_encode(FILM_12_BIT),
    "JPEG XL": imagecodecs.jpegxl_encode(np.dstack([FILM] * 3), lossless=True, effort=1),
    "JPEG with no end marker": JPEG[:-2],
    "JPEG with a video after it": JPEG + b"\0\0\0\x18ftypmp42" + bytes(range(256)),
    "EXIF pointer of the wrong type": add_jpeg_segment(
        0xE1, b"Exif\0\0" + create_exif(0x8769, 2, b"abc")
    ),
    "EXIF orientation as text": add_jpeg_segment(0xE1, b"Exif\0\0" + create_exif(0x112, 2, b"x")),
    "EXIF cut short": add_jpeg_segment(0xE1, b"Exif\0\0II*\0\xff\xff"),
    "JFIF cut short": add_jpeg_segment(0xE0, b"JFIF\0"),
    "ICC profile cut short": add_jpeg_segment(0xE2, b"ICC_PROFILE\0"),
    "unreadable EXIF": add_png_chunk(b"eXIf", b"not EXIF at all"),
    "large XMP": add_png_chunk(b"zTXt", b"XML:com.adobe.xmp\0\0" + zlib.compress(b" " * 5 * 10**6)),
    "unreadable ICC profile": add_png_chunk(b"iCCP", b"name\0\x07junk"),
    "wrong text checksum": add_png_chunk(b"tEXt", b"a\0b", is_intact=False),
    "short resolution chunk": add_png_chunk(b"pHYs", b"\0"),
    "thumbnail page after": encode_pages([FILM, shrink_image(FILM, 130)]),
    "thumbnail page before": encode_pages([shrink_image(FILM, 64), FILM]),
    "icon page": encode_pages([FILM, shrink_image(OTHER_FILM, 64)]),
    "repeated page": encode_pages([FILM_12_BIT, FILM_12_BIT]),
    "gain map": encode_pages([FILM, OTHER_FILM], "MPO"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_gives_the_plain_film_at_both_depths(name, tmp_path):
    radiograph = load_radiograph(path := write_file(tmp_path / "a", VARIANTS[name]))
    assert_same_image(radiograph.pixels, tolerance=5 if name == "gain map" else 3)
    assert not radiograph.rejection_reason
    deep_pixels, black, white = load_display_image(path, ImageCorrection())
    windowed = np.clip((deep_pixels - float(black)) / (white - black) * 255, 0, 255)
    assert_same_image(windowed, radiograph.pixels)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_orientation_is_applied_once(orientation, image_format, load_content):
    exif = Image.Exif()
    exif[0x112] = orientation
    content = encode_image(FILM, image_format, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(content))).convert("L")
    assert np.array_equal(load_content(content).pixels, expected)


def test_orientation_survives_other_broken_metadata(load_content):
    png = add_png_chunk(b"eXIf", create_exif(0x112, 3, b"\x06"), encode_image(np.rot90(FILM)))
    assert_same_image(load_content(add_png_chunk(b"pHYs", b"\0", png)).pixels)


def test_exposure_time_marks_a_camera_photo(load_content):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x829A] = 0.02
    assert load_content(encode_image(FILM, "JPEG", exif=exif)).is_camera_photo
    assert not load_content(JPEG).is_camera_photo


def test_unequal_scan_resolutions_give_square_pixels(load_content):
    content = encode_image(FILM[::2], "TIFF", dpi=(300, 150))
    assert_same_image(load_content(content).pixels, tolerance=6)


@pytest.mark.parametrize("image_format", ["PNG", "JPEG"])
@pytest.mark.parametrize("height", [2049, 4100])
def test_large_image_is_not_halved(image_format, height, load_content):
    content = encode_image(create_film(height, 600), image_format)
    assert len(load_content(content).pixels) == 2048


@pytest.mark.parametrize(
    ("pages", "image_format"),
    [
        *(([FILM, OTHER_FILM], name) for name in ("TIFF", "GIF", "WEBP", "PNG")),
        ([create_film(600, 600), shrink_image(OTHER_FILM, 130)], "TIFF"),
        ([shrink_image(OTHER_FILM, 130), create_film(600, 600)], "TIFF"),
        ([FILM, shrink_image(FILM, 64), OTHER_FILM], "TIFF"),
        ([FILM] * 20 + [OTHER_FILM], "TIFF"),
    ],
)
def test_several_images_are_refused(pages, image_format, load_content):
    radiograph = load_content(encode_pages(pages, image_format))
    assert radiograph.rejection_reason.code == ImageCode.SEVERAL_IMAGES


def test_second_page_that_differs_by_one_opacity_is_not_a_copy(load_content):
    with_opacity = cv2.circle(FILM.copy(), (50, 50), 5, int(FILM[50, 50]) ^ 64, cv2.FILLED)
    assert load_content(encode_pages([FILM, with_opacity])).rejection_reason


@pytest.mark.parametrize(
    "ending", [b"", b"\xff\xd9", bytes(50_000)], ids=["cut", "closed", "zeros"]
)
def test_truncated_jpeg_is_never_filled_in(ending, tmp_path):
    path = write_file(tmp_path / "a", JPEG[: len(JPEG) // 2] + ending)
    assert get_error_notice(path).code == ImageCode.DAMAGED


@pytest.mark.parametrize(
    ("content", "parameter"),
    [
        (encode_image(FILM, "AVIF"), "AVIF"),
        (encode_image(FILM, "PPM"), "Netpbm"),
        (encode_image(FILM, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "RAW"),
        (
            imagecodecs.tiff_encode(
                np.stack([FILM_12_BIT] * 3), photometric="rgb", planarconfig="separate"
            ),
            "TIFF RGB 16 bit planar",
        ),
        (imagecodecs.tiff_encode(FILM.astype(np.float64)), "TIFF 64 bit"),
        (
            encode_image(FILM, "TIFF").replace(
                struct.pack("<HHIH", 259, 3, 1, 1), struct.pack("<HHIH", 259, 3, 1, 34712)
            ),
            "TIFF 34712",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsupported_format_is_named(content, parameter, tmp_path):
    assert parameter in get_error_notice(write_file(tmp_path / "a", content)).parameters.values()
