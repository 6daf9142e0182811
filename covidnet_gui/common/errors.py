"""Exceptions whose message is written for the user."""

from covidnet_gui.domain.notice import Notice
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.system_errors import translate_system_error
from covidnet_gui.messages.translation import _


class CovidnetError(Exception):
    """Shown as it is, with no traceback."""


class UsageError(CovidnetError):
    """The arguments are invalid. The exit status is 2."""


class InputError(CovidnetError):
    """An input gets no score. `notice` becomes the result's `rejection_reason`."""

    def __init__(self, notice: Notice) -> None:
        self.notice = notice
        super().__init__(format_notice(self.notice))


class UnreadableError(InputError):
    """The file cannot be decoded. Its outcome is `error`."""


class MemberError(UnreadableError, OSError):
    """A file inside an archive cannot be read. Callers of `Path.open` catch it as an `OSError`."""


class UnsuitableError(InputError):
    """The input is readable but cannot be scored. Its outcome is `unsuitable`."""


class ModelError(CovidnetError):
    """A model or a profile is missing or damaged, so no result can be computed."""


class LabelError(CovidnetError):
    """A labeled data set cannot be parsed."""


class StoreError(CovidnetError):
    """The database cannot be opened, read or written."""


def describe_os_error(error: OSError) -> str:
    """Return the cause in the active language, without the number or the path."""
    return translate_system_error(error.strerror or str(error))


def create_save_error(file_name: str, error: OSError) -> CovidnetError:
    message = _("{file} could not be saved: {cause}.")
    return CovidnetError(message.format(file=file_name, cause=describe_os_error(error)))
