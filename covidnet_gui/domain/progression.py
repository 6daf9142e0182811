"""The change in each lung's extent between two films."""

from datetime import date
from enum import StrEnum
from typing import NamedTuple

from covidnet_gui.domain.assessment import get_film_warnings
from covidnet_gui.domain.visit import Visit
from covidnet_gui.domain.xray_result import XrayResult


class ExtentChange(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    WITHIN_ERROR = "within_error"


class ExtentComparison(NamedTuple):
    right: ExtentChange
    left: ExtentChange


def get_imaging_date(visit: Visit) -> date:
    """Return the date in the film's tags, else the date of the visit."""
    return visit.film_date or visit.created_at.date()


def compare_extent(earlier: XrayResult, later: XrayResult) -> ExtentComparison | None:
    """Return None unless both results have an `extent`, an `extent_error` and no film warning."""
    if get_film_warnings(earlier) or get_film_warnings(later):
        return None  # a lung whose opaque base is cut off would count as better
    if earlier.extent is None or later.extent is None:
        return None
    if earlier.extent_error is None or later.extent_error is None:
        return None
    error = max(earlier.extent_error, later.extent_error)
    return ExtentComparison(
        _classify_change(later.extent.right - earlier.extent.right, error),
        _classify_change(later.extent.left - earlier.extent.left, error),
    )


def _classify_change(difference: float, error: float) -> ExtentChange:
    if round(abs(difference) - error, 6) <= 0:  # rounded, since 1.3 - 0.6 > 0.7 in floating point
        return ExtentChange.WITHIN_ERROR
    return ExtentChange.WORSE if difference > 0 else ExtentChange.BETTER
