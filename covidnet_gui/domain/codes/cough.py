"""Reasons and notes from the cough models."""

from enum import StrEnum


class CoughCode(StrEnum):
    TOO_SHORT = "cough.too_short"
    CLIPPED = "cough.clipped"
    NOT_HEARD = "cough.not_heard"
