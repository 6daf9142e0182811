"""PNG, JPEG, HEIC, TIFF, BMP, WebP, GIF, JPEG 2000 and JPEG XL files."""

import io
import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, PngImagePlugin, TiffImagePlugin

from covidnet_gui.common import file_types, limits
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.dicom.radiograph import (
    DisplayImage,
    Radiograph,
    compute_fitted_shape,
    convert_to_display_image,
    convert_to_gray,
    convert_to_uint8,
    estimate_value_range,
    resize_to_fit,
)
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice
from covidnet_gui.xray.raster_metadata import (
    get_pixel_aspect,
    read_exif,
    reject_unsupported_tiff,
    remove_png_metadata,
)
from covidnet_gui.xray.raster_pages import select_main_page

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
_SIGNATURE_SIZE = 32
# A JPEG is decoded at a half, a quarter or an eighth if that leaves this much of the fitted size.
_MIN_DRAFT_SCALE = 0.9
_MID_GRAY = 128
_START_OF_SCAN = b"\xff\xda"
# By EXIF orientation: whether to transpose, then the step along the rows and along the columns.
_EXIF_TRANSFORMS = {
    **{2: (False, 1, -1), 3: (False, -1, -1), 4: (False, -1, 1), 5: (True, 1, 1)},
    **{6: (True, 1, -1), 7: (True, -1, -1), 8: (True, -1, 1)},
}

# Pillow raises at twice this value, also where opening a file already allocates its canvas.
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module="PIL")  # about malformed metadata


@dataclass(frozen=True, eq=False)
class _DecodedImage:
    values: Array  # upright and fitted; uint8, or float32 for a deeper image
    has_other_images: bool = False
    is_camera_photo: bool = False


def read_raster_image(path: Path) -> Radiograph:
    image = _decode_file(path)
    pixels = image.values
    if pixels.dtype != np.uint8:
        pixels = convert_to_uint8(pixels, *estimate_value_range(pixels))
    rejection_reason = Notice(ImageCode.SEVERAL_IMAGES) if image.has_other_images else None
    return Radiograph(
        pixels, rejection_reason=rejection_reason, is_camera_photo=image.is_camera_photo
    )


def read_raster_display_image(path: Path) -> DisplayImage:
    values = _decode_file(path).values
    low, high = (0, 255) if values.dtype == np.uint8 else estimate_value_range(values)
    return convert_to_display_image(values, low, high, values)


def is_icon(path: Path) -> bool:
    """True if the header shows that the image is too small to be a film."""
    with suppress(Exception), path.open("rb") as file:  # Pillow raises many types on damaged data
        image = Image.open(file, formats=_PILLOW_FORMATS)
        return min(image.size) < limits.MIN_FILM_SIZE and not getattr(image, "is_animated", False)
    return False


def _decode_file(path: Path) -> _DecodedImage:
    try:
        with path.open("rb") as file:
            try:
                return _decode_with_pillow(file)
            except UnreadableError:
                raise
            except Image.DecompressionBombError as error:
                raise limits.create_pixel_limit_error() from error
            except Exception:
                file.seek(0)
                return _decode_with_fallback(file.read())
    except UnreadableError:
        raise
    except Exception as error:  # the decoders raise many types on damaged data
        raise UnreadableError(Notice(ImageCode.DAMAGED)) from error


def _decode_with_pillow(file: BinaryIO) -> _DecodedImage:
    formats: tuple[str, ...] = _PILLOW_FORMATS
    prefix = file.read(_SIGNATURE_SIZE)
    # Pillow would search a JPEG for its scan one byte at a time.
    is_jpeg = file_types.match_signature(prefix, file_types.JPEG_SIGNATURE)
    if is_jpeg and _START_OF_SCAN not in prefix + file.read(limits.MAX_METADATA_BYTES):
        raise UnreadableError(Notice(ImageCode.DAMAGED))
    if file_types.match_signature(prefix, file_types.HEIF_SIGNATURE):
        from pi_heif import register_heif_opener

        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        formats = ("HEIF",)
    with Image.open(file, formats=formats) as image:
        has_other_images = select_main_page(image)
        pixel_aspect = get_pixel_aspect(image)
        height, width = compute_fitted_shape((image.height, image.width))
        image.draft(
            "L", (math.ceil(width * _MIN_DRAFT_SCALE), math.ceil(height * _MIN_DRAFT_SCALE))
        )
        values = _read_deep_color(file, image) if is_deep_color(image) else _read_gray(image)
        if image.format == "JPEG":
            _reject_truncated_jpeg(file, values)
        orientation, is_camera_photo = read_exif(image)
    is_transposed, row_step, column_step = _EXIF_TRANSFORMS.get(orientation, (False, 1, 1))
    values = _fit_values(values, pixel_aspect)
    values = (values.T if is_transposed else values)[::row_step, ::column_step]
    return _DecodedImage(np.ascontiguousarray(values), has_other_images, is_camera_photo)


