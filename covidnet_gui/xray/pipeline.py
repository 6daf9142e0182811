"""From an image file to its analysis. The window, the commands and the DICOM node call this."""

from copy import replace
from pathlib import Path

from covidnet_gui.common.errors import UnreadableError, UnsuitableError
from covidnet_gui.dicom.radiograph import NoImageError, Radiograph
from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.patient import ADULT_AGE_YEARS
from covidnet_gui.domain.xray_result import (
    FLAGGED_OUTCOMES,
    XrayAnalysis,
    XrayOutcome,
    XrayResult,
)
from covidnet_gui.inference.calibration import sigmoid
from covidnet_gui.inference.registry import ModelRegistry
from covidnet_gui.xray.interpretation import interpret_outputs
from covidnet_gui.xray.loader import load_radiograph
from covidnet_gui.xray.measurements import measure_cardiothoracic_ratio
from covidnet_gui.xray.quality_control import PreprocessedRadiograph, validate_radiograph


def analyze_xray_file(path: Path, models: ModelRegistry) -> XrayAnalysis:
    try:
        radiograph = load_radiograph(path)
    except UnreadableError as error:
        metadata = error.metadata if isinstance(error, NoImageError) else DicomMetadata()
        result = XrayResult(str(path), XrayOutcome.ERROR, error.notice, metadata=metadata)
        return XrayAnalysis(replace(result, model_version=models.version))
    return analyze_radiograph(radiograph, str(path), models)


def analyze_radiograph(radiograph: Radiograph, file: str, models: ModelRegistry) -> XrayAnalysis:
    try:
        analysis = _score_film(validate_radiograph(radiograph, models), radiograph.metadata)
    except UnsuitableError as error:
        result = XrayResult(file, XrayOutcome.UNSUITABLE, error.notice)
        analysis = XrayAnalysis(result, radiograph.pixels)
    result = replace(
        analysis.result,
        file=file,
        notes=(*radiograph.notes, *analysis.result.notes),
        metadata=radiograph.metadata,
        model_version=models.version,
        profile=models.profile_id,
    )
    return replace(analysis, result=result)


def _score_film(film: PreprocessedRadiograph, metadata: DicomMetadata) -> XrayAnalysis:
    runner, lungs = film.runner, film.lungs
    analysis = interpret_outputs(
        runner.run("film", lungs),
        runner.models["film"].spec,
        runner.image,
        lungs,
        film.frame,
        cam_frame=runner.get_input_frame("film", lungs),
        can_be_normal=not film.defect_codes,
    )
    result = analysis.result
    notes = (*result.notes, *map(Notice, (*film.defect_codes, *film.note_codes)))
    result = replace(result, notes=notes, correction=film.correction)
    if XrayCode.ONE_LUNG in film.defect_codes and result.outcome in FLAGGED_OUTCOMES:
        result = replace(result, is_critical=True)
    if "heart" in runner.models["lungs"].spec.outputs and not film.defect_codes:
        ratio, lines = measure_cardiothoracic_ratio(film.anatomy_outputs, film.frame)
        result = replace(result, cardiothoracic_ratio=ratio, cardiothoracic_lines=lines)

    may_be_child = metadata.age_years is None or metadata.age_years < ADULT_AGE_YEARS
    if "cause" in runner.models and result.outcome == XrayOutcome.PNEUMONIA and may_be_child:
        bacterial = sigmoid(runner.run("cause", lungs)["logit"]).item()
        result = replace(
            result,
            cause_probabilities={"bacterial": bacterial, "viral": 1 - bacterial},
            notes=(*result.notes, Notice(XrayCode.CHILD_CAUSE)),
        )
    return XrayAnalysis(result, film.pixels, analysis.heatmap)
