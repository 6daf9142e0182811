"""The active language, and the gettext functions that all display text passes through."""

import gettext
from functools import cache
from io import BytesIO
from pathlib import Path

SOURCE_LANGUAGE = "en"
TRANSLATED_LANGUAGES = ("fr", "es", "pt")
CATALOG_DIRECTORY = Path(__file__).with_name("locale")

_translations: gettext.NullTranslations = gettext.NullTranslations()
_locale_name = SOURCE_LANGUAGE


def set_language(locale_name: str) -> None:
    """Activate a locale such as "fr", "pt_BR" or "es-MX". An unsupported one gives English."""
    global _translations, _locale_name
    _locale_name = locale_name.replace("-", "_")
    if get_language() in TRANSLATED_LANGUAGES:
        _translations = _load_catalog(get_language())
    else:
        _translations, _locale_name = gettext.NullTranslations(), SOURCE_LANGUAGE


def get_language() -> str:
    return _locale_name.partition("_")[0]


def get_locale_name() -> str:
    """Return the language, with the region if one was given."""
    return _locale_name


def _(message: str) -> str:
    """Translate `message`. Call it when the text is shown, never at import time."""
    return _translations.gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _translations.ngettext(singular, plural, count)


def N_(message: str) -> str:
    """Mark `message` for extraction, to be translated later with `_`."""
    return message


@cache
def _load_catalog(language: str) -> gettext.GNUTranslations:
    """Compile the .po file in memory, so that there is no .mo file to go stale."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (CATALOG_DIRECTORY / f"{language}.po").open("rb") as file:
        write_mo(compiled, read_po(file))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
