"""Display shutters and overlay planes, as masks over the stored pixel matrix."""

import cv2
import numpy as np
from pydicom import Dataset

from covidnet_gui.dicom.attributes import get_float_values, get_integer, get_raw_bytes, get_text
from covidnet_gui.domain.arrays import Array

_OVERLAY_GROUPS = range(0x6000, 0x6020, 2)
_ROWS, _COLUMNS, _ORIGIN, _DATA = 0x0010, 0x0011, 0x0050, 0x3000
_BITS_ALLOCATED, _BIT_POSITION = 0x0100, 0x0102
_MIN_VISIBLE_FRACTION = 0.05  # a shutter that leaves less is malformed
_MAX_FILLED_FRACTION = 0.02  # a larger overlay could hide or imitate an opacity
_MAX_COORDINATE = 100_000


def compute_shutter_mask(dataset: Dataset) -> Array | None:
    """Return True where a shutter hides the image, or None if there is no usable shutter."""
    shapes = [shape.strip() for shape in get_text(dataset, "ShutterShape").upper().split("\\")]
    openings = [_draw_shutter_opening(dataset, shape) for shape in shapes if shape]
    masks = [
        ~opening
        for opening in openings
        if opening is not None and np.count_nonzero(opening) >= _MIN_VISIBLE_FRACTION * opening.size
    ]
    return np.logical_or.reduce(masks) if masks else None


def compute_overlay_mask(dataset: Dataset, words: Array) -> Array | None:
    """Return True where an overlay plane draws, or None if there is none.

    `words` is the frame with its unused bits, in which older equipment embeds overlays.
    """
    masks = []
    for group in _OVERLAY_GROUPS:
        if group << 16 | _ROWS not in dataset or group == _get_shutter_group(dataset):
            continue
        mask = _read_overlay_plane(dataset, group)
        if mask is None:
            mask = _read_embedded_overlay(dataset, group, words)
        if mask is None:
            continue
        if np.count_nonzero(mask) > _MAX_FILLED_FRACTION * mask.size:
            interior = cv2.erode(mask.view(np.uint8), None, iterations=1 + len(mask) // 1000)  # type: ignore[call-overload]
            mask = mask & (interior == 0)
        masks.append(mask)
    return np.logical_or.reduce(masks) if masks else None


def _get_shape(dataset: Dataset) -> tuple[int, int]:
    return get_integer(dataset, "Rows"), get_integer(dataset, "Columns")


def _get_shutter_group(dataset: Dataset) -> int:
    return get_integer(dataset, "ShutterOverlayGroup")


def _get_indices(dataset: Dataset, *keys: str | int) -> list[int]:
    """Convert the attributes' 1-based coordinates to 0-based indices."""
    values = [value for key in keys for value in get_float_values(dataset, key)]
    return [int(np.clip(value, -_MAX_COORDINATE, _MAX_COORDINATE)) - 1 for value in values]


def _draw_shutter_opening(dataset: Dataset, shape: str) -> Array | None:
    opening = np.zeros(_get_shape(dataset), np.uint8)
    if shape == "RECTANGULAR":
        edges = _get_indices(
            dataset,
            *("ShutterLeftVerticalEdge", "ShutterUpperHorizontalEdge"),
            *("ShutterRightVerticalEdge", "ShutterLowerHorizontalEdge"),
        )
        if len(edges) == 4:
            cv2.rectangle(opening, edges[:2], edges[2:], 1, cv2.FILLED)
    elif shape == "CIRCULAR":
        center = _get_indices(dataset, "CenterOfCircularShutter")
        radius = get_integer(dataset, "RadiusOfCircularShutter")
        if len(center) == 2 and 0 < radius < _MAX_COORDINATE:
            cv2.circle(opening, center[::-1], radius, 1, cv2.FILLED)
    elif shape == "POLYGONAL":
        vertices = _get_indices(dataset, "VerticesOfThePolygonalShutter")
        if len(vertices) >= 6 and len(vertices) % 2 == 0:
            cv2.fillPoly(opening, [np.array(vertices[::-1], np.int32).reshape(-1, 2)], 1)
    elif shape == "BITMAP" and _get_shutter_group(dataset) in _OVERLAY_GROUPS:
        plane = _read_overlay_plane(dataset, _get_shutter_group(dataset))
        return None if plane is None else ~plane
    return opening.view(bool)


def _read_overlay_plane(dataset: Dataset, group: int) -> Array | None:
    """Unlike pydicom's `overlay_array`, this applies the origin and needs no other attribute."""
    rows, columns = (get_integer(dataset, group << 16 | element) for element in (_ROWS, _COLUMNS))
    data = np.frombuffer(get_raw_bytes(dataset, group << 16 | _DATA), np.uint8)
    if rows <= 0 or not 0 < rows * columns <= len(data) * 8:
        return None
    bytes_per_pixel = get_integer(dataset, group << 16 | _BITS_ALLOCATED) // 8
    if len(data) == rows * columns * bytes_per_pixel:  # not packed, against the standard
        plane = data.reshape(rows, columns, bytes_per_pixel).max(axis=-1)
    else:
        plane = np.unpackbits(data, count=rows * columns, bitorder="little").reshape(rows, columns)
    origin = _get_indices(dataset, group << 16 | _ORIGIN)
    top, left = origin if len(origin) == 2 else (0, 0)
    mask = np.zeros(_get_shape(dataset), bool)
    source = plane[max(0, -top) :, max(0, -left) :]
    target = mask[max(0, top) :, max(0, left) :][: source.shape[0], : source.shape[1]]
    target[:] = source[: target.shape[0], : target.shape[1]]
    return mask


def _read_embedded_overlay(dataset: Dataset, group: int, words: Array) -> Array | None:
    bit = get_integer(dataset, group << 16 | _BIT_POSITION)
    is_unused_bit = max(1, get_integer(dataset, "HighBit") + 1) <= bit < words.itemsize * 8
    if not is_unused_bit or words.dtype.kind not in "iu" or words.shape != _get_shape(dataset):
        return None
    mask: Array = (words >> bit) & 1 == 1
    return mask
