"""Sizes past which input is refused from its header. All are above what clinics bring."""

from pathlib import Path
from stat import S_ISREG

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

MAX_PIXELS = 120_000_000
MIN_FILM_SIZE = 128  # pixels each way; a smaller picture inside another file is an icon
MAX_FILE_BYTES = 1024**3
MAX_CONTENT_BYTES = 256 * 1024**2  # of a PDF, a ZIP member or deflated pixel data
MAX_METADATA_BYTES = 32 * 1024**2  # of a DICOM header, or of one non-image stream of a PDF
MAX_PDF_PAGE_COUNT = 200
MAX_RECORDING_MINUTES = 10
MAX_FILE_COUNT = 100_000
MAX_NAME_LENGTH = 200


def validate_file(path: Path) -> None:
    """Raise `UnreadableError` unless `path` is a readable, non-empty file within the limit."""
    try:
        status = path.stat()
        if S_ISREG(status.st_mode):
            with path.open("rb") as file:
                file.read(1)
    except UnreadableError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise UnreadableError(Notice(FileCode.NOT_FOUND)) from error
    except PermissionError as error:
        raise UnreadableError(Notice(FileCode.ACCESS_DENIED)) from error
    except OSError as error:
        notice = Notice(FileCode.READ_FAILED, {"detail": str(error.strerror)})
        raise UnreadableError(notice) from error
    if not S_ISREG(status.st_mode):
        raise UnreadableError(Notice(FileCode.NOT_REGULAR))
    if status.st_size == 0:
        raise UnreadableError(Notice(FileCode.EMPTY))
    if status.st_size > MAX_FILE_BYTES:
        raise UnreadableError(Notice(FileCode.TOO_LARGE, {"gibibytes": MAX_FILE_BYTES // 1024**3}))


def validate_pixel_count(pixel_count: int) -> None:
    if pixel_count > MAX_PIXELS:
        raise create_pixel_limit_error()


def create_pixel_limit_error() -> UnreadableError:
    return UnreadableError(Notice(ImageCode.TOO_MANY_PIXELS, {"megapixels": MAX_PIXELS // 10**6}))


def validate_content_size(byte_count: int, limit: int = MAX_CONTENT_BYTES) -> None:
    if byte_count > limit:
        raise UnreadableError(Notice(FileCode.CONTENT_TOO_LARGE, {"mebibytes": limit // 1024**2}))


def validate_file_count(file_count: int) -> None:
    if file_count > MAX_FILE_COUNT:
        raise UnreadableError(Notice(FileCode.TOO_MANY_FILES, {"count": MAX_FILE_COUNT}))
