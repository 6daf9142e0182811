"""What the clinician measures, asks and concludes at a visit. Each `name` is a stored key."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct, field


class DangerSign(StrEnum):
    SEVERE_RESPIRATORY_DISTRESS = "severe_respiratory_distress"
    CENTRAL_CYANOSIS = "central_cyanosis"
    ALTERED_CONSCIOUSNESS = "altered_consciousness"
    CONVULSIONS = "convulsions"
    UNABLE_TO_DRINK = "unable_to_drink"


class Symptom(StrEnum):
    """The tuberculosis screening symptoms."""

    COUGH = "cough"
    FEVER = "fever"
    NIGHT_SWEATS = "night_sweats"
    WEIGHT_LOSS = "weight_loss"
    HEMOPTYSIS = "hemoptysis"


class VitalSigns(Struct, frozen=True):
    spo2_percent: float | None = field(name="spo2", default=None)
    respiratory_rate: int | None = field(name="respiratory_rate", default=None)  # per minute
    temperature_celsius: float | None = field(name="temperature", default=None)
    danger_signs: tuple[DangerSign, ...] = field(name="danger_signs", default=())
    symptoms: tuple[Symptom, ...] = field(name="symptoms", default=())


class Conclusion(StrEnum):
    AGREE = "agree"
    NORMAL = "normal"
    COVID = "covid"
    PNEUMONIA = "pneumonia"
    TUBERCULOSIS = "tuberculosis"
    ABNORMAL = "abnormal"


class Review(Struct, frozen=True):
    conclusion: Conclusion = field(name="conclusion")
    reviewed_at: datetime | None = field(name="reviewed_at", default=None)  # None from format 1


class LabTest(StrEnum):
    COVID = "covid"
    XPERT = "xpert"
    SMEAR = "smear"


class LabResult(Struct, frozen=True):
    test: LabTest = field(name="test")
    is_positive: bool = field(name="positive")


class Referral(Struct, frozen=True):
    destination: str = field(name="destination")
    referred_at: datetime = field(name="referred_at")
