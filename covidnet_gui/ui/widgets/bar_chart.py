"""A horizontal bar chart of counts."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

BAR_HEIGHT = 14


class BarChart(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.bars: Sequence[tuple[str, int]] = ()

    def set_bars(self, title: str, bars: Sequence[tuple[str, int]]) -> None:
        """Each bar is a label and a count."""
        self.title, self.bars = title, bars
        self.setAccessibleName(title)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line_height, palette = self.fontMetrics().height(), self.palette()
        row_height = min(
            line_height + BAR_HEIGHT + 18,
            (self.height() - 2 * line_height) / max(len(self.bars), 1),
        )
        maximum_count = max((count for _label, count in self.bars), default=0) or 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (label, count) in enumerate(self.bars):
                line = QRectF(0, 2 * line_height + index * row_height, self.width(), line_height)
                painter.setPen(palette.text().color())
                painter.drawText(line, Qt.AlignmentFlag.AlignLeft, label)
                painter.drawText(line, Qt.AlignmentFlag.AlignRight, str(count))
                painter.setPen(Qt.PenStyle.NoPen)
                for brush, fraction in (
                    (palette.base(), 1),
                    (palette.accent(), count / maximum_count),
                ):
                    painter.setBrush(brush)
                    bar = QRectF(0, line.bottom() + 2, fraction * self.width(), BAR_HEIGHT)
                    painter.drawRoundedRect(bar, 3, 3)
            font = painter.font()
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(palette.text().color())
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignTop, self.title)
