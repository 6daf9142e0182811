"""A decoded image, and the conversions that every reader shares."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice

MAX_IMAGE_SIZE = 2048  # more than the screen shows, and nine times what the models read
MAX_UINT16 = 65535
# The most that a display image keeps on each side of its window, in window widths.
_MAX_WINDOW_MARGIN = 8


class NoImageError(UnreadableError):
    """The header was read, so the patient is known, but there is no whole image."""

    def __init__(self, notice: Notice, metadata: DicomMetadata) -> None:
        super().__init__(notice)
        self.metadata = metadata


@dataclass(frozen=True, eq=False)
class Radiograph:
    pixels: GrayscaleImage  # square pixels
    metadata: DicomMetadata = field(default_factory=DicomMetadata)
    notes: tuple[Notice, ...] = ()
    rejection_reason: Notice | None = None  # set if the file denies being one frontal film
    is_camera_photo: bool = False


class DisplayImage(NamedTuple):
    """A film at its full bit depth. The levels are the window that gives its 8-bit pixels."""

    pixels: Array  # (height, width) uint16, bones white
    black_level: float = 0
    white_level: float = MAX_UINT16

    def invert(self) -> DisplayImage:
        return DisplayImage(
            MAX_UINT16 - self.pixels, MAX_UINT16 - self.white_level, MAX_UINT16 - self.black_level
        )


def compute_fitted_shape(
    shape: tuple[int, ...], pixel_aspect: float = 1.0, longest: int = MAX_IMAGE_SIZE
) -> tuple[int, int]:
    """Return the height and width with square pixels. `pixel_aspect` is height over width."""
    height, width = shape[0] * pixel_aspect, shape[1]
    scale = min(1, longest / max(height, width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def resize_to_shape(pixels: Array, shape: tuple[int, int]) -> Array:
    if pixels.shape[:2] == shape:
        return pixels
    is_enlarged = shape[0] >= pixels.shape[0] and shape[1] >= pixels.shape[1]
    interpolation = cv2.INTER_LINEAR if is_enlarged else cv2.INTER_AREA
    return cv2.resize(pixels, shape[::-1], interpolation=interpolation)


def resize_to_fit(pixels: Array, pixel_aspect: float = 1.0, longest: int = MAX_IMAGE_SIZE) -> Array:
    """Make the pixels square, and shrink the image so that no side exceeds `longest`."""
    return resize_to_shape(pixels, compute_fitted_shape(pixels.shape, pixel_aspect, longest))


def convert_to_gray(values: Array) -> Array:
    """Average the color channels, dropping alpha, and replace NaN and infinity with 0."""
    if values.ndim == 3:
        is_color = values.shape[-1] >= 3
        values = values[..., :3].mean(axis=-1, dtype=np.float32) if is_color else values[..., 0]
    if values.dtype.kind == "f":
        values = np.nan_to_num(values.astype(np.float32, copy=False), posinf=0, neginf=0)
    return values


def estimate_value_range(values: Array) -> tuple[float, float]:
    """Return the values for black and white, ignoring burned-in markers and dead pixels."""
    sample = values.ravel()[:: max(1, values.size // 200_000) | 1]
    low, high = np.percentile(sample, (0.05, 99.95))
    # If they fill a bit depth, its top eight bits are kept, so every depth gives one picture.
    step = 2 ** (int(high).bit_length() - 8)
    if step >= 1 and low >= 0 and high - low > 128 * step:
        return (step - 1) / 2, (step - 1) / 2 + 255 * step
    return (low, high) if high > low else (float(values.min()), float(values.max()))


def convert_to_uint8(values: Array, low: float, high: float) -> GrayscaleImage:
    """Map `low`..`high` linearly to 0..255, clipping the rest."""
    return _scale_values(values, low, high, 255).astype(np.uint8)


def convert_to_display_image(values: Array, low: float, high: float, sample: Array) -> DisplayImage:
    """Map the union of the window `low`..`high` and the range of `sample` to 16 bits."""
    margin = _MAX_WINDOW_MARGIN * (high - low)
    minimum = float(np.clip(sample.min(), low - margin, low))
    maximum = float(np.clip(sample.max(), high, high + margin))
    pixels = _scale_values(values, minimum, maximum, MAX_UINT16).astype(np.uint16)
    if high <= low:
        return DisplayImage(pixels)
    scale = MAX_UINT16 / (maximum - minimum)
    return DisplayImage(pixels, float((low - minimum) * scale), float((high - minimum) * scale))


def _scale_values(values: Array, low: float, high: float, maximum: int) -> Array:
    with np.errstate(all="ignore"):  # a corrupt rescale or window may overflow
        scale = np.float32(maximum / (high - low or 1))
        scaled = (values.astype(np.float32) - np.float32(low)) * scale + np.float32(0.5)
    clipped: Array = np.fmin(np.fmax(scaled, 0), maximum)  # unlike `clip`, this maps NaN to 0
    return clipped
