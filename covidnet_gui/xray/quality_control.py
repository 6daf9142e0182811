"""Checks that an image is one whole frontal chest, makes it upright, and finds its lungs."""

from dataclasses import dataclass

import numpy as np

from covidnet_gui.common.errors import UnsuitableError
from covidnet_gui.dicom.radiograph import Radiograph
from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import ImageCorrection
from covidnet_gui.inference.calibration import sigmoid, softmax
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.xray.exposure import find_exposure_fault
from covidnet_gui.xray.model_runner import ModelRunner
from covidnet_gui.xray.preprocessing import crop_and_resize
from covidnet_gui.xray.segmentation import Lungs, find_lungs, find_single_lung

MIN_IMAGE_SIZE = 128
# In the order of the output `cropped`: the image's left, top, right and bottom.
CROP_CODES = (
    XrayCode.CROPPED_RIGHT,
    XrayCode.CROPPED_APEX,
    XrayCode.CROPPED_LEFT,
    XrayCode.CROPPED_BASE,
)
_MIN_DEVIATION = 1.5  # gray levels
_MIN_NAMING_PROBABILITY = 0.8
_CODES_BY_KIND = {
    "ct": XrayCode.CT_SLICE,
    "lateral": XrayCode.LATERAL_VIEW,
    "limb": XrayCode.LIMB,
    "abdomen": XrayCode.ABDOMEN,
    "head": XrayCode.HEAD,
    "collage": XrayCode.MULTIPLE_CHESTS,
}


@dataclass(frozen=True, eq=False)
class PreprocessedRadiograph:
    pixels: GrayscaleImage  # upright, bones white
    correction: ImageCorrection
    runner: ModelRunner
    frame: BoundingBox  # the part of `pixels` that `runner.image` shows
    lungs: Lungs
    anatomy_outputs: dict[str, Array]
    note_codes: tuple[XrayCode, ...]
    defect_codes: tuple[XrayCode, ...]  # a film with any of these is never `normal`


def validate_radiograph(radiograph: Radiograph, models: ModelRegistry) -> PreprocessedRadiograph:
    """Raise `UnsuitableError` if the image cannot be scored."""
    if radiograph.rejection_reason:
        raise UnsuitableError(radiograph.rejection_reason)
    pixels = radiograph.pixels
    image, frame = crop_and_resize(pixels)
    if image.std() < _MIN_DEVIATION:
        raise UnsuitableError(Notice(XrayCode.BLANK))
    if min(pixels.shape) < MIN_IMAGE_SIZE:
        raise UnsuitableError(Notice(XrayCode.TOO_SMALL, {"min_size": MIN_IMAGE_SIZE}))

    runner = ModelRunner(models, image)
    correction, codes = _run_gate(runner)
    if correction != ImageCorrection():
        pixels = 255 - pixels if correction.is_inverted else pixels
        pixels = np.ascontiguousarray(np.rot90(pixels, -correction.clockwise_quarter_turns))
        image, frame = crop_and_resize(pixels)
        runner = ModelRunner(models, image)
        remaining_correction, codes = _run_gate(runner)
        if remaining_correction != ImageCorrection():
            raise UnsuitableError(Notice(XrayCode.MISORIENTED))
    notes = {
        XrayCode.INVERTED: correction.is_inverted,
        XrayCode.ROTATED: correction.clockwise_quarter_turns > 0,
        XrayCode.MIRRORED: XrayCode.MIRRORED in codes,
        XrayCode.PHOTO: XrayCode.PHOTO in codes or radiograph.is_camera_photo,
    }
    anatomy_outputs = runner.run("lungs")
    lungs, defects = _segment_lungs(anatomy_outputs["lungs"], [c for c in CROP_CODES if c in codes])
    if exposure_fault := find_exposure_fault(image, lungs):
        defects.append(exposure_fault)
    if XrayCode.NOT_CHEST in codes:  # unlike any training film, which bad exposure may explain
        raise UnsuitableError(Notice(exposure_fault or XrayCode.NOT_CHEST))
    note_codes = tuple(code for code, applies in notes.items() if applies)
    return PreprocessedRadiograph(
        pixels, correction, runner, frame, lungs, anatomy_outputs, note_codes, tuple(defects)
    )


def _run_gate(runner: ModelRunner) -> tuple[ImageCorrection, set[XrayCode]]:
    outputs, spec = runner.run("gate"), runner.models["gate"].spec
    probabilities = dict(zip(spec.classes, softmax(outputs["kind"]), strict=True))
    if probabilities.pop("chest") < spec.thresholds["chest"]:
        kind = max(probabilities, key=probabilities.__getitem__)
        is_named = probabilities[kind] > _MIN_NAMING_PROBABILITY * sum(probabilities.values())
        code = _CODES_BY_KIND.get(kind) if is_named else None
        raise UnsuitableError(Notice(code or XrayCode.NOT_CHEST))

    def exceeds_threshold(name: str, index: int = 0) -> bool:
        """False for an output that a format 1 gate lacks."""
        return name in outputs and bool(sigmoid(outputs[name][index]) > spec.thresholds[name])

    codes = {code for index, code in enumerate(CROP_CODES) if exceeds_threshold("cropped", index)}
    flag_codes = {"photo": XrayCode.PHOTO, "mirrored": XrayCode.MIRRORED}
    codes |= {code for name, code in flag_codes.items() if exceeds_threshold(name)}
    if "novelty" in outputs and outputs["novelty"].item() > spec.thresholds["novelty"]:
        codes.add(XrayCode.NOT_CHEST)
    return ImageCorrection(int(outputs["turns"].argmax()), exceeds_threshold("negative")), codes


def _segment_lungs(logits: Array, crop_codes: list[XrayCode]) -> tuple[Lungs, list[XrayCode]]:
    """Return the lungs, and `crop_codes` with any defect of the segmentation."""
    if lungs := find_lungs(logits):
        return lungs, crop_codes
    is_side_cropped = XrayCode.CROPPED_LEFT in crop_codes or XrayCode.CROPPED_RIGHT in crop_codes
    is_right_lung = XrayCode.CROPPED_LEFT in crop_codes if is_side_cropped else None
    if not (lungs := find_single_lung(logits, is_right_lung=is_right_lung)):
        raise UnsuitableError(Notice(XrayCode.NO_LUNGS))
    return lungs, crop_codes or [XrayCode.ONE_LUNG]
