"""Parses a DICOM file with bounded time and memory, whatever its preamble and file meta lack."""

import io
import os
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.filereader import data_element_generator, read_dataset
from pydicom.valuerep import STANDARD_VR

from covidnet_gui.common import limits
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.dicom.attributes import get_integer, get_text
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

PIXEL_DATA_TAGS = (0x7FE00010, 0x7FE00008, 0x7FE00009)  # integer, float and double
_PREFIX = b"DICM"
_PREAMBLE_SIZE = 128
_MAX_READ_COUNT = 100_000  # about two for each element; a radiograph has a few hundred elements
_CHUNK_SIZE = 64 * 1024

# Its warnings quote attribute values, which may identify a patient.
warnings.filterwarnings("ignore", module="pydicom")


def open_dataset(path: Path, *, stop_before_pixels: bool = False) -> Dataset:
    """Return the data set, without a command set and without anything after the pixel data.

    `file_meta.TransferSyntaxUID` is always set. Raises `UnreadableError`.
    """
    with translate_errors(), path.open("rb") as file:
        dataset, stream = _read_header(file)
        if not stop_before_pixels:
            _read_pixel_data(dataset, stream, path.stat().st_size)
    return dataset


def get_frame_count(dataset: Dataset) -> int:
    return max(1, get_integer(dataset, "NumberOfFrames"))


def compute_native_size(dataset: Dataset) -> int:
    """Return the size of the uncompressed pixel data, in bytes."""
    sample_count = _count_pixels(dataset) * max(1, get_integer(dataset, "SamplesPerPixel"))
    return (sample_count * get_integer(dataset, "BitsAllocated", 16) + 7) // 8


@contextmanager
def translate_errors() -> Iterator[None]:
    try:
        yield
    except UnreadableError:
        raise
    except EOFError as error:
        raise UnreadableError(Notice(ImageCode.INCOMPLETE)) from error
    except Exception as error:  # pydicom and the codecs raise many types on damaged data
        raise UnreadableError(Notice(ImageCode.DICOM_DAMAGED)) from error


def _count_pixels(dataset: Dataset) -> int:
    return get_integer(dataset, "Rows") * get_integer(dataset, "Columns") * get_frame_count(dataset)


def _read_header(file: BinaryIO) -> tuple[Dataset, _BoundedStream]:
    start = file.read(_PREAMBLE_SIZE + len(_PREFIX))
    if start[_PREAMBLE_SIZE:] != _PREFIX:
        file.seek(len(_PREFIX) if start.startswith(_PREFIX) else 0)
    stream = _BoundedStream(file)
    # A stored network message has its command set before or after the file meta.
    _read_group(stream, 0x0000, is_implicit=True)
    file_meta = FileMetaDataset(_read_group(stream, 0x0002, is_implicit=False))
    syntax = get_text(file_meta, "TransferSyntaxUID")
    if syntax == uid.DeflatedExplicitVRLittleEndian:
        stream = _BoundedStream(_InflatingStream(file))
    _read_group(stream, 0x0000, is_implicit=True)

    # The first element's encoding outranks the transfer syntax, which is sometimes wrong.
    first_element = stream.peek(6)
    is_implicit = first_element[4:].decode("latin-1") not in STANDARD_VR
    is_little_endian = is_implicit or first_element[0] != 0
    if not syntax:
        explicit = uid.ExplicitVRLittleEndian if is_little_endian else uid.ExplicitVRBigEndian
        syntax = uid.ImplicitVRLittleEndian if is_implicit else explicit
    file_meta.add_new("TransferSyntaxUID", "UI", syntax)
    dataset = read_dataset(
        cast(BinaryIO, stream),
        is_implicit,
        is_little_endian,
        stop_when=lambda tag, _vr, _length: tag in PIXEL_DATA_TAGS,
    )
    dataset.file_meta = file_meta
    return dataset, stream


def _read_group(stream: _BoundedStream, group: int, *, is_implicit: bool) -> Dataset:
    if stream.peek(2) != group.to_bytes(2, "little"):
        return Dataset()
    return read_dataset(
        cast(BinaryIO, stream),
        is_implicit,
        is_little_endian=True,
        stop_when=lambda tag, _vr, _length: tag >> 16 != group,
    )


def _read_pixel_data(dataset: Dataset, stream: _BoundedStream, file_size: int) -> None:
    limits.validate_pixel_count(_count_pixels(dataset))
    native_size = compute_native_size(dataset)
    if dataset.file_meta.TransferSyntaxUID == uid.DeflatedExplicitVRLittleEndian:
        limits.validate_content_size(native_size)
    # Lossless compression can expand noise, but not by this much.
    stream.allow_pixel_data(min(2 * native_size + 1024**2, max(file_size, native_size + 1)))
    is_implicit, is_little_endian = dataset.original_encoding
    elements = data_element_generator(
        cast(BinaryIO, stream), bool(is_implicit), bool(is_little_endian)
    )
    if (element := next(elements, None)) and element.tag in PIXEL_DATA_TAGS:
        dataset[element.tag] = element


class _BoundedStream:
    """Limits the bytes and the reads that pydicom's parser may request."""

    def __init__(self, stream: BinaryIO | _InflatingStream) -> None:
        self._stream = stream
        self.seek, self.tell = stream.seek, stream.tell
        self._read_count = 0
        self._byte_count = 0
        self._max_pixel_data_size: int | None = None

    def allow_pixel_data(self, max_size: int) -> None:
        """From now on, return at most `max_size` bytes for one value."""
        self._max_pixel_data_size = max_size
        self._read_count = 0

    def peek(self, size: int) -> bytes:
        data = self.read(size)
        self.seek(-len(data), os.SEEK_CUR)
        return data

    def read(self, size: int) -> bytes:
        self._read_count += 1
        if self._read_count > _MAX_READ_COUNT:
            raise UnreadableError(Notice(ImageCode.DICOM_DAMAGED))
        if self._max_pixel_data_size is not None:
            return self._stream.read(min(size, self._max_pixel_data_size))
        data = self._stream.read(min(size, limits.MAX_METADATA_BYTES + 1))
        self._byte_count += len(data)
        limits.validate_content_size(self._byte_count, limits.MAX_METADATA_BYTES)
        return data


class _InflatingStream:
    """Inflates only as far as is read, so that the header is checked before the pixel data."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._pending = file.read(_CHUNK_SIZE)
        # The standard requires raw deflate, but some writers add zlib's header.
        has_header = self._pending[:1] == b"\x78" and int.from_bytes(self._pending[:2]) % 31 == 0
        self._inflater = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
        self._buffer = io.BytesIO()
        self.seek, self.tell = self._buffer.seek, self._buffer.tell

    def read(self, size: int) -> bytes:
        position = self._buffer.tell()
        limits.validate_content_size(position)
        self._buffer.seek(0, os.SEEK_END)
        while self._buffer.tell() < position + size and not self._inflater.eof:
            compressed = self._pending or self._file.read(_CHUNK_SIZE)
            inflated = self._inflater.decompress(compressed, _CHUNK_SIZE)
            if not compressed and not inflated:
                break
            self._buffer.write(inflated)
            self._pending = self._inflater.unconsumed_tail
        self._buffer.seek(position)
        return self._buffer.read(size)
