"""What a film's label and boxes say of each lesion map. A weight of 0 marks an unknown."""

from dataclasses import dataclass

import cv2
import numpy as np

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.evaluation.reference import get_diagnosis, is_occult_covid
from covidnet_gui.training.xray.loading import MASK_SIZE, load_mask

FINDINGS = ("opacity", "tuberculosis", "effusion", "pneumothorax")
MAP_NAMES = ("any", *FINDINGS)
# How far an abnormal film that does not mention a finding counts as negative for it. Without
# these weak negatives, every map would respond to every lesion.
_UNMENTIONED_WEIGHTS = {"opacity": 0.2, "tuberculosis": 0.4, "effusion": 0.15, "pneumothorax": 0.5}
_BOX_ALIASES = {"tuberculosis-old": "tuberculosis"}


@dataclass(frozen=True, eq=False)
class LesionTargets:
    """The first axis of each array follows `MAP_NAMES`."""

    masks: Array  # (maps, 64, 64), in 0..1
    mask_weights: Array  # (maps,): the weight of the lung area outside `masks`
    labels: Array  # (maps,): 1 if the film has the lesion
    label_weights: Array  # (maps,)

    @property
    def is_localized(self) -> bool:
        """True if the film is normal, or if boxes or masks locate its lesions."""
        return bool(self.masks[0].any() or (self.label_weights[0] and not self.labels[0]))


def create_lesion_targets(sample: Sample, frame: BoundingBox) -> LesionTargets:
    """`frame` is the part of the file's image that the resized film shows."""
    masks = np.zeros((len(MAP_NAMES), MASK_SIZE, MASK_SIZE), np.float16)
    zeros = np.zeros(len(MAP_NAMES), np.float32)
    if sample.label == "normal":
        return LesionTargets(masks, zeros + 1, zeros, zeros + 1)
    if sample.label in ("", "not-chest") or is_occult_covid(sample):
        return LesionTargets(masks, zeros, zeros, zeros)

    masks_by_finding = _load_finding_masks(sample, frame)
    # A missing box is not a negative: each source boxed only its own findings.
    rows = [(0.4 if masks_by_finding else 0.0, 1.0, 1.0)]
    if masks_by_finding:
        masks[0] = np.max(list(masks_by_finding.values()), axis=0)
    for index, finding in enumerate(FINDINGS, 1):
        if finding in masks_by_finding:
            masks[index] = masks_by_finding[finding]
            rows.append((1.0, 1.0, 1.0))
        elif _is_mentioned(sample, finding):
            rows.append((0.0, 1.0, 1.0))
        else:
            rows.append((_UNMENTIONED_WEIGHTS[finding], 0.0, _UNMENTIONED_WEIGHTS[finding]))
    mask_weights, labels, label_weights = np.array(rows, np.float32).T
    return LesionTargets(masks, mask_weights, labels, label_weights)


def _is_mentioned(sample: Sample, finding: str) -> bool:
    if finding == "opacity":
        return sample.label in ("pneumonia", "covid")
    return finding in (get_diagnosis(sample), *sample["detail"].split("|"))


def _load_finding_masks(sample: Sample, frame: BoundingBox) -> dict[str, Array]:
    masks: dict[str, Array] = {}
    for name, boxes in sample.boxes_by_finding.items():
        if name == "cardiomegaly":  # not a lung lesion; the cardiothoracic ratio covers it
            continue
        finding = _BOX_ALIASES.get(name, name)
        ellipses = [_draw_soft_ellipse(frame.invert().map_box(box)) for box in boxes]
        masks[finding] = np.maximum(masks.get(finding, 0), np.max(ellipses, axis=0))
    for finding in ("opacity", "pneumothorax"):
        if path := sample.get_mask_path(finding):
            # Dilated, since a pneumothorax is often thinner than a patch.
            masks[finding] = cv2.dilate(load_mask(path, frame), np.ones((3, 3)))
    return masks


def _draw_soft_ellipse(box: BoundingBox) -> Array:
    """The value falls towards the corners of `box`, which are often clear lung."""
    axis = (np.arange(MASK_SIZE) + 0.5) / MASK_SIZE
    min_size = 4 / MASK_SIZE  # one patch
    x = (axis - box.x - box.width / 2) / max(box.width, min_size)
    y = (axis - box.y - box.height / 2) / max(box.height, min_size)
    return np.asarray(np.clip(2.75 - 4.5 * np.hypot(*np.meshgrid(x, y)), 0, 1))
