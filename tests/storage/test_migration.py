"""Stores and backups that release 1.1.0 wrote."""

import csv
import json
import os
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest
from support.commands import start_python
from support.stores import (
    FORMAT_1_DIRECTORY,
    install_format_1_store,
    load_all_visits,
    read_all_bytes,
    replace_bytes,
)

from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.storage import csv_export
from covidnet_gui.storage.backup import restore_backup
from covidnet_gui.storage.retained_copies import SAFETY_COPY_NAME
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.visit_json import serialize_visit

CASE_COUNT = 8
KILL_DURING_MIGRATION = """
import os
from pathlib import Path
from covidnet_gui.storage import format_1, store
copy_case = format_1.copy_case
def copy_case_or_exit(source, row, target):
    target.execute("PRAGMA cache_size = 1")  # forces uncommitted pages into the file
    copy_case(source, row, target)
    if int(row["id"], 16) == int(sys.argv[2]):
        os._exit(9)
format_1.copy_case = copy_case_or_exit
store.Store(Path(sys.argv[1])).read_change_token()
"""


@pytest.fixture(params=["store", "backup"])
def migrated_visits(request, store):
    if request.param == "store":
        install_format_1_store(store.data_directory)
    else:
        report = restore_backup(store, FORMAT_1_DIRECTORY / "backup.covidnet", None)
        assert (report.restored_count, report.skipped) == (CASE_COUNT, ())
    return load_all_visits(store, with_media=True)


def assert_contains(actual, expected):
    """`actual` may have more keys than `expected`, at any depth."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    elif isinstance(expected, str):
        assert actual == expected.encode(errors="replace").decode()
    else:
        assert actual == expected


def test_json_keeps_every_key_and_value(migrated_visits):
    lines = (FORMAT_1_DIRECTORY / "analyze.jsonl").read_text().splitlines()
    for visit, line in zip(migrated_visits, lines, strict=True):
        expected, actual = json.loads(line), serialize_visit(visit)
        for key in ("headline", "advice"):  # the wording is free to change
            assert expected.pop(key) and actual[key]
        assert_contains(actual, expected)


def test_csv_keeps_every_column_and_value(migrated_visits):
    with (FORMAT_1_DIRECTORY / "export.csv").open(encoding="utf-8-sig", newline="") as file:
        expected_rows = list(csv.DictReader(file))
    assert csv_export.COLUMNS[: len(expected_rows[0])] == tuple(expected_rows[0])
    for visit, expected in zip(migrated_visits, expected_rows, strict=True):
        del expected["headline"], expected["advice"]
        row = csv_export.build_row(visit)
        assert {k: "" if row.get(k) is None else str(row[k]) for k in expected} == expected


def test_arrays_are_kept(migrated_visits):
    film, recording = (file.analysis for file in migrated_visits[1].attachments)
    pixels = (np.arange(256).reshape(16, 16) + 1).astype(np.uint8)
    assert np.array_equal(film.pixels, pixels) and np.array_equal(film.heatmap, pixels[:4, :4])
    assert np.array_equal(recording.samples, np.linspace(-1, 1, 160, dtype=np.float32))
    assert np.array_equal(recording.heatmap, pixels[:4])


def test_cases_share_a_patient_only_with_equal_id_and_name(migrated_visits):
    keys = [visit.patient.key for visit in migrated_visits]
    assert keys[0] == keys[1] and len(set(keys)) == CASE_COUNT - 1


def test_backup_restores_nothing_into_its_migrated_store(store):
    install_format_1_store(store.data_directory)
    assert restore_backup(store, FORMAT_1_DIRECTORY / "backup.covidnet", None).restored_count == 0


def test_earliest_backup_restores(store):
    restore_backup(store, FORMAT_1_DIRECTORY / "single-case.covidnet", None)
    (visit,) = load_all_visits(store, with_media=True)
    assert (visit.patient.name, visit.note) == ("Test 山田", "A note")
    assert visit.films[0].analysis.pixels.shape == (64, 64)


def test_damaged_result_does_not_stop_the_migration(store):
    replace_bytes(
        install_format_1_store(store.data_directory), b'"outcome": "covid"', b'"outcome": "cov?d"'
    )
    visits = load_all_visits(store)
    assert len(visits) == CASE_COUNT and visits[1].note == "Two\nlines"
    assert visits[1].xray_result.rejection_reason.code == AnalysisCode.DAMAGED_RESULT


@pytest.mark.parametrize("case_index", [0, CASE_COUNT - 1])
def test_kill_leaves_the_format_1_store(store, case_index):
    path = install_format_1_store(store.data_directory)
    with closing(sqlite3.connect(path)) as connection:
        expected = list(connection.iterdump())
    assert start_python(KILL_DURING_MIGRATION, store.data_directory, case_index).wait() == 9
    for database_path in (path, path.with_name(SAFETY_COPY_NAME)):
        with closing(sqlite3.connect(database_path)) as connection:
            assert list(connection.iterdump()) == expected
    assert len(load_all_visits(store)) == CASE_COUNT


def test_safety_copy_goes_with_the_first_deletion(store):
    install_format_1_store(store.data_directory)
    visit = load_all_visits(store)[2]
    assert (store.data_directory / SAFETY_COPY_NAME).exists()
    store.delete_visit(visit.key)
    assert visit.patient.name.encode() not in read_all_bytes(store.data_directory)


@pytest.mark.parametrize(("age_days", "is_kept"), [(29, True), (31, False)])
def test_safety_copy_expires(store, age_days, is_kept):
    path = install_format_1_store(store.data_directory).with_name(SAFETY_COPY_NAME)
    store.read_change_token()
    os.utime(path, (time.time() - age_days * 86_400,) * 2)
    with closing(Store(store.data_directory)) as reopened:
        reopened.read_change_token()
    assert path.exists() == is_kept
