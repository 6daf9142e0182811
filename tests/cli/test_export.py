import csv
import json
from contextlib import closing
from datetime import date, datetime

import pytest
from support.commands import run_cli
from support.stores import install_format_1_store, save_visits
from support.visits import create_visit

from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.observations import (
    Conclusion,
    LabResult,
    LabTest,
    Referral,
    Review,
    VitalSigns,
)
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.domain.xray_result import Finding, LungExtent
from covidnet_gui.storage.store import Store


def create_time(day):
    return datetime(2027, 1, day, 23, 30).astimezone()


def read_rows(path):
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def store(data_directory):
    with closing(Store(data_directory)) as store:
        yield store


@pytest.fixture
def visits(store):
    xray_fields = {
        "findings": {"opacity": Finding(0.75, True), "effusion": Finding(0.125, False)},
        "extent": LungExtent(1.5, 0.0),
        "metadata": DicomMetadata(study_date="2026-12-31"),
    }
    overruled = create_visit(
        "pneumonia",
        xray_fields=xray_fields,
        patient=Patient(name="Secretname", birth_date=date(2026, 10, 2), sex=Sex.FEMALE),
        created_at=create_time(2),
        vital_signs=VitalSigns(spo2_percent=88.0),
        lab_results=(LabResult(LabTest.XPERT, True),),
        review=Review(Conclusion.TUBERCULOSIS),
        referral=Referral("Secretplace", create_time(3)),
        note="Secretnote",
    )
    agreed = create_visit(
        "normal", created_at=create_time(3), stated_age_years=65, review=Review(Conclusion.AGREE)
    )
    return save_visits(store, create_visit("error", created_at=create_time(1)), overruled, agreed)


def test_csv_for_a_date_range(visits, tmp_path):
    path = tmp_path / "new" / "cases.csv"
    assert run_cli("export", "--out", path, "--from", "2027-01-02", "--to", "2027-01-02") == 0
    (row,) = read_rows(path)
    expected = {
        **{"time": "2027-01-02 23:30:00", "sex": "female", "age": "0.25"},
        **{"film_date": "2026-12-31", "conclusion": "tuberculosis", "xray_outcome": "pneumonia"},
        **{"priority": "emergency", "findings": "opacity", "effusion": "0.1250", "spo2": "88"},
        **{"tuberculosis": "", "extent_right": "1.5000", "lab_results": "xpert_positive"},
    }
    assert {column: row[column] for column in expected} == expected
    assert "tuberculosis" in row["headline"] and "neumonia" in row["model_headline"]


def test_json_lines(visits, tmp_path):
    assert run_cli("export", "--out", tmp_path / "cases.jsonl", "--from", "2027-01-02") == 0
    records = [json.loads(line) for line in (tmp_path / "cases.jsonl").read_text().splitlines()]
    assert [(record["conclusion"], record["priority"]) for record in records] == [
        ("normal", "routine"),
        ("tuberculosis", "emergency"),
    ]
    assert records[1]["lab_results"] == [{"test": "xpert", "positive": True}]


def test_summary_has_counts_and_no_patient_text(visits, tmp_path):
    path = tmp_path / "summary.csv"
    assert run_cli("export", "--summary", "--out", path) == 0
    assert b"Secret" not in path.read_bytes()
    counts = {f"{row['group']} {row['value']}": int(row["count"]) for row in read_rows(path)}
    assert {name: count for name, count in counts.items() if count} == {
        **{"visits total": 3, "finding opacity": 1, "lab_result xpert_positive": 1},
        **{"conclusion normal": 1, "conclusion tuberculosis": 1, "conclusion no_result": 1},
        **{"priority emergency": 1, "priority routine": 1, "priority none": 1},
        **{"sex female": 1, "sex unknown": 2, "referral referred": 1, "referral not_referred": 2},
        **{"age_band '0-4": 1, "age_band 65+": 1, "age_band unknown": 1},
        **{"agreement agreed": 1, "agreement overruled": 1, "agreement not_reviewed": 1},
    }


def test_format_1_store_is_exported_and_an_earlier_table_kept(data_directory, tmp_path):
    install_format_1_store(data_directory)
    (tmp_path / "cases.csv").write_text("earlier")
    assert run_cli("export", "--out", tmp_path / "cases.csv") == 0
    assert len(read_rows(tmp_path / "cases.csv")) == 8
    assert (tmp_path / "cases-earlier-1.csv").read_text() == "earlier"


def test_invalid_arguments(tmp_path):
    assert run_cli("export", "--out", tmp_path / "cases.txt") == 2
    dates = "--from", "2027-02-01", "--to", "2027-01-01"
    assert run_cli("export", "--out", tmp_path / "cases.csv", *dates) == 2


def test_text_stays_text_in_excel(store, tmp_path):
    escaped = ("=1+1", "+1", "-1", "@A1", "\t=1", "007", "1E5", "3-4")
    unchanged = ("山田, 太郎", 'a "b"\nc', "1234", "O'Neil")
    save_visits(store, *(create_visit(name=name) for name in escaped + unchanged))
    run_cli("export", "--out", tmp_path / "cases.csv")
    names = {row["patient_name"] for row in read_rows(tmp_path / "cases.csv")}
    assert names == {f"'{name}" for name in escaped} | set(unchanged)
