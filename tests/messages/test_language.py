from datetime import date

import pytest
from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QDialogButtonBox

from covidnet_gui.common import resources
from covidnet_gui.messages import translation
from covidnet_gui.messages.formatting import format_age, format_date, format_message
from covidnet_gui.messages.translation import _, get_language, ngettext, set_language
from covidnet_gui.rendering.qt_translation import apply_language, select_locale_name

CATALOG = """
msgid ""
msgstr "Language: fr\\nContent-Type: text/plain; charset=utf-8\\n"

msgid "Fever"
msgstr "Fièvre"

msgid "Cough"
msgstr ""

msgid "{count} day"
msgid_plural "{count} days"
msgstr[0] "{count} jour"
msgstr[1] "{count} jours"
"""


@pytest.fixture(autouse=True)
def restore_language(qapp):
    yield
    apply_language(qapp, "en")
    translation._load_catalog.cache_clear()


def test_catalog_is_read_from_its_po_file(tmp_path, monkeypatch):
    (tmp_path / "fr.po").write_text(CATALOG, encoding="utf-8")
    monkeypatch.setattr(translation, "CATALOG_DIRECTORY", tmp_path)
    translation._load_catalog.cache_clear()
    set_language("fr-SN")
    assert (get_language(), _("Fever"), _("Cough")) == ("fr", "Fièvre", "Cough")
    assert ngettext("{count} day", "{count} days", 0) == "{count} jour"


@pytest.mark.parametrize(
    ("locale_name", "expected_number", "expected_date"),
    [
        ("en", "38.5", "2026-03-02"),
        ("de_DE", "38.5", "2026-03-02"),
        ("fr", "38,5", "2 mars 2026"),
        ("fr_JP", "38,5", "2 mars 2026"),
        ("es", "38,5", "2 mar 2026"),
        ("es_MX", "38.5", "2 mar 2026"),
        ("pt_BR", "38,5", "2 de mar. de 2026"),
    ],
)
def test_numbers_and_dates_follow_the_locale(locale_name, expected_number, expected_date):
    set_language(locale_name)
    text = format_message("{name}: {value:.1f}.", name="a.b", value=38.5)
    assert text == f"a.b: {expected_number}."
    assert format_date(date(2026, 3, 2)) == expected_date


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (0, "0 days"),
        (1, "1 day"),
        (59, "59 days"),
        (60, "2 months"),
        (365, "12 months"),
        (729, "23 months"),
        (730, "2 years"),
        (6574, "18 years"),
    ],
)
def test_age_uses_the_unit_of_its_band(days, expected):
    assert format_age(days / 365.25) == expected


@pytest.mark.parametrize(
    ("language", "system_locales", "expected"),
    [
        (None, ["sw-KE", "fr-CD", "en-US"], "fr_CD"),
        (None, ["en-GB", "fr-FR"], "en_GB"),
        (None, ["C"], "en"),
        ("es", ["en-US", "es-MX"], "es_MX"),
        ("pt", ["fr-FR"], "pt"),
    ],
)
def test_locale_follows_the_system_unless_a_language_is_given(language, system_locales, expected):
    assert select_locale_name(language, system_locales) == expected


def test_qt_buttons_follow_the_language(qapp):
    cancel = QDialogButtonBox.StandardButton.Cancel
    expected_texts = {"fr": "Annuler", "es": "Cancelar", "pt": "Cancelar", "en": "Cancel"}
    for language, expected in expected_texts.items():
        apply_language(qapp, language)
        button_box = QDialogButtonBox(cancel)
        assert button_box.button(cancel).text().replace("&", "") == expected
        assert QLocale().name().startswith(language)


def test_guide_path_follows_the_language(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "GUIDE_PATH", tmp_path / "guide.md")
    (tmp_path / "guide.fr.md").touch()
    for language, expected in {"fr": "guide.fr.md", "es": "guide.md", "en": "guide.md"}.items():
        set_language(language)
        assert resources.get_guide_path().name == expected
