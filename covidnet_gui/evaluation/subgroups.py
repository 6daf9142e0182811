"""Splits rows by source, sex, age and view."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.xray_result import XrayResult
from covidnet_gui.evaluation.reference import Row

UNKNOWN = "unknown"
# The exclusive upper bound in years, and the name, of each band.
_AGE_BANDS = ((18, "0 to 17"), (45, "18 to 44"), (65, "45 to 64"), (float("inf"), "65 and over"))


def split_into_subgroups(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """Return the rows by subgroup name, omitting an attribute that has only one value.

    Where the label table lacks an attribute, the film's DICOM tag is used.
    """
    subgroups: dict[str, list[Row]] = {}
    get_names: list[Callable[[Sample, XrayResult], str]] = [
        lambda sample, _: sample.source,
        lambda sample, result: f"sex {sample.sex or result.metadata.sex or UNKNOWN}",
        lambda sample, result: f"age {_get_age_band(sample, result)}",
        lambda sample, result: f"view {sample.view or result.metadata.view or UNKNOWN}",
    ]
    for get_name in get_names:
        rows_by_name = defaultdict(list)
        for row in rows:
            rows_by_name[get_name(*row)].append(row)
        if len(rows_by_name) > 1:
            subgroups |= {name: rows_by_name[name] for name in sorted(rows_by_name)}
    return subgroups


def _get_age_band(sample: Sample, result: XrayResult) -> str:
    age_years = result.metadata.age_years if sample.age_years is None else sample.age_years
    if age_years is None:
        return UNKNOWN
    return next(name for upper_bound, name in _AGE_BANDS if age_years < upper_bound)
