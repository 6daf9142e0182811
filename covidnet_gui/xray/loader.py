"""Any supported file to a `Radiograph`. Each reader is imported only when its format is met."""

from pathlib import Path

import numpy as np

from covidnet_gui.common import file_types, limits
from covidnet_gui.common.dicomdir import list_disc_files
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.file_discovery import list_files
from covidnet_gui.common.virtual_paths import MemoryPath, VirtualPath
from covidnet_gui.dicom.radiograph import DisplayImage, Radiograph
from covidnet_gui.domain.codes.file import FileCode
from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import ImageCorrection

_MAX_CONTAINER_DEPTH = 3  # such as a PDF in a ZIP in a ZIP


def load_radiograph(path: Path) -> Radiograph:
    """Decode an image, or the only film in a PDF, ZIP or DICOMDIR. Raises `UnreadableError`."""
    path = find_image_file(path)
    if file_types.is_dicom(path):
        from covidnet_gui.dicom.reader import read_dicom

        return read_dicom(path)
    from covidnet_gui.xray.raster_reader import read_raster_image

    return read_raster_image(path)


def load_display_image(path: Path, correction: ImageCorrection) -> DisplayImage:
    """Decode the file again at its full bit depth, in the geometry of the analyzed pixels."""
    path = find_image_file(path)
    if file_types.is_dicom(path):
        from covidnet_gui.dicom.reader import read_dicom_display_image

        image = read_dicom_display_image(path)
    else:
        from covidnet_gui.xray.raster_reader import read_raster_display_image

        image = read_raster_display_image(path)
    if correction.is_inverted:
        image = image.invert()
    upright_pixels = np.rot90(image.pixels, -correction.clockwise_quarter_turns)
    return image._replace(pixels=np.ascontiguousarray(upright_pixels))


def read_file_metadata(path: Path) -> DicomMetadata:
    """Read a DICOM header only. Return empty metadata for any other or unreadable file."""
    try:
        if file_types.is_pdf(path) or not file_types.is_dicom(path := find_image_file(path)):
            return DicomMetadata()
    except UnreadableError:
        return DicomMetadata()
    from covidnet_gui.dicom.reader import read_dicom_metadata

    return read_dicom_metadata(path)


def find_image_file(path: Path) -> Path:
    """Return `path` if it is a DICOM or raster image, or else the only film that it contains."""
    for _ in range(_MAX_CONTAINER_DEPTH + 1):
        if file_types.is_zip(path):
            path = _select_film(_list_archived_files(path))
            continue
        limits.validate_file(path)
        if file_types.is_pdf(path):
            from covidnet_gui.common.pdf_document import list_pdf_films

            path = _get_only_film(list_pdf_films(path))
        elif file_types.is_dicomdir(path):
            path = _select_film(list_disc_files(path, list_files([path.parent])))
        elif file_types.is_dicom(path) or file_types.is_raster_image(path):
            return path
        else:
            raise UnreadableError(_describe_unreadable_type(path))
    raise UnreadableError(Notice(FileCode.UNSUPPORTED_ARCHIVE, {"format": "ZIP/ZIP"}))


def _list_archived_files(path: Path) -> list[Path]:
    """A patient CD's other files are its viewer, and copies of its films for web pages."""
    from covidnet_gui.common.zip_archive import list_zip_members

    if isinstance(path, VirtualPath):  # seeking in a member inflates it again from its start
        path = MemoryPath(path, path.read_bytes())
    members = list_zip_members(path)
    if dicomdirs := list(filter(file_types.is_dicomdir, members)):
        return sorted({file for index in dicomdirs for file in list_disc_files(index, members)})
    return [
        file for file in members if not (file_types.is_unrelated(file) or file_types.is_audio(file))
    ]


def _select_film(paths: list[Path]) -> Path:
    """A sole file is returned unchecked, so that its own rejection reason is reported."""
    return _get_only_film(paths if len(paths) == 1 else list(filter(_is_film_candidate, paths)))


def _is_film_candidate(path: Path) -> bool:
    if file_types.is_dicom(path):
        from covidnet_gui.dicom.reader import is_film_candidate

        return is_film_candidate(path)
    if file_types.is_raster_image(path):
        from covidnet_gui.xray.raster_reader import is_icon

        return not is_icon(path)
    if file_types.is_pdf(path):
        from covidnet_gui.common.pdf_document import list_pdf_films

        try:
            return bool(list_pdf_films(path))
        except UnreadableError as error:
            return error.notice.code != ImageCode.RESULT_OBJECT
    return True


def _get_only_film(paths: list[Path]) -> Path:
    if not paths:
        raise UnreadableError(Notice(ImageCode.NO_FILM_INSIDE))
    if len(paths) > 1:
        raise UnreadableError(Notice(ImageCode.SEVERAL_FILMS_INSIDE, {"count": len(paths)}))
    return paths[0]


def _describe_unreadable_type(path: Path) -> Notice:
    if file_types.is_audio(path):
        return Notice(ImageCode.IS_AUDIO)
    if image_format := file_types.find_unsupported_image_format(path):
        return Notice(ImageCode.UNSUPPORTED_FORMAT, {"format": image_format})
    if archive_format := file_types.find_unsupported_archive_format(path):
        return Notice(FileCode.UNSUPPORTED_ARCHIVE, {"format": archive_format})
    return Notice(ImageCode.UNKNOWN_FORMAT)
