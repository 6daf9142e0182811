"""Vital signs, age, review, test results and keyboard handling."""

from datetime import date, timedelta
from functools import partial
from threading import Event

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from support.visits import create_visit
from support.window_driver import click_button, find_field

from covidnet_gui.domain.observations import (
    Conclusion,
    DangerSign,
    LabResult,
    LabTest,
    Symptom,
    VitalSigns,
)
from covidnet_gui.domain.patient import Sex
from covidnet_gui.messages.verdict import Urgency
from covidnet_gui.services.task_runner import Pool


def test_low_oxygen_is_an_emergency_with_a_normal_film(driver, create_film):
    driver.drop(create_film("normal"))
    driver.type_text(driver.panel.vital_signs.spo2, "88")
    assert driver.headline.startswith("Emergency") and "Emergency" in driver.rows[0]
    assert driver.window.banner.urgency == Urgency.EMERGENCY
    assert "No pneumonia" in driver.window.banner.model_result.text()


def test_visit_with_only_typed_data_is_saved(launch_window):
    driver = launch_window()
    form = driver.panel.vital_signs
    driver.type_text(driver.panel.patient.name, "Ada Obi")
    driver.type_text(form.temperature, "38,5")
    driver.type_text(form.respiratory_rate, "22")
    driver.click_menu_item(form.danger_signs.options[DangerSign.CONVULSIONS])
    driver.click_menu_item(form.symptoms.options[Symptom.NIGHT_SWEATS])
    driver.panel.patient.sex.setFocus()
    driver.press("Down")
    assert driver.close()
    driver = launch_window()
    driver.select_row("Ada Obi")
    expected = VitalSigns(None, 22, 38.5, (DangerSign.CONVULSIONS,), (Symptom.NIGHT_SWEATS,))
    assert driver.visit.vital_signs == expected and driver.visit.patient.sex == Sex.FEMALE
    assert driver.panel.vital_signs.temperature.text() == "38.5"


@pytest.mark.parametrize(
    ("field_name", "valid_text", "invalid_text"),
    [
        ("spo2", "95", "101"),
        ("spo2", "85", "950"),
        ("respiratory_rate", "20", "20.5"),
        ("temperature", "37", "98.6"),
        ("temperature", "37", "nan"),
    ],
)
def test_impossible_value_is_rejected_at_the_field(driver, field_name, valid_text, invalid_text):
    form = driver.panel.vital_signs
    field = getattr(form, field_name)
    driver.replace_text(field, valid_text)
    expected = driver.visit.vital_signs
    driver.replace_text(field, invalid_text)
    assert driver.visit.vital_signs == expected and field.text() == valid_text
    assert form.error_label.isVisible() and invalid_text in form.error_label.text()
    driver.replace_text(field, valid_text)
    assert not form.error_label.isVisible()


@pytest.mark.parametrize(
    ("step_count", "expected"), [(0, "3 years"), (1, "3 months"), (2, "3 days")]
)
def test_age_in_each_unit(driver, step_count, expected):
    form = driver.panel.patient
    driver.type_text(form.age, "3")
    form.age_unit.setFocus()
    for _ in range(step_count):
        driver.press("Down")
    assert expected in driver.window.toolbar.demographics.text()
    driver.press("Ctrl+N")
    driver.select_row("Unnamed")
    assert f"{form.age.text()} {form.age_unit.currentText()}" == expected


def test_birth_date_selects_the_breathing_limit(driver):
    form = driver.panel.patient
    driver.replace_text(form.birth_date, str(date.today() + timedelta(1)))
    assert driver.visit.patient.birth_date is None and form.error_label.isVisible()
    driver.replace_text(form.birth_date, str(date.today() - timedelta(160)))
    assert "5 months" in driver.window.toolbar.demographics.text()
    assert (form.age.placeholderText(), form.age_unit.currentText()) == ("5", "months")
    driver.replace_text(driver.panel.vital_signs.respiratory_rate, "49")
    assert not driver.headline.startswith(("See soon", "Emergency"))
    driver.replace_text(driver.panel.vital_signs.respiratory_rate, "50")
    assert driver.headline.startswith("See soon")


def test_conclusion_heads_the_banner_and_can_be_undone(driver, create_film):
    driver.drop(create_film("normal"))
    driver.press("Ctrl+Shift+G")
    driver.click_menu_item(driver.panel.review.conclusion_options[Conclusion.TUBERCULOSIS])
    assert "tuberculosis" in driver.headline.lower() and "tuberculosis" in driver.rows[0].lower()
    assert "No pneumonia" in driver.window.banner.model_result.text()
    driver.click(driver.window.toast.undo_button)
    assert driver.visit.review is None and driver.panel.review.conclusion.text() == "Not reviewed"


def test_test_result_and_referral_are_recorded(driver, create_film):
    def enter_destination(dialog):
        find_field(dialog, "Referred to").setText("District hospital")
        click_button(dialog, "Save")

    driver.drop(create_film("abnormal"))
    form = driver.panel.follow_up
    for is_positive in (False, True):
        driver.click_menu_item(form.lab_options[LabResult(LabTest.XPERT, is_positive)])
    driver.click_menu_item(driver.actions.record_referral, answers=[enter_destination])
    assert driver.visit.lab_results == (LabResult(LabTest.XPERT, True),)
    assert driver.visit.referral.destination == "District hospital"
    assert "positive" in form.details.text() and "District hospital" in form.details.text()


