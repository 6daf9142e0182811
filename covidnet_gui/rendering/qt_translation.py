"""Applies the language to this program's messages and to Qt's own."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from covidnet_gui.messages.translation import (
    SOURCE_LANGUAGE,
    TRANSLATED_LANGUAGES,
    get_language,
    get_locale_name,
    set_language,
)

_TRANSLATOR_NAME = "qtbase_translator"


def apply_language(application: QCoreApplication, language: str | None) -> None:
    """None follows the system. Call it before any widget is created; it can be called again."""
    set_language(select_locale_name(language, QLocale.system().uiLanguages()))
    QLocale.setDefault(QLocale(get_locale_name()))
    translator = application.findChild(QTranslator, _TRANSLATOR_NAME)
    if translator is None:
        translator = QTranslator(application)
        translator.setObjectName(_TRANSLATOR_NAME)
    application.removeTranslator(translator)
    directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    # Qt has no catalog for Portuguese without a region.
    catalog_language = "pt_BR" if get_language() == "pt" else get_language()
    if translator.load(f"qtbase_{catalog_language}", directory):
        application.installTranslator(translator)


def select_locale_name(language: str | None, system_locale_names: list[str]) -> str:
    """Return the first system locale in `language`, or in any supported language if it is None."""
    candidates = (language,) if language else (SOURCE_LANGUAGE, *TRANSLATED_LANGUAGES)
    for name in system_locale_names:
        if name.partition("-")[0] in candidates:
            return QLocale(name).name()
    return language or SOURCE_LANGUAGE