def _reject_truncated_jpeg(file: BinaryIO, values: Array) -> None:
    """libjpeg fills missing data with mid-gray, and decodes an unfinished copy's zeros as data."""
    file.seek(-2, io.SEEK_END)
    if file.read() == bytes(2) or values[-1, -1] == _MID_GRAY:
        file.seek(0)
        _decode_codestream(file.read())


def _decode_with_fallback(content: bytes) -> _DecodedImage:
    """Decode what Pillow rejects: malformed metadata, and the JPEG family beyond 8-bit JPEG."""
    if file_types.match_signature(content, file_types.PNG_SIGNATURE):
        return _decode_with_pillow(io.BytesIO(remove_png_metadata(content)))
    if file_types.match_signature(content, file_types.TIFF_SIGNATURE):
        reject_unsupported_tiff(content)
    return _DecodedImage(_fit_values(convert_to_gray(_decode_codestream(content))))


def _decode_codestream(content: bytes) -> Array:
    from covidnet_gui.dicom import codestream

    if not codestream.is_codestream(content):
        raise UnreadableError(Notice(ImageCode.DAMAGED))
    shape = codestream.read_codestream_header(content).shape
    limits.validate_pixel_count(max(math.prod(shape[:2]), math.prod(shape) // 4))
    values = codestream.decode_codestream(content)
    if values.dtype == np.uint8 and values.ndim == 3:
        return _read_gray(Image.fromarray(values))
    return values


def _fit_values(values: Array, pixel_aspect: float = 1.0) -> Array:
    if values.dtype != np.uint8:
        values = values.astype(np.float32, copy=False)
    return resize_to_fit(values, pixel_aspect)


def _read_gray(image: Image.Image) -> Array:
    if image.mode == "F" or image.mode.startswith("I"):  # convert("L") would clip these to white
        values = convert_to_gray(np.asarray(image))
        # Pillow applies a TIFF's WhiteIsZero to at most 8 bits.
        tags = getattr(image, "tag_v2", {})
        is_white_zero = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0
        return values.max() - values if is_white_zero else values
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(background, image.convert("RGBA"))
    return np.asarray(image.convert("L"))


def is_deep_color(image: Image.Image) -> bool:
    """Pillow keeps only the high byte of 16-bit color, which is blank if few bits are used."""
    if image.mode not in ("RGB", "RGBA", "LA"):
        return False
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return 16 in image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, ())
    return isinstance(image, PngImagePlugin.PngImageFile) and ";16" in str(image.tile[0].args)


def _read_deep_color(file: BinaryIO, image: Image.Image) -> Array:
    if getattr(image, "tag_v2", {}).get(TiffImagePlugin.PLANAR_CONFIGURATION) == 2:
        # Pillow and OpenCV both decode this layout wrongly, without an error.
        notice = Notice(ImageCode.UNSUPPORTED_FORMAT, {"format": "TIFF RGB 16 bit planar"})
        raise UnreadableError(notice)
    image.load()  # detects damage, and consumes a TIFF's orientation, which OpenCV also applies
    file.seek(0)
    content = remove_png_metadata(file.read()) if image.format == "PNG" else file.read()
    page_range = image.tell(), image.tell() + 1
    buffer = np.frombuffer(content, np.uint8)
    _, (values,) = cv2.imdecodemulti(buffer, cv2.IMREAD_UNCHANGED, range=page_range)
    return convert_to_gray(values)
