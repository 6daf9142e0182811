"""A widget that shows a `CoughPlot` and the playback position."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.theme import LIGHT

if TYPE_CHECKING:
    from covidnet_gui.rendering.cough_plot import CoughPlot


class CoughView(QWidget):
    seek_requested = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(_("Waveform and Mel spectrogram"))
        self.setToolTip(_("Click to move the play head."))
        self.plot: CoughPlot | None = None
        self.theme = LIGHT
        self.is_heatmap_visible = False
        self.position_seconds = 0.0
        self._cache: tuple[object, QPixmap] | None = None

    def set_plot(self, plot: CoughPlot | None) -> None:
        if plot is not self.plot:
            self.plot, self._cache = plot, None
            self.set_position(0)

    def set_heatmap_visible(self, is_visible: bool) -> None:
        self.is_heatmap_visible = is_visible
        self.update()

    def set_position(self, seconds: float) -> None:
        self.position_seconds = seconds
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.plot:
            return
        area, pixel_ratio = QRectF(self.rect()), self.devicePixelRatioF()
        cache_key = self.size(), pixel_ratio, self.theme, self.is_heatmap_visible
        # During playback only the position changes, so the plots are cached in a pixmap.
        if not self._cache or self._cache[0] != cache_key:
            pixmap = QPixmap(self.size() * pixel_ratio)
            pixmap.setDevicePixelRatio(pixel_ratio)
            pixmap.fill(QColor(self.theme.card))
            with QPainter(pixmap) as painter:
                self.plot.paint(painter, area, self.theme, self.is_heatmap_visible)
            self._cache = cache_key, pixmap
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._cache[1])
            if self.position_seconds:
                painter.setPen(QPen(QColor("#19b377"), 2))
                for axes in self.plot.compute_axes(area):
                    x = self.plot.compute_x(self.position_seconds, axes)
                    painter.drawLine(QLineF(x, axes.top(), x, axes.bottom()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.plot and event.button() == Qt.MouseButton.LeftButton:
            waveform_area = self.plot.compute_axes(QRectF(self.rect()))[0]
            fraction = min(
                max((event.position().x() - waveform_area.left()) / waveform_area.width(), 0), 1
            )
            self.set_position(fraction * self.plot.seconds)
            self.seek_requested.emit(self.position_seconds)
