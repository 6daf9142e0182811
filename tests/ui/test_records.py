"""The worklist, earlier visits, repairs, reports and the monthly count."""

import csv
from datetime import date, timedelta
from zipfile import ZipFile

import pytest
from pypdf import PdfReader
from PySide6.QtTest import QAbstractItemModelTester
from support.paths import SELF_TEST_DIRECTORY
from support.visits import create_visit
from support.window_driver import click_button, find_field

from covidnet_gui.domain.observations import Conclusion, Review, VitalSigns
from covidnet_gui.domain.visit import get_current_time
from covidnet_gui.services.worklist import PAGE_SIZE
from covidnet_gui.ui.dialogs.monthly_count import MonthlyCountDialog

LAST_MONTH = get_current_time() - timedelta(days=40)


@pytest.fixture
def clinic(launch_window, store_visits):
    """A window on three visits of today and one of 40 days ago."""
    store_visits(
        create_visit("normal", name="Ada", patient_id="A1", review=Review(Conclusion.AGREE)),
        create_visit("covid", name="Bea", patient_id="B2"),
        create_visit("normal", name="Cy", vital_signs=VitalSigns(spo2_percent=80)),
        create_visit("pneumonia", name="Dee", patient_id="D4", created_at=LAST_MONTH),
    )
    return launch_window()


def read_pdf_text(path):
    return " ".join(word for page in PdfReader(path).pages for word in page.extract_text().split())


def get_names(driver):
    return [row.split()[0].rstrip(",") for row in driver.rows]


def choose_patient(driver, text, button_text):
    def answer(dialog):
        patients = dialog.patient_list
        driver.wait_until(patients.count)
        labels = [patients.item(row).text() for row in range(patients.count())]
        patients.setCurrentRow(next(row for row, label in enumerate(labels) if text in label))
        click_button(dialog, button_text)

    return answer


def test_worklist_has_day_headings_scores_and_urgent_rows_first(clinic):
    model = clinic.window.worklist.model
    QAbstractItemModelTester(model, QAbstractItemModelTester.FailureReportingMode.Fatal)
    texts = [model.index(row).data() for row in range(model.rowCount())]
    assert texts[0] == "Today" and str(LAST_MONTH.year) in texts[4] and texts[2].endswith("90%")
    assert get_names(clinic) == ["Cy", "Bea", "Ada", "Dee"]


@pytest.mark.parametrize(
    ("box_name", "text", "expected"),
    [
        ("priority", "Emergency", ["Cy"]),
        ("finding", "Pneumonia pattern", ["Dee"]),
        ("period", "Last 30 days", ["Cy", "Bea", "Ada"]),
    ],
)
def test_filters_narrow_the_list_until_hidden(clinic, box_name, text, expected):
    filters = clinic.window.worklist.filters
    clinic.click(filters.toggle_button)
    box = getattr(filters, box_name)
    box.setFocus()
    for _ in range(box.findText(text)):
        clinic.press("Down")
    assert get_names(clinic) == expected
    clinic.click(filters.toggle_button)
    assert len(clinic.rows) == 4


def test_unreviewed_filter_and_empty_result(clinic):
    worklist = clinic.window.worklist
    clinic.click(worklist.filters.toggle_button)
    worklist.filters.unreviewed.setFocus()
    clinic.press("Space")
    assert get_names(clinic) == ["Cy", "Bea", "Dee"] and not worklist.empty_label.isVisible()
    clinic.type_text(worklist.filters.search, "Ada")
    assert worklist.empty_label.isVisible() and "No visit matches" in worklist.empty_label.text()


def test_selection_follows_a_row_that_moves(clinic):
    clinic.select_row("Ada")
    clinic.type_text(clinic.panel.vital_signs.spo2, "70")
    assert get_names(clinic).index("Ada") < get_names(clinic).index("Bea")
    (index,) = clinic.window.worklist.view.selectedIndexes()
    assert "Ada" in index.data() and clinic.visit.patient.name == "Ada"


def test_arrow_keys_skip_day_headings(clinic):
    clinic.select_row("Ada")
    clinic.press("Down")
    assert clinic.visit.patient.name == "Dee"


