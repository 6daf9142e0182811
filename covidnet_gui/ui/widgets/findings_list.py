"""The findings and measurements of the film on screen, one row for each finding."""

from functools import partial

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QPushButton, QSizePolicy

from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.messages.findings import (
    FindingRow,
    describe_cardiothoracic_ratio,
    describe_extent,
    describe_film_statistics,
    describe_findings,
)
from covidnet_gui.messages.labels import format_film_caption
from covidnet_gui.messages.translation import _
from covidnet_gui.ui.widgets.factories import (
    Card,
    ElidedLabel,
    create_column,
    create_label,
    create_row,
    create_title,
    set_optional_text,
)


class FindingButton(QPushButton):
    def __init__(self, row: FindingRow) -> None:
        super().__init__()
        self.setObjectName("finding")
        self.setCheckable(True)
        self.setEnabled(row.is_present)
        self.setToolTip("\n".join(filter(None, (row.label, row.location, row.next_step))))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName(f"{row.label}: {row.status}")
        style = "strong" if row.is_present else "faint"
        status_label = create_label(row.status, style, wrap=False)
        self._layout = create_column(
            create_row((ElidedLabel(row.label, style), 1), status_label), spacing=0
        )
        if row.is_present and row.location:
            self._layout.addWidget(ElidedLabel(row.location))
        self._layout.setContentsMargins(8, 2, 6, 2)
        self.setLayout(self._layout)

    def sizeHint(self) -> QSize:
        return self._layout.sizeHint()


class FindingsList(Card):
    finding_selected = Signal(object)  # a key of `XrayResult.findings`, or None

    def __init__(self) -> None:
        super().__init__(_("Findings"))
        self.buttons: dict[str, FindingButton] = {}
        self._result: XrayResult | None = None
        self._rows = create_column(spacing=2)
        self.measurements, self.caption = create_label(), create_label(style="faint")
        parts = create_title(_("Findings")), self.caption, self._rows, self.measurements, None
        self.setLayout(create_column(*parts, margin=8, spacing=4))

    def set_result(self, result: XrayResult | None, age_years: float | None) -> None:
        if result != self._result:
            self._result = result
            self._replace_rows(describe_findings(result) if result else [])
        measurements = ""
        if result:
            lines = (
                "" if result.findings else describe_film_statistics(result),
                describe_extent(result),
                describe_cardiothoracic_ratio(result, age_years),
            )
            measurements = "\n".join(filter(None, lines))
        set_optional_text(self.measurements, measurements)
        set_optional_text(
            self.caption, format_film_caption(result) if result else _("No film yet.")
        )

    def select_finding(self, name: str | None) -> None:
        for button_name, button in self.buttons.items():
            button.setChecked(button_name == name)
        self.finding_selected.emit(name)

    def _replace_rows(self, rows: list[FindingRow]) -> None:
        for button in self.buttons.values():
            button.hide()
            button.deleteLater()
        self.buttons = {row.name: FindingButton(row) for row in rows}
        for name, button in self.buttons.items():
            button.clicked.connect(partial(self._toggle_finding, name))
            self._rows.addWidget(button)

    def _toggle_finding(self, name: str, _is_checked: bool = False) -> None:
        self.select_finding(name if self.buttons[name].isChecked() else None)
