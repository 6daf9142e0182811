"""The C-STORE handler, for the server's requests and for the sub-operations of C-GET."""

import logging
from collections.abc import Callable
from enum import IntEnum

from pydicom import uid
from pynetdicom import evt

from covidnet_gui.common import crash_log
from covidnet_gui.common.errors import InputError, StoreError

logger = logging.getLogger(__name__)

FILM_SOP_CLASSES = (
    uid.ComputedRadiographyImageStorage,
    uid.DigitalXRayImageStorageForPresentation,
    uid.DigitalXRayImageStorageForProcessing,
    uid.SecondaryCaptureImageStorage,
)

# Takes a DICOM file's bytes, and returns once they are durable.
type FileReceiver = Callable[[bytes], object]


class StorageStatus(IntEnum):
    """PS3.4, table B.2-1, and PS3.7, annex C."""

    SUCCESS = 0x0000
    PROCESSING_FAILURE = 0x0110
    OUT_OF_RESOURCES = 0xA700
    CANNOT_UNDERSTAND = 0xC000


def handle_store_request(event: evt.Event, receive_file: FileReceiver) -> int:
    try:
        receive_file(event.encoded_dataset())
    except StoreError, OSError:
        logger.error("Refused a film: the store cannot be written. Check the free disk space.")
        return StorageStatus.OUT_OF_RESOURCES
    except InputError:
        logger.warning("Refused an object whose data set cannot be parsed.")
        return StorageStatus.CANNOT_UNDERSTAND
    except Exception as error:
        logger.error("%s", crash_log.log_exception(error))
        return StorageStatus.PROCESSING_FAILURE
    return StorageStatus.SUCCESS
