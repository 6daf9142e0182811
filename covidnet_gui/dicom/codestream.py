"""JPEG, JPEG-LS, JPEG 2000 and JPEG XL codestreams. Each decoder releases the GIL."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import imagecodecs
import numpy as np

from covidnet_gui.common import file_types
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

_END_OF_IMAGE = b"\xff\xd9"
_JPEG_LS_FRAME_MARKER = 0xF7
_FRAME_MARKERS = {*range(0xC0, 0xD0), _JPEG_LS_FRAME_MARKER} - {0xC4, 0xC8, 0xCC}
_UNSUPPORTED_JPEG_PROCESSES = {
    **dict.fromkeys((0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE), "JPEG hierarchical"),
    0xCB: "JPEG lossless arithmetic",
}
_MARKER = re.compile(rb"\xff[^\x00\xff]")
_PROBE_BYTES = b"\x5a" * 64


@dataclass(frozen=True)
class CodestreamHeader:
    shape: tuple[int, ...]  # rows, columns and, for color, samples
    is_signed: bool
    resolution_count: int  # above 1 for JPEG 2000 only


def is_codestream(data: bytes) -> bool:
    return file_types.match_signature(
        data,
        file_types.JPEG_SIGNATURE,
        file_types.JPEG_2000_SIGNATURE,
        file_types.JPEG_XL_SIGNATURE,
    )


def read_codestream_header(data: bytes) -> CodestreamHeader:
    """Decoders allocate what this header states, so check it before `decode_codestream`."""
    read_info: Callable[[bytes], dict[str, Any]]
    if file_types.match_signature(data, file_types.JPEG_2000_SIGNATURE):
        read_info = imagecodecs.jpeg2k_info
    elif file_types.match_signature(data, file_types.JPEG_XL_SIGNATURE):
        read_info = imagecodecs.jpegxl_info
    elif _find_frame_marker(data) == _JPEG_LS_FRAME_MARKER:
        read_info = imagecodecs.jpegls_info
    else:
        read_info = imagecodecs.jpeg_info
    info = read_info(data)
    if info.get("frames", 1) > 1:
        raise UnreadableError(Notice(ImageCode.SEVERAL_IMAGES))
    is_signed = np.dtype(info["dtype"]).kind == "i"
    return CodestreamHeader(tuple(info["shape"]), is_signed, info.get("resolutions", 1))


def decode_codestream(data: bytes, *, skipped_resolutions: int = 0, is_rgb: bool = False) -> Array:
    """Return (rows, columns) gray or (rows, columns, samples) RGB values.

    Each of JPEG 2000's `skipped_resolutions` halves both sides. `is_rgb` states that a JPEG's
    components are RGB, which matters only if the stream has no marker that names them.
    """
    thread_count = os.process_cpu_count()
    if file_types.match_signature(data, file_types.JPEG_2000_SIGNATURE):
        return imagecodecs.jpeg2k_decode(
            data, planar=False, skipres=skipped_resolutions, numthreads=thread_count
        )
    if file_types.match_signature(data, file_types.JPEG_XL_SIGNATURE):
        return imagecodecs.jpegxl_decode(data, planar=False, numthreads=thread_count)
    # Encoders pad with any byte after the end marker, and some omit the marker.
    body, end_marker, _ = data.rpartition(_END_OF_IMAGE)
    if not end_marker:
        body = data.rstrip(b"\x00")
    if _find_frame_marker(data) == _JPEG_LS_FRAME_MARKER:
        return imagecodecs.jpegls_decode(body + _END_OF_IMAGE, planar=False)
    return _decode_jpeg(body, has_end_marker=bool(end_marker), is_rgb=is_rgb)


def _decode_jpeg(body: bytes, *, has_end_marker: bool, is_rgb: bool) -> Array:
    info = imagecodecs.jpeg_info(body + _END_OF_IMAGE)
    is_unmarked_rgb = is_rgb and info["num_components"] == 3 and b"JFIF" not in body[:64]
    options: dict[str, Any] = (
        {"colorspace": "RGB", "outcolorspace": "RGB"} if is_unmarked_rgb else {}
    )
    pixels = imagecodecs.jpeg_decode(body + _END_OF_IMAGE, **options)
    # libjpeg fills missing data with mid-gray and reports no error. A complete stream decodes
    # to the same pixels when more bytes follow it; a truncated one consumes them.
    if not has_end_marker or np.all(pixels[-1, -1] == 2 ** (info["bitspersample"] - 1)):
        probe = imagecodecs.jpeg_decode(body + _PROBE_BYTES + _END_OF_IMAGE, **options)
        if not np.array_equal(pixels, probe) or (info["progressive"] and not has_end_marker):
            raise EOFError("The JPEG stream ends before its last pixel.")
    return pixels


def _find_frame_marker(data: bytes) -> int:
    offset = 2
    while match := _MARKER.search(data, offset):
        marker = match[0][1]
        if process := _UNSUPPORTED_JPEG_PROCESSES.get(marker):
            raise UnreadableError(
                Notice(ImageCode.UNSUPPORTED_COMPRESSION, {"compression": process})
            )
        if marker in _FRAME_MARKERS:
            return marker
        offset = match.end() + int.from_bytes(data[match.end() : match.end() + 2])
    raise EOFError("The JPEG stream has no frame header.")
