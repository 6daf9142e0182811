"""Transfer syntaxes, encoders' habits, and files with no preamble."""

import struct
import zlib

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import write_dataset, write_file_meta_info
from support.dicom_files import ENCODERS, JPEG_XL_LOSSLESS, compress_dicom, write_dicom
from support.image_files import (
    FILM,
    FILM_12_BIT,
    OTHER_FILM,
    assert_same_image,
    create_film,
    get_error_notice,
    write_file,
)
from support.paths import get_pydicom_sample

from covidnet_gui.dicom.decoders import SUPPORTED_TRANSFER_SYNTAXES, decode_frames
from covidnet_gui.dicom.parser import open_dataset
from covidnet_gui.dicom.radiograph import NoImageError
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.xray_result import ImageCorrection
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.xray.loader import load_display_image, load_radiograph

LOSSLESS = [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.HTJ2KLossless]
JPEG = bytes(ENCODERS[uid.JPEGBaseline8Bit](FILM, 8))
COMMAND_SET = struct.pack("<HHII HHIH", 0, 0, 4, 10, 0, 0x100, 2, 1)


@pytest.fixture
def path(tmp_path):
    return write_dicom(tmp_path / "film", FILM, PatientID="7")


def encode_dataset(dataset, is_implicit, is_little_endian=True):
    stream = DicomBytesIO()
    stream.is_implicit_VR, stream.is_little_endian = is_implicit, is_little_endian
    write_dataset(stream, dataset)
    return stream.getvalue()


def encode_file_meta(dataset, syntax):
    dataset.file_meta.TransferSyntaxUID = syntax
    write_file_meta_info(stream := DicomBytesIO(), dataset.file_meta)
    return stream.getvalue()


@pytest.mark.parametrize("syntax", [*LOSSLESS, JPEG_XL_LOSSLESS], ids=str)
@pytest.mark.parametrize(("dtype", "bits"), [("u1", 8), ("u2", 10), ("u2", 16), ("i2", 12)])
def test_lossless_syntax_gives_the_uncompressed_picture(syntax, dtype, bits, tmp_path):
    values = np.random.default_rng(0).integers(2**bits, size=(64, 48))
    values[0, 0] = 0  # in 16-bit lossless JPEG, a difference of 32768, which has its own code
    pixels = (values - (2 ** (bits - 1) if dtype == "i2" else 0)).astype(dtype)
    path = write_dicom(tmp_path / "a", pixels, bits=bits, WindowCenter=99, WindowWidth=2**bits)
    expected = load_radiograph(path).pixels
    assert syntax in SUPPORTED_TRANSFER_SYNTAXES
    assert np.array_equal(load_radiograph(compress_dicom(path, syntax)).pixels, expected)


@pytest.mark.parametrize(
    ("compressed", "uncompressed"),
    [
        ("RG3_J2KR.dcm", "RG3_UNCR.dcm"),
        ("emri_small_RLE.dcm", "emri_small.dcm"),
        ("emri_small_jpeg_ls_lossless.dcm", "emri_small.dcm"),
        ("emri_small_big_endian.dcm", "emri_small.dcm"),
        ("MR2_J2KR.dcm", "MR2_UNCR.dcm"),
    ],
)
def test_other_encoders_output_is_decoded_exactly(compressed, uncompressed):
    frames = list(decode_frames(open_dataset(get_pydicom_sample(compressed))))
    expected = pydicom.dcmread(get_pydicom_sample(uncompressed)).pixel_array
    assert np.array_equal(np.squeeze(frames), expected)


@pytest.mark.parametrize(
    ("frame", "tags"),
    [
        pytest.param(JPEG + b"\xff" * 64, {}, id="padded with 0xFF"),
        pytest.param(JPEG + bytes(999), {}, id="padded with zeros"),
        pytest.param(JPEG + b"left over in a buffer" * 9, {}, id="padded with text"),
        pytest.param(JPEG[:-2], {}, id="no end marker"),
        pytest.param(JPEG.replace(b"\x00\x3f\x00", b"\x00\x00\x00", 1), {}, id="scan end 0"),
        pytest.param(JPEG, {"BitsAllocated": 16}, id="allocated 16"),
        pytest.param(JPEG, {"BitsAllocated": 16, "BitsStored": 12, "HighBit": 11}, id="stored 12"),
        pytest.param(JPEG, {"Rows": FILM.shape[1], "Columns": FILM.shape[0]}, id="size swapped"),
        pytest.param(JPEG, {"SamplesPerPixel": 3}, id="gray stated as color"),
        pytest.param(ENCODERS[uid.JPEG2000Lossless](FILM, 8), {}, id="another codec"),
        pytest.param(ENCODERS[uid.JPEGBaseline8Bit](np.dstack([FILM] * 3), 8), {}, id="color"),
    ],
)
def test_jpeg_encoder_habit_is_read(frame, tags, path):
    compress_dicom(path, uid.JPEGBaseline8Bit, [frame], **tags)
    assert_same_image(load_radiograph(path).pixels, tolerance=2)


def test_fragments_are_joined_whatever_the_offset_table_says(path):
    dataset = pydicom.dcmread(compress_dicom(path, uid.JPEGBaseline8Bit))
    data = encapsulate([JPEG], fragments_per_frame=5)
    dataset.PixelData = data[:8] + b"\x99\x09\x00\x00" + data[12:]
    dataset.save_as(path)
    assert_same_image(load_radiograph(path).pixels, tolerance=2)


