"""The identity, age and sex of the open visit's patient."""

from datetime import date, timedelta
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QPushButton

from covidnet_gui.common import limits
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.triage import AGE_RANGE_YEARS, ValidRange
from covidnet_gui.domain.visit import DAYS_PER_YEAR, Visit
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.translation import _
from covidnet_gui.ui import parsing
from covidnet_gui.ui.widgets.factories import (
    Card,
    create_column,
    create_label,
    create_row,
    set_optional_text,
)
from covidnet_gui.ui.widgets.fields import KeyboardSearchBox, ValueField, create_error_label

YEARS, MONTHS, DAYS = range(3)  # indices of the age unit
UNITS_PER_YEAR = (1, 12, DAYS_PER_YEAR)
AGE_ROUNDING_DAYS = 0.9
SEX_OPTIONS = (None, *Sex)


class PatientForm(Card):
    patient_edited = Signal(str, object)  # an attribute of `Patient`, and its value
    age_edited = Signal(object)  # years, or None

    def __init__(self) -> None:
        super().__init__(_("Patient"))
        self._visit = Visit()
        self.patient_id = self._create_text_field("patient_id", _("Patient ID"))
        self.name = self._create_text_field("name", _("Name"))
        self.age = ValueField(_("Age"), self._parse_age, parsing.format_editable_number)
        self.age_unit = KeyboardSearchBox(_("Unit of age"))
        self.age_unit.addItems([_("years"), _("months"), _("days")])
        self.birth_date = ValueField(
            _("Birth date"), self._parse_birth_date, parsing.format_editable_date
        )
        self.birth_date.setPlaceholderText(_("Birth date"))
        self.sex = KeyboardSearchBox(_("Sex"))
        self.sex.addItems([_("Sex"), *map(get_label, Sex)])
        self.error_label = create_error_label(self.age, self.birth_date)
        self.conflict_label = create_label(style="warning")
        self.resolve_button = QPushButton(_("Resolve…"))

        identity = create_row((self.patient_id, 2), (self.name, 3), spacing=6)
        details = (self.age, 3), (self.age_unit, 4), (self.birth_date, 5), (self.sex, 4)
        conflict = create_row((self.conflict_label, 1), self.resolve_button)
        rows = identity, create_row(*details, spacing=6), self.error_label, conflict
        self.setLayout(create_column(*rows, margin=8))

        self.age.value_edited.connect(self._emit_age)
        self.age_unit.activated.connect(self._change_age_unit)
        self.birth_date.value_edited.connect(partial(self.patient_edited.emit, "birth_date"))
        self.sex.activated.connect(
            lambda index: self.patient_edited.emit("sex", SEX_OPTIONS[index])
        )

    def set_visit(self, visit: Visit) -> None:
        is_new_visit = visit.key != self._visit.key
        previous_age_years = self._visit.age_years
        self._visit, patient = visit, visit.patient
        for field, text in ((self.patient_id, patient.patient_id), (self.name, patient.name)):
            # `setText` also clears the undo history, which holds the previous patient's text.
            if is_new_visit or field.text().split() != text[: limits.MAX_NAME_LENGTH].split():
                field.setText(text)
                field.setCursorPosition(0)
                if field.hasFocus():  # the next keystroke replaces text from a film's tags
                    field.selectAll()
        self.birth_date.set_value(patient.birth_date, force=is_new_visit)
        self.sex.setCurrentIndex(SEX_OPTIONS.index(patient.sex))
        has_new_derived_age = (
            visit.stated_age_years is None and visit.age_years != previous_age_years
        )
        is_stale = visit.stated_age_years != self._get_age_years()
        if is_new_visit or is_stale or (has_new_derived_age and not self.age.hasFocus()):
            self._show_age(visit)
        self._show_age_placeholder()

    def set_conflict(self, text: str) -> None:
        set_optional_text(self.conflict_label, text)
        self.resolve_button.setVisible(bool(text))

    def _create_text_field(self, attribute: str, name: str) -> QLineEdit:
        field = QLineEdit(placeholderText=name, maxLength=limits.MAX_NAME_LENGTH)
        field.setAccessibleName(name)
        field.textEdited.connect(partial(self.patient_edited.emit, attribute))
        return field

    def _show_age(self, visit: Visit) -> None:
        age_years, stated_years = visit.age_years, visit.stated_age_years
        if age_years is None or age_years >= 2:
            unit = YEARS
        else:
            month_count = age_years * UNITS_PER_YEAR[MONTHS]
            unit = MONTHS if month_count >= 2 or round(month_count, 6) == 1 else DAYS
        self.age_unit.setCurrentIndex(unit)
        self.age.set_value(stated_years and stated_years * UNITS_PER_YEAR[unit], force=True)

    def _show_age_placeholder(self) -> None:
        """Show the age from the birth date or the film's tags, in completed units."""
        text = _("Age")
        if (age_years := self._visit.age_years) is not None:
            unit = self.age_unit.currentIndex()
            if unit != YEARS:  # completed years are exact, but days and months are rounded
                age_years += AGE_ROUNDING_DAYS / DAYS_PER_YEAR
            text = str(int(age_years * UNITS_PER_YEAR[unit]))
        self.age.setPlaceholderText(text)

    def _get_age_years(self) -> float | None:
        """Return the age in the field, or the visit's own if they differ only by rounding."""
        if self.age.value is None:
            return None
        age_years = self.age.value / UNITS_PER_YEAR[self.age_unit.currentIndex()]
        stated_years = self._visit.stated_age_years
        is_same = stated_years is not None and abs(stated_years - age_years) < 1e-9
        return stated_years if is_same else age_years

    def _emit_age(self) -> None:
        self.age_edited.emit(self._get_age_years())

    def _change_age_unit(self) -> None:
        """Keep the typed number, unless it is impossible in the new unit."""
        age_years = self._get_age_years()
        if age_years is not None and not AGE_RANGE_YEARS.contains(age_years):
            self.age.set_value(None)
        self._emit_age()
        self._show_age_placeholder()

    def _parse_age(self, text: str) -> float:
        maximum = AGE_RANGE_YEARS.maximum * UNITS_PER_YEAR[self.age_unit.currentIndex()]
        return parsing.parse_number(text, ValidRange(AGE_RANGE_YEARS.minimum, maximum))

    def _parse_birth_date(self, text: str) -> date:
        visit_date = self._visit.created_at.date()
        earliest = visit_date - timedelta(AGE_RANGE_YEARS.maximum * DAYS_PER_YEAR)
        return parsing.parse_date(text, earliest, visit_date)
