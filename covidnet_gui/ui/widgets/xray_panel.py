"""The film's card: a drop zone, a message, one film, or two films side by side."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QProgressBar, QStackedLayout, QWidget

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.widgets.comparison_view import ComparisonView
from covidnet_gui.ui.widgets.factories import (
    Card,
    ComboBox,
    create_button,
    create_column,
    create_label,
    create_row,
    set_optional_text,
)
from covidnet_gui.ui.widgets.xray_view import XrayView


class XrayPanel(Card):
    """The tools are in a column at the side, which leaves the card's whole height to the film."""

    page_changed = Signal()

    def __init__(self, actions: Actions) -> None:
        super().__init__(_("Chest X-ray"))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # enables the one-key shortcuts
        self.setMinimumWidth(320)
        self.view, self.comparison = XrayView(), ComparisonView()
        self.film_selector = ComboBox(_("Film on screen"))
        self.earlier_visit_selector = ComboBox(_("Earlier film"))
        self.warning = create_label(style="warning")
        self.warning.setMargin(4)
        self.heading, self.detail = create_label(scale=1.3), create_label(style="faint")
        self._progress_bar = QProgressBar(textVisible=False, maximum=0)
        self._progress_bar.setFixedSize(200, 8)
        self._open_button = create_button(actions.open_xray)
        self._message_page = self._create_message_page()
        self._pages = QStackedLayout()
        for page in (self._message_page, self.view, self.comparison):
            self._pages.addWidget(page)
        self._tools = self._create_tools(actions)
        selectors = self.film_selector, self.earlier_visit_selector
        content = create_column(*selectors, self.warning, (self._pages, 1), spacing=2)
        self.setLayout(create_row((content, 1), self._tools, margin=2, spacing=2))
        self.show_drop_zone()

    @property
    def is_showing_film(self) -> bool:
        return self._pages.currentWidget() is not self._message_page

    @property
    def is_comparing(self) -> bool:
        return self._pages.currentWidget() is self.comparison

    def show_drop_zone(self) -> None:
        self.show_message(
            _("Drop a chest X-ray"),
            _(
                "A frontal film as DICOM, a picture or a PDF.\n"
                "A folder, a ZIP or a patient CD fills the list."
            ),
        )

    def show_message(self, heading: str, detail: str = "", *, is_busy: bool = False) -> None:
        self.heading.setText(heading)
        self.detail.setText(detail)
        self._progress_bar.setVisible(is_busy)
        self._open_button.setVisible(not is_busy)
        self._show_page(self._message_page)

    def show_film(self, warning: str) -> None:
        self._show_page(self.view, warning)

    def show_comparison(self) -> None:
        self._show_page(self.comparison)

    def _show_page(self, page: QWidget, warning: str = "") -> None:
        self._pages.setCurrentWidget(page)
        self._tools.setVisible(self.is_showing_film)
        set_optional_text(self.warning, warning)
        self.page_changed.emit()

    def _create_message_page(self) -> QWidget:
        for label in (self.heading, self.detail):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        controls = create_row(None, self._progress_bar, self._open_button, None)
        page = QWidget()
        page.setObjectName("dropZone")
        page.setLayout(
            create_column(None, self.heading, self.detail, controls, None, margin=28, spacing=12)
        )
        return page

    @staticmethod
    def _create_tools(actions: Actions) -> QWidget:
        buttons = [
            create_button(action, Qt.ToolButtonStyle.ToolButtonIconOnly)
            for action in (
                actions.show_marks,
                actions.show_film_heatmap,
                actions.show_heart_lines,
                actions.invert,
                actions.use_ruler,
                actions.reset_view,
                actions.full_screen,
            )
        ]
        for button in buttons:
            button.setIconSize(QSize(20, 20))
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tools = QWidget()
        tools.setObjectName("tools")
        tools.setLayout(create_column(*buttons[:-1], None, buttons[-1], margin=2, spacing=4))
        return tools
