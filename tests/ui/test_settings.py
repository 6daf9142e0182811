from covidnet_gui.ui.settings import Setting, Settings

RELEASE_1_SETTINGS = """[General]
dark=true
folder=/media/stick/Uniquename
keep=false
pair=true
"""


def test_stored_keys_are_stable():
    keys = {name: item.key for name, item in vars(Settings).items() if isinstance(item, Setting)}
    assert keys == {
        "is_dark": "dark",
        "should_keep_visits": "keep",
        "should_pair_by_name": "pair",
        "geometry": "geometry",
        "language": "language",
        "clinic_name": "clinic",
        "clinician_name": "clinician",
    }


def test_settings_of_release_1_load_without_the_directory(launch_window, data_directory):
    data_directory.mkdir()
    (data_directory / "settings.ini").write_text(RELEASE_1_SETTINGS)
    driver = launch_window()
    actions = driver.actions
    assert actions.use_dark_theme.isChecked() and actions.pair_by_name.isChecked()
    assert not actions.keep_visits.isChecked()
    assert driver.close()
    assert "Uniquename" not in (data_directory / "settings.ini").read_text()


def test_malformed_values_read_as_defaults(launch_window, data_directory):
    data_directory.mkdir()
    content = "[General]\nkeep=maybe\ngeometry=3\nclinic=@Size(1 2)\n"
    (data_directory / "settings.ini").write_text(content)
    settings = launch_window().manager.services.settings
    assert settings.should_keep_visits and settings.clinic_name == ""


def test_choices_persist(launch_window):
    driver = launch_window()
    driver.manager.services.settings.clinic_name = "@St. Mary's, Été"
    driver.press("Ctrl+T")
    driver.press("Ctrl+Shift+P")
    assert driver.close()
    driver = launch_window()
    assert driver.actions.use_dark_theme.isChecked() and driver.actions.pair_by_name.isChecked()
    assert driver.manager.services.settings.clinic_name == "@St. Mary's, Été"


def test_name_typed_into_the_file_keeps_its_comma(tmp_path):
    content = "[General]\nclinic=Sainte-Thérèse, Kaya\n"
    (tmp_path / "settings.ini").write_text(content, encoding="utf-8")
    assert Settings(tmp_path).clinic_name == "Sainte-Thérèse, Kaya"
