"""Checks, for `self-test`, that a build holds the Qt modules and catalogs that the window needs."""

from importlib import import_module
from pkgutil import walk_packages

from PySide6.QtCore import QCoreApplication

from covidnet_gui import ui
from covidnet_gui.messages.translation import SOURCE_LANGUAGE
from covidnet_gui.rendering.qt_translation import apply_language


def import_window_modules() -> int:
    """Import all that the window imports on demand, and return the number of modules."""
    names = [module.name for module in walk_packages(ui.__path__, f"{ui.__name__}.")]
    for name in (*names, "PySide6.QtPrintSupport"):
        import_module(name)
    return len(names)


def has_qt_translation(language: str) -> bool:
    """Needs a QCoreApplication, whose language is English afterwards."""
    application = QCoreApplication.instance()
    assert application
    apply_language(application, language)
    try:
        return QCoreApplication.translate("QPlatformTheme", "Cancel") != "Cancel"
    finally:
        apply_language(application, SOURCE_LANGUAGE)
