from contextlib import closing
from datetime import date, datetime, timedelta

import pytest
from support.stores import save_visits
from support.visits import create_visit

from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.observations import Conclusion, LabResult, LabTest, Review, VitalSigns
from covidnet_gui.domain.triage import Priority
from covidnet_gui.domain.xray_result import Finding
from covidnet_gui.storage import repository, worklist_query
from covidnet_gui.storage.confirmed_visits import list_confirmed_visits
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.summary import compute_summary
from covidnet_gui.storage.worklist_query import DateField, SortOrder, WorklistQuery, query_worklist

FIRST_DAY, SECOND_DAY = date(2027, 1, 1), date(2027, 1, 2)


def create_listed_visit(name, outcome, hours, normal_probability=0.1, xray_fields=(), **fields):
    probabilities = {"normal": normal_probability, "other": 1 - normal_probability}
    probabilities |= {"pneumonia": 0.0, "covid": 0.0}
    return create_visit(
        outcome,
        cough=None,
        size=1,
        name=name,
        xray_fields={"probabilities": probabilities, **dict(xray_fields)},
        created_at=datetime(2027, 1, 1).astimezone() + timedelta(hours=hours),
        **fields,
    )


@pytest.fixture(params=[0, 2000], ids=["scan", "candidates"])
def list_names(request, store, monkeypatch):
    monkeypatch.setattr(worklist_query, "MAX_CANDIDATE_COUNT", request.param)
    film_fields = {
        "findings": {"effusion": Finding(0.9, True), "opacity": Finding(0.1, False)},
        "metadata": DicomMetadata(study_date="2020-05-06"),
    }
    save_visits(
        store,
        create_listed_visit("Zoë", "normal", 1, 0.9, vital_signs=VitalSigns(85)),
        create_listed_visit("50%", "abnormal", 2, 0.2, film_fields, patient_id="MRN001234"),
        create_listed_visit("Émile", "abnormal", 25, 0.3, review=Review(Conclusion.AGREE)),
        create_listed_visit("山田太郎", "normal", 26, 0.9, note='say "OR" -x'),
    )

    def list_names(**fields):
        rows = store.read(query_worklist, WorklistQuery(**fields), 10)
        return " ".join(row.visit.patient.name for row in rows)

    return list_names


def test_each_order_differs(list_names):
    assert {order: list_names(order=order) for order in SortOrder} == {
        SortOrder.DAY: "Émile 山田太郎 Zoë 50%",
        SortOrder.URGENT: "Zoë 50% Émile 山田太郎",
        SortOrder.NEWEST: "山田太郎 Émile 50% Zoë",
        SortOrder.NAME: "50% Émile Zoë 山田太郎",
    }


def test_search(list_names):
    expected = {
        **{"ZOE": "Zoë", "z": "Zoë", "50%": "50%", "1234": "50%", "abnormal emi": "Émile"},
        **{
            "太郎": "山田太郎",
            '"OR" -x': "山田太郎",
            "2027-01-01": "Zoë 50%",
            "nobody": "",
            "*": "",
        },
    }
    assert {search: list_names(search=search) for search in expected} == expected


def test_filters(list_names):
    assert list_names(is_unreviewed=True) == "山田太郎 Zoë 50%"
    assert list_names(priority=Priority.EMERGENCY) == "Zoë"
    assert list_names(finding="effusion") == "50%" and list_names(finding="opacity") == ""
    assert list_names(finding="abnormal") == "Émile 50%"
    assert list_names(finding="abnormal", is_unreviewed=True) == "50%"
    assert list_names(start_date=SECOND_DAY) == "Émile 山田太郎"
    assert list_names(start_date=FIRST_DAY, end_date=FIRST_DAY) == "Zoë 50%"
    assert list_names(date_field=DateField.FILM, end_date=date(2020, 12, 31)) == "50%"


def test_work_does_not_grow_with_the_number_of_visits(tmp_path, monkeypatch):
    """Counts SQLite's instructions, which unlike time do not depend on the machine's load."""
    monkeypatch.setattr(worklist_query, "MAX_CANDIDATE_COUNT", 40)
    queries = [
        *(WorklistQuery(order=order) for order in SortOrder),
        *(WorklistQuery(search) for search in ("patient", "rare", "nobody", "q")),
        WorklistQuery(is_unreviewed=True),
        WorklistQuery(priority=Priority.EMERGENCY),
        WorklistQuery(finding="covid", order=SortOrder.URGENT),
        WorklistQuery(start_date=FIRST_DAY, end_date=SECOND_DAY, order=SortOrder.NAME),
    ]

    def count_instructions(connection, function, *arguments):
        calls = []
        connection.set_progress_handler(lambda: calls.append(None), 1)
        function(connection, *arguments)
        connection.set_progress_handler(None, 0)
        return len(calls)

    def add_visits_and_measure(connection, hours):
        for hour in hours:
            name = "Rare" if hour == 0 else f"Patient {hour}"
            visit = create_listed_visit(name, ("normal", "covid")[hour % 2], hour)
            repository.write_visit(connection, visit)
        return [
            *(count_instructions(connection, query_worklist, query, 10) for query in queries),
            count_instructions(connection, compute_summary, FIRST_DAY, SECOND_DAY),
        ]

    with closing(Store(tmp_path, is_persistent=False)) as store:
        small = store.write(add_visits_and_measure, range(100))
        large = store.write(add_visits_and_measure, range(100, 1000))
    assert all(after <= 2 * before for before, after in zip(small, large, strict=True)), (
        small,
        large,
    )


def test_confirmed_visits_have_a_lab_result_and_an_original(store):
    lab_results = (LabResult(LabTest.XPERT, True),)
    confirmed, unconfirmed = create_visit(lab_results=lab_results), create_visit()
    for visit in (confirmed, unconfirmed):
        store.write(repository.write_visit, visit, originals={visit.films[0].key: b"film"})
    save_visits(store, create_visit(lab_results=lab_results))
    assert [visit.key for visit in store.read(list_confirmed_visits)] == [confirmed.key]