def test_wheel_changes_no_value(driver, create_film):
    driver.drop(create_film())
    visit, patient_form = driver.visit, driver.panel.patient
    for widget in (driver.panel.review.conclusion, patient_form.sex, patient_form.age_unit):
        widget.setFocus()
        driver.turn_wheel(widget, -2)
    assert driver.visit == visit and patient_form.age_unit.currentIndex() == 0


def test_letters_after_a_wheel_zoom_change_the_view(driver, create_film):
    driver.drop(create_film())
    driver.type_text(driver.panel.patient.name, "Ada")
    driver.turn_wheel(driver.window.xray_panel.view, 1)
    for key in "MHI":
        driver.press(key)
    actions = driver.actions
    assert driver.visit.patient.name == "Ada" and actions.invert.isChecked()
    assert not actions.show_marks.isChecked() and not actions.show_film_heatmap.isChecked()


def test_wheel_zoom_keeps_the_point_under_the_pointer(driver, create_film):
    driver.drop(create_film("abnormal"))
    view = driver.window.xray_panel.view
    before = view.get_film_rect()
    point = (before.topLeft() + QPointF(before.width(), before.height()) / 4).toPoint()
    driver.turn_wheel(view, 10, point)
    after = view.get_film_rect()
    assert after.width() > 2 * before.width()
    assert (point.x() - after.left()) / after.width() == pytest.approx(0.25, abs=0.01)
    assert (point.y() - after.top()) / after.height() == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("shortcut", ["Ctrl+G", "Ctrl+Shift+G"])
def test_review_shortcut_after_a_search_acts_on_the_match(launch_window, store_visits, shortcut):
    store_visits(create_visit(name="Ada"), create_visit(name="Bea"))
    driver = launch_window()
    driver.select_row("Ada")
    is_storage_free = Event()
    driver.workspace.runner.submit(Pool.STORAGE, partial(is_storage_free.wait, 90), repr, repr)
    driver.press("Ctrl+F", wait=False)
    driver.type_text(driver.window.worklist.filters.search, "Bea", wait=False)
    driver.press("Return", wait=False)
    driver.press(shortcut, wait=False)
    is_storage_free.set()
    driver.wait_until_idle()
    if shortcut == "Ctrl+Shift+G":
        assert driver.panel.review.conclusion.menu().isVisible()
        driver.click_menu_item(driver.panel.review.conclusion_options[Conclusion.NORMAL])
    assert driver.visit.patient.name == "Bea" and driver.visit.review
    driver.replace_text(driver.window.worklist.filters.search, "")
    driver.select_row("Ada")
    assert driver.visit.review is None


@pytest.mark.parametrize(("search", "is_reviewed"), [("Ada", True), ("Nobody", False)])
def test_review_shortcut_needs_a_match(launch_window, store_visits, search, is_reviewed):
    store_visits(create_visit(name="Ada"))
    driver = launch_window()
    driver.select_row("Ada")
    is_storage_free = Event()
    driver.workspace.runner.submit(Pool.STORAGE, partial(is_storage_free.wait, 90), repr, repr)
    driver.type_text(driver.window.worklist.filters.search, search, wait=False)
    driver.press("Return", wait=False)
    driver.press("Ctrl+G", wait=False)
    is_storage_free.set()
    driver.wait_until_idle()
    assert bool(driver.visit.review) == is_reviewed


def test_vital_signs_typed_with_their_units_count_at_once(driver):
    form = driver.panel.vital_signs
    driver.type_text(form.spo2, "88%")
    assert driver.headline.startswith("Emergency")
    driver.replace_text(form.respiratory_rate, "24 /min")
    driver.replace_text(form.temperature, "38,5C")
    assert driver.visit.vital_signs == VitalSigns(88, 24, 38.5)
    assert form.spo2.text() == "88" and not form.error_label.isVisible()


def test_invalid_text_is_outlined_before_the_field_is_left(driver):
    field = driver.panel.vital_signs.spo2
    driver.type_text(field, "88x")
    assert field.hasFocus() and field.property("invalid")
    driver.press("Backspace")
    assert not field.property("invalid") and driver.visit.vital_signs.spo2_percent == 88


def test_each_rejected_field_keeps_its_message(driver):
    form = driver.panel.vital_signs
    driver.replace_text(form.spo2, "880")
    driver.replace_text(form.temperature, "98.6")
    assert "880" in form.error_label.text() and "98.6" in form.error_label.text()
    driver.replace_text(form.temperature, "37")
    assert form.error_label.isVisible() and "880" in form.error_label.text()
    assert "98.6" not in form.error_label.text()
    driver.press("Ctrl+N")
    assert not form.error_label.isVisible() and not form.spo2.property("invalid")


def test_letters_choose_the_sex_and_age_unit_and_leave_the_marks(driver, create_film):
    driver.drop(create_film("abnormal"))
    form = driver.panel.patient
    driver.replace_text(form.age, "3")
    driver.press("M")
    assert driver.visit.age_years == 0.25 and driver.actions.show_marks.isChecked()
    form.sex.setFocus()
    driver.press("M")
    assert driver.visit.patient.sex == Sex.MALE and driver.actions.show_marks.isChecked()
    driver.press("Ctrl+G")
    assert driver.visit.review


def test_dialog_starts_in_its_first_field(driver, create_film):
    def type_destination(dialog):
        QTest.keyClicks(dialog.focusWidget(), "District hospital")
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)

    driver.drop(create_film())
    driver.click_menu_item(driver.actions.record_referral, answers=[type_destination])
    assert driver.visit.referral.destination == "District hospital"
