"""Lossless encoding of a result's arrays: PNG for images, little-endian float32 for samples.

NumPy and OpenCV are imported on demand, because the worklist opens before they are loaded.
"""

from typing import TYPE_CHECKING

from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.xray_result import XrayAnalysis

if TYPE_CHECKING:
    from covidnet_gui.domain.arrays import GrayscaleImage


def encode_media(
    analysis: XrayAnalysis | CoughAnalysis | None,
) -> tuple[bytes | None, bytes | None]:
    """Return the pixels or samples, and the heatmap."""
    match analysis:
        case XrayAnalysis(_, pixels, heatmap):
            return _encode_png(pixels), _encode_png(heatmap)
        case CoughAnalysis(_, samples, heatmap) if samples is not None:
            return samples.astype("<f4").tobytes(), _encode_png(heatmap)
    return None, None


def decode_media(
    analysis: XrayAnalysis | CoughAnalysis, content: bytes | None, heatmap: bytes | None
) -> XrayAnalysis | CoughAnalysis:
    """Return `analysis` with its arrays. A damaged image decodes to None."""
    import numpy as np

    if isinstance(analysis, XrayAnalysis):
        return XrayAnalysis(analysis.result, decode_png(content), decode_png(heatmap))
    samples = np.frombuffer(content, "<f4", len(content) // 4) if content else None
    return CoughAnalysis(analysis.result, samples, decode_png(heatmap))


def decode_original_recording(analysis: CoughAnalysis, original: bytes) -> CoughAnalysis:
    from covidnet_gui.common.virtual_paths import MemoryPath
    from covidnet_gui.cough.loader import load_recording

    recording = load_recording(MemoryPath("recording", original))
    samples = recording.get_channel(analysis.result.channel_index)
    return CoughAnalysis(analysis.result, samples, analysis.heatmap)


def decode_png(content: bytes | None) -> GrayscaleImage | None:
    if not content:
        return None
    import cv2
    import numpy as np

    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)


def _encode_png(image: GrayscaleImage | None) -> bytes | None:
    if image is None:
        return None
    import cv2

    return cv2.imencode(".png", image)[1].tobytes()
