"""Line icons, drawn with QPainter because the frozen build has no SVG plugin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPainterPath, QPen, QPixmap, QPolygonF

from covidnet_gui.rendering.theme import Theme

GRID_SIZE = 24
PIXMAP_SCALE = 2


@dataclass(frozen=True)
class Glyph:
    """Shapes on a grid of `GRID_SIZE` units."""

    polylines: Sequence[Sequence[float]] = ()  # x, y, x, y, ...
    rectangles: Sequence[tuple[float, float, float, float]] = ()  # x, y, width, height
    # Center x, center y, radius, then the start and sweep angles in degrees.
    arcs: Sequence[tuple[float, float, float, float, float]] = ()


_PAGE = (6, 3, 14, 3, 19, 8, 19, 21, 6, 21, 6, 3)
GLYPHS = {
    "xray": Glyph(
        [(12, 6.5, 12, 17.5), (8, 10, 12, 8.5, 16, 10), (7, 13.5, 12, 12, 17, 13.5)],
        [(3, 3, 18, 18)],
    ),
    "waveform": Glyph(
        [(4, 10, 4, 14), (8, 7, 8, 17), (12, 4, 12, 20), (16, 8, 16, 16), (20, 11, 20, 13)]
    ),
    "directory": Glyph([(3, 5, 9, 5, 11, 8, 21, 8, 21, 19, 3, 19, 3, 5)]),
    "microphone": Glyph([(12, 18, 12, 21)], [(9.5, 3, 5, 11)], [(12, 11, 7, 180, 180)]),
    "stop": Glyph(rectangles=[(6, 6, 12, 12)]),
    "play": Glyph([(7, 5, 19, 12, 7, 19, 7, 5)]),
    "pause": Glyph([(9, 5, 9, 19), (15, 5, 15, 19)]),
    "compare": Glyph(rectangles=[(2.5, 5, 8, 14), (13.5, 5, 8, 14)]),
    "report": Glyph([_PAGE, (9.5, 12, 15.5, 12), (9.5, 16, 15.5, 16)]),
    "print": Glyph(
        [(7, 8, 7, 3, 17, 3, 17, 8), (7, 17, 3, 17, 3, 8, 21, 8, 21, 17, 17, 17)], [(7, 13, 10, 8)]
    ),
    "send": Glyph([(21, 3, 3, 10, 10.5, 13.5, 14, 21, 21, 3, 10.5, 13.5)]),
    "new_visit": Glyph(
        [(19, 7, 19, 13), (16, 10, 22, 10)], arcs=[(9, 7.5, 3.8, 0, 360), (9, 21.5, 7, 10, 160)]
    ),
    "marks": Glyph(rectangles=[(4, 4, 16, 16)], arcs=[(12, 12, 2.5, 0, 360)]),
    "heatmap": Glyph(arcs=[(12, 12, 9, 0, 360), (12, 12, 5, 0, 360), (12, 12, 1, 0, 360)]),
    "invert": Glyph(
        [(12, 3, 12, 21), (15, 4, 15, 20), (18, 6, 18, 18), (13.5, 4, 13.5, 20)],
        arcs=[(12, 12, 9, 0, 360)],
    ),
    "ruler": Glyph(
        [(3, 16, 16, 3, 21, 8, 8, 21, 3, 16), (7, 12, 9, 14), (10, 9, 12, 11), (13, 6, 15, 8)]
    ),
    "heart_ratio": Glyph(
        [
            (3, 14, 3, 20),
            (21, 14, 21, 20),
            (3, 17, 21, 17),
            (8, 5, 8, 11),
            (17, 5, 17, 11, 17, 8, 8, 8),
        ]
    ),
    "reset": Glyph([(4, 4, 4, 9, 9, 9)], arcs=[(12, 12, 8.5, 160, -325)]),
    "full_screen": Glyph(
        [(4, 9, 4, 4, 9, 4), (15, 4, 20, 4, 20, 9), (20, 15, 20, 20, 15, 20), (9, 20, 4, 20, 4, 15)]
    ),
    "filter": Glyph([(3, 5, 21, 5, 14, 13, 14, 20, 10, 18, 10, 13, 3, 5)]),
    "check": Glyph([(4, 12.5, 9.5, 18, 20, 6.5)]),
    "history": Glyph([(12, 7, 12, 12, 15.5, 14)], arcs=[(12, 12, 9, 0, 360)]),
}


@cache
def create_icon(name: str, theme: Theme) -> QIcon:
    """Create the icon of `GLYPHS[name]`, with its checked and disabled states."""
    icon, glyph = QIcon(), GLYPHS[name]
    icon.addPixmap(_draw_glyph(glyph, theme.text))
    icon.addPixmap(_draw_glyph(glyph, theme.accent), state=QIcon.State.On)
    icon.addPixmap(_draw_glyph(glyph, theme.disabled), QIcon.Mode.Disabled)
    return icon


def _draw_glyph(glyph: Glyph, color: str) -> QPixmap:
    path = QPainterPath()
    for coordinates in glyph.polylines:
        points = [QPointF(x, y) for x, y in batched(coordinates, 2, strict=True)]
        path.addPolygon(QPolygonF(points))
    for rectangle in glyph.rectangles:
        path.addRoundedRect(QRectF(*rectangle), 2.5, 2.5)
    for x, y, radius, start_angle, sweep_angle in glyph.arcs:
        bounds = QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
        path.arcMoveTo(bounds, start_angle)
        path.arcTo(bounds, start_angle, sweep_angle)

    pixmap = QPixmap(GRID_SIZE * PIXMAP_SCALE, GRID_SIZE * PIXMAP_SCALE)
    pixmap.fill(Qt.GlobalColor.transparent)
    pen = QPen(QColor(color), 1.8)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(PIXMAP_SCALE, PIXMAP_SCALE)
        painter.strokePath(path, pen)
    return pixmap
