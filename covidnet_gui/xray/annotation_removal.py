"""Inpaints burned-in arrows and captions, so that the networks read only the film."""

import cv2
import numpy as np

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.inference.registry import Model
from covidnet_gui.xray.preprocessing import scale_to_unit

_SEED_LOGIT, _EDGE_LOGIT = 2, -1
_MAX_ANNOTATED_FRACTION = 0.15  # more is a page of text, which quality control must see unchanged


def remove_annotations(image: GrayscaleImage, detector: Model) -> GrayscaleImage:
    return inpaint_annotations(image, detector(scale_to_unit(image))["ink"])


def inpaint_annotations(image: GrayscaleImage, logits: Array) -> GrayscaleImage:
    # Hysteresis removes a stroke up to its faint edge; a remnant would be smeared into a nodule.
    _, strokes = cv2.connectedComponents((logits > _EDGE_LOGIT).view(np.uint8))
    annotation_mask = np.isin(strokes, strokes[logits > _SEED_LOGIT])
    if annotation_mask.mean() > _MAX_ANNOTATED_FRACTION:
        return image
    return np.asarray(cv2.inpaint(image, annotation_mask.view(np.uint8), 3, cv2.INPAINT_NS))
