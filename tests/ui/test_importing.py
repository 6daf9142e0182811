"""Files reach the patient whom the user chose, and none is lost."""

import shutil
from datetime import timedelta
from functools import partial
from threading import Event

import pytest
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication
from support.paths import SELF_TEST_DIRECTORY
from support.visits import create_visit

from covidnet_gui.common import resources
from covidnet_gui.domain.observations import Conclusion, Review
from covidnet_gui.domain.visit import get_current_time
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.task_runner import Pool

TONE = SELF_TEST_DIRECTORY / "tone.wav"
YESTERDAY = get_current_time() - timedelta(days=1)


def test_film_and_cough_form_one_visit(driver, create_film):
    driver.drop(TONE, create_film("covid", "Ada"))
    assert "COVID-19" in driver.headline and len(driver.rows) == 1
    assert driver.window.xray_panel.is_showing_film and driver.panel.cough.view.isVisible()
    assert driver.window.toolbar.name.text() == driver.panel.patient.name.text() == "Ada"


def test_new_patient_shows_nothing_of_the_previous_one(driver, create_film):
    driver.drop(TONE)
    assert driver.headline.startswith("Cough only") and not driver.window.xray_panel.is_showing_film
    driver.type_text(driver.panel.review.note, "Fever")
    driver.type_text(driver.panel.vital_signs.spo2, "85")
    driver.drop(create_film("normal"), answers=["New patient"])
    assert not driver.panel.cough.view.isVisible() and not driver.panel.review.note.toPlainText()
    assert not driver.panel.vital_signs.spo2.text() and driver.headline.startswith("No pneumonia")


def test_cancel_changes_nothing(driver, create_film):
    driver.drop(create_film())
    visit = driver.visit
    driver.drop(TONE, answers=["Cancel"])
    assert driver.visit == visit and len(driver.rows) == 1


def test_file_goes_to_the_patient_named_in_the_question(launch_window, store_visits):
    store_visits(create_visit(name="Ada", cough=None), create_visit(name="Bea", cough=None))
    driver = launch_window()
    driver.select_row("Ada")
    is_storage_free = Event()
    driver.workspace.runner.submit(Pool.STORAGE, partial(is_storage_free.wait, 90), repr, repr)
    driver.select_row("Bea", wait=False)

    def answer_once_loaded(dialog):
        is_storage_free.set()
        driver.wait_until(lambda: driver.visit.patient.name == "Bea")
        next(button for button in dialog.buttons() if button.text() == "This patient").click()

    driver.drop(TONE, answers=[answer_once_loaded])
    assert "Ada" in driver.questions[0]
    assert driver.visit.patient.name == "Ada" and driver.visit.recordings
    driver.select_row("Bea")
    assert not driver.visit.recordings


def test_film_on_an_earlier_visit_starts_a_clean_one(launch_window, store_visits, create_film):
    store_visits(create_visit(name="Ada", note="Old note", created_at=YESTERDAY))
    driver = launch_window()
    driver.select_row("Ada")
    driver.drop(create_film("normal"), answers=["This patient"])
    assert driver.panel.patient.name.text() == "Ada" and len(driver.rows) == 2
    assert not driver.panel.review.note.toPlainText() and not driver.panel.cough.view.isVisible()
    assert driver.window.toolbar.earlier_visits.text() == "1 earlier visit"


def test_replaced_cough_stays_in_its_visit(launch_window, store_visits):
    visit = create_visit(name="Ada", created_at=YESTERDAY, review=Review(Conclusion.AGREE))
    store_visits(visit)
    driver = launch_window()
    driver.select_row("Ada")
    driver.drop(TONE, answers=["This patient"])
    assert len(driver.rows) == 1 and driver.visit.key == visit.key
    assert driver.visit.created_at == YESTERDAY and driver.visit.cough_result.file == str(TONE)


def test_second_film_during_the_first_analysis_keeps_both(driver, create_film):
    may_finish = driver.workspace.analyzer.may_finish
    may_finish.clear()
    driver.drop(create_film("covid"), wait=False)
    driver.wait_until(lambda: driver.headline == "Reading…")
    assert not driver.actions.save_report.isEnabled()
    driver.drop(create_film("normal"), answers=["This patient"], wait=False)
    may_finish.set()
    driver.wait_until_idle()
    panel = driver.window.xray_panel
    assert "typical of COVID-19" in driver.headline and panel.film_selector.count() == 2
    assert panel.view.analysis.result.outcome == "covid"
    panel.film_selector.setFocus()
    driver.press("Down" if panel.film_selector.currentIndex() == 0 else "Up")
    assert panel.view.analysis.result.outcome == "normal"


def test_late_result_goes_to_its_own_visit(driver, create_film):
    driver.workspace.analyzer.may_finish.clear()
    driver.drop(create_film("covid", "Ada"), wait=False)
    driver.wait_until(lambda: driver.visit.patient.name)
    driver.press("Ctrl+N", wait=False)
    driver.workspace.analyzer.may_finish.set()
    driver.wait_until_idle()
    assert driver.visit.is_blank and not driver.window.xray_panel.is_showing_film
    assert "Ada" in driver.rows[0] and "COVID-19" in driver.rows[0]


@pytest.mark.parametrize(("answer", "film_counts"), [("Same person", 2), ("Cancel", 1)])
def test_conflicting_film_asks_and_names_both(driver, create_film, answer, film_counts):
    driver.drop(create_film("normal", "Ada", "7"))
    driver.drop(create_film("covid", "Bea", "7"), answers=["This patient", answer])
    assert "Ada" in driver.questions[1] and "Bea" in driver.questions[1]
    assert len(driver.visit.films) == film_counts and len(driver.rows) == 1