def test_scrolling_fetches_the_next_page(launch_window, store_visits):
    store_visits(*(create_visit(None, None, name=f"P{n}") for n in range(2 * PAGE_SIZE + 5)))
    driver = launch_window()
    assert len(driver.rows) == PAGE_SIZE
    scroll_bar = driver.window.worklist.view.verticalScrollBar()
    scroll_bar.setValue(position := scroll_bar.maximum())
    driver.wait_until_idle()
    assert len(driver.rows) == 2 * PAGE_SIZE and scroll_bar.value() == position


def test_new_visit_is_scrolled_into_view(launch_window, store_visits, create_film):
    store_visits(*(create_visit("covid", None, size=16) for _ in range(20)))
    driver = launch_window()
    driver.drop(create_film("normal", "Ada"))
    view = driver.window.worklist.view
    assert "Ada" in view.currentIndex().data() and "Ada" in driver.rows[-1]
    assert view.viewport().rect().contains(view.visualRect(view.currentIndex()))


def test_typed_id_offers_earlier_visits_and_compare(clinic, create_film, tmp_path):
    button, panel = clinic.window.toolbar.earlier_visits, clinic.window.xray_panel
    clinic.type_text(clinic.panel.patient.patient_id, "D4")
    assert button.isVisible() and button.text() == "1 earlier visit"
    clinic.drop(create_film("abnormal"))
    clinic.click(clinic.window.toolbar.buttons[clinic.actions.compare])
    assert panel.is_comparing
    outcomes = [view.analysis.result.outcome for view in panel.comparison.views]
    assert outcomes == ["pneumonia", "abnormal"]
    clinic.press("Ctrl+S", answers=[tmp_path / "report.pdf"])
    text = read_pdf_text(tmp_path / "report.pdf")
    assert str(LAST_MONTH.date()) in text
    clinic.select_row("Bea")
    assert not panel.is_comparing and clinic.panel.isVisible()


def test_visit_joins_the_record_of_the_typed_id(clinic):
    clinic.type_text(clinic.panel.patient.patient_id, "D4")
    menu = clinic.window.toolbar.earlier_visits.menu()
    menu.popup(clinic.window.pos())
    clinic.click_menu_item(menu.actions()[-1])
    assert clinic.panel.patient.name.text() == "Dee"


def test_remove_file_and_undo(clinic):
    clinic.select_row("Bea")
    clinic.click_menu_item(clinic.actions.remove_file, answers=["Remove"])
    assert not clinic.window.xray_panel.is_showing_film and clinic.headline.startswith("Cough only")
    clinic.press("Ctrl+Z")
    assert clinic.window.xray_panel.is_showing_film and "COVID-19" in clinic.headline


@pytest.mark.parametrize(
    ("action_name", "button_text", "expected"),
    [
        ("move_file", "Move", ["Ada", "Bea", "Cy", "Dee", "Dee"]),
        ("split_patient", "Move", ["Ada", "Cy", "Dee", "Dee"]),
        ("merge_patients", "Merge", ["Ada", "Cy", "Dee", "Dee"]),
    ],
)
def test_repair_and_undo(clinic, action_name, button_text, expected):
    rows = clinic.rows
    clinic.select_row("Bea")
    answer = choose_patient(clinic, "Dee", button_text)
    clinic.click_menu_item(getattr(clinic.actions, action_name), answers=[answer])
    assert sorted(get_names(clinic)) == expected
    clinic.click_menu_item(clinic.actions.undo)
    assert clinic.rows == rows


def test_deletion_names_the_visit(clinic):
    clinic.select_row("Dee")
    clinic.press("Ctrl+D", answers=["Delete"])
    assert "Dee" in clinic.questions[0] and str(LAST_MONTH.date()) in clinic.questions[0]
    assert "Dee" not in get_names(clinic) and clinic.visit.is_blank and not clinic.messages


def test_report_has_the_clinics_names(clinic, tmp_path):
    def enter_names(dialog):
        find_field(dialog, "Clinic").setText("Hill Clinic")
        find_field(dialog, "Clinician").setText("Dr Test")
        click_button(dialog, "Save")

    clinic.click_menu_item(clinic.actions.edit_clinic, answers=[enter_names])
    clinic.select_row("Bea")
    clinic.press("Ctrl+S", answers=[tmp_path / "report.pdf"])
    text = read_pdf_text(tmp_path / "report.pdf")
    assert all(name in text for name in ("Hill Clinic", "Dr Test", "Bea"))


