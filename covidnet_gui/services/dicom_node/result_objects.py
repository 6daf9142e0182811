"""Converts a film of a visit to DICOM objects, for the send queue and for `analyze`."""

from collections.abc import Callable
from pathlib import Path

from pydicom import Dataset

from covidnet_gui.common import file_types
from covidnet_gui.dicom.parser import open_dataset
from covidnet_gui.dicom.results.content import ResultContent
from covidnet_gui.dicom.results.objects import build_result_objects
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.xray.loader import find_image_file

# Renders a visit that has exactly one film. It needs Qt, so it is injected from a higher layer.
type ContentRenderer = Callable[[Visit], ResultContent]


def build_film_objects(
    visit: Visit,
    film: Attachment[XrayAnalysis],
    source_path: Path | None,
    render_content: ContentRenderer,
) -> list[Dataset]:
    """`source_path` is the film's original file or its container; None if that was not kept."""
    source = None
    if source_path and file_types.is_dicom(image_path := find_image_file(source_path)):
        source = open_dataset(image_path, stop_before_pixels=True)
    return build_result_objects(render_content(visit.isolate_film(film)), source)
