"""A DICOM file to a `Radiograph`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from pydicom import Dataset

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.dicom.attributes import is_text_misencoded
from covidnet_gui.dicom.decoders import decode_frames
from covidnet_gui.dicom.equipment import is_own_object
from covidnet_gui.dicom.metadata import read_metadata
from covidnet_gui.dicom.orientation import get_orientation
from covidnet_gui.dicom.parser import get_frame_count, open_dataset, translate_errors
from covidnet_gui.dicom.pixel_transforms import DisplayPipeline
from covidnet_gui.dicom.radiograph import DisplayImage, NoImageError, Radiograph
from covidnet_gui.dicom.suitability import get_rejection_reason
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice

_MAX_DUPLICATE_FRAME_COUNT = 4


def read_dicom(path: Path) -> Radiograph:
    try:
        with translate_errors():
            return _create_radiograph(open_dataset(path))
    except UnreadableError as error:
        raise NoImageError(error.notice, read_dicom_metadata(path)) from error


def read_dicom_display_image(path: Path) -> DisplayImage:
    with translate_errors():
        dataset = open_dataset(path)
        return DisplayPipeline(next(decode_frames(dataset)), dataset).render_display_image()


def read_dicom_metadata(path: Path) -> DicomMetadata:
    """Read the header only. Return empty metadata if it cannot be parsed."""
    try:
        return read_metadata(open_dataset(path, stop_before_pixels=True))
    except UnreadableError:
        return DicomMetadata()


def is_film_candidate(path: Path) -> bool:
    """False if the header shows that the file is not a frontal film. A damaged file may be one."""
    try:
        with translate_errors():
            dataset = open_dataset(path, stop_before_pixels=True)
            return "Rows" in dataset and not get_rejection_reason(dataset)
    except UnreadableError:
        return True


def _create_radiograph(dataset: Dataset) -> Radiograph:
    if "Rows" not in dataset:
        code = ImageCode.RESULT_OBJECT if is_own_object(dataset) else ImageCode.NO_IMAGE
        raise UnreadableError(Notice(code))
    frames = decode_frames(dataset, allow_reduced=True)
    first_frame = next(frames)
    rejection_reason = get_rejection_reason(dataset) or _check_frames(dataset, first_frame, frames)
    pipeline = DisplayPipeline(first_frame, dataset)

    codes = [ImageCode.WINDOW_IGNORED] if pipeline.is_window_ignored else []
    if (orientation := get_orientation(dataset)) and any(orientation):
        codes += [
            ImageCode.STORED_MIRRORED if orientation.is_mirrored else ImageCode.STORED_ROTATED
        ]
    if is_text_misencoded(dataset, "PatientName") or is_text_misencoded(dataset, "PatientID"):
        codes.append(ImageCode.NAME_ENCODING)
    notes = tuple(Notice(code) for code in codes)
    return Radiograph(pipeline.render_pixels(), read_metadata(dataset), notes, rejection_reason)


def _check_frames(dataset: Dataset, first_frame: Array, others: Iterator[Array]) -> Notice | None:
    """Some converters write one film several times, which is not several films."""
    frame_count = get_frame_count(dataset)
    if frame_count <= _MAX_DUPLICATE_FRAME_COUNT and all(
        np.array_equal(first_frame, frame) for frame in islice(others, frame_count - 1)
    ):
        return None
    return Notice(ImageCode.SEVERAL_FRAMES, {"count": frame_count})
