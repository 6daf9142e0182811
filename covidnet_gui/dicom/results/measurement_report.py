"""The content tree of the structured report: template TID 1500, Measurement Report."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from covidnet_gui import __version__
from covidnet_gui.dicom import equipment
from covidnet_gui.dicom.results import concepts
from covidnet_gui.dicom.results.content import ResultContent
from covidnet_gui.dicom.uids import derive_uid
from covidnet_gui.domain.geometry import Point
from covidnet_gui.domain.xray_result import Finding, Region
from covidnet_gui.messages.translation import get_language

_CONTAINS = sr.RelationshipTypeValues.CONTAINS
_LANGUAGE_NAMES = {"en": "English", "fr": "French", "es": "Spanish", "pt": "Portuguese"}
_DECIMAL_COUNT = 3


@dataclass(frozen=True)
class ReferencedImage:
    """The image that the report's coordinates refer to."""

    series_uid: str
    sop_class_uid: str
    instance_uid: str
    # Converts fractions of the analyzed image to the column and row of this image.
    map_point: Callable[[Point], Point]


def build_measurement_report(content: ResultContent, image: ReferencedImage) -> Dataset:
    """Return the root content item."""
    result = content.result
    builder = _GroupBuilder(content, image)
    groups: list[Any] = [builder.build_film_group()]
    groups += [builder.build_finding_group(*item) for item in result.findings.items()]
    groups += [builder.build_region_group(*item) for item in enumerate(result.regions, 1)]
    device = sr.DeviceObserverIdentifyingAttributes(
        derive_uid(equipment.MODEL_NAME),
        manufacturer_name=equipment.MANUFACTURER,
        model_name=equipment.MODEL_NAME,
    )
    language = get_language()
    root: Dataset = sr.MeasurementReport(
        sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device)),
        procedure_reported=codes.LN.XRUnspecifiedBodyRegion,
        imaging_measurements=groups,
        language_of_content_item_and_descendants=sr.LanguageOfContentItemAndDescendants(
            sr.CodedConcept(language, "RFC5646", _LANGUAGE_NAMES[language])
        ),
    )[0]
    root.ContentSequence.append(_build_evaluations(content))
    return root


def _build_evaluations(content: ResultContent) -> sr.ContainerContentItem:
    review = concepts.NOT_REVIEWED
    if content.conclusion:
        review = concepts.CONCLUSION_CODES[content.conclusion]
    outcome = concepts.OUTCOME_CODES[content.result.outcome]
    texts = (
        (codes.DCM.Summary, content.headline),
        (codes.DCM.Finding, content.details),
        (codes.DCM.Recommendation, content.advice),
        (codes.DCM.Comment, content.review_status),
        (codes.DCM.Comment, content.disclaimer),
    )
    container = sr.ContainerContentItem(
        concepts.QUALITATIVE_EVALUATIONS, is_content_continuous=False, relationship_type=_CONTAINS
    )
    items = [
        sr.CodeContentItem(concepts.MODEL_RESULT, outcome, _CONTAINS),
        sr.CodeContentItem(concepts.REVIEW, review, _CONTAINS),
        *(sr.TextContentItem(name, text, _CONTAINS) for name, text in texts if text),
    ]
    container.ContentSequence = sr.ContentSequence(items)
    return container


class _PolylineRegion(sr.ImageRegion):
    """Skips `ImageRegion.__init__`, which loads highdicom's IOD tables to check for a slide."""

    def __init__(self, points: list[Point], source: sr.SourceImageForRegion) -> None:
        sr.ScoordContentItem.__init__(
            self, codes.DCM.ImageRegion, "POLYLINE", np.array(points), relationship_type=_CONTAINS
        )
        self.ContentSequence = [source]


class _GroupBuilder:
    """Builds measurement groups: TID 1501 for the film and each finding, TID 1410 for a box."""

    def __init__(self, content: ResultContent, image: ReferencedImage) -> None:
        self._content = content
        self._image = image
        parameters = [f"application {__version__}"]
        if content.result.profile:
            parameters.append(f"profile {content.result.profile}")
        self._algorithm = sr.AlgorithmIdentification(
            equipment.MANUFACTURER, content.result.model_version or __version__, parameters
        )

    def build_film_group(self) -> sr.MeasurementsAndQualitativeEvaluations:
        result = self._content.result
        measurements = []
        if result.probabilities:
            score = 1 - result.probabilities["normal"]
            measurements.append(_create_measurement(concepts.ABNORMALITY_SCORE, score))
        if result.cardiothoracic_ratio is not None:
            ratio = result.cardiothoracic_ratio
            measurements.append(_create_measurement(concepts.CARDIOTHORACIC_RATIO, ratio))
        if result.extent:
            for side, extent in (("right", result.extent.right), ("left", result.extent.left)):
                site = sr.FindingSite(codes.SCT.Lung, concepts.SIDE_CODES[side])
                measurements.append(_create_measurement(concepts.EXTENT, extent, [site]))
        outcome = concepts.OUTCOME_CODES[result.outcome]
        return self._build_group("film", measurements, concepts.MODEL_RESULT, outcome)

    def build_finding_group(
        self, name: str, finding: Finding
    ) -> sr.MeasurementsAndQualitativeEvaluations:
        code = concepts.get_finding_code(name)
        return self._build_group(
            name,
            [_create_measurement(concepts.FINDING_SCORE, finding.score)],
            code,
            concepts.FLAGGED if finding.is_present else concepts.NOT_FLAGGED,
            # Viewers list a group's finding type as present, whatever its evaluation says.
            finding_type=code if finding.is_present else None,
        )

    def build_region_group(
        self, number: int, region: Region
    ) -> sr.PlanarROIMeasurementsAndQualitativeEvaluations:
        corners = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]
        polyline = [self._image.map_point(region.box.map_point(*corner)) for corner in corners]
        source = sr.SourceImageForRegion(self._image.sop_class_uid, self._image.instance_uid)
        side, zone = region.zone.split()
        return sr.PlanarROIMeasurementsAndQualitativeEvaluations(
            self._create_tracking_identifier(f"region {number}"),
            referenced_region=_PolylineRegion(polyline, source),
            finding_type=concepts.get_finding_code(region.finding),
            finding_sites=[sr.FindingSite(concepts.ZONE_CODES[zone], concepts.SIDE_CODES[side])],
            algorithm_id=self._algorithm,
        )

    def _build_group(
        self,
        label: str,
        measurements: list[sr.Measurement],
        evaluation_name: Code,
        evaluation_value: Code,
        finding_type: Code | None = None,
    ) -> sr.MeasurementsAndQualitativeEvaluations:
        image = self._image
        return sr.MeasurementsAndQualitativeEvaluations(
            self._create_tracking_identifier(label),
            finding_type=finding_type,
            algorithm_id=self._algorithm,
            measurements=measurements,
            qualitative_evaluations=[sr.QualitativeEvaluation(evaluation_name, evaluation_value)],
            source_images=[
                sr.SourceImageForMeasurementGroup(image.sop_class_uid, image.instance_uid)
            ],
        )

    def _create_tracking_identifier(self, label: str) -> sr.TrackingIdentifier:
        return sr.TrackingIdentifier(derive_uid(self._content.film_key, label), label)


def _create_measurement(
    name: Code, value: float, sites: list[sr.FindingSite] | None = None
) -> sr.Measurement:
    rounded = round(float(value), _DECIMAL_COUNT)
    return sr.Measurement(name, rounded, codes.UCUM.NoUnits, finding_sites=sites)
