"""Why a visit's file has no result although the file itself is not at fault."""

from enum import StrEnum


class AnalysisCode(StrEnum):
    MODEL_UNAVAILABLE = "analysis.model_unavailable"
    INTERNAL_ERROR = "analysis.internal_error"
    READ_FAILED = "analysis.read_failed"
    CRASHED = "analysis.crashed"
    DAMAGED_RESULT = "analysis.damaged_result"
