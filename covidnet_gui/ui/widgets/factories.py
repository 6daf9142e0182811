"""Basic widgets and layouts, configured the same way everywhere."""

from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QAction, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLayout,
    QSizePolicy,
    QToolButton,
    QWidget,
)

type LayoutPart = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def paint_chevron(widget: QWidget) -> None:
    """Paint a drop-down arrow at the right edge. A style sheet would need an image file for it."""
    x, y = widget.width() - 11, widget.height() / 2
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(widget.palette().placeholderText(), 1.4))
        painter.drawPolyline(
            [QPointF(x - 3.5, y - 1.5), QPointF(x, y + 2), QPointF(x + 3.5, y - 1.5)]
        )


class Card(QFrame):
    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(accessible_name)


class ComboBox(QComboBox):
    """Ignores the wheel, so that scrolling past it changes no value."""

    def __init__(self, accessible_name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(4)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_chevron(self)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()


class ElidedLabel(QLabel):
    """One line of plain text, shortened with an ellipsis where it does not fit."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setObjectName(style)

    def sizeHint(self) -> QSize:
        return (super().sizeHint() + QSize(2, 0)).boundedTo(self.maximumSize())

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, text)


def set_accessible_name[W: QWidget](name: str, widget: W) -> W:
    widget.setAccessibleName(name)
    return widget


def create_label(text: str = "", style: str = "", *, wrap: bool = True, scale: float = 1) -> QLabel:
    """Create a plain-text label: a patient's name may look like markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setObjectName(style)
    if scale != 1:
        font = label.font()
        font.setPointSizeF(font.pointSizeF() * scale)
        font.setBold(True)
        label.setFont(font)
    if wrap:  # a long word must not widen the window
        policy = label.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        label.setSizePolicy(policy)
    return label


def create_title(text: str) -> QLabel:
    """Create the heading of a card."""
    label = create_label(text.upper(), "title", wrap=False)
    font = label.font()
    font.setPointSizeF(font.pointSizeF() * 0.88)
    label.setFont(font)
    return label


def set_optional_text(label: QLabel, text: str) -> None:
    """Set `text`, and hide `label` if it is empty."""
    label.setText(text)
    label.setVisible(bool(text))


def create_button(
    action: QAction, style: Qt.ToolButtonStyle = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
) -> QToolButton:
    button = QToolButton()
    button.setToolButtonStyle(
        Qt.ToolButtonStyle.ToolButtonTextOnly if action.icon().isNull() else style
    )
    button.setDefaultAction(action)
    button.setAccessibleName(action.iconText())
    return button


def create_row(*parts: LayoutPart, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    """A part is a widget, a layout, either with its stretch factor, or None for a spacer."""
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def create_column(*parts: LayoutPart, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def _create_box_layout(
    direction: QBoxLayout.Direction, parts: tuple[LayoutPart, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout
