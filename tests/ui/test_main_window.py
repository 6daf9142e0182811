"""Layout, shortcuts, language, and the whole workflow with the real models."""

import csv
import gettext
import shutil
from itertools import cycle, islice

import pytest
from pypdf import PdfReader
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QListView, QPlainTextEdit, QTextBrowser
from support.commands import start_python
from support.dicom_files import write_dicom
from support.paths import SELF_TEST_DIRECTORY
from support.visits import create_visit

from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.messages import translation
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.xray.loader import load_radiograph

TONE = SELF_TEST_DIRECTORY / "tone.wav"
RELEASE_1_SHORTCUTS = {
    "Ctrl+O": "open_xray",
    "Ctrl+U": "open_cough",
    "Ctrl+Shift+O": "open_directory",
    "Ctrl+V": "paste",
    "Ctrl+Shift+P": "pair_by_name",
    "Esc": "cancel_import",
    "Ctrl+S": "save_report",
    "Ctrl+P": "print_report",
    "Ctrl+Q": "quit",
    "Ctrl+N": "new_visit",
    "Ctrl+G": "agree",
    "Ctrl+Shift+G": "overrule",
    "Ctrl+F": "search",
    "Ctrl+E": "export_list",
    "Ctrl+Shift+K": "keep_visits",
    "Ctrl+B": "back_up",
    "Ctrl+Shift+B": "restore",
    "Ctrl+D": "delete_visit",
    "Ctrl+Shift+D": "delete_all",
    "M": "show_marks",
    "H": "show_film_heatmap",
    "I": "invert",
    "+": "zoom_in",
    "-": "zoom_out",
    "F": "fit_to_view",
    "B": "brighten",
    "Shift+B": "darken",
    "C": "increase_contrast",
    "Shift+C": "decrease_contrast",
    "0": "reset_view",
    "Ctrl+T": "use_dark_theme",
    "Ctrl+R": "record",
    "P": "play",
    "Shift+H": "show_cough_heatmap",
    "F1": "show_guide",
    "Shift+F1": "show_about",
}


def pad_message(_translations, message):
    """Lengthen `message` by a third, as a translation may."""
    return message + "".join(islice(cycle(" encore"), len(message) // 3))


def test_shortcuts_of_release_1_are_kept_and_none_is_shared(driver):
    for keys, name in RELEASE_1_SHORTCUTS.items():
        assert getattr(driver.actions, name).shortcut().toString() == keys
    shortcuts = [
        keys.toString() for action in driver.window.actions() for keys in action.shortcuts()
    ]
    assert len(set(shortcuts)) == len(shortcuts)


def test_controls_have_accessible_names_and_icons(driver):
    for widget_type in (QLineEdit, QComboBox, QPlainTextEdit):
        assert all(widget.accessibleName() for widget in driver.window.findChildren(widget_type))
    assert driver.window.findChild(QListView, "worklist").accessibleName()
    assert not any(button.icon().isNull() for button in driver.window.toolbar.buttons.values())


def test_film_is_520_pixels_high_on_a_small_laptop(driver, create_film):
    """A screen of 1366 x 768 leaves about 700 rows below the title bar and above the task bar."""
    driver.resize(1366, 700)
    driver.drop(create_film("abnormal", "Ada"))
    assert driver.window.xray_panel.view.get_film_rect().height() >= 520
    assert driver.panel.cough.height() < 48
    assert driver.panel.verticalScrollBar().maximum() == 0


@pytest.mark.parametrize("language", ["en", "fr", "es", "pt", "padded"])
@pytest.mark.parametrize("size", [(1024, 540), (960, 480)], ids=["1024x600", "1920x1080@2"])
def test_window_fits_small_screens(launch_window, create_film, monkeypatch, language, size):
    if language == "padded":
        monkeypatch.setattr(gettext.NullTranslations, "gettext", pad_message)
        language = "en"
    driver = launch_window(language=language)
    driver.drop(create_film("abnormal", "Ada " * 15, "7"), TONE)
    driver.type_text(driver.panel.vital_signs.spo2, "80")
    driver.resize(*size)
    window, panel = driver.window, driver.panel
    assert window.size().toTuple() == size
    assert panel.widget().width() <= panel.viewport().width()
    assert window.banner.height() >= window.banner.heightForWidth(window.banner.width())
    menu_bar = window.menuBar()
    last_menu = menu_bar.actionGeometry(menu_bar.actions()[-1])
    assert last_menu.right() < menu_bar.cornerWidget().x()
    for widget in (window.banner, window.toolbar.name, *window.toolbar.buttons.values()):
        assert window.rect().contains(widget.mapTo(window, widget.rect().bottomRight()))


@pytest.mark.parametrize("command", ["accuracy", "dicom", "guide"])
def test_menus_open_their_dialogs(driver, command):
    action = {
        "accuracy": driver.actions.check_accuracy,
        "dicom": driver.window.dicom_node.settings_action,
        "guide": driver.actions.show_guide,
    }[command]
    driver.click_menu_item(action, answers=[] if command == "guide" else [QDialog.reject])
    if command == "guide":
        assert (
            "No result rules a disease out" in driver.window.findChild(QTextBrowser).toPlainText()
        )


def test_banner_shows_a_defect_of_the_film(launch_window, store_visits):
    notice = Notice(XrayCode.CROPPED_BASE)
    store_visits(create_visit("normal", name="Ada", xray_fields={"notes": (notice,)}))
    driver = launch_window()
    banner = driver.window.banner
    assert not banner.film_warning.isVisible()
    driver.select_row("Ada")
    assert banner.film_warning.isVisible() and format_notice(notice) in banner.film_warning.text()
    assert format_notice(notice) in banner.accessibleDescription()


def test_full_screen_gives_the_film_the_whole_width(driver, create_film):
    driver.drop(create_film())
    driver.press("F11")
    assert driver.window.isFullScreen() and not driver.panel.isVisible()
    assert driver.window.xray_panel.width() > 0.95 * driver.window.width()
    driver.press("M")
    assert not driver.actions.show_marks.isChecked()
    driver.click(driver.window.xray_panel.view)
    driver.press("Esc")
    assert not driver.window.isFullScreen() and driver.panel.isVisible()


def test_selecting_a_finding_shows_its_box(driver, create_film):
    driver.drop(create_film("abnormal"))
    view, buttons = driver.window.xray_panel.view, driver.panel.findings.buttons
    images = [view.grab().toImage()]
    driver.press("M")
    for name in ("tuberculosis", "opacity"):
        driver.click(buttons[name])
        images.append(view.grab().toImage())
    assert images[0] != images[1] != images[2] and driver.actions.show_marks.isChecked()
    assert [name for name, button in buttons.items() if button.isChecked()] == ["opacity"]


def test_view_keys_change_the_film_and_reset_restores_it(driver, create_film):
    driver.drop(create_film("abnormal"))
    view = driver.window.xray_panel.view
    driver.click(view, QPoint(2, 2))
    original = view.grab().toImage()
    for keys in ("+", "I"):
        driver.press(keys)
        assert view.grab().toImage() != original, keys
        driver.press("0")
        assert view.grab().toImage() == original, keys
    for keys in ("T", "B", "C", "H"):
        previous = view.grab().toImage()
        driver.press(keys)
        assert view.grab().toImage() != previous, keys


def test_hidden_marks_do_not_carry_over_to_the_next_film(driver, create_film):
    driver.drop(create_film())
    driver.press("M")
    driver.drop(create_film(), answers=["New patient"])
    assert driver.actions.show_marks.isChecked()


def test_language_menu_keeps_the_open_visit(launch_window, store_visits):
    store_visits(create_visit(name="Ada"))
    driver = launch_window()
    driver.select_row("Ada")
    driver.type_text(driver.panel.vital_signs.temperature, "38.5")
    french = next(action for action in driver.actions.languages.actions() if action.data() == "fr")
    driver.click_menu_item(french)
    assert translation.get_language() == "fr" and driver.window.xray_panel.is_showing_film
    assert driver.panel.vital_signs.temperature.text() == "38,5" and len(driver.rows) == 1
    assert driver.close()
    translation.set_language("en")
    launch_window(language=None)
    assert translation.get_language() == "fr"


FIRST_PAINT_SCRIPT = """
from covidnet_gui.ui.app import start_application
manager = start_application()
manager.window.repaint()
heavy_modules = {"numpy", "cv2", "pydicom", "ai_edge_litert", "av", "babel", "pynetdicom"}
print(sorted(heavy_modules & set(sys.modules)))
manager.window.close()
"""


def test_window_shows_before_heavy_libraries_are_imported():
    assert start_python(FIRST_PAINT_SCRIPT).communicate(timeout=90)[0] == "[]\n"


WORKFLOW_SCRIPT = """
from pathlib import Path
from PySide6.QtWidgets import QApplication
from support.window_driver import MainWindowDriver
from covidnet_gui.domain.observations import Conclusion
application = QApplication([])
data_directory, input_directory, report_path = map(Path, sys.argv[1:])
driver = MainWindowDriver(data_directory)
driver.drop(input_directory / "chest.dcm", input_directory / "tone.wav")
assert driver.visit.xray_result.regions and "zone" in driver.window.banner.xray.text()
driver.type_text(driver.panel.review.note, "Fever for three days")
driver.press("Ctrl+Shift+G")
driver.click_menu_item(driver.panel.review.conclusion_options[Conclusion.TUBERCULOSIS])
driver.press("Ctrl+S", answers=[report_path])
driver.drop(input_directory / "ramp.png", answers=["New patient"])
assert not driver.visit.note and driver.headline.startswith("No result")
driver.press("Ctrl+N")
driver.type_text(driver.panel.patient.name, "=Third")
print("ready", flush=True)
application.exec()
"""


def test_visits_persist_after_process_kill(
    launch_window, data_directory, tmp_path, abnormal_film_path
):
    (input_directory := tmp_path / "input").mkdir()
    pixels = load_radiograph(abnormal_film_path).pixels
    write_dicom(input_directory / "chest.dcm", pixels, PatientName="First^Ü")
    for name in ("tone.wav", "ramp.png"):
        shutil.copy(SELF_TEST_DIRECTORY / name, input_directory)
    process = start_python(
        WORKFLOW_SCRIPT, data_directory, input_directory, tmp_path / "report.pdf"
    )
    assert process.stdout.readline() == "ready\n"
    process.kill()
    process.communicate()
    shutil.rmtree(input_directory)
    assert "Fever" in "".join(
        page.extract_text() for page in PdfReader(tmp_path / "report.pdf").pages
    )

    driver = launch_window()
    driver.select_row("First Ü")
    assert driver.panel.review.note.toPlainText() == "Fever for three days"
    assert driver.window.xray_panel.is_showing_film and driver.panel.cough.view.isVisible()
    assert "Suspected tuberculosis" in driver.headline
    driver.press("Ctrl+E", answers=[tmp_path / "list.csv"])
    with (tmp_path / "list.csv").open(encoding="utf-8-sig") as file:
        assert {row["patient_name"] for row in csv.DictReader(file)} == {"First Ü", "", "'=Third"}
