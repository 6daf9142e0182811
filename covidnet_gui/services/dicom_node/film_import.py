"""Passes the files from the network and from the watched directory to the store."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydicom import Dataset, uid

from covidnet_gui.common import file_types
from covidnet_gui.common.errors import InputError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.dicom.attributes import get_text
from covidnet_gui.dicom.equipment import is_own_object
from covidnet_gui.dicom.parser import open_dataset
from covidnet_gui.services.dicom_node.queue_entries import ARCHIVE_DESTINATION
from covidnet_gui.services.workspace import Workspace

logger = logging.getLogger(__name__)

RECEIVED_FILE_NAME = "received.dcm"  # no value from the network becomes a file name


class FilmImporter:
    """Each method can be called from any thread, and returns once the film is durable."""

    def __init__(self, workspace: Workspace, *, has_archive: bool) -> None:
        self._workspace = workspace
        self._destination = ARCHIVE_DESTINATION if has_archive else None
        self._prior_study_uids: list[str] = []

    def import_received_object(self, content: bytes) -> None:
        """Raises InputError if the header cannot be parsed, so that the sender is told."""
        header = open_dataset(MemoryPath(RECEIVED_FILE_NAME, content), stop_before_pixels=True)
        if is_own_object(header):
            logger.info("Ignored a result object that COVIDNet wrote.")
            return
        is_prior = get_text(header, "StudyInstanceUID") in self._prior_study_uids
        self._store_film(content, RECEIVED_FILE_NAME, is_prior=is_prior)

    def import_watched_file(self, path: Path) -> None:
        """A damaged file is stored, and shows as an error, since no sender can be told."""
        with suppress(InputError):
            if file_types.is_dicom(path):
                header = open_dataset(path, stop_before_pixels=True)
                if is_own_object(header) or _is_non_image_object(header):
                    return
        self._store_film(path.read_bytes(), path.name, is_prior=False)

    @contextmanager
    def expect_prior_study(self, study_uid: str) -> Iterator[None]:
        """Within the context, this study's films are dated by their tags and send no result."""
        self._prior_study_uids.append(study_uid)
        try:
            yield
        finally:
            self._prior_study_uids.remove(study_uid)

    def _store_film(self, content: bytes, file_name: str, *, is_prior: bool) -> None:
        destination = None if is_prior else self._destination
        receipt = self._workspace.receiver.receive_file(
            content, file_name, destination, is_prior=is_prior
        )
        logger.info("Ignored a film that is stored." if receipt.is_duplicate else "Stored a film.")


def _is_non_image_object(header: Dataset) -> bool:
    """True for a dose report, a presentation state or a DICOMDIR, which machines also export."""
    sop_class = uid.UID(
        get_text(header, "SOPClassUID") or get_text(header.file_meta, "MediaStorageSOPClassUID")
    )
    return "Rows" not in header and bool(sop_class.keyword) and "Image" not in sop_class.keyword
