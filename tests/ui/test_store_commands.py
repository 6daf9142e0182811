"""Backups, deletion, and a store that is damaged, locked, full or shared."""

import shutil
import sqlite3
from collections import namedtuple
from contextlib import closing
from datetime import date

import pytest
from PySide6.QtCore import QSettings
from support.stores import FORMAT_1_DIRECTORY
from support.visits import create_visit
from support.window_driver import click_button, find_field

from covidnet_gui.storage.errors import StoreAccessError, StoreProblem
from covidnet_gui.storage.store import Store

PASSPHRASE = "correct horse"
DiskUsage = namedtuple("DiskUsage", "free")


def enter_passphrase(passphrase):
    def answer(dialog):
        find_field(dialog, "Passphrase").setText(passphrase)
        dialog.accept_button.click()

    return answer


def choose_passphrase(dialog):
    for first, second in (("short", "short"), (PASSPHRASE, "a mismatch"), (PASSPHRASE, PASSPHRASE)):
        assert dialog.isVisible()
        find_field(dialog, "Passphrase").setText(first)
        find_field(dialog, "Repeat it").setText(second)
        dialog.accept_button.click()


def decline_encryption(dialog):
    click_button(dialog, "Do not encrypt: anyone with the file can read it")
    dialog.accept_button.click()


def test_encrypted_backup_is_restored_with_its_passphrase(driver, create_film, tmp_path):
    path, status = tmp_path / "backup.covidnet", driver.window.worklist.store_status
    driver.drop(create_film(name="Uniquename"))
    assert status.summary.text() == "No backup yet"
    driver.press("Ctrl+B", answers=[choose_passphrase, path])
    assert b"Uniquename" not in path.read_bytes() and str(date.today()) in status.summary.text()
    driver.press("Ctrl+Shift+D", answers=["Delete all"])
    assert not driver.rows
    answers = [path, enter_passphrase("wrong one"), enter_passphrase(PASSPHRASE)]
    driver.press("Ctrl+Shift+B", answers=answers)
    assert "Uniquename" in driver.rows[0]


def test_format_1_backup_is_restored(driver):
    driver.press("Ctrl+Shift+B", answers=[FORMAT_1_DIRECTORY / "backup.covidnet"])
    assert driver.rows and not driver.messages


def test_changed_byte_in_a_backup_is_reported(launch_window, store_visits, tmp_path):
    store_visits(create_visit("pneumonia", name="Ada"), create_visit("normal", name="Bea"))
    driver, path = launch_window(), tmp_path / "backup.covidnet"
    driver.press("Ctrl+B", answers=[decline_encryption, path])
    driver.press("Ctrl+Shift+D", answers=["Delete all"])
    content = path.read_bytes()
    assert b'"outcome":"pneumonia"' in content
    path.write_bytes(content.replace(b'"outcome":"pneumonia"', b'"outcome":"pneumonib"'))
    driver.press("Ctrl+Shift+B", answers=[path])
    assert "Ada" in driver.messages[0] and len(driver.rows) == 1 and "Bea" in driver.rows[0]


def test_keeping_is_turned_off_only_after_a_question(launch_window, create_film, data_directory):
    driver = launch_window()
    driver.drop(create_film(name="Kept"))
    driver.press("Ctrl+Shift+K", answers=["Cancel"])
    assert driver.actions.keep_visits.isChecked() and len(driver.rows) == 1
    driver.press("Ctrl+N")
    driver.press("Ctrl+Shift+K", answers=["Stop keeping"])
    driver.drop(create_film(name="Transient"))
    assert "not kept" in driver.window.worklist.store_status.warning.text()
    assert driver.close()
    driver = launch_window()
    assert not driver.rows and b"Transient" not in (data_directory / "cases.sqlite").read_bytes()
    driver.press("Ctrl+Shift+K")
    assert len(driver.rows) == 1 and "Kept" in driver.rows[0]


