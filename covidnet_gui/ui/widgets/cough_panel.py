"""The cough's card. It is one row high until there is a recording to draw."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QSizePolicy

from covidnet_gui.messages.translation import _
from covidnet_gui.ui.actions import Actions
from covidnet_gui.ui.widgets.cough_view import CoughView
from covidnet_gui.ui.widgets.factories import (
    Card,
    ElidedLabel,
    create_button,
    create_column,
    create_label,
    create_row,
    create_title,
    set_optional_text,
)

if TYPE_CHECKING:
    from covidnet_gui.rendering.cough_plot import CoughPlot

MINIMUM_PLOT_HEIGHT = 150


class CoughPanel(Card):
    def __init__(self, actions: Actions) -> None:
        super().__init__(_("Cough"))
        self.view = CoughView()
        self.view.setMinimumHeight(MINIMUM_PLOT_HEIGHT)
        self.status = ElidedLabel(style="faint")
        self.detail = create_label()
        self.level_meter = QProgressBar(textVisible=False)
        self.level_meter.setAccessibleName(_("Microphone level"))
        self.level_meter.setFixedHeight(8)
        self._plot_buttons = [
            create_button(actions.play),
            create_button(actions.show_cough_heatmap),
        ]
        self._input_buttons = [
            create_button(action, Qt.ToolButtonStyle.ToolButtonIconOnly)
            for action in (actions.open_cough, actions.record)
        ]
        buttons = *self._plot_buttons, *self._input_buttons
        header = create_row(create_title(_("Cough")), (self.status, 1), *buttons, spacing=6)
        layout = create_column(header, self.detail, self.level_meter, (self.view, 1), spacing=4)
        layout.setContentsMargins(8, 4, 6, 4)
        self.setLayout(layout)
        self.set_content(None, "")

    def set_content(
        self, plot: CoughPlot | None, status: str, detail: str = "", *, is_recording: bool = False
    ) -> None:
        self.view.set_plot(plot)
        self.view.setVisible(plot is not None)
        self.status.setText(status)
        set_optional_text(self.detail, detail)
        self.level_meter.setVisible(is_recording)
        for button in self._plot_buttons:
            button.setVisible(plot is not None)
        for button in self._input_buttons:
            button.setVisible(plot is None)
        policies = QSizePolicy.Policy
        self.setSizePolicy(policies.Preferred, policies.Expanding if plot else policies.Maximum)
