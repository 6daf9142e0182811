import io
import shutil
import sqlite3
import tracemalloc
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support.commands import start_python
from support.stores import (
    FORMAT_1_DIRECTORY,
    convert_to_comparable,
    load_all_visits,
    read_all_bytes,
    replace_bytes,
    save_visits,
)
from support.visits import create_visit

from covidnet_gui.common.errors import StoreError
from covidnet_gui.storage import encryption, repository
from covidnet_gui.storage.attachments import load_original
from covidnet_gui.storage.backup import read_last_backup_time, restore_backup, write_backup
from covidnet_gui.storage.errors import PassphraseError, StoreAccessError
from covidnet_gui.storage.store import Store

KILL_DURING_BACKUP = """
import os
from pathlib import Path
from covidnet_gui.storage import backup, store
backup.write_checksums = lambda connection: os._exit(9)
backup.write_backup(store.Store(Path(sys.argv[1])), Path(sys.argv[2]), sys.argv[3] or None)
"""


@pytest.fixture
def backup_path(tmp_path):
    (tmp_path / "drive").mkdir()
    return tmp_path / "drive" / "backup #1%.covidnet"


@pytest.fixture
def empty_store(tmp_path):
    with closing(Store(tmp_path / "second")) as store:
        yield store


@pytest.mark.parametrize("passphrase", [None, "correct horse"])
def test_restore_adds_missing_visits_and_changes_none(store, backup_path, passphrase):
    (kept,) = save_visits(store, create_visit(note="old"))
    lost = create_visit(name="Secretname")
    store.write(repository.write_visit, lost, originals={lost.films[0].key: b"original"})
    assert store.read(read_last_backup_time) is None
    write_backup(store, backup_path, passphrase)
    assert store.read(read_last_backup_time) >= lost.created_at
    assert (b"Secretname" in backup_path.read_bytes()) == (passphrase is None)

    store.delete_visit(lost.key)
    store.write(repository.update_visit, kept.key, lambda visit: replace(visit, note="new"))
    assert restore_backup(store, backup_path, passphrase).restored_count == 1
    first, second = load_all_visits(store, with_media=True)
    assert first.note == "new" and convert_to_comparable(second) == convert_to_comparable(lost)
    assert store.read(load_original, lost.films[0].key) == b"original"
    assert not read_all_bytes(store.data_directory / "tmp")


def test_passphrase_is_required_and_normalized(store, backup_path):
    write_backup(store, backup_path, "caf\u00e9")
    for passphrase in (None, "cafe"):
        with pytest.raises(PassphraseError):
            restore_backup(store, backup_path, passphrase)
    assert restore_backup(store, backup_path, "cafe\u0301").skipped == ()


@pytest.mark.parametrize("size", [0, 1, encryption.CHUNK_BYTES, 2 * encryption.CHUNK_BYTES + 1])
def test_encryption_round_trips_and_detects_changes(size):
    def decrypt(content):
        encryption.decrypt_stream(io.BytesIO(content), target := io.BytesIO(), "passphrase")
        return target.getvalue()

    plaintext = np.random.default_rng(0).bytes(size)
    encryption.encrypt_stream(io.BytesIO(plaintext), target := io.BytesIO(), "passphrase")
    content = target.getvalue()
    assert decrypt(content) == plaintext
    without_last_chunk = content[: -(size % encryption.CHUNK_BYTES + 16)]
    for damaged in (without_last_chunk, content[:-1] + bytes([content[-1] ^ 1])):
        with pytest.raises(StoreAccessError):
            decrypt(damaged)


def test_encryption_uses_bounded_memory(tmp_path):
    source_path = tmp_path / "source"
    source_path.write_bytes(bytes(32 * encryption.CHUNK_BYTES))
    encryption.encrypt_stream(io.BytesIO(), io.BytesIO(), "imports the library")
    tracemalloc.start()
    with source_path.open("rb") as source, (tmp_path / "target").open("wb") as target:
        encryption.encrypt_stream(source, target, "passphrase")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 4 * encryption.CHUNK_BYTES


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"outcome":"covid"', b'"outcome":"cov\xffd"'), (b"0.125", b"0.126"), (b"5 mg", b"6 mg")],
)
def test_changed_byte_skips_and_names_one_visit(store, empty_store, backup_path, old, new):
    fields = {"affected_lung_fraction": 0.125}
    intact = create_visit("normal")
    save_visits(store, create_visit(name="Ada", note="5 mg", xray_fields=fields), intact)
    write_backup(store, backup_path, None)
    replace_bytes(backup_path, old, new)
    report = restore_backup(empty_store, backup_path, None)
    assert [description[:3] for description in report.skipped] == ["Ada"]
    assert [visit.key for visit in load_all_visits(empty_store)] == [intact.key]


