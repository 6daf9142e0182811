"""The film viewer: marks, window and level, and a ruler."""

import math
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QApplication

from covidnet_gui.domain.geometry import LineSegment
from covidnet_gui.domain.xray_result import Region, XrayAnalysis, XrayResult
from covidnet_gui.messages.formatting import format_message
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering import xray_overlay as overlay
from covidnet_gui.rendering.primitives import HEATMAP_RAMP, apply_color_ramp
from covidnet_gui.rendering.theme import FILM_BACKDROP
from covidnet_gui.ui.widgets.zoom_view import ZoomView, clamp_point

if TYPE_CHECKING:
    from covidnet_gui.dicom.radiograph import DisplayImage
    from covidnet_gui.rendering.windowed_image import WindowedImage

# In gray levels of the 8-bit image.
DEFAULT_LEVEL = 127.5
DEFAULT_WINDOW_WIDTH = 255.0
MIN_WINDOW_WIDTH = 4
MAX_WINDOW_WIDTH = 2000


class XrayView(ZoomView):
    finding_clicked = Signal(str)
    full_depth_requested = Signal(object)  # the XrayAnalysis, at its first window change

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(_("Chest X-ray"))
        self.setToolTip(
            _("Wheel: zoom. Drag: move. Right-drag: window and level. Double-click: fit.")
        )
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.analysis: XrayAnalysis | None = None
        self.level, self.window_width = DEFAULT_LEVEL, DEFAULT_WINDOW_WIDTH
        self.selected_finding: str | None = None
        self.ruler_segments: list[LineSegment] = []
        self._shows_marks = self._shows_heatmap = True
        self._shows_cardiothoracic_lines = self._is_inverted = False
        self._is_ruler_enabled = self._has_requested_full_depth = False
        self._press_position = self._pointer_position = QPointF()
        self._is_dragging = False
        self._image: WindowedImage | None = None
        self._heatmap: QImage | None = None

    def set_analysis(self, analysis: XrayAnalysis | None) -> None:
        if analysis is self.analysis:
            return
        self.analysis, self._image, self._heatmap = analysis, None, None
        self.selected_finding, self._has_requested_full_depth = None, False
        if analysis and analysis.pixels is not None:
            # Imported here, so that the window opens before NumPy and OpenCV load.
            from covidnet_gui.rendering.windowed_image import WindowedImage

            self._image = WindowedImage(analysis.pixels)
            self.image_size = QSizeF(analysis.pixels.shape[1], analysis.pixels.shape[0])
            if analysis.heatmap is not None:
                self._heatmap = apply_color_ramp(analysis.heatmap, HEATMAP_RAMP)
        self.reset_view()

    def set_full_depth_image(self, analysis: XrayAnalysis, image: DisplayImage) -> None:
        """Replace the 8-bit preview, unless `analysis` is no longer on screen."""
        from covidnet_gui.rendering.windowed_image import WindowedImage

        if analysis is self.analysis:
            self._image = WindowedImage(image.pixels, image.black_level, image.white_level)
            self.update()

    def set_marks_visible(self, is_visible: bool) -> None:
        self._shows_marks, self.selected_finding = is_visible, None
        self.update()

    def set_heatmap_visible(self, is_visible: bool) -> None:
        self._shows_heatmap = is_visible
        self.update()

    def set_cardiothoracic_lines_visible(self, is_visible: bool) -> None:
        self._shows_cardiothoracic_lines = is_visible
        self.update()

    def set_inverted(self, is_inverted: bool) -> None:
        self._is_inverted = is_inverted
        self.update()

    def set_ruler_enabled(self, is_enabled: bool) -> None:
        self._is_ruler_enabled, self.ruler_segments = is_enabled, []
        self.setCursor(Qt.CursorShape.CrossCursor if is_enabled else Qt.CursorShape.OpenHandCursor)
        self.update()

    def select_finding(self, name: str | None) -> None:
        """Highlight its boxes, even if the marks are hidden, and bring them into the viewport."""
        self.selected_finding = name
        film_rect, viewport_rect = self.get_film_rect(), self.get_viewport_rect()
        if name and any(
            not viewport_rect.contains(overlay.map_box(film_rect, region.box))
            for region in self._get_visible_regions().values()
            if region.finding == name
        ):
            self.fit_to_view()
        self.update()

    def adjust_window(self, level_delta: float, width_delta: float) -> None:
        if self._image is None:
            return
        level, width = self.level + level_delta, self.window_width + width_delta
        self.level = min(max(level, self._image.min_level), self._image.max_level)
        self.window_width = min(max(width, MIN_WINDOW_WIDTH), MAX_WINDOW_WIDTH)
        self.update()
        if not self._has_requested_full_depth:
            self._has_requested_full_depth = True
            self.full_depth_requested.emit(self.analysis)

    def reset_view(self) -> None:
        self.level, self.window_width = DEFAULT_LEVEL, DEFAULT_WINDOW_WIDTH
        self.ruler_segments = []
        self.fit_to_view()
        self.update()

    def describe_length(self, segment: LineSegment) -> str:
        """Return millimeters if the file gives a pixel spacing, and otherwise pixels."""
        (start_x, start_y), (end_x, end_y) = segment
        size = self.image_size
        length = math.hypot((end_x - start_x) * size.width(), (end_y - start_y) * size.height())
        if self.analysis and (spacing_mm := self.analysis.result.metadata.pixel_spacing_mm):
            return format_message(_("{length:.0f} mm"), length=length * spacing_mm)
        return format_message(_("{length:.0f} px (no scale in the file)"), length=length)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(FILM_BACKDROP))
            if self.analysis is None or self._image is None:
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            film_rect, viewport_rect = self.get_film_rect(), self.get_viewport_rect()
            overlay.paint_side_labels(painter, film_rect & viewport_rect, self.analysis.result)
            painter.setClipRect(viewport_rect)
            target_width = film_rect.width() * self.devicePixelRatioF()
            painter.drawImage(
                film_rect,
                self._image.render(target_width, self.level, self.window_width, self._is_inverted),
            )
            self._paint_overlays(painter, film_rect, self.analysis.result)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_position = self._pointer_position = event.position()
        self._is_dragging = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        distance = (event.position() - self._press_position).manhattanLength()
        if not self._is_dragging and distance < QApplication.startDragDistance() / 2:
            return
        offset, self._pointer_position = event.position() - self._pointer_position, event.position()
        if event.buttons() == Qt.MouseButton.MiddleButton:
            self.pan_by(offset)
        elif event.buttons() != Qt.MouseButton.LeftButton or event.modifiers():
            self.adjust_window(offset.y() / 2, offset.x())
        elif self._is_ruler_enabled:
            self._extend_ruler()
        else:
            self.pan_by(offset)
        self._is_dragging = True

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_dragging or event.button() != Qt.MouseButton.LeftButton:
            return
        for region in self._get_visible_regions().values():
            box = overlay.map_box(self.get_film_rect(), region.box)
            if region.finding and box.contains(event.position()):
                self.selected_finding = region.finding
                self.update()
                self.finding_clicked.emit(region.finding)
                return

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.fit_to_view()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.ruler_segments:
            self.ruler_segments = []
            self.update()
        else:
            super().keyPressEvent(event)

    def _extend_ruler(self) -> None:
        """The first move of a drag adds a segment, and each later move replaces it."""
        start = clamp_point(self.map_to_film(self._press_position))
        end = clamp_point(self.map_to_film(self._pointer_position))
        earlier_segments = self.ruler_segments[:-1] if self._is_dragging else self.ruler_segments
        self.ruler_segments = [*earlier_segments, (start, end)]
        self.update()

    def _get_visible_regions(self) -> dict[int, Region]:
        """Return the regions by their displayed number."""
        regions = self.analysis.result.regions if self.analysis else ()
        return {
            number: region
            for number, region in enumerate(regions, 1)
            if self._shows_marks or (region.finding and region.finding == self.selected_finding)
        }

    def _paint_overlays(self, painter: QPainter, film_rect: QRectF, result: XrayResult) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self._shows_marks:
            if self._heatmap and self._shows_heatmap:
                painter.drawImage(film_rect, self._heatmap)
            overlay.paint_lungs(painter, film_rect, result)
        if self._shows_cardiothoracic_lines:
            for segment in result.cardiothoracic_lines:
                overlay.paint_line_segment(
                    painter, film_rect, segment, overlay.CARDIOTHORACIC_COLOR
                )
        overlay.paint_regions(
            painter, film_rect, self._get_visible_regions(), self.selected_finding
        )
        for segment in self.ruler_segments:
            overlay.paint_line_segment(
                painter, film_rect, segment, overlay.RULER_COLOR, self.describe_length(segment)
            )
