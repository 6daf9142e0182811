"""Stored values to gray levels: modality LUT, VOI LUT or window, one inversion, then masks."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from pydicom import Dataset
from pydicom.pixels.processing import apply_color_lut

from covidnet_gui.dicom.attributes import get_float_values, get_text
from covidnet_gui.dicom.decoders import extract_stored_values
from covidnet_gui.dicom.lookup_table import read_lookup_tables
from covidnet_gui.dicom.metadata import compute_display_shape
from covidnet_gui.dicom.orientation import Orientation, get_orientation
from covidnet_gui.dicom.overlays import compute_overlay_mask, compute_shutter_mask
from covidnet_gui.dicom.radiograph import (
    DisplayImage,
    convert_to_display_image,
    convert_to_gray,
    convert_to_uint8,
    estimate_value_range,
    resize_to_shape,
)
from covidnet_gui.domain.arrays import Array, GrayscaleImage

type Transform = Callable[[Array], Array]

_SAMPLE_SIZE = 400  # pixels along the long side
# A VOI transform is skipped if it clips more of the image, or leaves fewer gray levels.
_MAX_CLIPPED_FRACTION = 0.6
_MIN_GRAY_LEVEL_COUNT = 32
_MAX_RESCALE_MAGNITUDE = 1e9


class _Voi(NamedTuple):
    """A transform of modality values, and its outputs that are shown as black and white."""

    transform: Transform
    low: float
    high: float


class DisplayPipeline:
    """Renders one frame as its header specifies. A malformed optional attribute is skipped."""

    def __init__(self, words: Array, dataset: Dataset) -> None:
        self._dataset = dataset
        self._overlay_mask = compute_overlay_mask(dataset, words)
        self._stored = _convert_to_scalar(extract_stored_values(words, dataset), dataset)
        self._shutter_mask = _fit_mask(compute_shutter_mask(dataset), self._stored.shape)
        sample = self._sample_visible_values()
        self._apply_modality = _get_modality_transform(dataset, sample)
        self._sample = self._apply_modality(sample)
        candidates = list(_iterate_voi_transforms(dataset, self._sample))
        voi = next((voi for voi in candidates if _shows_image(voi, self._sample)), None)
        self.is_window_ignored = bool(candidates) and voi is None
        self._voi = voi or _Voi(np.asarray, *estimate_value_range(self._sample))
        # Both attributes describe the same inversion, so a file with both is inverted once.
        self._is_inverted = (
            get_text(dataset, "PhotometricInterpretation").upper() == "MONOCHROME1"
            or get_text(dataset, "PresentationLUTShape").upper() == "INVERSE"
        )

    def render_pixels(self) -> GrayscaleImage:
        inputs = self._get_inputs()
        values = self._voi.transform(self._apply_modality(inputs))
        levels = convert_to_uint8(values, self._voi.low, self._voi.high)
        return self._compose_image(inputs, 255 - levels if self._is_inverted else levels)

    def render_display_image(self) -> DisplayImage:
        inputs = self._get_inputs()
        transform, low, high = self._voi
        values = transform(self._apply_modality(inputs))
        image = convert_to_display_image(values, low, high, transform(self._sample))
        if self._is_inverted:
            image = image.invert()
        return image._replace(pixels=self._compose_image(inputs, image.pixels))

    def _sample_visible_values(self) -> Array:
        step = max(1, max(self._stored.shape) // _SAMPLE_SIZE)
        sample = self._stored[::step, ::step]
        is_hidden = _is_padding(sample, self._dataset)
        if self._shutter_mask is not None:
            is_hidden |= self._shutter_mask[::step, ::step]
        return sample.ravel() if is_hidden.all() else sample[~is_hidden]

    def _get_inputs(self) -> Array:
        """For up to 16 bits, each possible value is transformed once, in place of each pixel."""
        dtype = self._stored.dtype
        if dtype.kind in "iu" and dtype.itemsize <= 2:
            return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
        return self._stored

    def _compose_image(self, inputs: Array, levels: Array) -> Array:
        levels[_is_padding(inputs, self._dataset)] = 0
        if inputs is not self._stored:
            levels = levels[self._stored.view(f"u{self._stored.itemsize}")]
        if self._shutter_mask is not None:
            levels[self._shutter_mask] = 0
        pixels = resize_to_shape(levels, compute_display_shape(self._dataset))
        if (overlay_mask := _fit_mask(self._overlay_mask, pixels.shape)) is not None:
            pixels[overlay_mask] = np.iinfo(pixels.dtype).max
        return (get_orientation(self._dataset) or Orientation()).apply(pixels)


def _fit_mask(mask: Array | None, shape: tuple[int, ...]) -> Array | None:
    """A pixel is set if a quarter of it is covered, so that thin lines survive shrinking."""
    if mask is None or mask.shape == shape:
        return mask
    return resize_to_shape(mask * np.uint8(255), (shape[0], shape[1])) >= 63


def _convert_to_scalar(stored: Array, dataset: Dataset) -> Array:
    if get_text(dataset, "PhotometricInterpretation").upper() == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)
    return convert_to_gray(stored)


def _get_modality_transform(dataset: Dataset, sample: Array) -> Transform:
    for table in read_lookup_tables(dataset, "ModalityLUTSequence", sample):
        return lambda stored: table.apply(stored.astype(np.float64))
    slope, intercept = (
        next(iter(get_float_values(dataset, keyword)), 0.0)
        for keyword in ("RescaleSlope", "RescaleIntercept")
    )
    if not 1 / _MAX_RESCALE_MAGNITUDE < abs(slope) < _MAX_RESCALE_MAGNITUDE:
        slope = 1.0
    if abs(intercept) > _MAX_RESCALE_MAGNITUDE:
        intercept = 0.0
    return lambda stored: stored * slope + intercept


def _iterate_voi_transforms(dataset: Dataset, sample: Array) -> Iterator[_Voi]:
    """Yield the file's VOI tables, then its windows."""
    for table in read_lookup_tables(dataset, "VOILUTSequence", sample):
        yield _Voi(table.apply, float(table.entries.min()), float(table.entries.max()))
    centers, widths = (get_float_values(dataset, key) for key in ("WindowCenter", "WindowWidth"))
    is_sigmoid = get_text(dataset, "VOILUTFunction").upper() == "SIGMOID"
    for center, width in zip(centers, widths, strict=False):
        if width > 0 and is_sigmoid:
            yield _Voi(partial(_apply_sigmoid, center=center, width=width), -1, 1)
        elif width > 0:
            yield _Voi(np.asarray, center - width / 2, center + width / 2)


def _apply_sigmoid(values: Array, center: float, width: float) -> Array:
    outputs: Array = np.tanh(2 * (values - center) / width)
    return outputs


def _shows_image(voi: _Voi, sample: Array) -> bool:
    levels = convert_to_uint8(voi.transform(sample), voi.low, voi.high)
    clipped_fraction = np.isin(levels, (0, 255)).mean()
    return bool(clipped_fraction < _MAX_CLIPPED_FRACTION and np.ptp(levels) > _MIN_GRAY_LEVEL_COUNT)


def _is_padding(stored: Array, dataset: Dataset) -> Array:
    bounds = [
        *get_float_values(dataset, "PixelPaddingValue"),
        *get_float_values(dataset, "PixelPaddingRangeLimit"),
    ]
    if not bounds:
        return np.zeros(stored.shape, bool)
    if stored.dtype.kind == "i":  # often written unsigned, whatever the pixels are
        bounds = [bound - 65536 if bound > 32767 else bound for bound in bounds]
    return (stored >= min(bounds)) & (stored <= max(bounds))
