from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from covidnet_gui.domain.identity import identities_conflict, identities_match, is_identifiable
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit_merge import merge_notes

PATIENT = Patient(patient_id="A17", issuer="North", name="Zoë Obi", birth_date=date(1990, 1, 2))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, False),
        ({"patient_id": " a17 ", "name": "OBI, ZOE"}, False),
        ({"name": "Obi Zoe / 山田"}, False),
        ({"patient_id": "000", "name": "Anonymous"}, False),
        ({"patient_id": "A170"}, True),
        ({"patient_id": "A17", "name": "Zoe Eze"}, True),
        ({"patient_id": "A17", "issuer": "South"}, True),
        ({"patient_id": "A17", "birth_date": date(1990, 2, 1)}, True),
    ],
)
def test_conflict(fields, expected):
    other = Patient(**fields)
    assert identities_conflict(PATIENT, other) == identities_conflict(other, PATIENT) == expected
    assert not identities_match(PATIENT, other)


@pytest.mark.parametrize("names", [("राम", "रीमा"), ("কমল", "কমলা"), ("มานี", "มานิ")])
def test_names_that_differ_only_in_vowel_signs_conflict(names):
    assert identities_conflict(*(Patient(patient_id="A17", name=name) for name in names))


@pytest.mark.parametrize(
    "text", ["", "ANONYMOUS", "Anonymized Patient", "unknown", "0", "-", "XXX"]
)
def test_placeholder_identifies_nobody(text):
    assert not is_identifiable(Patient(patient_id=text, name=text))


@given(st.text("ab\n"), st.text("ab\n"), st.text("ab\n"))
def test_merged_note_keeps_each_side(base, local, remote):
    merged = merge_notes(base, local, remote)
    assert local == base or local in merged
    assert remote.removesuffix(base) in merged