@pytest.mark.parametrize("syntax", [uid.JPEGBaseline8Bit, *LOSSLESS[:3]], ids=str)
@pytest.mark.parametrize(
    "ending", [b"", b"\xff\xd9", bytes(50_000)], ids=["cut", "closed", "zeros"]
)
def test_truncated_codestream_is_never_filled_in(syntax, ending, path):
    frame = bytes(ENCODERS[syntax](FILM, 8))
    if syntax == uid.JPEG2000Lossless:
        ending = ending[:2]  # zeros of the stated length are valid JPEG 2000 data
    compress_dicom(path, syntax, [frame[: len(frame) * 2 // 3] + ending])
    with pytest.raises(NoImageError, match="incomplete") as raised:
        load_radiograph(path)
    assert raised.value.metadata.patient_id == "7"


def test_jpeg_that_ends_in_mid_gray_is_not_taken_for_truncated(tmp_path):
    pixels = np.pad(FILM, 16, constant_values=128)
    path = compress_dicom(write_dicom(tmp_path / "a", pixels), uid.JPEGBaseline8Bit)
    assert_same_image(load_radiograph(path).pixels, pixels, tolerance=2)


def test_codestream_larger_than_the_header_is_not_decoded(path):
    frame = JPEG.replace(
        struct.pack(">BHH", 8, *FILM.shape), struct.pack(">BHH", 8, 60_000, 60_000)
    )
    compress_dicom(path, uid.JPEGBaseline8Bit, [frame])
    assert get_error_notice(path).code == ImageCode.DICOM_DAMAGED


@pytest.mark.parametrize(
    ("syntax", "frame", "name"),
    [
        (uid.MPEG4HP41, b"\0\0\0\1video", "MPEG-4"),
        (uid.UID("1.2.826.0.1.99"), b"private codec", "1.2.826.0.1.99"),
        (uid.JPEGBaseline8Bit, JPEG.replace(b"\xff\xc0", b"\xff\xc5", 1), "hierarchical"),
    ],
)
def test_unsupported_compression_is_named(syntax, frame, name, path):
    notice = get_error_notice(compress_dicom(path, syntax, [frame]))
    assert notice.code == ImageCode.UNSUPPORTED_COMPRESSION and name in format_notice(notice)


def test_encapsulated_uncompressed_is_read(path):
    compress_dicom(path, uid.UID("1.2.840.10008.1.2.1.98"), [FILM.tobytes()])
    assert np.array_equal(load_radiograph(path).pixels, FILM)


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("stated_count", [2, 1, None])
def test_different_frames_are_refused(is_compressed, stated_count, tmp_path):
    path = write_dicom(tmp_path / "a", np.stack([FILM, OTHER_FILM]), NumberOfFrames=stated_count)
    if is_compressed:
        frames = [ENCODERS[uid.JPEGLSLossless](film, 8) for film in (FILM, OTHER_FILM)]
        compress_dicom(path, uid.JPEGLSLossless, frames)
    assert "2 frames" in format_notice(load_radiograph(path).rejection_reason)


def test_file_layouts_are_read(tmp_path):
    dataset = pydicom.dcmread(write_dicom(tmp_path / "a", FILM_12_BIT, bits=12))
    implicit, explicit = encode_dataset(dataset, True), encode_dataset(dataset, False)
    prefix = bytes(128) + b"DICM"
    explicit_meta = encode_file_meta(dataset, uid.ExplicitVRLittleEndian)
    deflated_meta = encode_file_meta(dataset, uid.DeflatedExplicitVRLittleEndian)
    layouts = {
        "bare implicit": implicit,
        "bare explicit": explicit,
        "command set first": COMMAND_SET + implicit,
        "command set before explicit": COMMAND_SET + explicit,
        "command set after file meta": prefix + explicit_meta + COMMAND_SET + explicit,
        "no preamble": b"DICM" + explicit_meta + explicit,
        "file meta first": explicit_meta + explicit,
        "no file meta": prefix + implicit,
        "TIFF preamble": b"II*\0".ljust(128, b"\0") + b"DICM" + explicit_meta + explicit,
        "implicit stated as explicit": prefix + explicit_meta + implicit,
        "uncompressed stated as JPEG": prefix
        + encode_file_meta(dataset, uid.JPEGLossless)
        + explicit,
        "trailing zeros": prefix + explicit_meta + explicit + bytes(10**6),
        "trailing garbage": prefix + explicit_meta + explicit + b"\xfe\xff\x00\xe0abcdefg",
        "deflated": prefix + deflated_meta + zlib.compress(explicit, wbits=-15),
        "deflated with a zlib header": prefix + deflated_meta + zlib.compress(explicit),
    }
    dataset.PixelData = FILM_12_BIT.astype(">u2").tobytes()
    layouts["bare big endian"] = encode_dataset(dataset, False, False)
    for name, content in layouts.items():
        path = write_file(tmp_path / name, content)
        assert np.array_equal(load_radiograph(path).pixels, FILM), name
        assert "CommandField" not in open_dataset(path)


@pytest.mark.parametrize("offset", [0, -2048], ids=["unsigned", "signed"])
def test_large_jpeg_2000_is_analyzed_from_half_its_resolution(offset, tmp_path):
    noise = np.random.default_rng(0).integers(16, size=(2800, 700))
    pixels = (create_film(2800, 700) * np.int64(16) + noise + offset).astype(
        "i2" if offset else "u2"
    )
    path = write_dicom(tmp_path / "a", pixels, bits=12)
    expected, expected_deep = load_radiograph(path), load_display_image(path, ImageCorrection())
    compress_dicom(path, uid.JPEG2000Lossless)
    assert next(decode_frames(open_dataset(path), allow_reduced=True)).shape == (1400, 350)
    assert_same_image(load_radiograph(path).pixels, expected.pixels, tolerance=4)
    assert np.array_equal(load_display_image(path, ImageCorrection()).pixels, expected_deep.pixels)
