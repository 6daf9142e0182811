"""Why a file cannot be opened or analyzed, whatever its content."""

from enum import StrEnum


class FileCode(StrEnum):
    NOT_FOUND = "file.not_found"
    ACCESS_DENIED = "file.access_denied"
    READ_FAILED = "file.read_failed"
    NOT_REGULAR = "file.not_regular"
    EMPTY = "file.empty"
    TOO_LARGE = "file.too_large"
    CONTENT_TOO_LARGE = "file.content_too_large"
    TOO_MANY_FILES = "file.too_many_files"
    TOO_MANY_PAGES = "file.too_many_pages"
    ENCRYPTED = "file.encrypted"
    ZIP_DAMAGED = "file.zip_damaged"
    PDF_DAMAGED = "file.pdf_damaged"
    UNSUPPORTED_ARCHIVE = "file.unsupported_archive"
    OFFICE_DOCUMENT = "file.office_document"
