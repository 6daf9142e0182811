"""The search field and the filters, which together give a `WorklistQuery`."""

from datetime import date, timedelta

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QToolButton, QWidget

from covidnet_gui.domain.assessment import Assessment
from covidnet_gui.domain.triage import Priority
from covidnet_gui.messages.findings import get_finding_label
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.translation import _
from covidnet_gui.storage.worklist_query import DateField, SortOrder, WorklistQuery
from covidnet_gui.ui import parsing
from covidnet_gui.ui.widgets.factories import (
    create_column,
    create_label,
    create_row,
    set_optional_text,
)
from covidnet_gui.ui.widgets.fields import ChoiceBox, ValueField

FILTERED_ASSESSMENTS = (
    Assessment.TUBERCULOSIS,
    Assessment.COVID,
    Assessment.PNEUMONIA,
    Assessment.ABNORMAL,
    Assessment.INCONCLUSIVE,
    Assessment.NORMAL,
)
FILTERED_FINDINGS = ("opacity", "effusion", "pneumothorax")
EARLIEST_DATE = date(1900, 1, 1)
CUSTOM_PERIOD = -1


class WorklistFilters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText=_("Search"), clearButtonEnabled=True)
        self.search.setAccessibleName(_("Search"))
        self.toggle_button = QToolButton()
        self.toggle_button.setCheckable(True)
        self.toggle_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)
        self.toggle_button.setToolTip(_("Filter and sort"))
        self.toggle_button.setAccessibleName(_("Filter and sort"))
        self._create_filters()
        self.error_label = create_label(style="warning")
        self.error_label.hide()
        self._date_range = QWidget()
        self._date_range.setLayout(create_row(self.start_date, self.end_date, spacing=4))
        self._choice_boxes = self.priority, self.finding, self.period, self.date_field
        self._options = QWidget()
        options = self.order, self.unreviewed, *self._choice_boxes, self._date_range
        self._options.setLayout(create_column(*options, self.error_label, spacing=4))
        self._options.hide()
        self.setLayout(
            create_column(
                create_row((self.search, 1), self.toggle_button, spacing=4), self._options
            )
        )

        self.toggle_button.toggled.connect(self._show_options)
        self.search.textChanged.connect(self._emit_change)
        self.unreviewed.toggled.connect(self._emit_change)
        for box in (self.order, *self._choice_boxes):
            box.currentIndexChanged.connect(self._emit_change)
        for field in (self.start_date, self.end_date):
            field.value_edited.connect(self._emit_change)
            field.error_changed.connect(lambda text: set_optional_text(self.error_label, text))
        self._emit_change()

    def build_query(self) -> WorklistQuery:
        start_date, end_date = self.start_date.value, self.end_date.value
        if (day_count := self.period.value) != CUSTOM_PERIOD:
            start_date = date.today() - timedelta(day_count - 1) if day_count else None
            end_date = None
        return WorklistQuery(
            search=self.search.text(),
            order=self.order.value,
            is_unreviewed=self.unreviewed.isChecked(),
            priority=self.priority.value,
            finding=self.finding.value,
            date_field=self.date_field.value,
            start_date=start_date,
            end_date=end_date,
        )

    def _create_filters(self) -> None:
        self.order = ChoiceBox(
            _("Order"),
            {
                SortOrder.DAY: _("By day, urgent first"),
                SortOrder.URGENT: _("Most urgent first"),
                SortOrder.NEWEST: _("Newest first"),
                SortOrder.NAME: _("By name"),
            },
        )
        self.unreviewed = QCheckBox(_("Not reviewed"))
        priorities: dict[Priority | None, str] = {
            priority: get_label(priority) for priority in Priority
        }
        self.priority = ChoiceBox[Priority | None](
            _("Priority"), {None: _("Any priority"), **priorities}
        )
        findings: dict[str | None, str] = {
            item.value: get_label(item) for item in FILTERED_ASSESSMENTS
        }
        findings |= {name: get_finding_label(name) for name in FILTERED_FINDINGS}
        self.finding = ChoiceBox[str | None](_("Finding"), {None: _("Any finding"), **findings})
        self.period = ChoiceBox(
            _("Period"),
            {
                0: _("Any date"),
                1: _("Today"),
                7: _("Last 7 days"),
                30: _("Last 30 days"),
                CUSTOM_PERIOD: _("Between two dates"),
            },
        )
        self.date_field = ChoiceBox(
            _("Date to filter by"),
            {DateField.VISIT: _("Date of the visit"), DateField.FILM: _("Date of the film")},
        )
        self.start_date = _create_date_field(_("From"))
        self.end_date = _create_date_field(_("To"))

    def _show_options(self, is_visible: bool) -> None:
        """Hiding the filters clears them, so that no hidden filter omits a visit."""
        self._options.setVisible(is_visible)
        if not is_visible:
            with QSignalBlocker(self):
                self.unreviewed.setChecked(False)
                for box in self._choice_boxes:
                    box.setCurrentIndex(0)
            self._emit_change()

    def _emit_change(self) -> None:
        self.date_field.setVisible(bool(self.period.value))
        self._date_range.setVisible(self.period.value == CUSTOM_PERIOD)
        self.changed.emit()


def _create_date_field(name: str) -> ValueField[date]:
    field = ValueField(
        name,
        lambda text: parsing.parse_date(text, EARLIEST_DATE, date.max),
        parsing.format_editable_date,
    )
    field.setPlaceholderText(name)
    return field
