import errno
import os

import pytest

from covidnet_gui.common.atomic_write import open_atomic
from covidnet_gui.common.errors import CovidnetError, describe_os_error
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.messages.notices import format_notice
from covidnet_gui.messages.translation import set_language


@pytest.fixture(autouse=True)
def french():
    set_language("fr")
    yield
    set_language("en")


def test_full_disk_is_named_in_the_active_language(tmp_path):
    expected = "le disque est plein"
    with pytest.raises(CovidnetError, match=expected), open_atomic(tmp_path / "report.pdf"):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_stored_read_error_is_translated_when_shown():
    notice = Notice(FileCode.READ_FAILED, {"detail": os.strerror(errno.EIO)})
    assert "erreur de lecture" in format_notice(notice)


@pytest.mark.parametrize(
    ("error", "expected"),
    [(OSError(999, "Unusual"), "Unusual"), (OSError("No number"), "No number"), (OSError(), "")],
)
def test_other_errors_keep_their_text(error, expected):
    assert describe_os_error(error) == expected
