"""Encodes the windows of one spectrogram, each only once."""

import numpy as np

from covidnet_gui.cough import mel
from covidnet_gui.cough.cancellation import CancellationCheck, never_cancel, raise_if_cancelled
from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.registry import Model


class WindowEncoder:
    """Memoizes tokens, so that the detector and the scorer share the encoder's work."""

    def __init__(self, power: Array, should_cancel: CancellationCheck = never_cancel) -> None:
        self.power = power
        self._should_cancel = should_cancel
        self._tokens: dict[tuple[object, ...], Array] = {}

    def encode_window(self, model: Model, offset: int, *, loop: bool) -> tuple[Array, Array]:
        """Return the normalized window that starts at frame `offset`, and its tokens.

        `loop` repeats a recording that is shorter than a window; otherwise it is zero-padded.
        """
        raise_if_cancelled(self._should_cancel)
        is_looped = loop and len(self.power) < mel.WINDOW_FRAMES
        extract_window = mel.extract_looped_window if is_looped else mel.extract_padded_window
        window = mel.normalize_window(extract_window(self.power, offset))
        key = (offset, is_looped, *(encoder.checksum for encoder in model.encoders))
        if key not in self._tokens:
            self._tokens[key] = np.asarray(model.encode(window))
        return window, self._tokens[key]