def test_print_sends_the_report_to_the_printer(clinic, tmp_path):
    def print_to_file(dialog):
        dialog.printer().setOutputFileName(str(tmp_path / "printed.pdf"))
        dialog.done(1)

    clinic.select_row("Bea")
    clinic.press("Ctrl+P", answers=[print_to_file])
    assert "Bea" in PdfReader(tmp_path / "printed.pdf").pages[0].extract_text()


@pytest.mark.parametrize("should_deidentify", [False, True])
def test_referral_package(driver, create_film, tmp_path, should_deidentify):
    def choose_options(dialog):
        if should_deidentify:
            click_button(dialog, "Remove the patient's identity")
        click_button(dialog, "Continue")

    driver.drop(
        film_path := create_film("abnormal", "Uniquename"), SELF_TEST_DIRECTORY / "tone.wav"
    )
    driver.press("Ctrl+Shift+S", answers=[choose_options, tmp_path / "package.zip"])
    with ZipFile(tmp_path / "package.zip") as package:
        assert any(name.endswith(".pdf") for name in package.namelist())
        (film,) = (package.read(name) for name in package.namelist() if name.endswith(".dcm"))
    assert (b"Uniquename" in film) == (film == film_path.read_bytes()) == (not should_deidentify)


def test_export_follows_the_search(clinic, tmp_path):
    clinic.type_text(clinic.window.worklist.filters.search, "Bea")
    clinic.press("Ctrl+E", answers=[tmp_path / "list.csv"])
    with (tmp_path / "list.csv").open(encoding="utf-8-sig") as file:
        assert [row["patient_name"] for row in csv.DictReader(file)] == ["Bea"]


def test_monthly_count_has_a_table_and_a_chart(clinic, tmp_path):
    def inspect(dialog):
        assert isinstance(dialog, MonthlyCountDialog)
        clinic.wait_until(dialog.table.topLevelItemCount)
        assert dialog.total_label.text() == "3 visits"
        counts = {label: count for label, count in dialog.chart.bars if count}
        assert counts == {"No pneumonia found": 2, "COVID-19 pattern": 1}
        assert not dialog.grab().isNull()
        dialog.show_month(LAST_MONTH.date())
        clinic.wait_until(lambda: dialog.total_label.text() == "1 visit")
        click_button(dialog, "Save as CSV…")
        clinic.wait_until(dialog.status_label.text)
        click_button(dialog, "Close")

    clinic.press("Ctrl+M", answers=[inspect, tmp_path / "count.csv"])
    text = (tmp_path / "count.csv").read_text(encoding="utf-8-sig")
    assert "pneumonia" in text and "Dee" not in text


def test_period_filter_follows_the_date(driver, monkeypatch):
    class Tomorrow(date):
        @classmethod
        def today(cls):
            return date.today() + timedelta(days=1)

    panel = driver.window.worklist
    panel.filters.period.setCurrentText("Today")
    monkeypatch.setattr("covidnet_gui.ui.worklist.filters.date", Tomorrow)
    panel.date_timer.timeout.emit()
    assert driver.window.services.workspace.worklist.query.start_date == Tomorrow.today()


def test_undo_asks_before_it_changes_a_review_that_is_not_on_screen(clinic):
    clinic.select_row("Bea")
    clinic.press("Ctrl+G")
    clinic.select_row("Ada")
    clinic.press("Ctrl+Z", answers=["Cancel"])
    assert "Bea (ID B2)" in clinic.questions[-1]
    assert "agreed" in next(row for row in clinic.rows if "Bea" in row)
    clinic.press("Ctrl+Z", answers=["Undo the review"])
    assert "agreed" not in next(row for row in clinic.rows if "Bea" in row)
    assert clinic.visit.patient.name == "Ada" and clinic.visit.review


def test_undo_passes_the_review_of_a_deleted_visit(clinic):
    clinic.select_row("Bea")
    clinic.press("Ctrl+G")
    clinic.press("Ctrl+D", answers=["Delete"])
    clinic.press("Ctrl+Z")
    assert "deleted" in clinic.messages[-1] and not clinic.actions.undo.isEnabled()