@pytest.mark.parametrize("problem", [StoreProblem.LOCKED, StoreProblem.FULL, StoreProblem.NEWER])
def test_unsaved_visit_is_asked_about_and_retried(launch_window, create_film, monkeypatch, problem):
    def raise_problem(*_arguments, **_options):
        raise StoreAccessError(problem)

    with monkeypatch.context() as patch:
        for method_name in ("read", "write", "read_change_token"):
            patch.setattr(Store, method_name, raise_problem)
        driver = launch_window()
        driver.drop(create_film(name="Ada"))
        assert "NOT SAVED" in driver.window.worklist.store_status.warning.text()
        assert len(driver.messages) == 1 and "Not saved" in driver.rows[0]
        assert not driver.close(answers=["Try again", "Cancel"])
        assert "1 visit is not saved" in driver.questions[0]
    driver.wait_until(lambda: not driver.window.worklist.store_status.warning.isVisible())
    assert driver.close()
    assert "Ada" in launch_window().rows[0]


def test_damaged_store_is_set_aside_and_restored(
    launch_window, create_film, data_directory, tmp_path
):
    driver, path = launch_window(), tmp_path / "backup.covidnet"
    driver.drop(create_film(name="Ada"))
    driver.press("Ctrl+B", answers=[decline_encryption, path])
    assert driver.close()
    (data_directory / "cases.sqlite").write_bytes(b"damaged" * 1000)
    driver = launch_window()
    driver.drop(create_film(name="Bea"))
    assert driver.actions.restore.isEnabled()
    button = driver.window.worklist.store_status.set_aside_button
    driver.click(button, answers=["Set aside", "Restore", path])
    driver.wait_until(lambda: not button.isVisible())
    assert driver.close()
    assert sorted(row[:3] for row in launch_window().rows) == ["Ada", "Bea"]


def test_low_disk_space_is_shown(launch_window, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: DiskUsage(200_000_000))
    assert "almost full: 200" in launch_window().window.worklist.store_status.warning.text()


def test_visit_deleted_in_another_window_stays_deleted(launch_window, store_visits, data_directory):
    store_visits(create_visit(name="Ada"))
    first, second = launch_window(), launch_window()
    for driver in (first, second):
        driver.select_row("Ada")
    first.press("Ctrl+D", answers=["Delete"])
    second.type_text(second.panel.review.note, "x")
    second.wait_until(lambda: second.messages)
    assert first.close() and second.close()
    with closing(sqlite3.connect(data_directory / "cases.sqlite")) as connection:
        assert not any("Ada" in line for line in connection.iterdump())


def test_note_edited_in_two_windows_keeps_both_texts(launch_window, store_visits):
    store_visits(create_visit(name="Ada"))
    first, second = launch_window(), launch_window()
    for driver in (first, second):
        driver.select_row("Ada")
    first.type_text(first.panel.review.note, "Fever")
    second.type_text(second.panel.review.note, "Wheeze")
    assert first.close() and second.close()
    driver = launch_window()
    driver.select_row("Ada")
    assert "Fever" in driver.visit.note and "Wheeze" in driver.visit.note


def test_delete_all_leaves_no_patient_data(launch_window, create_film, data_directory, tmp_path):
    (directory := tmp_path / "Uniquename").mkdir()
    film_path = shutil.copy(create_film(name="Uniquename"), directory)
    driver = launch_window()
    driver.press("Ctrl+O", answers=[directory / film_path])
    driver.press("Ctrl+S", answers=[directory / "report.pdf"])
    driver.press("Ctrl+Shift+D", answers=["Delete all"])
    assert driver.close()
    for path in data_directory.rglob("*"):
        assert not path.is_file() or b"Uniquename" not in path.read_bytes(), path
    qt_settings = QSettings(QSettings.Scope.UserScope, "QtProject")
    assert qt_settings.allKeys()
    assert "Uniquename" not in str([qt_settings.value(key) for key in qt_settings.allKeys()])
