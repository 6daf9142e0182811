"""Directories, patient CDs, ZIP files and PDFs."""

import os
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pydicom
import pypdf
import pytest
from pydicom.fileset import FileSet
from support.dicom_files import write_dicom
from support.image_files import (
    FILM,
    OTHER_FILM,
    assert_same_image,
    encode_image,
    get_error_notice,
    write_file,
    write_pdf,
    write_zip,
)
from support.paths import SELF_TEST_DIRECTORY

from covidnet_gui.common import limits
from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.common.file_discovery import is_collection, list_files, list_inputs, pair_by_stem
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.xray.loader import load_radiograph, read_file_metadata

PNG = encode_image(FILM)
UPRIGHT = "352 0 0 288 100.3 400.7"
LOGO = np.pad(np.zeros((100, 100), np.uint8), 50, constant_values=255)
VIEWER_FILES = {
    "autorun.inf": b"[autorun]",
    "viewer/viewer.exe": b"MZ\x90\x00",
    "viewer/index.html": b"<html></html>",
    "viewer/button.png": encode_image(FILM[:32, :32]),
    "__MACOSX/._film.png": b"\x00\x05\x16\x07",
}


@pytest.fixture
def disc(tmp_path):
    """A patient CD with a frontal film, a lateral film, a web copy and a viewer."""
    file_set = FileSet()
    for number, (view, pixels) in enumerate({"PA": FILM, "LL": OTHER_FILM}.items()):
        path = write_dicom(
            tmp_path / "source",
            pixels,
            ViewPosition=view,
            PatientID="7",
            Modality="DX",
            **{"StudyDate": "20270101", "StudyTime": "1200", "StudyID": "1"},
            **{"StudyInstanceUID": "1.2", "SeriesInstanceUID": "1.3"},
            **{"SeriesNumber": 1, "InstanceNumber": number},
        )
        file_set.add(pydicom.dcmread(path))
    file_set.write(tmp_path / "disc")
    for name, content in (VIEWER_FILES | {"IHE_PDI/film.png": PNG}).items():
        write_file(tmp_path / "disc" / name, content)
    return tmp_path / "disc"


def zip_directory(directory):
    files = list_files([directory])
    members = {path.relative_to(directory.parent).as_posix(): path.read_bytes() for path in files}
    return write_zip(directory.with_suffix(".zip"), members)


def list_names(*paths, **options):
    return sorted(path.name for path in list_inputs(paths, **options))


def test_only_files_that_cannot_hold_a_film_are_skipped(tmp_path):
    counted = {
        "film": PNG,
        "film.txt": PNG,
        "empty.dcm": b"",
        "IM0001": b"",
        "error-page.jpg": b"<html>Not found</html>",
        "films.rar": b"Rar!\x1a\x07",
        "films.iso": bytes(99),
        "mail.eml": b"From: clinic",
        "unknown.raw": bytes(range(256)),
        "broken.zip": b"PK\x03\x04",
        "broken.pdf": b"%PDF-1.4",
    }
    skipped = {"README": b"notes", "a.dll": b"MZ", "Thumbs.db": b"\xd0\xcf\0", "._film.png": b"\0"}
    for name, content in (counted | skipped).items():
        write_file(tmp_path / name, content)
    assert list_names(tmp_path, skip_unrelated=True) == sorted(counted)
    assert list_names(tmp_path) == sorted(counted | skipped)
    assert list_names(tmp_path / "README", skip_unrelated=True) == ["README"]


