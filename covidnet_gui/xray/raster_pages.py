"""Chooses the film among the pages or frames of a raster file."""

import numpy as np
from PIL import Image, TiffImagePlugin

from covidnet_gui.common import limits
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

_MAX_PAGE_COUNT = 12  # more than any resolution pyramid has
_FINGERPRINT_SIZE = 32
_MIN_CORRELATION = 0.995
_NEW_SUBFILE_TYPE, _SUB_IFDS, _DNG_VERSION = 254, 330, 50706
_REDUCED_RESOLUTION_FLAG, _MASK_FLAG = 0x1, 0x4


def select_main_page(image: Image.Image) -> bool:
    """Seek to the largest page. Return whether any other page is not a thumbnail or copy of it."""
    limits.validate_pixel_count(image.width * image.height)
    # A phone's further JPEG images are depth and gain maps.
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        _reject_camera_raw(image)
        return False
    areas = {}
    for index in range(_MAX_PAGE_COUNT + 1):
        try:
            image.seek(index)
        except EOFError:
            break
        is_mask = _get_subfile_type(image) & _MASK_FLAG
        is_icon = index > 0 and max(image.size) < limits.MIN_FILM_SIZE
        areas[index] = 0 if is_mask or is_icon else image.width * image.height
        limits.validate_pixel_count(sum(areas.values()))
    main_index = max(areas, key=areas.__getitem__)
    other_indices = [index for index, area in areas.items() if area and index != main_index]
    has_other_images = len(areas) > _MAX_PAGE_COUNT or not all(
        _is_copy(image, index, main_index) for index in other_indices
    )
    image.seek(main_index)
    _reject_camera_raw(image)
    return has_other_images


def _is_copy(image: Image.Image, index: int, main_index: int) -> bool:
    """A page of the same size must be identical, since two films of one chest correlate well."""
    image.seek(main_index)
    main_page = image.convert("F")
    image.seek(index)
    page = image.convert("F")
    if page.size == main_page.size:
        return page.tobytes() == main_page.tobytes()
    if _get_subfile_type(image) & _REDUCED_RESOLUTION_FLAG:
        return True
    return bool(_compute_fingerprint(page) @ _compute_fingerprint(main_page) > _MIN_CORRELATION)


def _get_subfile_type(image: Image.Image) -> int:
    is_tiff = isinstance(image, TiffImagePlugin.TiffImageFile)
    value = image.tag_v2.get(_NEW_SUBFILE_TYPE) if is_tiff else 0  # type: ignore[attr-defined]
    return value if isinstance(value, int) else 0


def _reject_camera_raw(image: Image.Image) -> None:
    """A raw photo is a TIFF whose only readable page is a small preview."""
    if isinstance(image, TiffImagePlugin.TiffImageFile) and (
        _DNG_VERSION in image.tag_v2
        or (_SUB_IFDS in image.tag_v2 and _get_subfile_type(image) & _REDUCED_RESOLUTION_FLAG)
    ):
        raise UnreadableError(Notice(ImageCode.UNSUPPORTED_FORMAT, {"format": "RAW"}))


def _compute_fingerprint(page: Image.Image) -> Array:
    """Return a unit vector whose dot product with another is the pages' correlation."""
    thumbnail = page.resize((_FINGERPRINT_SIZE,) * 2, Image.Resampling.BOX)
    values = np.nan_to_num(np.asarray(thumbnail, np.float64).ravel())
    values -= values.mean()
    fingerprint: Array = values / (np.linalg.norm(values) or 1)
    return fingerprint
