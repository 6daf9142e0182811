"""The labels of films and recordings, and the ways in which people spell them."""

from typing import NamedTuple

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.table import normalize_keyword
from covidnet_gui.messages.translation import _

XRAY_LABELS = ("normal", "pneumonia", "covid", "other", "not-chest")
AUDIO_LABELS = ("positive", "negative", "not-cough")


class Label(NamedTuple):
    name: str  # one of XRAY_LABELS or AUDIO_LABELS
    detail: str = ""  # a more specific diagnosis


_SPELLINGS = {
    Label("normal"): ("normal", "nofinding", "nofindings", "normale"),
    Label("pneumonia"): ("pneumonia", "otherpneumonia", "pneumonie", "neumonia"),
    Label("pneumonia", "bacterial"): ("bacterial", "bacterialpneumonia"),
    Label("pneumonia", "viral"): ("viral", "viralpneumonia"),
    Label("covid"): ("covid", "covid19", "covidpneumonia", "covid19pneumonia"),
    Label("other"): ("other", "abnormal", "anormal", "anormale"),
    Label("other", "tuberculosis"): ("tuberculosis", "tb", "tuberculose"),
    Label("other", "effusion"): ("effusion", "pleuraleffusion"),
    Label("other", "pneumothorax"): ("pneumothorax",),
    Label("not-chest"): ("notchest",),
    Label("positive"): ("positive",),
    Label("negative"): ("negative",),
    Label("not-cough"): ("notcough",),
}
_LABELS_BY_SPELLING = {
    spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings
}


def find_label(text: str) -> Label | None:
    # A trailing question mark or sign changes the meaning: "TB?" and "COVID -" are not "TB".
    if "?" in text or text.endswith("-"):
        return None
    return _LABELS_BY_SPELLING.get(normalize_keyword(text).replace("_", ""))


def parse_label(text: str, is_audio: bool, location: str) -> Label:
    label = find_label(text)
    if is_audio and label == Label("covid"):
        return Label("positive")
    valid_names = AUDIO_LABELS if is_audio else XRAY_LABELS
    if label and label.name in valid_names:
        return label
    message = (
        _("{location}: “{text}” is not a label. Use one of {labels}.")
        if text
        else _("{location}: the label is empty. Remove the row, or use one of {labels}.")
    )
    raise LabelError(message.format(location=location, text=text, labels=", ".join(valid_names)))
