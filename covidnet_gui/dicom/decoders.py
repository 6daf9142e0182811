"""Decodes DICOM pixel data to stored values."""

import math
from collections.abc import Iterator

import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_fragments, generate_frames
from pydicom.pixels.decoders.base import get_decoder

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.dicom import codestream
from covidnet_gui.dicom.attributes import get_integer, get_text, get_value
from covidnet_gui.dicom.parser import PIXEL_DATA_TAGS, compute_native_size, get_frame_count
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

_JPEG_XL_LOSSLESS = uid.UID("1.2.840.10008.1.2.4.110")
_ENCAPSULATED_UNCOMPRESSED = uid.UID("1.2.840.10008.1.2.1.98")
_LOSSLESS_TRANSFER_SYNTAXES = (
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian),
    *(uid.DeflatedExplicitVRLittleEndian, _ENCAPSULATED_UNCOMPRESSED, uid.RLELossless),
    *(uid.JPEGLosslessSV1, uid.JPEGLossless, uid.JPEGLSLossless),
    *(uid.JPEG2000Lossless, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, _JPEG_XL_LOSSLESS),
)
SUPPORTED_TRANSFER_SYNTAXES: tuple[uid.UID, ...] = (
    *_LOSSLESS_TRANSFER_SYNTAXES,
    *(uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless, uid.JPEG2000, uid.HTJ2K),
    *(uid.UID("1.2.840.10008.1.2.4.111"), uid.UID("1.2.840.10008.1.2.4.112")),  # JPEG XL
)
_ITEM_TAG = b"\xfe\xff\x00\xe0"
# A reduced JPEG 2000 resolution is used only if its long side is at least this.
_MIN_REDUCED_SIZE = 1400
# Masking unused bits that makes this fraction of neighboring pixels wrap around is wrong.
_MAX_WRAPPED_FRACTION = 0.005


def decode_frames(dataset: Dataset, *, allow_reduced: bool = False) -> Iterator[Array]:
    """Yield each frame's words, as (rows, columns) or (rows, columns, RGB).

    If `allow_reduced`, a large JPEG 2000 frame is decoded at a fraction of its size. Rows, Columns
    and Number of Frames are corrected in `dataset` where the pixel data contradicts them.
    """
    data = next(filter(None, (get_value(dataset, tag) for tag in PIXEL_DATA_TAGS)), b"")
    syntax = dataset.file_meta.TransferSyntaxUID
    # The content decides, since gateways transcode a file and keep its transfer syntax.
    is_encapsulated = data.startswith(_ITEM_TAG)
    if get_frame_count(dataset) == 1 and syntax != uid.RLELossless:
        dataset.add_new("NumberOfFrames", "IS", _count_frames(dataset, data, is_encapsulated))
    if not is_encapsulated:
        if syntax not in SUPPORTED_TRANSFER_SYNTAXES:
            raise _create_compression_error(syntax)
        yield from _decode_with_pydicom(dataset, data, _get_native_syntax(dataset))
    elif syntax == uid.RLELossless:
        yield from _decode_with_pydicom(dataset, data, syntax)
    elif syntax == _ENCAPSULATED_UNCOMPRESSED:
        native_data = b"".join(_split_frames(data, 1))
        yield from _decode_with_pydicom(dataset, native_data, uid.ExplicitVRLittleEndian)
    else:
        for frame in _split_frames(data, get_frame_count(dataset)):
            yield _decode_codestream(dataset, frame, allow_reduced)


def extract_stored_values(words: Array, dataset: Dataset) -> Array:
    """Apply High Bit, Bits Stored and Pixel Representation, unless the pixels contradict them."""
    word_size = words.dtype.itemsize * 8
    bits_stored = min(get_integer(dataset, "BitsStored") or word_size, word_size)
    if words.dtype.kind not in "iu" or words.ndim != 2:
        return words
    is_signed = get_integer(dataset, "PixelRepresentation") == 1
    minimum, maximum = int(words.min()), int(words.max())
    lowest = -(2 ** (bits_stored - 1)) if is_signed else 0
    if lowest <= minimum and maximum < lowest + 2**bits_stored:
        return words

    high_bit = get_integer(dataset, "HighBit")
    if not bits_stored <= high_bit < word_size:
        high_bit = bits_stored - 1
    aligned = words.view(f"{'i' if is_signed else 'u'}{words.dtype.itemsize}")
    values: Array = aligned << (word_size - 1 - high_bit) >> (word_size - bits_stored)
    if high_bit >= bits_stored:
        return values
    lacks_sign_extension = is_signed and -(2**bits_stored) <= minimum and maximum < 2**bits_stored
    is_exact = dataset.file_meta.TransferSyntaxUID in _LOSSLESS_TRANSFER_SYNTAXES
    if not is_exact or len(words) < get_integer(dataset, "Rows"):
        # A lossy or reduced decode has no unused bits, but may overshoot the range.
        return values if lacks_sign_extension and words.dtype.kind == "u" else words
    return values if lacks_sign_extension or not _has_wrapped(words, values) else words


