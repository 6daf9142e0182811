"""Detects a truncated file in the formats for which FFmpeg measures only what is present."""

import os
import re
import struct
from collections.abc import Callable
from typing import IO

_HEADER_BYTES = 65_536
_MAX_OGG_PAGE_BYTES = 27 + 255 + 255 * 255
_OGG_HEADER_BYTES = 27
_ASF_FILE_PROPERTIES_GUID = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
# A streaming writer leaves a size near 2**31, 2**32 or 2**64 in place of the real one.
_MIN_PLACEHOLDER_SIZE = 0x7F00_0000
# Some writers count their own header in a size, or omit a padding byte.
_TOLERANCE_BYTES = 128


def is_file_truncated(file: IO[bytes]) -> bool:
    """True if `file` is shorter than its header states, or ends inside an Ogg page."""
    file_size = file.seek(0, os.SEEK_END)
    file.seek(0)
    header = file.read(_HEADER_BYTES)
    if header.startswith(b"OggS"):
        file.seek(max(0, file_size - _MAX_OGG_PAGE_BYTES))
        return _ends_inside_ogg_page(file.read())
    read_stated_size = _SIZE_READERS.get(header[:4])
    if not read_stated_size:
        return False
    try:
        return file_size + _TOLERANCE_BYTES < read_stated_size(header) < _MIN_PLACEHOLDER_SIZE
    except struct.error, ValueError:  # the field is not within `_HEADER_BYTES`
        return False


def _read_integer(header: bytes, struct_format: str, offset: int) -> int:
    return int(struct.unpack_from(struct_format, header, offset)[0])


def _read_wav_size(header: bytes) -> int:
    """Return the end of the `data` chunk; tags after it may be lost without losing sound."""
    offset = 12
    while True:
        chunk_end = offset + 8 + _read_integer(header, "<I", offset + 4)
        if header[offset : offset + 4] == b"data":
            return chunk_end
        offset = chunk_end + chunk_end % 2


def _read_caf_size(header: bytes) -> int:
    offset = 8
    while True:
        chunk_end = offset + 12 + _read_integer(header, ">Q", offset + 4)
        if header[offset : offset + 4] == b"data":
            return chunk_end
        offset = min(chunk_end, len(header))


_SIZE_READERS: dict[bytes, Callable[[bytes], int]] = {
    b"RIFF": _read_wav_size,
    b"RF64": lambda header: _read_integer(header, "<Q", 20),
    b"caff": _read_caf_size,
    b".snd": lambda header: _read_integer(header, ">I", 4) + _read_integer(header, ">I", 8),
    b"\x30\x26\xb2\x75": lambda header: _read_integer(
        header, "<Q", header.index(_ASF_FILE_PROPERTIES_GUID) + 40
    ),
}


def _ends_inside_ogg_page(tail: bytes) -> bool:
    """The end-of-stream flag is not required, since many voice recorders never set it."""
    page_offsets = [match.start() for match in re.finditer(b"OggS\0", tail)]
    if not page_offsets:
        return False
    page = tail[page_offsets[-1] :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    table_end = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    return len(page) < table_end + sum(page[_OGG_HEADER_BYTES:table_end])
