"""Paginates a visit's report, for a PDF or a printer. Safe to call from a worker thread."""

import re
from pathlib import Path
from unicodedata import normalize

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QPagedPaintDevice,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
)

from covidnet_gui.common.atomic_write import open_atomic
from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.dicom.equipment import MANUFACTURER
from covidnet_gui.domain.visit import Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.report_content import ReportContent
from covidnet_gui.rendering.report_content import ReportOptions as ReportOptions
from covidnet_gui.rendering.report_images import COMPACT_FILM_SIZE, FILM_SIZE, ReportImages
from covidnet_gui.rendering.rich_text import (
    create_cell,
    create_document,
    create_table,
    paint_document,
)

# In the document's pixels. The width is 184 mm on A4.
PAGE_WIDTH = 760
BODY_HEIGHT = 1080
FOOTER_HEIGHT = 56
SECTION_SPACING = 9
PAGE_MARGINS_MM = QMarginsF(13, 12, 13, 10)
DEFAULT_OPTIONS = ReportOptions()
_CHARACTER_MAP = re.compile(rb"beginbfrange.*?endbfrange", re.DOTALL)
# Kangxi radicals and Arabic presentation forms.
_COMPATIBILITY_CODE = re.compile(rb"<((?:2F|F[B-E])[0-9A-F]{2})>")


def render_report_pdf(visit: Visit, options: ReportOptions = DEFAULT_OPTIONS) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(PAGE_MARGINS_MM)
    writer.setTitle(_("COVIDNet report"))
    writer.setCreator(MANUFACTURER)  # so that the marked film in it is never analyzed
    print_report(visit, writer, options)
    return _CHARACTER_MAP.sub(_normalize_character_map, bytes(buffer.data().data()))


def save_report(visit: Visit, path: Path, options: ReportOptions = DEFAULT_OPTIONS) -> None:
    content = render_report_pdf(visit, options)
    with open_atomic(path) as temporary_path:
        temporary_path.write_bytes(content)


def print_report(
    visit: Visit, printer: QPagedPaintDevice, options: ReportOptions = DEFAULT_OPTIONS
) -> None:
    document = create_document()
    has_several_films = len(visit.films) > 1 or options.earlier_visit is not None
    images = ReportImages(document, COMPACT_FILM_SIZE if has_several_films else FILM_SIZE)
    content = ReportContent(visit, options, images)
    _paginate_sections(document, content.create_sections())
    _split_blocks_at_page_breaks(document)
    page_count = document.pageCount()
    with QPainter(printer) as painter:
        if not painter.isActive():
            raise CovidnetError(_("The report could not be printed or saved."))
        scale = min(printer.width() / PAGE_WIDTH, printer.height() / (BODY_HEIGHT + FOOTER_HEIGHT))
        for page_index in range(page_count):
            if page_index:
                printer.newPage()
            body_rect = QRectF(0, page_index * BODY_HEIGHT, PAGE_WIDTH, BODY_HEIGHT)
            painter.resetTransform()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.translate((printer.width() - PAGE_WIDTH * scale) / 2, 0)
            painter.scale(scale, scale)
            painter.translate(0, -body_rect.top())
            # The inset excludes a line that starts exactly at the top of the next page.
            paint_document(painter, document, body_rect.adjusted(0, 0, 0, -0.1), "black")
            painter.translate(0, body_rect.bottom() + SECTION_SPACING)
            _paint_footer(painter, content.create_footer(page_index + 1, page_count))


def _paginate_sections(document: QTextDocument, sections: list[str]) -> None:
    """Move a section to the next page rather than split it, unless it is over half a page."""

    def count_pages(html: str, page_height: float = BODY_HEIGHT) -> int:
        document.setHtml(html)
        document.setPageSize(QSizeF(PAGE_WIDTH, page_height))
        return document.pageCount()

    spacing = f"margin-bottom: {SECTION_SPACING}px;"
    tables = [create_table(create_cell(section), style=spacing) for section in sections]
    if count_pages("".join(tables)) == 1:
        return
    html, page_count = "", 1
    for section, table in zip(sections, tables, strict=True):
        if count_pages(html + table) > page_count and count_pages(table, BODY_HEIGHT / 2) == 1:
            table = create_table(create_cell(section), style=f"{spacing} page-break-before: always")
        html += table
        page_count = count_pages(html)


def _split_blocks_at_page_breaks(document: QTextDocument) -> None:
    """Qt emits a block's line above the clip as hidden text, so it would be copied twice."""
    page_index = 1
    while page_index < document.pageCount():
        page_top = QPointF(1, page_index * BODY_HEIGHT + 2)
        cursor = QTextCursor(document)
        cursor.setPosition(document.documentLayout().hitTest(page_top, Qt.HitTestAccuracy.FuzzyHit))
        cursor.movePosition(QTextCursor.MoveOperation.StartOfLine)
        if not cursor.atBlockStart():
            if document.characterAt(cursor.position() - 1) == "\N{LINE SEPARATOR}":
                cursor.deletePreviousChar()
            cursor.insertBlock()
        page_index += 1


def _paint_footer(painter: QPainter, html: str) -> None:
    document = create_document()
    document.setHtml(html)
    document.setTextWidth(PAGE_WIDTH)
    paint_document(painter, document, QRectF(QPointF(), document.size()), "black")


def _normalize_character_map(character_map: re.Match[bytes]) -> bytes:
    """Qt maps a glyph to any character that has it, so 山 would be copied as a Kangxi radical."""

    def normalize_code(code: re.Match[bytes]) -> bytes:
        encoded = normalize("NFKC", chr(int(code[1], 16))).encode("utf-16-be")
        # The length must not change, since the cross-reference table holds byte offsets.
        return b"<%s>" % encoded.hex().encode() if len(encoded) == 2 else code[0]

    return _COMPATIBILITY_CODE.sub(normalize_code, character_map[0])
