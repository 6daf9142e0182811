"""Window and level on a film of any bit depth."""

from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtGui import QImage

from covidnet_gui.domain.arrays import Array
from covidnet_gui.rendering.primitives import convert_to_qimage


class _RenderKey(NamedTuple):
    reduction_factor: int
    level: float
    width: float
    is_inverted: bool


class WindowedImage:
    """Levels and widths are in gray levels: `black_level` is 0 and `white_level` is 255."""

    def __init__(self, pixels: Array, black_level: float = 0, white_level: float = 255) -> None:
        """`pixels` is (height, width) uint8 or uint16."""
        self._pixels = self._reduced_pixels = pixels
        values = np.arange(np.iinfo(pixels.dtype).max + 1, dtype=np.float32)
        self._gray_levels = (values - black_level) * 255 / (white_level - black_level or 1)
        # A level can reach the values that the file's own window clips.
        self.min_level = min(float(self._gray_levels[pixels.min()]), 0)
        self.max_level = max(float(self._gray_levels[pixels.max()]), 255)
        self._key: _RenderKey | None = None
        self._image = QImage()

    def render(self, target_width: float, level: float, width: float, is_inverted: bool) -> QImage:
        """Return an 8-bit image that is at least `target_width` pixels wide, if the film is."""
        shape = self._pixels.shape
        factor = max(1, min(int(shape[1] / max(target_width, 1)), *shape))
        key = _RenderKey(factor, level, width, is_inverted)
        if key == self._key:
            return self._image
        if self._key is None or factor != self._key.reduction_factor:
            self._reduced_pixels = self._reduce_pixels(factor)
        curve = np.clip((self._gray_levels - level) * 255 / width + 128, 0, 255).astype(np.uint8)
        lookup_table = 255 - curve if is_inverted else curve
        self._key, self._image = key, convert_to_qimage(lookup_table[self._reduced_pixels])
        return self._image

    def _reduce_pixels(self, factor: int) -> Array:
        """Average by an integer factor, since Qt's bilinear scaling aliases past 2:1."""
        height, width = (side // factor for side in self._pixels.shape)
        cropped_pixels = self._pixels[: height * factor, : width * factor]
        return cv2.resize(cropped_pixels, (width, height), interpolation=cv2.INTER_AREA)
