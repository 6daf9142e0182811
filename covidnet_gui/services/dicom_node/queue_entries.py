"""What goes into the send queue, and its state for display. Imports no DICOM library."""

from dataclasses import dataclass
from sqlite3 import Connection
from typing import NamedTuple

from covidnet_gui.domain.assessment import is_lateral_view
from covidnet_gui.domain.visit import Attachment, Visit
from covidnet_gui.domain.xray_result import UNSCORED_OUTCOMES, XrayAnalysis
from covidnet_gui.storage import repository, send_queue

# Entries go to the archive in the current settings, so a corrected address applies to them all.
ARCHIVE_DESTINATION = "archive"
MAX_ROW_COUNT = 100


class QueueCounts(NamedTuple):
    waiting: int
    failed: int


@dataclass(frozen=True)
class QueueRow:
    entry: send_queue.SendEntry
    visit: Visit  # without arrays


def count_entries(connection: Connection) -> QueueCounts:
    counts = send_queue.count_entries(connection)
    return QueueCounts(counts[send_queue.SendState.WAITING], counts[send_queue.SendState.FAILED])


def list_queue_rows(connection: Connection) -> list[QueueRow]:
    return [
        QueueRow(entry, visit)
        for entry in send_queue.list_unsent_entries(connection, MAX_ROW_COUNT)
        if (visit := repository.load_visit(connection, entry.visit_key, with_media=False))
    ]


def enqueue_visit(connection: Connection, visit: Visit) -> None:
    for film in visit.films:
        send_queue.enqueue(connection, film.key, ARCHIVE_DESTINATION)


def has_result_to_send(visit: Visit, film: Attachment[XrayAnalysis]) -> bool:
    """A refused film is reported as not assessed, unless that would be a false alarm."""
    result = film.analysis.result
    if result.outcome not in UNSCORED_OUTCOMES:
        return True
    if film.analysis.pixels is None or is_lateral_view(result):
        return False
    return all(other.analysis.result.outcome in UNSCORED_OUTCOMES for other in visit.films)
