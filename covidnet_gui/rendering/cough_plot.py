"""The waveform above the Mel spectrogram, on one time axis, for the screen and for the report."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from covidnet_gui.cough import mel
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.cough_result import CoughAnalysis, CoughResult
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.primitives import ALIGN_CENTER, ColorRamp, apply_color_ramp, set_font
from covidnet_gui.rendering.theme import Theme

COLUMN_COUNT = 1200
_DYNAMIC_RANGE_DB = 70
_MIN_FULL_SCALE = 0.02  # so that the noise of a silent recording is not magnified
# Lightness rises monotonically, so the ramp is legible in a grayscale print.
_POWER_RAMP: ColorRamp = (
    (0, 6, 8, 24, 255),
    (80, 66, 22, 110, 255),
    (150, 184, 56, 108, 255),
    (210, 248, 146, 68, 255),
    (255, 254, 246, 190, 255),
)
_HEATMAP_RAMP: ColorRamp = ((0, 0, 0, 0, 150), (90, 0, 90, 90, 110), (255, 60, 255, 200, 210))
_COUGH_COLOR = QColor(240, 150, 30, 70)
_AXIS_WIDTH, _TITLE_HEIGHT = 40, 20
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_ARROW_VERTICES = ((0, 0), (-7, -11), (-2, -11), (-2, -27), (2, -27), (2, -11), (7, -11))
_FREQUENCY_TICKS = ((300, "0.3"), (1000, "1"), (2000, "2"), (4000, "4"), (7000, "kHz"))
_TIME_TICK_INTERVALS = (0.1, 0.5, 1, 2, 5, 10, 30, 60, 120)


@dataclass(frozen=True, eq=False)
class CoughPlot:
    """Built in a worker thread, so that painting takes the same time for any duration."""

    result: CoughResult
    seconds: float
    extremes: Array  # (columns, 2): the minimum and maximum sample, in -1..1
    spectrogram: QImage
    heatmap: QImage | None

    @classmethod
    def from_analysis(cls, analysis: CoughAnalysis | None) -> Self | None:
        if not analysis or analysis.samples is None:
            return None
        samples = analysis.samples
        offsets = np.linspace(0, len(samples), COLUMN_COUNT, endpoint=False).astype(int)
        extremes = np.stack(
            [np.minimum.reduceat(samples, offsets), np.maximum.reduceat(samples, offsets)], axis=1
        )
        extremes = extremes / max(np.abs(extremes).max(), _MIN_FULL_SCALE)
        power = mel.compute_mel_power(samples).T[::-1]
        size = min(power.shape[1], COLUMN_COUNT), mel.BAND_COUNT
        power = cv2.resize(power, size, interpolation=cv2.INTER_AREA)
        levels = mel.convert_to_decibels(power, _DYNAMIC_RANGE_DB) / _DYNAMIC_RANGE_DB + 1
        spectrogram = apply_color_ramp((levels * 255).astype(np.uint8), _POWER_RAMP)
        heatmap = None
        if analysis.heatmap is not None:
            resized = cv2.resize(analysis.heatmap[::-1], size, interpolation=cv2.INTER_AREA)
            heatmap = apply_color_ramp(resized, _HEATMAP_RAMP)
        return cls(analysis.result, len(samples) / SAMPLE_RATE_HZ, extremes, spectrogram, heatmap)

    def compute_axes(self, area: QRectF) -> tuple[QRectF, QRectF]:
        """Return the rectangles of the waveform and of the spectrogram."""
        content = area.adjusted(_AXIS_WIDTH, _TITLE_HEIGHT, -10, -20)
        waveform_height = (content.height() - _TITLE_HEIGHT) * 0.38
        waveform_area = QRectF(content.left(), content.top(), content.width(), waveform_height)
        return waveform_area, content.adjusted(0, waveform_height + _TITLE_HEIGHT, 0, 0)

    def compute_x(self, seconds: float, axes: QRectF) -> float:
        return axes.left() + axes.width() * min(seconds / self.seconds, 1)

    def paint(self, painter: QPainter, area: QRectF, theme: Theme, show_heatmap: bool) -> None:
        waveform_area, spectrogram_area = self.compute_axes(area)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(spectrogram_area, self.spectrogram)
        if show_heatmap and self.heatmap:
            painter.drawImage(spectrogram_area, self.heatmap)
        self._paint_waveform(painter, waveform_area, theme)
        self._paint_inhalations(painter, spectrogram_area)
        set_font(painter, 11)
        painter.setPen(QColor(theme.faint))
        self._paint_titles(painter, waveform_area, spectrogram_area)
        self._paint_ticks(painter, spectrogram_area)

    def _paint_waveform(self, painter: QPainter, area: QRectF, theme: Theme) -> None:
        for start, end in self.result.coughs:
            left, right = self.compute_x(start, area), self.compute_x(end, area)
            width = max(right - left - 1.5, 1)  # the gap separates adjacent coughs
            painter.fillRect(QRectF(left, area.top(), width, area.height()), _COUGH_COLOR)
        xs = np.linspace(area.left(), area.right(), COLUMN_COUNT).tolist()
        ys = (area.center().y() - self.extremes * area.height() * 0.48).tolist()
        painter.setPen(QPen(QColor(theme.accent), 1))
        lines = [QLineF(x, low + 0.2, x, high - 0.2) for x, (low, high) in zip(xs, ys, strict=True)]
        painter.drawLines(lines)
        painter.setPen(QColor(theme.line))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)

    def _paint_inhalations(self, painter: QPainter, area: QRectF) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("black"), 1))
        painter.setBrush(QColor("white"))
        for start, end in self.result.inhalations:
            tip = QPointF(self.compute_x((start + end) / 2, area), area.top() + 32)
            painter.drawPolygon(QPolygonF([tip + QPointF(*vertex) for vertex in _ARROW_VERTICES]))

    def _paint_titles(
        self, painter: QPainter, waveform_area: QRectF, spectrogram_area: QRectF
    ) -> None:
        waveform_title = _("Waveform; coughs are shaded") if self.result.coughs else _("Waveform")
        spectrogram_title = (
            _("Mel spectrogram; arrows mark inhalations")
            if self.result.inhalations
            else _("Mel spectrogram")
        )
        painter.drawText(waveform_area.topLeft() - QPointF(0, 5), waveform_title)
        painter.drawText(spectrogram_area.topLeft() - QPointF(0, 5), spectrogram_title)

    def _paint_ticks(self, painter: QPainter, area: QRectF) -> None:
        for frequency_hz, label in _FREQUENCY_TICKS:
            fraction = (mel.get_band_index(frequency_hz) + 0.5) / mel.BAND_COUNT
            y = area.bottom() - area.height() * fraction
            label_area = QRectF(area.left() - _AXIS_WIDTH, y - 8, _AXIS_WIDTH - 6, 16)
            painter.drawText(label_area, _ALIGN_RIGHT, label)
        interval = next(seconds for seconds in _TIME_TICK_INTERVALS if self.seconds / seconds < 9)
        for seconds in np.arange(0, self.seconds, interval).tolist():
            x = self.compute_x(seconds, area)
            painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + 4))
            label_area = QRectF(x - 24, area.bottom() + 4, 48, 16)
            painter.drawText(label_area, ALIGN_CENTER, f"{seconds:g} s")
