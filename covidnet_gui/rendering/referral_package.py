"""One ZIP file for a remote reader: the report and the films."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path, PureWindowsPath
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image, ImageOps

from covidnet_gui.common import file_types
from covidnet_gui.common.atomic_write import open_atomic
from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.dicom.deidentification import Deidentifier
from covidnet_gui.dicom.parser import open_dataset
from covidnet_gui.domain.deidentification import deidentify_visit
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.report import DEFAULT_OPTIONS, ReportOptions, render_report_pdf
from covidnet_gui.rendering.report_content import get_reference_code
from covidnet_gui.xray.loader import find_image_file
from covidnet_gui.xray.raster_reader import is_deep_color

REPORT_NAME = "report.pdf"
COMPRESSION_LEVEL = 1  # on noisy pixel data, higher levels take far longer and gain little
PNG_MODES = ("1", "L", "LA", "I;16", "I;16B", "RGB", "RGBA")

type _EncodedFile = tuple[str, bytes]  # suffix, content


def save_referral_package(
    visit: Visit,
    path: Path,
    originals: Mapping[str, bytes],
    options: ReportOptions = DEFAULT_OPTIONS,
    *,
    deidentify: bool,
) -> None:
    """`originals` holds the films' files by attachment key. No member name identifies anyone."""
    deidentifier = Deidentifier(get_reference_code(visit)) if deidentify else None
    report = (
        _render_deidentified_report(visit, options)
        if deidentify
        else render_report_pdf(visit, options)
    )
    with (
        open_atomic(path) as temporary_path,
        ZipFile(temporary_path, "w", ZIP_DEFLATED, compresslevel=COMPRESSION_LEVEL) as archive,
    ):
        archive.writestr(REPORT_NAME, report)
        for stem, film in _list_films(visit, options.earlier_visit):
            if encoded_file := _encode_film(film, originals.get(film.key), deidentifier):
                suffix, content = encoded_file
                archive.writestr(stem + suffix, content)


def _render_deidentified_report(visit: Visit, options: ReportOptions) -> bytes:
    earlier_visit = options.earlier_visit
    if visit.conflicting_film or (earlier_visit and earlier_visit.conflicting_film):
        # The report's warning depends on the names, and the reader could not see the conflict.
        raise CovidnetError(
            _("A film's file names another patient. Confirm or move it before you de-identify it.")
        )
    options = ReportOptions(
        earlier_visit=deidentify_visit(earlier_visit) if earlier_visit else None,
        is_deidentified=True,
    )
    return render_report_pdf(deidentify_visit(visit), options)


def _list_films(
    visit: Visit, earlier_visit: Visit | None
) -> Iterator[tuple[str, Attachment[XrayAnalysis]]]:
    """Yield each film with the stem of its member name."""
    for number, film in enumerate(visit.films, 1):
        yield f"film-{number}", film
    if earlier_visit and earlier_visit.primary_film:
        yield "earlier-film", earlier_visit.primary_film


def _encode_film(
    film: Attachment[XrayAnalysis], original: bytes | None, deidentifier: Deidentifier | None
) -> _EncodedFile | None:
    """Fall back to the displayed pixels where there is no original, or it cannot be cleaned."""
    if original is not None:
        source_path = MemoryPath(PureWindowsPath(film.analysis.result.file).name, original)
        # The decoders raise many types. Whatever the failure, the original must not be included.
        with suppress(Exception):
            return _encode_original(source_path, deidentifier)
    pixels = film.analysis.pixels
    return None if pixels is None else (".png", _encode_png(Image.fromarray(pixels)))


def _encode_original(source_path: Path, deidentifier: Deidentifier | None) -> _EncodedFile:
    if file_types.is_zip(source_path):  # its other members may be other patients'
        source_path = find_image_file(source_path)
    if deidentifier is None:
        return _get_suffix(source_path), source_path.read_bytes()
    if file_types.is_dicom(source_path):
        return ".dcm", deidentifier.deidentify_image(open_dataset(source_path))
    return ".png", _reencode_raster_image(source_path.read_bytes())


def _get_suffix(source_path: Path) -> str:
    if file_types.is_dicom(source_path):
        return ".dcm"
    suffix = source_path.suffix.lower()
    return suffix if suffix in file_types.IMAGE_SUFFIXES else ".img"


def _reencode_raster_image(content: bytes) -> bytes:
    """Return an upright PNG. TIFF is excluded, since its tags can change what the pixels mean."""
    with Image.open(BytesIO(content), formats=("PNG", "JPEG", "BMP", "WEBP")) as source:
        if is_deep_color(source):
            raise ValueError("Pillow would keep only the high byte of 16-bit color.")
        image = ImageOps.exif_transpose(source)
    return _encode_png(image if image.mode in PNG_MODES else image.convert("RGBA"))


def _encode_png(image: Image.Image) -> bytes:
    image.info = {}  # EXIF, XMP, comments and the ICC profile
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
