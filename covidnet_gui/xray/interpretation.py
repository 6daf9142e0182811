"""From the film model's outputs to a result. Inference and cross-validation share this."""

from copy import replace

import numpy as np

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.geometry import FULL_FRAME, BoundingBox
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import (
    FLAGGED_OUTCOMES,
    LungExtent,
    XrayAnalysis,
    XrayOutcome,
    XrayResult,
)
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.xray import classification, measurements
from covidnet_gui.xray.lesion_pattern import OPACITY_CHANNEL
from covidnet_gui.xray.localization import Localization, locate_regions, round_box
from covidnet_gui.xray.segmentation import Lungs

WHITE_OUT_FRACTION = 0.8  # of one lung
CRITICAL_FINDINGS = ("pneumothorax",)


def interpret_outputs(
    outputs: dict[str, Array],
    spec: ModelSpec,
    image: GrayscaleImage,
    lungs: Lungs,
    frame: BoundingBox,
    *,
    cam_frame: BoundingBox = FULL_FRAME,
    can_be_normal: bool = True,
) -> XrayAnalysis:
    """`image` is the resized film; the frames are as in `locate_regions`. No file is named."""
    film_outputs = classification.derive_film_outputs(outputs, lungs, spec)
    probabilities = classification.compute_probabilities(film_outputs, spec)
    outcome = classification.classify_outcome(probabilities, spec.thresholds)
    findings = classification.score_findings(outputs, outcome, spec)
    outcome = classification.reconcile_outcome(outcome, probabilities, findings)

    localization = Localization()
    if outcome != XrayOutcome.NORMAL:
        cams: dict[str | None, Array] = {None: film_outputs["cam"]}
        for name, finding_spec in (spec.findings or {}).items():
            if findings[name].is_present:
                cams[name] = outputs["cams"][..., finding_spec.channel]
        localization = locate_regions(cams, cam_frame, lungs, frame)
    elif not can_be_normal:
        outcome = XrayOutcome.INCONCLUSIVE
    result = XrayResult(
        "",
        outcome,
        probabilities=probabilities,
        lungs=tuple(round_box(frame.map_box(box)) for box in lungs.boxes),
        regions=localization.regions,
        affected_lung_fraction=round(localization.lung_fraction, 2),
        findings=findings,
        is_critical=any(findings[n].is_present for n in CRITICAL_FINDINGS if n in findings),
    )
    if "cams" in outputs:
        fractions = [0.0, 0.0]
        if result.regions:
            opacity_cam = outputs["cams"][..., OPACITY_CHANNEL]
            fractions = measurements.measure_opaque_fractions(opacity_cam, image, lungs)
        result = _add_extent(result, fractions, lungs, spec)
    return XrayAnalysis(result, heatmap=localization.heatmap)


def _add_extent(
    result: XrayResult, fractions: list[float], lungs: Lungs, spec: ModelSpec
) -> XrayResult:
    both = float(np.average(fractions, weights=[mask.sum() for mask in lungs.side_masks]))
    is_white_out = result.outcome in FLAGGED_OUTCOMES and max(fractions) >= WHITE_OUT_FRACTION
    extents = (round(measurements.convert_fraction_to_extent(f), 1) for f in fractions)
    return replace(
        result,
        extent=LungExtent(*extents),
        extent_error=spec.reliability.get("extent_error"),
        affected_lung_fraction=round(both, 2),
        is_critical=result.is_critical or is_white_out,
        notes=(Notice(XrayCode.WHITE_OUT),) if is_white_out else (),
    )
