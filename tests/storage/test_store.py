import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import start_python
from support.stores import convert_to_comparable, load_all_visits, read_all_bytes, save_visits
from support.visits import create_visit

from covidnet_gui.domain import observations
from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.patient import Patient, Sex
from covidnet_gui.domain.visit import get_current_time
from covidnet_gui.storage import backup, export, repository
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.errors import StoreAccessError, StoreProblem
from covidnet_gui.storage.store import Store
from covidnet_gui.storage.worklist_query import WorklistQuery, query_worklist

WRITER = """
from pathlib import Path
from support.stores import save_visits
from support.visits import create_visit
from covidnet_gui.storage.errors import StoreAccessError
from covidnet_gui.storage.store import Store
store = Store(Path(sys.argv[1]))
{setup}
for _ in range(int(sys.argv[2])):
    try:
        (visit,) = save_visits(store, create_visit(size=300))
    except StoreAccessError:
        sys.exit(3)
    print(visit.key, flush=True)
"""


def load_intact_keys(data_directory):
    with closing(Store(data_directory)) as store:
        visits = load_all_visits(store, with_media=True)
    assert all(visit.films[0].analysis.pixels.shape == (300, 300) for visit in visits)
    return {visit.key for visit in visits}


@given(text=st.text(st.characters(codec="utf-8")))
def test_visit_round_trips(text, tmp_path_factory):
    visit = create_visit(
        patient=Patient("key", "'; --", text, text, date(1990, 2, 3), Sex.FEMALE),
        note=text,
        stated_age_years=0.25,
        vital_signs=observations.VitalSigns(
            91.0, 31, 38.5, tuple(observations.DangerSign), tuple(observations.Symptom)
        ),
        lab_results=(observations.LabResult(observations.LabTest.XPERT, True),),
        review=observations.Review(observations.Conclusion.TUBERCULOSIS, get_current_time()),
        referral=observations.Referral(text, get_current_time()),
    )
    original = text.encode() + b"\0"
    with closing(Store(tmp_path_factory.getbasetemp(), is_persistent=False)) as store:
        store.write(repository.write_visit, visit, originals={visit.films[0].key: original})
        loaded = store.read(repository.load_visit, visit.key)
        assert store.read(load_original, visit.films[0].key) == original
        assert len(store.read(query_worklist, WorklistQuery(search=text), 10)) == 1
    assert convert_to_comparable(loaded) == convert_to_comparable(visit)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows protects the profile directory")
def test_files_are_private(store, tmp_path):
    backup.write_backup(store, tmp_path / "backup", None)
    paths = (store.path, store.data_directory, tmp_path / "backup")
    assert [path.stat().st_mode & 0o077 for path in paths] == [0, 0, 0]


def test_deleted_visit_leaves_no_bytes(store):
    visit, other = save_visits(
        store, create_visit(name="Qzjxname", note="firstnote"), create_visit()
    )
    store.write(repository.update_visit, visit.key, lambda v: replace(v, note="secondnote" * 900))
    store.delete_visit(visit.key)
    content = read_all_bytes(store.data_directory).lower()
    for fragment in (b"qzj", b"zjx", b"jxn", b"firstnote", b"secondnote"):
        assert fragment not in content
    assert [visit.key for visit in load_all_visits(store)] == [other.key]
    store.delete_all()
    assert other.recordings[0].analysis.samples.tobytes()[:64] not in store.path.read_bytes()


@pytest.mark.parametrize(
    ("statement", "problem"),
    [("user_version = 3", StoreProblem.NEWER), ("application_id = 1", StoreProblem.DAMAGED)],
)
def test_newer_or_foreign_database_is_refused_untouched(store, statement, problem):
    store.write(lambda connection: connection.execute(f"PRAGMA {statement}"))
    content = store.path.read_bytes()
    with closing(Store(store.data_directory)) as second, pytest.raises(StoreAccessError) as raised:
        load_all_visits(second)
    assert raised.value.problem == problem and store.path.read_bytes() == content


@pytest.mark.parametrize("result", ['{"outcome": "unheard-of"}', "{", "[]"])
def test_undecodable_values_are_listed_and_never_overwritten(store, result):
    save_visits(store, create_visit())
    review = '{"conclusion": "unheard-of"}'
    with closing(sqlite3.connect(store.path, autocommit=True)) as connection:
        connection.execute("UPDATE attachments SET result = ?", [result])
        connection.execute("UPDATE visits SET review = ?", [review])
        (row,) = store.read(query_worklist, WorklistQuery(), 10)
        assert row.visit.xray_result.rejection_reason.code == AnalysisCode.DAMAGED_RESULT
        store.write(repository.save_changes, row.visit, replace(row.visit, note="new"), {}, False)
        assert set(connection.execute("SELECT result FROM attachments")) == {(result,)}
        assert connection.execute("SELECT review, note FROM visits").fetchall() == [(review, "new")]


@pytest.mark.parametrize("notice", [Notice("future.code"), Notice("image.other_modality")])
def test_unknown_code_or_missing_parameter_is_listed_and_exported(store, tmp_path, notice):
    save_visits(store, create_visit("unsuitable", xray_fields={"rejection_reason": notice}))
    assert export.export_visits(store, tmp_path / "visits.csv", WorklistQuery()) == 1


def test_two_processes_write_concurrently(data_directory):
    writers = [start_python(WRITER.format(setup=""), data_directory, 15) for _ in range(2)]
    saved_keys = {key for writer in writers for key in writer.communicate()[0].split()}
    assert len(saved_keys) == 30 and load_intact_keys(data_directory) == saved_keys


def test_kill_loses_no_saved_visit(data_directory):
    saved_keys = set()
    for delay_seconds in (0.003, 0.011, 0.029):
        writer = start_python(WRITER.format(setup=""), data_directory, 10_000)
        saved_keys.add(writer.stdout.readline().strip())
        time.sleep(delay_seconds)
        writer.kill()
        saved_keys |= set(writer.stdout.read().split())
        writer.wait()
        assert saved_keys <= load_intact_keys(data_directory)


@pytest.mark.skipif(sys.platform == "win32", reason="needs RLIMIT_FSIZE")
def test_full_disk_loses_no_saved_visit(data_directory):
    setup = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6))"
    writer = start_python(WRITER.format(setup=setup), data_directory, 100)
    saved_keys = set(writer.communicate()[0].split())
    assert writer.returncode == 3 and saved_keys and load_intact_keys(data_directory) == saved_keys
