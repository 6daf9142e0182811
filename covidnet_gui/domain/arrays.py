"""Array type aliases. They are evaluated lazily, so importing them does not load NumPy."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

type Array = NDArray[Any]
type GrayscaleImage = np.ndarray[Any, Any]  # (height, width) uint8, bones white
