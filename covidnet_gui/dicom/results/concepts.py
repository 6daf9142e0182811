"""The coded concepts of the structured report. A private code's value never changes."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from covidnet_gui.dicom.uids import derive_uid
from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.domain.xray_result import XrayOutcome

PRIVATE_SCHEME = "99COVIDNET"
PRIVATE_SCHEME_UID = derive_uid(PRIVATE_SCHEME)
_MAX_MEANING_LENGTH = 64


def create_private_code(value: str, meaning: str) -> Code:
    return Code(value, PRIVATE_SCHEME, meaning[:_MAX_MEANING_LENGTH])


QUALITATIVE_EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
MODEL_RESULT = create_private_code("result", "Result of the aid")
REVIEW = create_private_code("review", "Clinician's review")
ABNORMALITY_SCORE = create_private_code("abnormality", "Abnormality score")
FINDING_SCORE = codes.SCT.Score._replace(meaning="Score")
# pydicom's Cardiothoracic Area Ratio and Circumference Ratio are fetal measurements.
CARDIOTHORACIC_RATIO = create_private_code("ctr", "Cardiothoracic ratio")
EXTENT = create_private_code("extent", "Extent of opacity, from 0 to 4")
# Not Present and Absent: the aid rules no disease in or out.
FLAGGED = create_private_code("flagged", "Flagged by the aid")
NOT_FLAGGED = create_private_code("not_flagged", "Not flagged by the aid; not excluded")
NOT_REVIEWED = create_private_code("not_reviewed", "Not reviewed by a clinician")

_NOT_ASSESSED = create_private_code("not_assessed", "No result: the image was not assessed")
_NO_PNEUMONIA = create_private_code("no_pneumonia", "No pneumonia pattern found")
_COVID = create_private_code("covid", "Pneumonia pattern, typical of COVID-19")
_PNEUMONIA = create_private_code("pneumonia", "Pneumonia pattern")
# In SNOMED CT, but not in the subset that the DICOM standard, and so pydicom, lists.
_TUBERCULOSIS = Code("154283005", "SCT", "Pulmonary tuberculosis")

OUTCOME_CODES = {
    XrayOutcome.NORMAL: _NO_PNEUMONIA,
    XrayOutcome.COVID: _COVID,
    XrayOutcome.PNEUMONIA: _PNEUMONIA,
    XrayOutcome.ABNORMAL: codes.SCT.Abnormal,
    XrayOutcome.INCONCLUSIVE: codes.SCT.IndeterminateResult,
    XrayOutcome.UNSUITABLE: _NOT_ASSESSED,
    XrayOutcome.ERROR: _NOT_ASSESSED,
}
CONCLUSION_CODES = {
    Conclusion.AGREE: create_private_code("agree", "Agrees with the aid"),
    Conclusion.NORMAL: _NO_PNEUMONIA,
    Conclusion.COVID: _COVID,
    Conclusion.PNEUMONIA: _PNEUMONIA,
    Conclusion.TUBERCULOSIS: _TUBERCULOSIS,
    Conclusion.ABNORMAL: codes.SCT.Abnormal,
}
FINDING_CODES: dict[str | None, Code] = {
    None: codes.SCT.Abnormal,  # a region of a model that names no finding
    "opacity": codes.DCM.Opacity,
    "tuberculosis": _TUBERCULOSIS,
    "effusion": codes.SCT.PleuralEffusion,
    "pneumothorax": codes.SCT.Pneumothorax,
}
SIDE_CODES = {"right": codes.SCT.Right, "left": codes.SCT.Left}
ZONE_CODES = {
    "upper": codes.SCT.UpperZoneOfLung,
    "middle": codes.SCT.MiddleZoneOfLung,
    "lower": codes.SCT.LowerZoneOfLung,
}


def get_finding_code(name: str | None) -> Code:
    return FINDING_CODES.get(name) or create_private_code(f"f.{name}", str(name))
