"""Describes the kind and distribution of a film's lesions, from the film model's outputs.

The type of disease is a linear function of these few numbers. None describes the whole film's
style, which would follow the hospital.
"""

import cv2
import numpy as np

from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.xray.measurements import BACKGROUND_LOGIT
from covidnet_gui.xray.segmentation import Lungs

OPACITY_CHANNEL = 1
_GRID_SIZE = 32


def describe_lesion_pattern(outputs: dict[str, Array], lungs: Lungs) -> Array:
    """Return each map's pooled logit, the opacity by zone and side, and the lesions' appearance."""
    size = (_GRID_SIZE, _GRID_SIZE)
    opacity = cv2.resize(sigmoid(outputs["cams"][..., OPACITY_CHANNEL] + BACKGROUND_LOGIT), size)
    y, x = (np.mgrid[:_GRID_SIZE, :_GRID_SIZE] + 0.5) / _GRID_SIZE
    zone_means = []
    for side, (mask, box) in enumerate(zip(lungs.side_masks, lungs.boxes, strict=True)):
        weights = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        is_lower = y > box.y + box.height / 2
        row_centers = (weights * x).sum(axis=1) / (weights.sum(axis=1) + 1e-6)
        is_outer = (x > row_centers[:, None]) == bool(side)
        zones = [
            rows & columns for rows in (~is_lower, is_lower) for columns in (~is_outer, is_outer)
        ]
        zone_means.append([(opacity * weights)[z].sum() / (weights[z].sum() + 1e-6) for z in zones])
    log_means = np.log(np.array(zone_means) + 0.02)
    # Each zone's less affected side, then its more affected: bilateral disease raises both.
    distribution = [log_means.min(axis=0), log_means.max(axis=0)]
    # Models trained by release 2.0.0 have no `appearance`.
    return np.concatenate([outputs["logits"], *distribution, outputs.get("appearance", [])])
