"""Factories of X-ray and cough results."""

from covidnet_gui.domain.cough_result import CoughOutcome, CoughResult
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import Region, XrayOutcome, XrayResult


def create_xray_result(outcome, **fields):
    defaults = {"file": "film.png", "outcome": XrayOutcome(outcome), "model_version": "v1"}
    if outcome in ("unsuitable", "error"):
        defaults["rejection_reason"] = Notice.from_text("The film's reason.")
        return XrayResult(**defaults | fields)
    defaults["probabilities"] = {"normal": 0.1, "pneumonia": 0.2, "covid": 0.3, "other": 0.4}
    defaults["affected_lung_fraction"] = 0.1
    if outcome != "normal":
        defaults["regions"] = (Region(BoundingBox(0.6, 0.5, 0.2, 0.2), (0.7, 0.6), "left lower"),)
    return XrayResult(**defaults | fields)


def create_cough_result(outcome, **fields):
    defaults = {"file": "cough.wav", "outcome": CoughOutcome(outcome), "model_version": "v1"}
    if outcome in ("unsuitable", "error"):
        defaults["rejection_reason"] = Notice.from_text("The cough's reason.")
    else:
        defaults |= {"probability": 0.5, "coughs": ((0.1, 0.3),), "inhalations": ((0.4, 0.6),)}
    return CoughResult(**defaults | fields)
