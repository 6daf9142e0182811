"""The extent of each lung over a patient's visits."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPalette, QPen

from covidnet_gui.domain.xray_result import LungExtent
from covidnet_gui.messages.formatting import format_date
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.primitives import ALIGN_CENTER, set_font

MAX_EXTENT = 4
TEXT_HEIGHT = 16
AXIS_WIDTH = 22
PLOT_INSET = 44  # room for half of a date label at each end


class ExtentSample(NamedTuple):
    day: date
    extent: LungExtent


class _SeriesStyle(NamedTuple):
    """The two lungs differ in line style and marker, not only in color."""

    color: str
    line_style: Qt.PenStyle
    corner_radius: float


_RIGHT_STYLE = _SeriesStyle("#2f86d6", Qt.PenStyle.SolidLine, 4)
_LEFT_STYLE = _SeriesStyle("#d97706", Qt.PenStyle.DashLine, 0)


def paint_extent_chart(
    painter: QPainter, area: QRectF, samples: Sequence[ExtentSample], palette: QPalette
) -> None:
    """`samples` is not empty, and is sorted by day. The horizontal axis is linear in time."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    set_font(painter, 11)
    axes = area.adjusted(AXIS_WIDTH, TEXT_HEIGHT + 8, -4, -TEXT_HEIGHT - 4)
    text_color = palette.color(QPalette.ColorRole.WindowText)
    positions = _compute_positions(samples, axes.adjusted(PLOT_INSET, 0, -PLOT_INSET, 0))
    _paint_grid(painter, axes, text_color)
    _paint_dates(painter, axes, samples, positions)
    _paint_legend(painter, area, text_color)
    for style, values in (
        (_RIGHT_STYLE, [sample.extent.right for sample in samples]),
        (_LEFT_STYLE, [sample.extent.left for sample in samples]),
    ):
        points = [
            QPointF(x, _compute_y(value, axes)) for x, value in zip(positions, values, strict=True)
        ]
        _paint_series(painter, points, style)


def _compute_positions(samples: Sequence[ExtentSample], plot_rect: QRectF) -> list[float]:
    """Films that are all from one day are spaced evenly."""
    offsets = [(sample.day - samples[0].day).days for sample in samples]
    if offsets[-1] == 0:
        offsets = list(range(len(samples)))
    return [
        plot_rect.left() + plot_rect.width() * offset / (offsets[-1] or 1) for offset in offsets
    ]


def _compute_y(extent: float, axes: QRectF) -> float:
    return axes.bottom() - axes.height() * extent / MAX_EXTENT


def _paint_grid(painter: QPainter, axes: QRectF, text_color: QColor) -> None:
    grid_color = QColor(text_color)
    grid_color.setAlpha(40)
    for extent in range(0, MAX_EXTENT + 1, 2):
        y = _compute_y(extent, axes)
        painter.setPen(grid_color)
        painter.drawLine(QLineF(axes.left(), y, axes.right(), y))
        painter.setPen(text_color)
        label_rect = QRectF(axes.left() - AXIS_WIDTH, y - TEXT_HEIGHT / 2, AXIS_WIDTH, TEXT_HEIGHT)
        painter.drawText(label_rect, ALIGN_CENTER, str(extent))


def _paint_dates(
    painter: QPainter, axes: QRectF, samples: Sequence[ExtentSample], positions: list[float]
) -> None:
    """Latest first, omitting a label that would overlap the one after it."""
    limit = float("inf")
    for sample, x in zip(reversed(samples), reversed(positions), strict=True):
        text = format_date(sample.day)
        width = painter.fontMetrics().horizontalAdvance(text) + 8
        label_rect = QRectF(x - width / 2, axes.bottom() + 4, width, TEXT_HEIGHT)
        if label_rect.right() <= limit:
            painter.drawText(label_rect, ALIGN_CENTER, text)
            limit = label_rect.left()


def _paint_legend(painter: QPainter, area: QRectF, text_color: QColor) -> None:
    x, y = area.left() + 4, area.top() + TEXT_HEIGHT / 2
    for text, style in (
        (_("Extent, from 0 to 4"), None),
        (_("Right lung"), _RIGHT_STYLE),
        (_("Left lung"), _LEFT_STYLE),
    ):
        if style:
            _paint_series(painter, [QPointF(x, y), QPointF(x + 26, y)], style)
            x += 36
        painter.setPen(text_color)
        painter.drawText(QPointF(x, y + 4), text)
        x += painter.fontMetrics().horizontalAdvance(text) + 22


def _paint_series(painter: QPainter, points: list[QPointF], style: _SeriesStyle) -> None:
    painter.setPen(QPen(QColor(style.color), 2, style.line_style))
    painter.drawPolyline(points)
    painter.setPen(QPen(QColor(style.color), 2))
    for point in points:
        marker_rect = QRectF(point.x() - 3.5, point.y() - 3.5, 7, 7)
        painter.drawRoundedRect(marker_rect, style.corner_radius, style.corner_radius)
