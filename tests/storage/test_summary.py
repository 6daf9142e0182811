from datetime import UTC, date, datetime

import pytest
from support.assessed_visits import create_assessed_visit
from support.stores import save_visits
from support.visits import create_visit

from covidnet_gui.domain.patient import Patient
from covidnet_gui.storage.summary import compute_summary


@pytest.mark.parametrize(("day", "expected_band"), [(5, "0-4"), (6, "5-14")])
def test_age_band_changes_on_the_birthday(store, day, expected_band):
    patient = Patient(birth_date=date(2021, 5, 6))
    save_visits(store, create_visit(patient=patient, created_at=datetime(2026, 5, day, tzinfo=UTC)))
    assert store.read(compute_summary, None, None).counts["age_band"][expected_band] == 1


def test_finding_on_a_less_severe_film_is_counted(store):
    (film,) = create_assessed_visit("abnormal", findings=["tuberculosis"]).films
    save_visits(store, create_visit("covid").put_file(film))
    assert store.read(compute_summary, None, None).counts["finding"] == {"tuberculosis": 1}
