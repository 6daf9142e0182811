"""Painting functions that the window and the report share."""

from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPixmap, qRgba

from covidnet_gui.messages.verdict import Urgency
from covidnet_gui.rendering.signals import SIGNALS

if TYPE_CHECKING:
    from covidnet_gui.domain.arrays import GrayscaleImage

ALIGN_CENTER = Qt.AlignmentFlag.AlignCenter
type ColorRamp = tuple[tuple[int, int, int, int, int], ...]  # level, then red, green, blue, alpha

HEATMAP_RAMP: ColorRamp = (
    (0, 255, 220, 0, 0),
    (80, 255, 220, 0, 0),
    (170, 255, 150, 0, 70),
    (255, 255, 40, 20, 115),
)


def convert_to_qimage(levels: GrayscaleImage) -> QImage:
    height, width = levels.shape
    return QImage(levels.tobytes(), width, height, width, QImage.Format.Format_Grayscale8).copy()


def apply_color_ramp(levels: GrayscaleImage, ramp: ColorRamp) -> QImage:
    image = convert_to_qimage(levels)
    image.reinterpretAsFormat(QImage.Format.Format_Indexed8)
    image.setColorTable(_create_color_table(ramp))
    return image.convertToFormat(QImage.Format.Format_ARGB32)


def set_font(painter: QPainter, pixel_size: float, *, bold: bool = False) -> None:
    font = painter.font()
    font.setPixelSize(round(pixel_size))
    font.setBold(bold)
    painter.setFont(font)


def paint_disc(
    painter: QPainter, area: QRectF, text: str, fill_color: str, text_color: str
) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(fill_color))
    painter.drawEllipse(area)
    painter.setPen(QColor(text_color))
    set_font(painter, area.height() * 0.66, bold=True)
    painter.drawText(area, ALIGN_CENTER, text)
    painter.restore()


@cache
def create_status_icon(urgency: Urgency, *, inverse: bool = False) -> QIcon:
    color, symbol = SIGNALS[urgency]
    pixmap = QPixmap(128, 128)
    pixmap.fill(Qt.GlobalColor.transparent)
    fill_color, text_color = ("white", color) if inverse else (color, "white")
    with QPainter(pixmap) as painter:
        paint_disc(painter, QRectF(2, 2, 124, 124), symbol, fill_color, text_color)
    icon = QIcon(pixmap)
    icon.addPixmap(pixmap, QIcon.Mode.Selected)
    return icon


@cache
def _create_color_table(ramp: ColorRamp) -> list[int]:
    import numpy as np

    levels, *channels = zip(*ramp, strict=True)
    colors = np.array([np.interp(range(256), levels, channel) for channel in channels], int)
    return [qRgba(*color) for color in colors.T.tolist()]
