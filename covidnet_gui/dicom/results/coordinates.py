"""Converts fractions of the analyzed image to the column and row of a DICOM image."""

from pydicom import Dataset

from covidnet_gui.dicom.attributes import get_integer
from covidnet_gui.dicom.orientation import Orientation, get_orientation
from covidnet_gui.domain.geometry import BoundingBox, Point
from covidnet_gui.domain.xray_result import ImageCorrection


def map_to_source(point: Point, source: Dataset, correction: ImageCorrection) -> Point:
    """Undo `correction`, then the reader's transform for Patient Orientation."""
    x, y = point
    for _ in range(correction.clockwise_quarter_turns % 4):
        x, y = y, 1 - x
    orientation = get_orientation(source) or Orientation()
    if orientation.is_flipped_horizontally:
        x = 1 - x
    if orientation.is_flipped_vertically:
        y = 1 - y
    return _scale_to_pixels((y, x) if orientation.is_transposed else (x, y), source)


def map_to_capture(point: Point, capture: Dataset, film_bounds: BoundingBox) -> Point:
    return _scale_to_pixels(film_bounds.map_point(*point), capture)


def _scale_to_pixels(point: Point, image: Dataset) -> Point:
    x, y = (min(max(fraction, 0), 1) for fraction in point)
    return x * get_integer(image, "Columns"), y * get_integer(image, "Rows")
