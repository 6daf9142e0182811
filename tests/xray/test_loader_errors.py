"""Whatever the bytes, the result is an image or a named error, within the limits."""

import json
import struct
import sys
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import dcmread, uid
from support.commands import start_python
from support.dicom_files import write_dicom
from support.image_files import FILM, encode_image, get_error_notice, write_file, write_pdf
from support.paths import SELF_TEST_DIRECTORY

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.file_discovery import list_inputs
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.messages.notices import TEMPLATES
from covidnet_gui.xray.loader import load_radiograph, read_file_metadata

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the decoders', on damaged data

SAMPLES = {path.name: path.read_bytes() for path in sorted(SELF_TEST_DIRECTORY.glob("ramp*"))}
EDITS = st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=6)
MEBIBYTE = bytes(1024**2)


@pytest.mark.parametrize("name", SAMPLES)
def test_sample_is_a_ramp(name):
    row = load_radiograph(SELF_TEST_DIRECTORY / name).pixels.mean(axis=0)
    assert np.abs(row - np.linspace(0, 255, len(row))).max() < 5


@pytest.mark.parametrize("name", SAMPLES)
@given(fraction=st.floats(0, 0.999))
def test_truncated_file_is_whole_or_refused(name, fraction):
    content = SAMPLES[name]
    expected = load_radiograph(MemoryPath(name, content)).pixels
    with suppress(UnreadableError):
        actual = load_radiograph(MemoryPath(name, content[: int(len(content) * fraction)])).pixels
        assert np.array_equal(actual, expected)


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=EDITS, fraction=st.sampled_from([1, 1, 0.9, 0.4]))
def test_corrupt_file_is_read_or_refused(name, tmp_path_factory, edits, fraction):
    content = bytearray(SAMPLES[name])
    for position, value in edits:
        content[int(position * len(content))] = value
    path = tmp_path_factory.getbasetemp() / "corrupt"
    path.write_bytes(content[: int(len(content) * fraction)])
    assert list_inputs([path])
    read_file_metadata(path)
    with suppress(UnreadableError):
        pixels = load_radiograph(path).pixels
        assert pixels.dtype == np.uint8 and pixels.ndim == 2


def test_each_cause_is_named(tmp_path):
    expected_codes = {
        tmp_path / "missing": FileCode.NOT_FOUND,
        tmp_path: FileCode.NOT_REGULAR,
        write_file(tmp_path / "empty", b""): FileCode.EMPTY,
        write_file(tmp_path / "text", b"BMI 23"): ImageCode.UNKNOWN_FORMAT,
        SELF_TEST_DIRECTORY / "tone.m4a": ImageCode.IS_AUDIO,
        write_file(tmp_path / "cut", SAMPLES["ramp-plain.dcm"][:-9]): ImageCode.INCOMPLETE,
        write_file(tmp_path / "cut-rle", SAMPLES["ramp-rle.dcm"][:-99]): ImageCode.INCOMPLETE,
    }
    assert {path: get_error_notice(path).code for path in expected_codes} == expected_codes


def test_every_code_has_a_template():
    assert {*FileCode, *ImageCode} <= TEMPLATES.keys()


def deflate_zeros(prefix, mebibyte_count):
    """Return a raw deflate stream, by repeating one compressed block."""
    deflater = zlib.compressobj(wbits=-15)
    head = deflater.compress(prefix) + deflater.flush(zlib.Z_FULL_FLUSH)
    block = deflater.compress(MEBIBYTE) + deflater.flush(zlib.Z_FULL_FLUSH)
    return head + block * mebibyte_count + deflater.flush()


def create_deflated_dicom(path, size, element_tag):
    dataset = dcmread(write_dicom(path, FILM, Rows=size, Columns=size))
    del dataset.PixelData
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path)
    content = path.read_bytes()
    start = 144 + int.from_bytes(content[140:144], "little")
    element = struct.pack("<HH4sI", *element_tag, b"OB", 900 * len(MEBIBYTE))
    return content[:start] + deflate_zeros(zlib.decompress(content[start:], -15) + element, 900)