def test_too_many_files_are_refused_also_inside_a_zip(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_COUNT", 3)
    for path in SELF_TEST_DIRECTORY, write_zip(tmp_path / "a", dict.fromkeys("abcd", PNG)):
        with pytest.raises(CovidnetError, match="Too many files"):
            list_inputs([path])


def test_disc_is_read_through_its_dicomdir(disc):
    assert is_collection(disc / "DICOMDIR")
    assert list_names(disc / "DICOMDIR") == ["IM000000", "IM000001"]
    expected = ["IM000000", "IM000001", "button.png", "film.png"]
    assert list_names(disc, skip_unrelated=True) == list_names(zip_directory(disc)) == expected


def test_disc_with_one_frontal_film_is_that_film(disc):
    for path in disc / "DICOMDIR", zip_directory(disc):
        assert np.array_equal(load_radiograph(path).pixels, FILM)
        assert read_file_metadata(path).view == "PA"


def test_file_missing_from_a_disc_is_counted(disc):
    frontal_path, lateral_path = list_inputs([disc / "DICOMDIR"])
    frontal_path.unlink()
    lateral_path.rename(lateral_path.with_name("im000001.dcm"))
    for source in disc, disc / "DICOMDIR", zip_directory(disc):
        missing_path, renamed_path = sorted(
            (path for path in list_inputs([source]) if path.name.upper().startswith("IM")),
            key=lambda path: path.name,
        )
        assert get_error_notice(missing_path).code == FileCode.NOT_FOUND
        assert load_radiograph(renamed_path).metadata.view == "LL"


def test_zip_members_are_paths_and_nothing_is_extracted(tmp_path, monkeypatch):
    tone = (SELF_TEST_DIRECTORY / "tone.wav").read_bytes()
    archive_path = write_zip(tmp_path / "a.zip", {"é\\1.png": PNG, "é/1.wav": tone})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    ((film_path, cough_path),) = pair_by_stem(list_inputs([archive_path]))
    assert isinstance(film_path, Path) and str(film_path) == str(archive_path / "é" / "1.png")
    assert (film_path.read_bytes(), cough_path.read_bytes()) == (PNG, tone)
    assert film_path.absolute().is_file() and film_path.stat().st_size == len(PNG)
    assert np.array_equal(load_radiograph(film_path).pixels, FILM)
    assert os.listdir(tmp_path) == ["a.zip"]  # noqa: PTH208


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zip_member_names_stay_below_the_archive_and_may_repeat(tmp_path):
    with zipfile.ZipFile(archive_path := tmp_path / "a.zip", "w") as archive:
        for name in ("../a.png", "/a.png", "C:\\a.png", "a.png", "a.png"):
            archive.writestr(name, PNG)
    members = list_inputs([archive_path])
    assert len(members) == 5
    assert all(archive_path in path.parents and ".." not in path.parts for path in members)


def test_members_are_read_from_many_threads(tmp_path):
    pdf = write_pdf(tmp_path / "a.pdf", [[(FILM, UPRIGHT)]] * 6).read_bytes()
    members = {"a.pdf": pdf} | {f"{number}.png": PNG for number in range(20)}
    with ThreadPoolExecutor(6) as pool:
        films = list(pool.map(load_radiograph, list_inputs([write_zip(tmp_path / "a", members)])))
    assert len(films) == 26 and all(np.array_equal(film.pixels, FILM) for film in films)


def test_zip_with_one_film_is_that_film(tmp_path):
    report = write_pdf(tmp_path / "report.pdf", [[]]).read_bytes()
    inner = write_zip(tmp_path / "inner", VIEWER_FILES | {"film.png": PNG, "report.pdf": report})
    for path in inner, write_zip(tmp_path / "outer", {"inner.zip": inner.read_bytes()}):
        assert np.array_equal(load_radiograph(path).pixels, FILM)


def test_container_errors_are_named_and_counted(tmp_path):
    encrypted = bytearray(write_zip(tmp_path / "whole", {"a.png": PNG}).read_bytes())
    encrypted[encrypted.rindex(b"PK\x01\x02") + 8] |= 1
    writer = pypdf.PdfWriter(clone_from=SELF_TEST_DIRECTORY / "ramp.pdf")
    writer.encrypt("password")
    writer.write(tmp_path / "locked.pdf")
    pdf = write_pdf(tmp_path / "whole.pdf", [[(FILM, UPRIGHT)]]).read_bytes()
    expected_codes = {
        write_file(tmp_path / "locked.zip", encrypted): FileCode.ENCRYPTED,
        tmp_path / "locked.pdf": FileCode.ENCRYPTED,
        write_file(tmp_path / "cut.zip", encrypted[:999]): FileCode.ZIP_DAMAGED,
        write_file(tmp_path / "cut.pdf", pdf[:-99]): FileCode.PDF_DAMAGED,
        write_zip(tmp_path / "lzma", {"a": PNG}, zipfile.ZIP_LZMA): FileCode.UNSUPPORTED_ARCHIVE,
        write_file(tmp_path / "a.7z", b"7z\xbc\xaf"): FileCode.UNSUPPORTED_ARCHIVE,
        write_zip(tmp_path / "a.docx", {"[Content_Types].xml": b"", "a.png": PNG}): (
            FileCode.OFFICE_DOCUMENT
        ),
        write_zip(tmp_path / "empty.zip", {}): ImageCode.NO_FILM_INSIDE,
        write_zip(tmp_path / "text.zip", {"a.txt": b"notes"}): ImageCode.NO_FILM_INSIDE,
        write_pdf(tmp_path / "text.pdf", [[]]): ImageCode.NO_FILM_INSIDE,
        write_pdf(tmp_path / "long.pdf", [[]] * 201): FileCode.TOO_MANY_PAGES,
        write_pdf(tmp_path / "own.pdf", [[(FILM, UPRIGHT)]], info="/Creator(COVIDNet)"): (
            ImageCode.RESULT_OBJECT
        ),
    }
    for path, code in expected_codes.items():
        assert list_inputs([path]) == [path]
        assert get_error_notice(path).code == code, path.name


def test_corrupt_member_fails_alone(tmp_path):
    dicom = write_dicom(tmp_path / "a", FILM).read_bytes()
    path = write_zip(tmp_path / "a.zip", {"1": dicom, "2": PNG}, zipfile.ZIP_STORED)
    write_file(path, path.read_bytes().replace(FILM[70].tobytes(), bytes(FILM.shape[1])))
    corrupt_path, intact_path = list_inputs([path])
    assert get_error_notice(corrupt_path).code == FileCode.ZIP_DAMAGED
    with pytest.raises(OSError, match="damaged"):
        corrupt_path.read_bytes()
    assert np.array_equal(load_radiograph(intact_path).pixels, FILM)


def test_several_films_are_never_reduced_to_one(tmp_path):
    paths = (
        write_zip(tmp_path / "a.zip", {"1": PNG, "2": encode_image(OTHER_FILM)}),
        write_pdf(tmp_path / "pages.pdf", [[(FILM, UPRIGHT)], [(OTHER_FILM, UPRIGHT)]]),
        write_pdf(tmp_path / "page.pdf", [[(FILM, UPRIGHT), (OTHER_FILM, "88 0 0 72 9 9")]]),
    )
    for path in paths:
        assert get_error_notice(path).code == ImageCode.SEVERAL_FILMS_INSIDE
        for member, expected in zip(list_inputs([path]), (FILM, OTHER_FILM), strict=True):
            assert_same_image(load_radiograph(member).pixels, expected)


PDF_LAYOUTS = {
    "upright": ([(FILM, UPRIGHT)], ""),
    "stored bottom up": ([(FILM[::-1], "352 0 0 -288 100 700")], ""),
    "stored mirrored": ([(FILM[:, ::-1], "-352 0 0 288 452 400")], ""),
    "stored sideways": ([(np.rot90(FILM), "0 -288 352 0 100 700")], ""),
    "page rotated": ([(np.rot90(FILM), "288 0 0 352 100 400")], "/Rotate 90"),
    "in a form": ([(FILM, "176 0 0 144 20 20", "2 0 0 2 50 300")], ""),
    "cropped by the page": ([(np.pad(FILM, 10), "196 0 0 164 90 90")], "/CropBox[100 100 276 244]"),
    "with a logo": ([(LOGO, "90 0 0 90 20 740"), (FILM, UPRIGHT)], ""),
    "on a letterhead": ([(LOGO, "595 0 0 842 0 0"), (FILM, UPRIGHT)], ""),
    "with a banner": ([(np.tile(OTHER_FILM, 4), "528 0 0 108 20 720"), (FILM, UPRIGHT)], ""),
    "in strips": (
        [(FILM[top : top + 16], f"352 0 0 32 100 {700 - 2 * top}") for top in range(0, 144, 16)],
        "",
    ),
    "in tiles": (
        [
            (FILM[top : top + 48, left : left + 88], f"88 0 0 48 {100 + left} {700 - top}")
            for top in (0, 48, 96)
            for left in (0, 88)
        ],
        "",
    ),
}


@pytest.mark.parametrize("name", PDF_LAYOUTS)
def test_film_in_a_pdf_is_read_as_the_page_shows_it(name, tmp_path):
    images, page_entries = PDF_LAYOUTS[name]
    path = write_pdf(tmp_path / "a", [[], images], page_entries=page_entries)
    assert list_inputs([path]) == [path]
    assert_same_image(load_radiograph(path).pixels)


def test_side_marker_drawn_over_a_pdf_film_is_kept(tmp_path):
    path = write_pdf(tmp_path / "a", [[(FILM, UPRIGHT)]], content=b"1 g 110 650 30 30 re f")
    assert (load_radiograph(path).pixels[6:18, 6:18] == 255).all()
