"""Attributes that deny a processed frontal radiograph. Those that affirm one are not trusted."""

import re
from collections.abc import Iterator

from pydicom import Dataset, uid

from covidnet_gui.dicom.attributes import get_items, get_text
from covidnet_gui.dicom.equipment import is_own_object
from covidnet_gui.dicom.orientation import get_principal_directions
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.notice import Notice

# The defined and retired terms of PS3.3 C.7.3.1.1.1, except those under which a chest film or a
# scan or photo of one is stored: CR, DX, RG, OT, XC, HC and DOC.
_OTHER_MODALITY = re.compile(
    "ANN|AR|AS|ASMT|AU|BDUS|BI|BMD|CD|CF|CFM|CP|CS|CT|CTPROTOCOL|DD|DF|DG|DM|DMS|DS|EC|ECG|EEG|EMG"
    "|EOG|EPS|ES|FA|FID|FS|GM|HD|IO|IOL|IVOCT|IVUS|KER|KO|LEN|LP|LS|M3D|MA|MG|MR|MS|NM|OAM|OCT|OP"
    "|OPM|OPR|OPT|OPTBSV|OPTENF|OPV|OSS|PA|PLAN|POS|PR|PT|PX|REG|RESP|RF|RT[A-Z]+|RWV|SEG|SM|SMR"
    "|SR|SRF|ST|STAIN|TEXTUREMAP|TG|US|VA|VF|XA"
)
_MODALITIES_BY_SOP_CLASS_NAME = {
    "CT Image": "CT",
    "MR Image": "MR",
    "Ultrasound": "US",
    "Nuclear Medicine": "NM",
    "Positron Emission": "PT",
    "Mammography": "MG",
    "Tomosynthesis": "MG",
    "Angiographic": "XA",
    "Radiofluoroscopic": "RF",
    "Intra-Oral": "IO",
    "Endoscopic": "ES",
    "RT Image": "RTIMAGE",
}
# Matched in order against View Position and code meanings, since "lateral decubitus" and
# "lateral oblique" are not lateral views.
_VIEW_PATTERNS = {
    ImageCode.DECUBITUS_VIEW: r"\b([LR]LD\b|D[EÉ]C[UÚ]B)",
    ImageCode.OTHER_VIEW: r"\b([LR][APL]O\b|OBL|AXIAL\b)",
    ImageCode.LATERAL_VIEW: r"\b(LL|RL|[LR]?LAT|LAT[EÉ]RALE?|PROFIL|PERFIL)\b",
}
# The SNOMED CT and the older SNOMED RT code values of CID 4010 and CID 20.
_VIEWS_BY_CODE_VALUE = {
    **dict.fromkeys(("272479007", "R-40888", "R-10214"), "PA"),
    **dict.fromkeys(("399348003", "R-10206"), "AP"),
    **dict.fromkeys(("399173006", "R-10236"), "LL"),
    **dict.fromkeys(("399198007", "R-10232"), "RL"),
    **dict.fromkeys(("399067008", "R-102CD", "399260004", "R-10224"), "LATERAL"),
    **dict.fromkeys(("399352003", "R-10228"), "LATERAL"),
    **dict.fromkeys(("102536004", "F-10319"), "LLD"),
    **dict.fromkeys(("102535000", "F-10317"), "RLD"),
    **dict.fromkeys(("32185000", "F-10318"), "DECUBITUS"),
    **dict.fromkeys(("399135007", "R-10220"), "LAO"),
    **dict.fromkeys(("399356000", "R-40985"), "RAO"),
    **dict.fromkeys(("399006002", "R-10212"), "LPO"),
    **dict.fromkeys(("399038007", "R-10210"), "RPO"),
    **dict.fromkeys(("399182000", "R-102C1", "399184004", "R-10238"), "OBLIQUE"),
    **dict.fromkeys(("399236003", "R-10234"), "OBLIQUE"),
}
_FRONTAL_VIEWS = ("PA", "AP")
_SUPINE_OR_PRONE = r"\b(DORSAL|VENTRAL|SUPIN|PRON)"  # "décubitus dorsal" is a supine AP film


def get_rejection_reason(dataset: Dataset) -> Notice | None:
    if is_own_object(dataset):
        return Notice(ImageCode.RESULT_OBJECT)
    return _check_modality(dataset) or _check_view(dataset) or _check_intent(dataset)


def get_view(dataset: Dataset) -> str:
    """Return View Position, or else the equivalent of the view's code."""
    coded_views = (
        _VIEWS_BY_CODE_VALUE.get(get_text(item, "CodeValue"), "")
        for item in get_items(dataset, "ViewCodeSequence")
    )
    return get_text(dataset, "ViewPosition").upper() or next(coded_views, "")


def _get_sop_class_name(dataset: Dataset) -> str:
    value = get_text(dataset, "SOPClassUID") or get_text(
        dataset.file_meta, "MediaStorageSOPClassUID"
    )
    return uid.UID(value).name


def _check_modality(dataset: Dataset) -> Notice | None:
    modality = get_text(dataset, "Modality").upper()
    if _OTHER_MODALITY.fullmatch(modality):
        return Notice(ImageCode.OTHER_MODALITY, {"tag": "Modality", "modality": modality})
    sop_class_name = _get_sop_class_name(dataset)
    for name, modality in _MODALITIES_BY_SOP_CLASS_NAME.items():
        if name in sop_class_name:
            return Notice(ImageCode.OTHER_MODALITY, {"tag": "SOPClassUID", "modality": modality})
    return None


def _check_intent(dataset: Dataset) -> Notice | None:
    if "PROCESSING" in get_text(dataset, "PresentationIntentType").upper():
        return Notice(ImageCode.FOR_PROCESSING, {"tag": "PresentationIntentType"})
    if "For Processing" in _get_sop_class_name(dataset):
        return Notice(ImageCode.FOR_PROCESSING, {"tag": "SOPClassUID"})
    return None


def _check_view(dataset: Dataset) -> Notice | None:
    for tag, view in _iterate_stated_views(dataset):
        words = view.upper().replace("_", " ")
        # A protocol's name, such as "PA and LAT", does not say which of its films this is.
        is_protocol_name = re.search(r"\b(PA|AP)\b", words)
        for code, pattern in _VIEW_PATTERNS.items():
            if (code == ImageCode.LATERAL_VIEW and is_protocol_name) or (
                code == ImageCode.DECUBITUS_VIEW and re.search(_SUPINE_OR_PRONE, words)
            ):
                continue
            if re.search(pattern, words):
                return Notice(code, {"tag": tag, "value": view})
    # Patient Orientation is often a protocol's default, so a stated frontal view outranks it.
    directions = get_principal_directions(dataset)
    if re.search("[AP]", directions) and get_view(dataset) not in _FRONTAL_VIEWS:
        code = ImageCode.LATERAL_VIEW if re.search("[HF]", directions) else ImageCode.OTHER_VIEW
        return Notice(code, {"tag": "PatientOrientation", "value": "\\".join(directions)})
    return None


def _iterate_stated_views(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Yield each attribute's keyword, and the view or the patient's position that it states."""
    yield "ViewPosition", get_text(dataset, "ViewPosition")
    for keyword, modifier_keyword in (
        ("ViewCodeSequence", "ViewModifierCodeSequence"),
        ("PatientOrientationCodeSequence", "PatientOrientationModifierCodeSequence"),
    ):
        for item in get_items(dataset, keyword):
            for code in (item, *get_items(item, modifier_keyword)):
                view = _VIEWS_BY_CODE_VALUE.get(get_text(code, "CodeValue"))
                yield keyword, view or get_text(code, "CodeMeaning")