def create_zip(path, content, inflated_size=None):
    """If `inflated_size` is given, `content` is already deflated."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("film", content)
        if inflated_size:
            entry = archive.getinfo("film")
            entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, inflated_size
    return path.read_bytes()


def create_oversized_files(path):
    """Return each file's content and expected code."""
    png = bytearray(SAMPLES["ramp.png"])
    png[16:24] = struct.pack(">II", 30_000, 30_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    webp = bytearray(SAMPLES["ramp.webp"])
    webp[26:30] = struct.pack("<HH", 16_000, 16_000)
    small, large = struct.pack(">II", 32, 32), struct.pack(">II", 30_000, 30_000)
    pdf = write_pdf(path, [[(FILM, "352 0 0 288 0 0")]]).read_bytes()
    deflated = create_deflated_dicom(path, 30_000, (0x7FE0, 0x10))
    too_many_pixels = {
        "png": png,
        "webp": webp,
        "gif": SAMPLES["ramp.gif"].replace(b" \0 \0", struct.pack("<HH", 30_000, 30_000)),
        "jpeg": SAMPLES["ramp.jpg"].replace(b"\x08\0 \0 ", struct.pack(">BHH", 8, 30_000, 30_000)),
        "jpeg 2000": encode_image(FILM[:32, :32], "JPEG2000", no_jp2=True).replace(small, large),
        "heic": SAMPLES["ramp.heic"].replace(struct.pack(">II", 64, 64), large),
        "dicom": write_dicom(path, FILM, Rows=30_000, Columns=30_000).read_bytes(),
        "deflated dicom": deflated,
        "deflated dicom in a zip": create_zip(path, deflated),
        "png in a zip": create_zip(path, png),
        "pdf": pdf.replace(b"/Width 176/Height 144", b"/Width 30000/Height 30000"),
    }
    page_stream = b"9 0 obj\n<</Filter/FlateDecode>>\nstream\n\x78\x01" + deflate_zeros(b"", 900)
    too_large = {
        "deflated private element": create_deflated_dicom(path, 100, (0x0029, 0x1010)),
        "zip member": create_zip(path, deflate_zeros(png, 900), 900 * len(MEBIBYTE)),
        "pdf stream": pdf.replace(b"trailer", page_stream + b"\nendstream\nendobj\ntrailer"),
    }
    zeros = {"dicom zeros": bytes(128) + b"DICM", "jpeg zeros": b"\xff\xd8\xff\xe0\0\2"}
    zero_files = {
        name: create_zip(path, deflate_zeros(prefix, 200), 200 * len(MEBIBYTE))
        for name, prefix in zeros.items()
    }
    return {
        **{name: (data, ImageCode.TOO_MANY_PIXELS) for name, data in too_many_pixels.items()},
        **{name: (data, FileCode.CONTENT_TOO_LARGE) for name, data in too_large.items()},
        "dicom zeros": (zero_files["dicom zeros"], ImageCode.DICOM_DAMAGED),
        "jpeg zeros": (zero_files["jpeg zeros"], ImageCode.DAMAGED),
        "deflated excess pixel data": (
            create_deflated_dicom(path, 200, (0x7FE0, 0x10)),
            None,
        ),
    }


LOAD_UNDER_MEMORY_CAP = """
import json, resource
from pathlib import Path
import psutil
from support.paths import SELF_TEST_DIRECTORY
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.file_discovery import list_inputs
from covidnet_gui.xray.loader import load_radiograph

for path in SELF_TEST_DIRECTORY.glob("ramp*"):  # maps every decoder's libraries
    load_radiograph(path)
memory = psutil.Process().memory_info()
resource.setrlimit(resource.RLIMIT_AS, (memory.vms - memory.rss + 300 * 1024**2,) * 2)
codes = {}
for path in Path(sys.argv[1]).iterdir():
    try:
        for input_path in list_inputs([path]):
            load_radiograph(input_path)
        codes[path.name] = None
    except UnreadableError as error:
        codes[path.name] = error.notice.code
print(json.dumps(codes))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
def test_oversized_content_is_refused_within_300_mebibytes(tmp_path):
    files = create_oversized_files(tmp_path / "scratch")
    for name, (content, _) in files.items():
        write_file(tmp_path / "files" / name, content)
    output, _ = start_python(LOAD_UNDER_MEMORY_CAP, tmp_path / "files").communicate()
    assert json.loads(output) == {name: code for name, (_, code) in files.items()}


def test_raster_image_does_not_import_the_other_readers():
    code = """
from support.paths import SELF_TEST_DIRECTORY
from covidnet_gui.xray.loader import load_radiograph
load_radiograph(SELF_TEST_DIRECTORY / "ramp.jpg")
print(sorted({"pydicom", "imagecodecs", "pi_heif", "pypdfium2", "av"} & sys.modules.keys()))
"""
    assert start_python(code).communicate()[0].strip() == "[]"
