"""The vital signs, danger signs and symptoms of the open visit."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal

from covidnet_gui.domain import triage
from covidnet_gui.domain.observations import DangerSign, Symptom, VitalSigns
from covidnet_gui.messages.labels import get_label
from covidnet_gui.messages.translation import _
from covidnet_gui.ui.parsing import format_editable_number, parse_number
from covidnet_gui.ui.widgets.factories import (
    Card,
    create_column,
    create_label,
    create_row,
    create_title,
    set_optional_text,
)
from covidnet_gui.ui.widgets.fields import MultipleChoiceButton, ValueField, create_error_label


class VitalSignsForm(Card):
    edited = Signal(VitalSigns)

    def __init__(self) -> None:
        super().__init__(_("Vital signs"))
        self._vital_signs = VitalSigns()
        self._fields: dict[str, ValueField[float]] = {}
        self.spo2 = self._add_field("spo2_percent", _("SpO₂"), triage.SPO2_RANGE_PERCENT, ["%"])
        self.respiratory_rate = self._add_field(
            "respiratory_rate",
            _("Breaths"),
            triage.RESPIRATORY_RATE_RANGE,
            [_("/min"), "bpm", "cpm", "rpm", "irpm"],
            is_integer=True,
        )
        # Spanish and Portuguese keyboards have the ordinal indicator in place of the degree sign.
        self.temperature = self._add_field(
            "temperature_celsius", _("Temp."), triage.TEMPERATURE_RANGE_CELSIUS, ["°C", "ºC", "C"]
        )
        self.error_label = create_error_label(*self._fields.values())
        self.danger_signs = MultipleChoiceButton(
            _("Danger signs"), {sign: get_label(sign) for sign in DangerSign}
        )
        self.symptoms = MultipleChoiceButton(
            _("Symptoms"), {symptom: get_label(symptom) for symptom in Symptom}
        )
        self.danger_signs.selection_edited.connect(partial(self._edit, "danger_signs"))
        self.symptoms.selection_edited.connect(partial(self._edit, "symptoms"))
        self.danger_sign_label = create_label(style="warning")
        self.symptom_label = create_label(style="faint")

        columns = []
        for field in self._fields.values():
            label = create_label(field.accessibleName(), "faint")
            columns.append((create_column(label, field, spacing=2), 1))
        layout = create_column(
            create_title(_("Vital signs")),
            create_row(*columns, spacing=6),
            self.error_label,
            self.danger_signs,
            self.danger_sign_label,
            self.symptoms,
            self.symptom_label,
            None,
            margin=8,
            spacing=4,
        )
        self.setLayout(layout)

    def set_vital_signs(self, vital_signs: VitalSigns, *, is_new_visit: bool) -> None:
        self._vital_signs = vital_signs
        for attribute, field in self._fields.items():
            field.set_value(getattr(vital_signs, attribute), force=is_new_visit)
        self.danger_signs.set_selection(vital_signs.danger_signs)
        self.symptoms.set_selection(vital_signs.symptoms)
        danger_signs = ", ".join(map(get_label, vital_signs.danger_signs))
        set_optional_text(self.danger_sign_label, danger_signs)
        set_optional_text(self.symptom_label, ", ".join(map(get_label, vital_signs.symptoms)))

    def _add_field(
        self,
        attribute: str,
        name: str,
        valid_range: triage.ValidRange,
        units: list[str],
        *,
        is_integer: bool = False,
    ) -> ValueField[float]:
        """The field shows the first of `units`, and accepts any of them after the number."""
        parse_text = partial(
            parse_number, valid_range=valid_range, is_integer=is_integer, units=units
        )
        field = self._fields[attribute] = ValueField(name, parse_text, format_editable_number)
        field.value_edited.connect(partial(self._edit, attribute))
        field.set_unit(units[0])
        return field

    def _edit(self, attribute: str, value: object) -> None:
        self.edited.emit(replace(self._vital_signs, **{attribute: value}))
