"""The zoom and pan of an image inside a widget."""

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from covidnet_gui.domain.geometry import Point
from covidnet_gui.rendering.xray_overlay import GUTTER_WIDTH

MAX_ZOOM = 16
ZOOM_PER_WHEEL_UNIT = 1.0015  # a notch is 120 units
IMAGE_CENTER = (0.5, 0.5)
KEY_PAN_OFFSETS: dict[int, QPointF] = {
    Qt.Key.Key_Left: QPointF(40, 0),
    Qt.Key.Key_Right: QPointF(-40, 0),
    Qt.Key.Key_Up: QPointF(0, 40),
    Qt.Key.Key_Down: QPointF(0, -40),
}


class ZoomView(QWidget):
    """Holds the geometry. A subclass sets `image_size`, and paints into `get_film_rect()`."""

    viewport_changed = Signal(float, object)  # zoom, center

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.WheelFocus)
        self.image_size = QSizeF(1, 1)
        self.zoom = 1.0
        self.center: Point = IMAGE_CENTER  # the image's point in the middle of the viewport

    def get_viewport_rect(self) -> QRectF:
        return QRectF(self.rect()).adjusted(GUTTER_WIDTH, 0, -GUTTER_WIDTH, 0)

    def get_film_rect(self) -> QRectF:
        """Return where the whole image lies, in widget coordinates."""
        size = self._get_fitted_size() * self.zoom
        offset = QPointF(self.center[0] * size.width(), self.center[1] * size.height())
        return QRectF(self.get_viewport_rect().center() - offset, size)

    def map_to_film(self, position: QPointF) -> Point:
        """Convert widget coordinates to fractions of the image."""
        film_rect = self.get_film_rect()
        offset = position - film_rect.topLeft()
        return offset.x() / film_rect.width(), offset.y() / film_rect.height()

    def set_viewport(self, zoom: float, center: Point) -> None:
        center = clamp_point(center)
        if (zoom, center) != (self.zoom, self.center):
            self.zoom, self.center = zoom, center
            self.update()
            self.viewport_changed.emit(zoom, center)

    def fit_to_view(self) -> None:
        self.set_viewport(1.0, IMAGE_CENTER)

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        """Keep the image's point at `anchor` in place; by default, the one in the middle."""
        zoom = min(self.zoom * factor, MAX_ZOOM)
        if zoom <= 1:
            self.fit_to_view()
            return
        anchor_x, anchor_y = self.center if anchor is None else self.map_to_film(anchor)
        x, y = self.center
        ratio = self.zoom / zoom
        self.set_viewport(
            zoom, (anchor_x + (x - anchor_x) * ratio, anchor_y + (y - anchor_y) * ratio)
        )

    def pan_by(self, offset: QPointF) -> None:
        self.set_viewport(self.zoom, self.map_to_film(self.get_viewport_rect().center() - offset))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.setFocus(Qt.FocusReason.MouseFocusReason)
        self.zoom_by(ZOOM_PER_WHEEL_UNIT ** event.angleDelta().y(), event.position())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in KEY_PAN_OFFSETS:
            self.pan_by(KEY_PAN_OFFSETS[event.key()])
        else:
            super().keyPressEvent(event)

    def _get_fitted_size(self) -> QSizeF:
        viewport_size = self.get_viewport_rect().size().expandedTo(QSizeF(1, 1))
        return self.image_size.scaled(viewport_size, Qt.AspectRatioMode.KeepAspectRatio)


def clamp_point(point: Point) -> Point:
    """Return the nearest point inside the image."""
    x, y = point
    return min(max(x, 0), 1), min(max(y, 0), 1)
