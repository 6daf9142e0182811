"""The marks and labels of a film, for the screen and the report.

`film_rect` is where the whole image lies in the painter's coordinates, so lines and text keep
their size at any zoom.
"""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from covidnet_gui.domain.geometry import BoundingBox, LineSegment, Point
from covidnet_gui.domain.xray_result import Region, XrayResult
from covidnet_gui.messages.findings import get_finding_label
from covidnet_gui.messages.translation import _
from covidnet_gui.rendering.primitives import ALIGN_CENTER, set_font

REGION_COLOR = "#ffd23c"
SELECTED_REGION_COLOR = "#ff7bf0"
LUNG_COLOR = "#6fd3ff"
CARDIOTHORACIC_COLOR = "#7dffa0"
RULER_COLOR = "#ffffff"
OUTLINE_COLOR = QColor(0, 0, 0, 170)  # keeps a line visible on bone
GUTTER_WIDTH = 22  # beside the film, for the side labels
LABEL_HEIGHT = 17
LABEL_FONT_SIZE = 12
TICK_LENGTH = 6


def map_point(film_rect: QRectF, point: Point) -> QPointF:
    x, y = point
    return film_rect.topLeft() + QPointF(x * film_rect.width(), y * film_rect.height())


def map_box(film_rect: QRectF, box: BoundingBox) -> QRectF:
    x, y, width, height = box
    return QRectF(map_point(film_rect, (x, y)), map_point(film_rect, (x + width, y + height)))


def paint_lungs(painter: QPainter, film_rect: QRectF, result: XrayResult) -> None:
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(QPen(QColor(LUNG_COLOR), 1.2, Qt.PenStyle.DashLine))
    for lung in result.lungs:
        painter.drawRect(map_box(film_rect, lung))


def paint_regions(
    painter: QPainter,
    film_rect: QRectF,
    regions: dict[int, Region],
    selected_finding: str | None = None,
) -> None:
    """Draw each box with its peak, its number (the key in `regions`) and its finding's name."""
    painter.setBrush(Qt.BrushStyle.NoBrush)
    labels = []
    for number, region in regions.items():
        is_selected = selected_finding is not None and region.finding == selected_finding
        color, line_width = (SELECTED_REGION_COLOR, 4) if is_selected else (REGION_COLOR, 2)
        box = map_box(film_rect, region.box)
        for pen in (QPen(OUTLINE_COLOR, line_width + 2), QPen(QColor(color), line_width)):
            painter.setPen(pen)
            painter.drawRect(box)
            painter.drawEllipse(map_point(film_rect, region.peak), 6, 6)
        name = get_finding_label(region.finding) if region.finding else ""
        labels.append((f"{number} {name}".rstrip(), box, color))
    occupied_rects: list[QRectF] = []
    for text, box, color in labels:  # after all boxes, so that no line crosses a label
        label_rect = place_label(_measure_label(painter, text), box, film_rect, occupied_rects)
        occupied_rects.append(label_rect)
        _paint_label(painter, label_rect, text, color)


def place_label(
    size: QSizeF, box: QRectF, film_rect: QRectF, occupied_rects: list[QRectF]
) -> QRectF:
    """Return a rectangle above `box`, else below it, else inside it, that overlaps no other."""
    left = max(min(box.left() - 1, film_rect.right() - size.width()), film_rect.left())
    inner_tops = (box.top() + row * size.height() for row in range(len(occupied_rects) + 1))
    candidates = [
        QRectF(QPointF(left, top), size)
        for top in (box.top() - size.height(), box.bottom(), *inner_tops)
    ]
    for candidate in candidates:
        is_on_film = film_rect.top() <= candidate.top() and candidate.bottom() <= film_rect.bottom()
        if is_on_film and not any(candidate.intersects(rect) for rect in occupied_rects):
            return candidate
    return candidates[-1]


def paint_line_segment(
    painter: QPainter, film_rect: QRectF, segment: LineSegment, color: str, text: str = ""
) -> None:
    """Draw a line with a tick at each end, and `text` above its middle."""
    line = QLineF(map_point(film_rect, segment[0]), map_point(film_rect, segment[1]))
    if line.isNull():
        return
    normal = line.normalVector().unitVector()
    tick = QPointF(normal.dx(), normal.dy()) * TICK_LENGTH
    lines = [line, *(QLineF(end - tick, end + tick) for end in (line.p1(), line.p2()))]
    for pen in (QPen(OUTLINE_COLOR, 3.5), QPen(QColor(color), 1.5)):
        painter.setPen(pen)
        painter.drawLines(lines)
    if text:
        label_rect = QRectF(QPointF(), _measure_label(painter, text))
        label_rect.moveCenter(line.center() - QPointF(0, LABEL_HEIGHT))
        _paint_label(painter, label_rect, text, color)


def paint_side_labels(painter: QPainter, visible_rect: QRectF, result: XrayResult) -> None:
    """Draw in the gutters outside `visible_rect`, so that the film's own marker stays visible.

    The patient's right is on the image's left.
    """
    if result.rejection_reason:
        return
    # Translators: the side markers of a radiograph, one letter each.
    sides = ((_("R"), visible_rect.left() - GUTTER_WIDTH), (_("L"), visible_rect.right()))
    for letter, left in sides:
        painter.save()
        painter.translate(left, visible_rect.top() + 4)
        painter.setPen(QColor("white"))
        set_font(painter, 17, bold=True)
        painter.drawText(QRectF(0, 0, GUTTER_WIDTH, GUTTER_WIDTH), ALIGN_CENTER, letter)
        if not result.metadata.has_orientation_tag:
            set_font(painter, 11)
            painter.rotate(90)
            text_rect = QRectF(GUTTER_WIDTH + 4, -GUTTER_WIDTH, 200, GUTTER_WIDTH)
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, _("side assumed"))
        painter.restore()


def _measure_label(painter: QPainter, text: str) -> QSizeF:
    set_font(painter, LABEL_FONT_SIZE, bold=True)
    return QSizeF(painter.fontMetrics().horizontalAdvance(text) + 10, LABEL_HEIGHT)


def _paint_label(painter: QPainter, label_rect: QRectF, text: str, color: str) -> None:
    painter.fillRect(label_rect, QColor(color))
    painter.setPen(QColor("black"))
    painter.drawText(label_rect, ALIGN_CENTER, text)
