"""Builds and paints QTextDocuments. All text is escaped here, so it is never read as markup."""

import re
from html import escape

from PySide6.QtCore import QRectF
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QPainter,
    QPalette,
    QTextDocument,
    QTextOption,
)

BODY_FONT_SIZE = 12
_STYLE_SHEET = """
    p { margin-top: 0; margin-bottom: 3px; white-space: pre-wrap; }
    .title { font-size: 22px; font-weight: bold; }
    .headline { font-size: 19px; font-weight: bold; }
    .heading { font-size: 14px; font-weight: bold; }
    .value { font-size: 14px; }
    .strong { font-weight: bold; }
    .faint { font-size: 11px; color: #4d5866; }
    .footer { font-size: 9px; color: #4d5866; margin-bottom: 0; }
"""
# Control characters, and the code points that QTextDocument reserves for frames and objects.
_RESERVED_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\ufdd0\ufdd1\ufffc\ud800-\udfff]")


def create_document() -> QTextDocument:
    """Sizes are in pixels, so the layout is the same on every screen and printer."""
    font = QFont()
    font.setPixelSize(BODY_FONT_SIZE)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # a search for "fi" does not find its ligature
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    document = QTextDocument()
    document.setDefaultFont(font)
    document.setDefaultTextOption(option)
    document.setDefaultStyleSheet(_STYLE_SHEET)
    document.setDocumentMargin(0)
    return document


def create_paragraph(text: str, style: str = "body", align: str = "left") -> str:
    """Return HTML for plain `text`, with its line breaks; "" if `text` is empty."""
    if not text:
        return ""
    lines = (escape(_RESERVED_CHARACTERS.sub(" ", line)) for line in text.splitlines())
    return f'<p class="{style}" align="{align}">{"<br>".join(lines)}</p>'


def create_cell(html: str, width: str = "", style: str = "") -> str:
    width_attribute = f'width="{width}"' if width else ""
    return f'<td {width_attribute} style="{style}">{html}</td>'


def create_table(*rows: str, style: str = "") -> str:
    """Each row is the HTML of its cells."""
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table width="100%" cellspacing="0" cellpadding="0" style="{style}">{body}</table>'


def paint_document(painter: QPainter, document: QTextDocument, clip: QRectF, color: str) -> None:
    """Unlike `drawContents`, use `color` for text whatever the application's palette is."""
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Text, QColor(color))
    context = QAbstractTextDocumentLayout.PaintContext()
    context.palette, context.clip = palette, clip
    painter.save()
    painter.setClipRect(clip)
    document.documentLayout().draw(painter, context)
    painter.restore()
