"""The `coughs` column of a manifest: marked cough intervals."""

from math import inf

from covidnet_gui.common.errors import LabelError
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.domain.geometry import TimeInterval


def parse_cough_marks(sample: Sample) -> list[TimeInterval]:
    """Return the marked intervals in seconds, sorted; an empty list if the sample has none."""
    message = (
        f"The `coughs` of {sample.path.name} must be `start end` in seconds, with `;` between "
        f"coughs; got “{sample['coughs']}”."
    )
    marks = [mark.split() for mark in sample["coughs"].split(";") if mark.strip()]
    try:
        intervals = sorted((float(start), float(end)) for start, end in marks)
    except ValueError as error:
        raise LabelError(message) from error
    if not all(0 <= start < end < inf for start, end in intervals):
        raise LabelError(message)
    return intervals
