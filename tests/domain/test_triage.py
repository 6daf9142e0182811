import math
from dataclasses import replace
from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.assessed_visits import create_assessed_visit

from covidnet_gui.domain import triage
from covidnet_gui.domain.codes.triage import TriageCode
from covidnet_gui.domain.cough_result import CoughOutcome
from covidnet_gui.domain.observations import Conclusion, DangerSign, LabResult, LabTest, Symptom
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.triage import compute_triage
from covidnet_gui.domain.xray_result import XrayOutcome

DAY = 1 / 365.25
RANKS = [None, "routine", "soon", "emergency"]
# The visit's fields, the expected priority, and the expected first reason.
TRIAGE_TABLE = [
    ({}, None, None),
    ({"age": 40}, None, None),
    ({"film": "normal"}, "routine", None),
    *[({"film": film}, "soon", "abnormal_film") for film in ("covid", "pneumonia", "abnormal")],
    ({"film": "inconclusive"}, "soon", "inconclusive_film"),
    ({"film": "unsuitable"}, None, None),
    ({"film": "error", "spo2_percent": 99}, None, None),
    ({"film": "error", "spo2_percent": 85}, "emergency", "low_spo2"),
    ({"film": "abnormal", "critical": True}, "emergency", "critical_film"),
    ({"cough": "negative"}, None, None),
    ({"cough": "positive"}, "soon", "positive_cough"),
    ({"film": "covid", "cough": "negative"}, "soon", "abnormal_film"),
    ({"film": "normal", "spo2_percent": 89.9}, "emergency", "low_spo2"),
    ({"film": "normal", "spo2_percent": 90}, "routine", None),
    ({"spo2_percent": 98}, "routine", None),
    ({"age": 40, "respiratory_rate": 30}, "routine", None),
    ({"age": 40, "respiratory_rate": 31}, "emergency", "high_respiratory_rate"),
    ({"respiratory_rate": 31}, "emergency", "high_respiratory_rate"),
    ({"age": 5, "respiratory_rate": 31}, "emergency", "high_respiratory_rate"),
    ({"age": 40, "respiratory_rate": 10}, "routine", None),
    ({"age": 40, "respiratory_rate": 9}, "emergency", "low_respiratory_rate"),
    ({"age": 4.99, "respiratory_rate": 39}, "routine", None),
    ({"age": 4.99, "respiratory_rate": 40}, "soon", "fast_breathing"),
    ({"age": 1, "respiratory_rate": 40}, "soon", "fast_breathing"),
    ({"age": 11 / 12, "respiratory_rate": 49}, "routine", None),
    ({"age": 2 / 12, "respiratory_rate": 50}, "soon", "fast_breathing"),
    ({"age": 59 * DAY, "respiratory_rate": 59}, "routine", None),
    ({"age": 7 * DAY, "respiratory_rate": 60}, "soon", "fast_breathing"),
    ({"age": 6 * DAY, "respiratory_rate": 60}, "emergency", "fast_breathing"),
    ({"age": 0, "respiratory_rate": 59}, "routine", None),
    ({"age": 59 * DAY, "temperature_celsius": 38}, "emergency", "infant_temperature"),
    ({"age": 59 * DAY, "temperature_celsius": 35.4}, "emergency", "infant_temperature"),
    ({"film": "normal", "age": 59 * DAY, "temperature_celsius": 35.5}, "routine", None),
    ({"film": "normal", "age": 60 * DAY, "temperature_celsius": 38}, "routine", None),
    *[({"film": "normal", "danger_signs": (sign,)}, "emergency", sign) for sign in DangerSign],
    *[({"symptoms": (symptom,)}, "soon", "tuberculosis_symptoms") for symptom in Symptom],
    ({"film": "covid", "conclusion": "normal"}, "routine", None),
    ({"film": "covid", "conclusion": "agree"}, "soon", "abnormal_film"),
    ({"film": "unsuitable", "conclusion": "agree"}, None, None),
    ({"film": "normal", "conclusion": "tuberculosis"}, "soon", "abnormal_film"),
    ({"film": "abnormal", "critical": True, "conclusion": "normal"}, "routine", None),
    ({"film": "covid", "critical": True, "conclusion": "abnormal"}, "emergency", "critical_film"),
    ({"film": "covid", "conclusion": "normal", "spo2_percent": 80}, "emergency", "low_spo2"),
]


@pytest.mark.parametrize(("fields", "expected_priority", "expected_reason"), TRIAGE_TABLE, ids=str)
def test_priority_table(fields, expected_priority, expected_reason):
    priority, reasons = compute_triage(create_assessed_visit(**fields))
    assert priority == expected_priority
    expected_codes = [f"triage.{expected_reason}"] if expected_reason else []
    assert [reason.code for reason in reasons[:1]] == expected_codes


@pytest.mark.parametrize("test", LabTest)
@pytest.mark.parametrize(("is_positive", "expected"), [(True, "soon"), (False, "routine")])
def test_positive_lab_result_raises_priority(test, is_positive, expected):
    visit = replace(create_assessed_visit("normal"), lab_results=(LabResult(test, is_positive),))
    assert compute_triage(visit).priority == expected


def test_critical_film_counts_when_it_is_not_the_primary_film():
    visit = create_assessed_visit("abnormal", critical=True)
    visit = replace(visit, films=visit.films + create_assessed_visit("covid").films)
    assert compute_triage(visit).reasons[0].code == TriageCode.CRITICAL_FILM


def test_age_band_changes_on_the_first_birthday():
    visit = replace(
        create_assessed_visit(respiratory_rate=45), patient=Patient(birth_date=date(2025, 3, 2))
    )
    assert compute_triage(replace(visit, created_at=datetime(2026, 3, 1))).priority == "routine"
    assert compute_triage(replace(visit, created_at=datetime(2026, 3, 2))).priority == "soon"


@given(
    film=st.sampled_from([None, *XrayOutcome]),
    cough=st.sampled_from(CoughOutcome),
    conclusion=st.sampled_from([None, *Conclusion]),
    clinical_fields=st.fixed_dictionaries(
        {
            "age": st.none() | st.floats(*triage.AGE_RANGE_YEARS),
            "spo2_percent": st.none() | st.integers(85, 100),
            "respiratory_rate": st.none() | st.integers(5, 70),
        }
    ),
)
def test_no_input_lowers_another(film, cough, conclusion, clinical_fields):
    def get_rank(*outcomes, **fields):
        visit = create_assessed_visit(*outcomes, **fields, **clinical_fields)
        return RANKS.index(compute_triage(visit).priority)

    assert get_rank(film, cough) >= get_rank(film)
    if get_rank() > RANKS.index("routine"):
        assert get_rank(film, cough, conclusion=conclusion) >= get_rank()


@pytest.mark.parametrize("value", [-1, 0, 101, math.nan, math.inf])
def test_impossible_spo2_is_out_of_range(value):
    assert not triage.SPO2_RANGE_PERCENT.contains(value)
