"""A raster file's metadata, which may be malformed while its pixels are intact."""

import io
import zlib
from contextlib import suppress

from PIL import ExifTags, Image, TiffImagePlugin, UnidentifiedImageError

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT")


def get_pixel_aspect(image: Image.Image) -> float:
    """Scanners state unequal resolutions for pixels that are not square."""
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        horizontal_dpi, vertical_dpi = map(float, image.info["dpi"])
        if 1.05 < max(aspect := horizontal_dpi / vertical_dpi, 1 / aspect) <= 4:
            return aspect
    return 1.0


def read_exif(image: Image.Image) -> tuple[int, bool]:
    """Return the orientation that is still to be applied, and whether a camera took the image."""
    orientation, is_camera_photo = 1, False
    with suppress(Exception):  # Pillow raises many types on malformed EXIF
        exif = image.getexif()
        orientation = int(exif.get(ExifTags.Base.Orientation, 1))
        is_camera_photo = ExifTags.Base.ExposureTime in exif.get_ifd(ExifTags.IFD.Exif)
    return orientation, is_camera_photo


def remove_png_metadata(content: bytes) -> bytes:
    """Keep the chunks that define the pixels, and an intact EXIF chunk for its orientation."""
    chunks, offset = [content[:8]], 8
    while offset < len(content):
        chunk = content[offset : offset + 12 + int.from_bytes(content[offset : offset + 4])]
        is_exif = chunk[4:8] == b"eXIf" and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        if chunk[4:8] in _PNG_PIXEL_CHUNKS or is_exif:
            chunks.append(chunk)
        if not chunk[4:8].isalpha() or chunk[4:8] == b"IEND":
            break
        offset += len(chunk)
    return b"".join(chunks)


def reject_unsupported_tiff(content: bytes) -> None:
    """If the first directory is intact and Pillow cannot identify the file, it is not damaged."""
    stream = io.BytesIO(content)
    directory = TiffImagePlugin.ImageFileDirectory_v2(content[: 16 if b"+" in content[:4] else 8])
    stream.seek(directory.next)
    directory.load(stream)
    if TiffImagePlugin.IMAGEWIDTH not in directory or not (
        TiffImagePlugin.STRIPOFFSETS in directory or TiffImagePlugin.TILEOFFSETS in directory
    ):
        return
    try:
        Image.open(stream, formats=("TIFF",)).close()
    except UnidentifiedImageError as error:
        compression = directory.get(TiffImagePlugin.COMPRESSION, 1)
        if compression not in TiffImagePlugin.COMPRESSION_INFO:
            notice = Notice(
                ImageCode.UNSUPPORTED_COMPRESSION, {"compression": f"TIFF {compression}"}
            )
        else:
            bits = "+".join(map(str, directory.get(TiffImagePlugin.BITSPERSAMPLE, ())))
            notice = Notice(ImageCode.UNSUPPORTED_FORMAT, {"format": f"TIFF {bits} bit"})
        raise UnreadableError(notice) from error
