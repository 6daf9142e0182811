"""Paints the day headings and visits of the worklist.

Most calls into Qt release the GIL, and wait to reacquire it while worker threads run. So a row is
rendered once into a pixmap, and a repaint takes one drawing call per row.
"""

from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QObject, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from covidnet_gui.rendering.primitives import create_status_icon
from covidnet_gui.rendering.theme import LIGHT, Theme
from covidnet_gui.ui.worklist.model import DayHeading, Index, VisitContent, WorklistModel

PADDING = 5
ICON_SIZE = 22
CACHED_ROW_COUNT = 64  # more than a screen shows
_LINE_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


class _RowStyle(NamedTuple):
    size: QSize
    pixel_ratio: float
    font: QFont
    theme: Theme
    highlight_color: str | None


class WorklistDelegate(QStyledItemDelegate):
    def __init__(self, model: WorklistModel, parent: QObject) -> None:
        super().__init__(parent)
        self._model = model
        self._render_row = lru_cache(CACHED_ROW_COUNT)(_render_row)
        self.theme = LIGHT

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line_count = 1 if isinstance(self._model.items[index.row()], DayHeading) else 2
        return QSize(0, line_count * option.fontMetrics.height() + 2 * PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        item, area = self._model.items[index.row()], option.rect
        is_heading = isinstance(item, DayHeading)
        style = _RowStyle(
            area.size(),
            option.widget.devicePixelRatio(),
            QFont(option.font),  # copied, since the cache outlives `option`
            self.theme,
            None if is_heading else self._get_highlight_color(option.state),
        )
        content = item.text if isinstance(item, DayHeading) else item.content
        painter.drawPixmap(area.topLeft(), self._render_row(content, style))

    def _get_highlight_color(self, state: QStyle.StateFlag) -> str | None:
        if QStyle.StateFlag.State_Selected in state:
            return self.theme.selection
        return self.theme.window if QStyle.StateFlag.State_MouseOver in state else None


def _render_row(content: VisitContent | str, style: _RowStyle) -> QPixmap:
    """`content` is a string for a day heading."""
    theme, bounds = style.theme, QRect(0, 0, style.size.width(), style.size.height())
    pixmap = QPixmap(style.size * style.pixel_ratio)
    pixmap.setDevicePixelRatio(style.pixel_ratio)
    pixmap.fill(theme.card)  # subpixel text needs an opaque background
    area = bounds.adjusted(PADDING, PADDING, -PADDING, -PADDING)
    with QPainter(pixmap) as painter:
        painter.setFont(style.font)
        if style.highlight_color:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(style.highlight_color))
            painter.drawRoundedRect(bounds.adjusted(0, 1, 0, -1), 6, 6)
        if isinstance(content, str):
            _paint_line(painter, area, content, theme.faint, is_bold=True)
        else:
            _paint_visit(painter, area, content, theme)
    return pixmap


def _paint_visit(painter: QPainter, area: QRect, content: VisitContent, theme: Theme) -> None:
    icon_area = QRect(area.left(), area.top(), ICON_SIZE, area.height())
    create_status_icon(content.urgency).paint(painter, icon_area)
    half_height = area.height() // 2
    line = area.adjusted(ICON_SIZE + PADDING + 2, 0, 0, -half_height)
    title_area = _paint_trailing_text(painter, line, content.time_text, theme.faint)
    _paint_line(painter, title_area, content.title, theme.text, is_bold=content.is_unreviewed)
    line.translate(0, half_height)
    summary_area = _paint_trailing_text(painter, line, content.score_text, theme.faint)
    color = theme.warning if content.has_warning else theme.faint
    _paint_line(painter, summary_area, content.summary, color)


def _paint_trailing_text(painter: QPainter, area: QRect, text: str, color: str) -> QRect:
    """Paint `text` at the right edge of `area`, and return the part that remains."""
    painter.setPen(QColor(color))
    bounds = painter.drawText(area, _LINE_FLAGS | Qt.AlignmentFlag.AlignRight, text)
    return area.adjusted(0, 0, -bounds.width() - PADDING, 0)


def _paint_line(
    painter: QPainter, area: QRect, text: str, color: str, *, is_bold: bool = False
) -> None:
    """Paint `text`, elided to the width of `area`."""
    painter.save()
    font = painter.font()
    font.setWeight(QFont.Weight.DemiBold if is_bold else QFont.Weight.Normal)
    painter.setFont(font)
    painter.setPen(QColor(color))
    elided_text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
    painter.drawText(area, _LINE_FLAGS, elided_text)
    painter.restore()
