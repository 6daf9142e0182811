"""Sends the entries of the persistent send queue to the archive."""

import logging
import time

from pydicom import Dataset

from covidnet_gui.common import crash_log
from covidnet_gui.common.errors import StoreError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.dicom.network.client import ArchiveClient
from covidnet_gui.dicom.network.failures import PERMANENT_CAUSES, FailureCause, NetworkError
from covidnet_gui.domain.identity import create_patient, identities_conflict
from covidnet_gui.services.dicom_node.queue_entries import has_result_to_send
from covidnet_gui.services.dicom_node.result_objects import ContentRenderer, build_film_objects
from covidnet_gui.storage import attachments, repository, send_queue
from covidnet_gui.storage.store import Store

logger = logging.getLogger(__name__)

IDLE_POLL_SECONDS = 2  # for entries that another process adds, and for those that become due
LEASE_SECONDS = 30  # after a kill, the claimed entry is due again this much later
FIRST_RETRY_DELAY_SECONDS = 2
MAX_RETRY_DELAY_SECONDS = 300  # of one entry
MAX_PAUSE_SECONDS = 60  # of the whole queue, while every attempt fails


class ResultSender:
    """Objects are rendered at send time, so they show the current review."""

    def __init__(self, store: Store, client: ArchiveClient, render_content: ContentRenderer):
        self._store = store
        self._client = client
        self._render_content = render_content
        self._failure_count = 0  # consecutive
        self._paused_until = 0.0

    def resume(self) -> None:
        """End the pause that follows a failure."""
        self._paused_until = 0.0

    def send_next(self) -> float:
        """Process one due entry. Return the seconds until the next call."""
        if (remaining_seconds := self._paused_until - time.monotonic()) > 0:
            return remaining_seconds
        entry = self._store.write(send_queue.claim_due_entry, time.time(), LEASE_SECONDS)
        if entry is None:
            return IDLE_POLL_SECONDS
        try:
            if datasets := self._build_objects(entry):
                self._client.store_objects(datasets)
                logger.info("Sent a result to the archive.")
                self._failure_count = 0
        except NetworkError as error:
            self._record_failure(entry, error)
        else:
            self._store.write(send_queue.mark_sent, entry)
        return 0

    def _build_objects(self, entry: send_queue.SendEntry) -> list[Dataset]:
        try:
            visit = self._store.read(repository.load_visit, entry.visit_key)
            films = visit.films if visit else ()
            film = next((film for film in films if film.key == entry.attachment_key), None)
            if not visit or not film or not has_result_to_send(visit, film):
                return []
            # The report names the visit's patient, but is filed under the patient in the tags.
            if identities_conflict(visit.patient, create_patient(film.analysis.result.metadata)):
                raise NetworkError(FailureCause.PATIENT_MISMATCH)
            original = self._store.read(attachments.load_original, film.key)
            source_path = MemoryPath("film", original) if original else None
            return build_film_objects(visit, film, source_path, self._render_content)
        except NetworkError, StoreError:
            raise
        except Exception as error:
            crash_log.log_exception(error)
            raise NetworkError(FailureCause.RESULT_NOT_BUILT) from error

    def _record_failure(self, entry: send_queue.SendEntry, error: NetworkError) -> None:
        retry_at = None
        if error.cause in PERMANENT_CAUSES:
            logger.error("A result was not sent, and will not be retried. %s", error)
        else:
            retry_at = time.time() + compute_backoff(entry.attempt_count, MAX_RETRY_DELAY_SECONDS)
            pause_seconds = compute_backoff(self._failure_count, MAX_PAUSE_SECONDS)
            self._paused_until = time.monotonic() + pause_seconds
            self._failure_count += 1
            logger.warning("A result is waiting to be sent again. %s", error)
        self._store.write(send_queue.mark_failed, entry, error.cause.value, retry_at)


def compute_backoff(failure_count: int, max_seconds: int) -> int:
    """`failure_count` counts the failures before the latest one."""
    return min(FIRST_RETRY_DELAY_SECONDS << failure_count, max_seconds)