def test_shared_id_is_flagged_until_resolved(driver, create_film):
    driver.drop(create_film("normal", "Ada", "7"))
    driver.drop(create_film("covid", "Bea", "7"), answers=["This patient", "Two people"])
    assert len(driver.rows) == 2 and all("Check identity" in row for row in driver.rows)
    assert "Ada" in driver.panel.patient.conflict_label.text()
    driver.click(driver.panel.patient.resolve_button, answers=["Two people"])
    assert not any("Check identity" in row for row in driver.rows)


def test_corrected_id_is_flagged_until_resolved(driver, create_film):
    driver.drop(create_film("normal", "Ada", "7"))
    driver.replace_text(driver.panel.patient.patient_id, "8")
    text = driver.panel.patient.conflict_label.text()
    assert "ID 7" in text and "ID 8" in text and "Check identity" in driver.rows[0]
    driver.click(driver.panel.patient.resolve_button, answers=["Same person"])
    assert "Check identity" not in driver.rows[0]


@pytest.mark.parametrize("first_part", ["", "Typed "])
def test_typed_name_is_not_joined_with_the_films_name(driver, create_film, first_part):
    is_input_free = Event()
    driver.workspace.runner.submit(Pool.FILE_INPUT, partial(is_input_free.wait, 90), repr, repr)
    driver.drop(create_film("normal", "Tagged"), wait=False)
    driver.type_text(driver.panel.patient.name, first_part, wait=False)
    is_input_free.set()
    with driver.expect_dialogs(["Same person"] if first_part else []):
        pass
    driver.type_text(driver.panel.patient.name, "Name")
    assert driver.panel.patient.name.text() == driver.visit.patient.name == f"{first_part}Name"


def test_view_key_after_a_drop_is_not_typed_into_the_id(driver, create_film):
    driver.press("Ctrl+N")
    driver.drop(create_film("covid", "Ada", "7"))
    driver.press("M")
    assert driver.visit.patient.patient_id == "7" and not driver.actions.show_marks.isChecked()


def test_two_anonymous_refused_films_give_two_rows(driver, create_film):
    paths = [create_film("unsuitable", "ANONYMOUS", StudyInstanceUID=f"1.2.{n}") for n in (1, 2)]
    driver.drop(paths[0].parent)
    assert len(driver.rows) == 2 and driver.window.worklist.import_summary.isVisible()


def test_same_film_twice_opens_the_first_visit(driver, create_film):
    driver.drop(path := create_film("covid", "Ada"))
    driver.press("Ctrl+N")
    driver.press("Ctrl+O", answers=[path])
    assert len(driver.rows) == 1 and driver.visit.patient.name == "Ada"
    assert "already stored" in driver.window.toast.label.text()


def test_escape_stops_a_directory_import(driver, create_film):
    paths = [create_film() for _ in range(20)]
    driver.workspace.analyzer.may_finish.clear()
    driver.drop(paths[0].parent, wait=False)
    driver.wait_until(lambda: driver.window.worklist.progress_bar.maximum() == len(paths))
    driver.press("Esc", wait=False)
    driver.workspace.analyzer.may_finish.set()
    driver.wait_until_idle()
    assert driver.window.worklist.import_summary.text().startswith("Stopped")
    assert len(driver.rows) < len(paths)


def test_pasted_image_is_analyzed(launch_window):
    driver = launch_window(Analyzer())
    QApplication.clipboard().setImage(QImage(str(SELF_TEST_DIRECTORY / "ramp.png")))
    driver.press("Ctrl+N")  # puts the focus in the id field
    driver.press("Ctrl+V")
    QApplication.clipboard().clear()
    assert driver.visit.primary_film.analysis.pixels.shape == (32, 32)
    assert driver.headline.startswith("No result")


def test_damaged_cough_leaves_the_film(launch_window, abnormal_film_path, tmp_path):
    (tmp_path / "cut.m4a").write_bytes((SELF_TEST_DIRECTORY / "tone.m4a").read_bytes()[:200])
    driver = launch_window(Analyzer())
    driver.drop(abnormal_film_path)
    headline = driver.headline
    driver.drop(tmp_path / "cut.m4a", answers=["This patient"])
    assert driver.headline == headline and driver.panel.cough.detail.isVisible()


def test_damaged_model_says_to_reinstall(launch_window, abnormal_film_path, tmp_path, monkeypatch):
    shutil.copy(resources.MODEL_DIRECTORY / "models.json", tmp_path)
    for path in resources.MODEL_DIRECTORY.glob("*.tflite"):
        (tmp_path / path.name).write_bytes(b"damaged")
    monkeypatch.setattr(resources, "MODEL_DIRECTORY", tmp_path)
    driver = launch_window(Analyzer())
    driver.drop(abnormal_film_path)
    banner = driver.window.banner
    text = " ".join(label.text() for label in (banner.headline, banner.advice, banner.xray))
    assert driver.headline.startswith("No result")
    assert "install" in text.lower() and "another copy" not in text


def test_closing_does_not_wait_for_an_analysis(launch_window):
    driver = launch_window()
    driver.workspace.analyzer.may_finish.clear()
    driver.drop(TONE, wait=False)
    driver.wait_until(lambda: driver.visit.pending_files)
    assert driver.close()
    (row,) = launch_window().rows
    assert "Cough only" in row


def test_list_withholds_an_earlier_result_while_a_film_is_read(driver, create_film):
    driver.drop(create_film("normal"))
    driver.workspace.analyzer.may_finish.clear()
    driver.drop(create_film("covid"), answers=["This patient"], wait=False)
    driver.wait_until(lambda: driver.workspace.worklist.rows[0].visit.pending_files)
    assert "Reading…" in driver.rows[0] and "No pneumonia" not in driver.rows[0]
