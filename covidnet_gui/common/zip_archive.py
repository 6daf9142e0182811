"""The members of a ZIP file, as paths that are inflated only when they are read."""

import io
import os
import zipfile
import zlib
from collections.abc import Buffer, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO, cast, override

from covidnet_gui.common import limits
from covidnet_gui.common.errors import MemberError, UnreadableError
from covidnet_gui.common.virtual_paths import VirtualPath
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.notice import Notice

# `zipfile` bounds the output of one read for these methods only.
_SUPPORTED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_METHOD_NAMES = {9: "Deflate64", 12: "BZIP2", 14: "LZMA", 93: "Zstandard", 95: "XZ", 98: "PPMd"}
_MAX_READ_SIZE = 1024**2
_ENCRYPTED_FLAG = 0x1
_OFFICE_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}  # OOXML and OpenDocument
_ZIP64_END_SIGNATURE = b"PK\x06\x06"
_MAX_END_RECORDS_SIZE = 65_536 + 128  # with the longest comment


def list_zip_members(path: Path) -> list[Path]:
    """Return every file in the archive, in order of name. Raise `UnreadableError` if it cannot."""
    with _translate_errors():
        limits.validate_file_count(_read_zip64_member_count(path))
        archive = zipfile.ZipFile(_ReopeningFile(path))
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    if any(entry.filename in _OFFICE_MEMBERS for entry in entries):
        raise UnreadableError(Notice(FileCode.OFFICE_DOCUMENT))
    for entry in entries:
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise UnreadableError(Notice(FileCode.ENCRYPTED))
        if entry.compress_type not in _SUPPORTED_METHODS:
            method = _METHOD_NAMES.get(entry.compress_type, entry.compress_type)
            raise UnreadableError(Notice(FileCode.UNSUPPORTED_ARCHIVE, {"format": f"ZIP {method}"}))
    return sorted(
        VirtualPath(
            _join_member_name(path, entry.filename),
            partial(_open_member, archive, entry),
            entry.file_size,
        )
        for entry in entries
    )


def _read_zip64_member_count(path: Path) -> int:
    """Return 0 if there is no ZIP64 record, in which case there are at most 65,535 members."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _MAX_END_RECORDS_SIZE))
        _, signature, record = file.read().rpartition(_ZIP64_END_SIGNATURE)
    return int.from_bytes(record[28:36], "little") if signature else 0


def _join_member_name(archive_path: Path, name: str) -> Path:
    """The result is below `archive_path`, so it never names a file on disk."""
    parts = name.replace("\\", "/").replace(":", "_").split("/")
    return archive_path.joinpath(*(part for part in parts if part != ".."))


def _open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> BinaryIO:
    with _translate_errors():
        limits.validate_content_size(entry.file_size)
        return cast(BinaryIO, io.BufferedReader(_MemberStream(archive.open(entry))))


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except UnreadableError as error:
        raise MemberError(error.notice) from error
    except FileNotFoundError as error:
        raise MemberError(Notice(FileCode.NOT_FOUND)) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise MemberError(Notice(FileCode.ZIP_DAMAGED)) from error


class _SeekableReader(io.RawIOBase):
    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True


class _MemberStream(_SeekableReader):
    """Raises `MemberError` in place of the errors of `zipfile` and `zlib`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream

    @override
    def readinto(self, buffer: Buffer, /) -> int:
        view = memoryview(buffer)
        with _translate_errors():
            data = self._stream.read(min(len(view), _MAX_READ_SIZE))
        view[: len(data)] = data
        return len(data)

    @override
    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        with _translate_errors():
            return self._stream.seek(offset, whence)


class _ReopeningFile(_SeekableReader):
    """Holds no handle between reads, so members need no closing and the archive is not locked."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = path.stat().st_size
        self._position = 0

    @override
    def readinto(self, buffer: Buffer, /) -> int:
        with self._path.open("rb") as file:
            file.seek(self._position)
            byte_count = file.readinto(buffer)
        self._position += byte_count
        return byte_count

    @override
    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        self._position = max(0, origin + offset)
        return self._position
