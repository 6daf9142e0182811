"""Translates the operating system's descriptions of file errors."""

from covidnet_gui.messages.translation import N_, _

# As the C library words them. Windows gives its own errors in the system's language.
SYSTEM_ERROR_TEXTS = frozenset(
    {
        N_("No space left on device"),
        N_("Disk quota exceeded"),
        N_("File too large"),
        N_("Permission denied"),
        N_("Operation not permitted"),
        N_("Read-only file system"),
        N_("No such file or directory"),
        N_("Not a directory"),
        N_("Is a directory"),
        N_("File exists"),
        N_("File name too long"),
        N_("Invalid argument"),
        N_("Input/output error"),
        N_("No such device"),
        N_("Device or resource busy"),
    }
)


def translate_system_error(text: str) -> str:
    """`text` is an `OSError.strerror`. An unusual one is returned unchanged."""
    return _(text) if text in SYSTEM_ERROR_TEXTS else text
