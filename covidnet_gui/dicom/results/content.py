"""The input from which the result objects are built."""

from dataclasses import dataclass

from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.xray_result import XrayResult


@dataclass(frozen=True, eq=False)
class ResultContent:
    """One film's result, already rendered and worded."""

    film_key: str  # seeds the study's UID if the source has none
    # Seeds the objects' UIDs. Equal content has an equal value, so a retry makes no duplicate.
    revision: str
    result: XrayResult
    patient: Patient  # used only if the source is not a DICOM file
    conclusion: Conclusion | None  # None until a clinician has reviewed the result
    annotated_image: Array  # (height, width, 3) uint8 RGB
    film_bounds: BoundingBox  # the film's position in `annotated_image`
    pdf: bytes
    headline: str
    details: str
    advice: str
    review_status: str
    disclaimer: str
