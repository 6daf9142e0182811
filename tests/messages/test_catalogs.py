"""Every message in the source has a translation, with the same placeholders, in each catalog."""

import ast
import runpy
from string import Formatter

import pytest
from babel.messages.pofile import read_po
from support.paths import ROOT

from covidnet_gui.cli.arguments import LANGUAGES
from covidnet_gui.messages.translation import (
    CATALOG_DIRECTORY,
    SOURCE_LANGUAGE,
    TRANSLATED_LANGUAGES,
    _,
    set_language,
)


@pytest.fixture(scope="module")
def source_messages():
    template = runpy.run_path(str(ROOT / "packaging" / "update_catalogs.py"))["extract_messages"]()
    return [message for message in template if message.id]


@pytest.fixture(scope="module", params=TRANSLATED_LANGUAGES)
def catalog(request):
    with (CATALOG_DIRECTORY / f"{request.param}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def get_forms(text):
    """Return the singular and plural forms, or the only form."""
    return [text] if isinstance(text, str) else list(text)


def get_placeholders(text):
    """Return each placeholder's name, format specification and conversion."""
    return {tuple(field) for _literal, *field in Formatter().parse(text) if field[0] is not None}


def test_every_language_has_a_catalog():
    assert set(LANGUAGES) == {SOURCE_LANGUAGE, *TRANSLATED_LANGUAGES}
    assert {path.stem for path in CATALOG_DIRECTORY.glob("*.po")} == set(TRANSLATED_LANGUAGES)


def test_catalog_is_marked_as_model_translated(catalog):
    assert "model-translated" in catalog.header_comment.lower()


def test_catalog_holds_exactly_the_source_messages(catalog, source_messages):
    """After a change to the source, run packaging/update_catalogs.py."""
    expected = {message.id for message in source_messages}
    assert {message.id for message in catalog if message.id} == expected


def test_every_message_is_translated(catalog):
    untranslated = [
        message.id
        for message in catalog
        if message.id and (message.fuzzy or not all(get_forms(message.string)))
    ]
    assert untranslated == []


def test_translations_keep_their_placeholders(catalog):
    mismatches = [
        (message.id, translation)
        for message in catalog
        for translation in get_forms(message.string)
        if message.id
        and translation
        and get_placeholders(translation) != get_placeholders(get_forms(message.id)[-1])
    ]
    assert mismatches == []


def test_translations_are_loaded(catalog):
    messages = [message for message in catalog if message.id and not message.pluralizable]
    set_language(str(catalog.locale))
    try:
        assert [_(message.id) for message in messages] == [message.string for message in messages]
    finally:
        set_language(SOURCE_LANGUAGE)


def test_no_message_is_built_by_interpolation():
    """The extractor cannot see the result of an f-string, an operator or `format`."""

    def is_interpolated(node):
        is_format_call = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "format"
        return is_format_call or isinstance(node, ast.JoinedStr | ast.BinOp | ast.IfExp)

    locations = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in (ROOT / "covidnet_gui").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", "") in ("_", "N_", "ngettext")
        and any(map(is_interpolated, node.args[:2]))
    ]
    assert locations == []