@pytest.mark.parametrize(
    "new", [b'"outcome": "cov\xffd"', b'"outcome"; "covid"', b'"outcomf": "covid"']
)
def test_changed_byte_in_a_format_1_backup_skips_one_visit(store, backup_path, new):
    shutil.copyfile(FORMAT_1_DIRECTORY / "backup.covidnet", backup_path)
    replace_bytes(backup_path, b'"outcome": "covid"', new)
    report = restore_backup(store, backup_path, None)
    assert report.skipped == ("Test One 17 (2026-11-30 15:00)",)
    assert len(load_all_visits(store)) == report.restored_count == 7


@pytest.mark.parametrize(
    ("old", "new"),
    [(b'"regions"', b'"regionr"'), (b'"view"', b'"viev"'), (b"left lower", b"left!lower")],
)
def test_changed_key_or_zone_in_a_format_1_backup_is_detected(store, backup_path, old, new):
    shutil.copyfile(FORMAT_1_DIRECTORY / "backup.covidnet", backup_path)
    replace_bytes(backup_path, old, new)
    assert "Test One 17 (2026-11-30 15:00)" in restore_backup(store, backup_path, None).skipped


def test_no_changed_byte_yields_a_wrong_or_unreported_visit(store, backup_path, tmp_path):
    visits = save_visits(store, *(create_visit(size=8, cough=None, name=name) for name in "AB"))
    expected = [convert_to_comparable(visit) for visit in visits]
    write_backup(store, backup_path, None)
    content = backup_path.read_bytes()
    offsets = np.flatnonzero(np.frombuffer(content, np.uint8))
    for offset in np.random.default_rng(0).choice(offsets, 150, replace=False):
        backup_path.write_bytes(
            content[:offset] + bytes([content[offset] ^ 4]) + content[offset + 1 :]
        )
        with closing(Store(tmp_path, is_persistent=False)) as target:
            try:
                report = restore_backup(target, backup_path, None)
            except StoreError:
                assert not load_all_visits(target)
                continue
            restored = [*map(convert_to_comparable, load_all_visits(target, with_media=True))]
        assert all(visit in expected for visit in restored)
        assert len(restored) + len(report.skipped) >= len(expected)


@pytest.mark.parametrize("content", [b"", b"not a database" * 100, encryption.MAGIC])
def test_other_file_is_refused_and_the_store_stays_healthy(store, backup_path, content):
    backup_path.write_bytes(content)
    with pytest.raises(StoreError, match="not a COVIDNet backup"):
        restore_backup(store, backup_path, "passphrase")
    assert store.read_change_token()


def test_newer_backup_is_refused(store, backup_path):
    write_backup(store, backup_path, None)
    with closing(sqlite3.connect(backup_path)) as connection:
        connection.execute("PRAGMA user_version = 3")
    with pytest.raises(StoreError, match="newer"):
        restore_backup(store, backup_path, None)


def test_backup_never_replaces_the_store(store):
    save_visits(store, create_visit())
    with pytest.raises(StoreError, match="stored visits themselves"):
        write_backup(store, store.path, "passphrase")


@pytest.mark.parametrize("passphrase", ["", "passphrase"])
@pytest.mark.parametrize("cleanup", ["restart", "delete all"])
def test_partial_backup_of_a_killed_process_is_deleted(store, backup_path, passphrase, cleanup):
    save_visits(store, create_visit(name="Secretname"))
    directories = backup_path.parent, store.data_directory / "tmp"
    process = start_python(KILL_DURING_BACKUP, store.data_directory, backup_path, passphrase)
    assert process.wait() == 9
    assert [b"Secretname" in read_all_bytes(path) for path in directories] == [
        not passphrase,
        bool(passphrase),
    ]
    if cleanup == "restart":
        with closing(Store(store.data_directory)) as restarted:
            restarted.read_change_token()
    else:
        store.delete_all()
    assert not list(backup_path.parent.iterdir()) and not read_all_bytes(directories[1])


def test_start_keeps_the_temporary_files_of_a_running_copy(store):
    with (
        store.scratch.open_temporary("file") as path,
        closing(Store(store.data_directory)) as other,
    ):
        other.read_change_token()
        assert path.exists()