def _count_frames(dataset: Dataset, data: bytes, is_encapsulated: bool) -> int:
    """Number of Frames may be missing, and a second film must not be dropped silently."""
    if is_encapsulated:
        return max(1, sum(map(codestream.is_codestream, generate_fragments(data))))
    frame_size = max(1, compute_native_size(dataset))
    has_second_frame = len(data) >= 2 * frame_size and data[frame_size:].strip(b"\0")
    return len(data) // frame_size if has_second_frame else 1


def _has_wrapped(words: Array, values: Array) -> bool:
    """True if Bits Stored is understated. Removing overlay or noise bits only smooths an image."""
    step = max(1, len(words) // 200)
    word_steps, value_steps = (np.abs(np.diff(a[::step].astype(np.int64))) for a in (words, values))
    wrapped_count = int(np.count_nonzero(value_steps > word_steps))
    return wrapped_count > _MAX_WRAPPED_FRACTION * int(word_steps.size)


def _get_native_syntax(dataset: Dataset) -> uid.UID:
    _, is_little_endian = dataset.original_encoding
    return uid.ExplicitVRLittleEndian if is_little_endian else uid.ExplicitVRBigEndian


def _decode_with_pydicom(dataset: Dataset, data: bytes, syntax: uid.UID) -> Iterator[Array]:
    bits_allocated = get_integer(dataset, "BitsAllocated", 16)
    sample_count = get_integer(dataset, "SamplesPerPixel") or 1
    photometric = get_text(dataset, "PhotometricInterpretation").upper()
    if sample_count == 1:
        photometric = "MONOCHROME2"
    elif photometric not in ("YBR_FULL", "YBR_FULL_422"):
        photometric = "RGB"
    if syntax != uid.RLELossless:
        size = compute_native_size(dataset)
        if photometric == "YBR_FULL_422":
            # Decompressors often keep this value, though their output is not subsampled.
            photometric, size = (
                ("YBR_FULL", size) if len(data) >= size else (photometric, size * 2 // 3)
            )
        if len(data) < size:
            raise EOFError(f"Pixel data must have {size} bytes; got {len(data)}.")
        data = data[: size + size % 2]
    keyword = next(dataset[tag].keyword for tag in PIXEL_DATA_TAGS if tag in dataset)
    frames = get_decoder(syntax).iter_array(
        data,
        rows=get_integer(dataset, "Rows"),
        columns=get_integer(dataset, "Columns"),
        number_of_frames=get_frame_count(dataset),
        samples_per_pixel=sample_count,
        planar_configuration=int(get_integer(dataset, "PlanarConfiguration") == 1),
        photometric_interpretation=photometric,
        bits_allocated=bits_allocated,
        bits_stored=bits_allocated,  # `extract_stored_values` applies the real value
        pixel_representation=int(get_integer(dataset, "PixelRepresentation") == 1),
        pixel_keyword=keyword,
        pixel_vr=dataset[keyword].VR,
    )
    for frame, _ in frames:
        yield frame.astype(frame.dtype.newbyteorder("="), copy=False)


def _split_frames(data: bytes, frame_count: int) -> Iterator[bytes]:
    if frame_count > 1:
        yield from generate_frames(data, number_of_frames=frame_count)
        return
    # One frame needs no offset table, which may be wrong or missing.
    first, *others = generate_fragments(data)
    yield b"".join([first, *others] if codestream.is_codestream(first) else others)


def _decode_codestream(dataset: Dataset, frame: bytes, allow_reduced: bool) -> Array:
    syntax = dataset.file_meta.TransferSyntaxUID
    if not codestream.is_codestream(frame):
        if syntax in SUPPORTED_TRANSFER_SYNTAXES:
            raise UnreadableError(Notice(ImageCode.DICOM_DAMAGED))
        raise _create_compression_error(syntax)
    header = codestream.read_codestream_header(frame)
    shape = get_integer(dataset, "Rows"), get_integer(dataset, "Columns")
    if sorted(header.shape[:2]) != sorted(shape) or math.prod(header.shape[2:]) > 4:
        raise UnreadableError(Notice(ImageCode.DICOM_DAMAGED))
    if header.shape[:2] != shape:  # the header has them swapped
        dataset.Rows, dataset.Columns = header.shape[:2]

    photometric = get_text(dataset, "PhotometricInterpretation").upper()
    is_signed = get_integer(dataset, "PixelRepresentation") == 1
    # The wavelet averages neighbors, which is wrong for palette indices and reinterpreted signs.
    if allow_reduced and header.is_signed == is_signed and photometric.startswith("MONOCHROME"):
        halvings = (max(shape) // _MIN_REDUCED_SIZE).bit_length() - 1
        if (skipped_resolutions := min(halvings, header.resolution_count - 1)) > 0:
            words = codestream.decode_codestream(frame, skipped_resolutions=skipped_resolutions)
            if words.max() < 2 * 2 ** get_integer(dataset, "BitsStored"):  # no unused bit is set
                return words
    return codestream.decode_codestream(frame, is_rgb=photometric == "RGB")


def _create_compression_error(syntax: uid.UID) -> UnreadableError:
    return UnreadableError(Notice(ImageCode.UNSUPPORTED_COMPRESSION, {"compression": syntax.name}))
