"""The films inside a PDF.

A film's part of the page is rendered, not extracted, so the rotation, flip, crop and side marker
that the page applies are kept.
"""

import io
import math
import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

import pypdfium2 as pdfium

from covidnet_gui.common import limits
from covidnet_gui.common.errors import MemberError, UnreadableError
from covidnet_gui.common.pdf_regions import ImageRegion, find_film_regions, render_region
from covidnet_gui.common.virtual_paths import VirtualPath
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents
# Either entry identifies a report. Those of release 1.1.0 have only the title.
_OWN_REPORT_METADATA = {"Creator": "COVIDNet", "Title": "COVIDNet report"}
_MAX_RENDER_SIZE = 4096
_MAX_DICTIONARY_SIZE = 4096


def list_pdf_films(path: Path) -> list[Path]:
    """Return each picture that may be a film, as a PNG that is rendered when it is read."""
    with _open_document(path) as document:
        if _OWN_REPORT_METADATA.items() & document.get_metadata_dict().items():
            raise UnreadableError(Notice(ImageCode.RESULT_OBJECT))
        if len(document) > limits.MAX_PDF_PAGE_COUNT:
            notice = Notice(FileCode.TOO_MANY_PAGES, {"count": limits.MAX_PDF_PAGE_COUNT})
            raise UnreadableError(notice)
        regions = find_film_regions(document)
    return [
        VirtualPath(
            path / f"page-{region.page_index + 1}-image-{number}.png",
            partial(_open_film, path, region),
        )
        for number, region in enumerate(regions, start=1)
    ]


def _open_film(path: Path, region: ImageRegion) -> BinaryIO:
    return io.BytesIO(_encode_film(path, region))


@lru_cache(maxsize=8)  # a file is opened several times in a row: type detection, decoding, storage
def _encode_film(path: Path, region: ImageRegion) -> bytes:
    with _open_document(path) as document:
        image = render_region(document, region, _MAX_RENDER_SIZE)
    image.save(stream := io.BytesIO(), "PNG", compress_level=1)
    return stream.getvalue()


@contextmanager
def _open_document(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        limits.validate_file(path)
        limits.validate_content_size(path.stat().st_size)
        content = path.read_bytes()
        _validate_content(content)
        with _PDFIUM_LOCK, closing(pdfium.PdfDocument(content)) as document:
            yield document
    except UnreadableError as error:
        raise MemberError(error.notice) from error
    except (pdfium.PdfiumError, OSError, UnicodeError) as error:
        is_encrypted = getattr(error, "err_code", None) == pdfium.raw.FPDF_ERR_PASSWORD
        code = FileCode.ENCRYPTED if is_encrypted else FileCode.PDF_DAMAGED
        raise MemberError(Notice(code)) from error


def _validate_content(content: bytes) -> None:
    """PDFium draws a truncated file as far as it goes, and inflates up to 1 GiB for each stream."""
    if content.rfind(b"%%EOF") < content.rfind(b"obj"):
        raise UnreadableError(Notice(FileCode.PDF_DAMAGED))
    total_size = 0
    for match in re.finditer(rb">>\s*stream\r?\n", content):
        preceding = content[max(0, match.start() - _MAX_DICTIONARY_SIZE) : match.start()]
        dictionary = preceding.rpartition(b"obj")[2]
        if re.search(rb"/Subtype\s*/Image", dictionary):
            sizes = re.findall(rb"/(?:Width|Height)\s+(\d{1,9})", dictionary)
            limits.validate_pixel_count(math.prod(map(int, sizes[:2])))
        elif b"/EmbeddedFile" not in dictionary:
            end = content.find(b"endstream", match.end())
            size = _measure_inflated_size(memoryview(content)[match.end() : end])
            total_size += size
            limits.validate_content_size(size, limits.MAX_METADATA_BYTES)
            limits.validate_content_size(total_size)


def _measure_inflated_size(stream: memoryview) -> int:
    try:
        return len(zlib.decompressobj().decompress(stream, limits.MAX_METADATA_BYTES + 1))
    except zlib.error:
        return 0
