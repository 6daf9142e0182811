"""The actions that can be undone: reviews, and corrections of whose file or visit is whose."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from sqlite3 import Connection
from typing import NamedTuple

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.domain.observations import Conclusion, Review
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Visit, get_current_time
from covidnet_gui.services.event import Event
from covidnet_gui.services.write_queue import WriteQueue
from covidnet_gui.storage import repair_operations, worklist_query
from covidnet_gui.storage.errors import StoreAccessError
from covidnet_gui.storage.repair_operations import Undo

MAX_UNDO_COUNT = 20


class RepairKind(StrEnum):
    REVIEW = "review"
    REMOVE_FILE = "remove_file"
    MOVE_FILE = "move_file"
    MERGE = "merge"
    SPLIT = "split"


class _UndoEntry(NamedTuple):
    kind: RepairKind
    undo: Callable[[], None]
    visit_key: str | None


class Repairs:
    def __init__(self, queue: WriteQueue) -> None:
        self.changed = Event[()]()
        self._queue = queue
        self._entries: deque[_UndoEntry] = deque(maxlen=MAX_UNDO_COUNT)

    @property
    def undo_kind(self) -> RepairKind | None:
        return self._entries[-1].kind if self._entries else None

    @property
    def undo_visit_key(self) -> str | None:
        """The visit whose review `undo` would restore; None for another kind of repair."""
        return self._entries[-1].visit_key if self._entries else None

    def set_review(self, visit_key: str, conclusion: Conclusion | None) -> None:
        def apply(visit: Visit) -> None:
            if conclusion == (visit.review.conclusion if visit.review else None):
                return
            review = Review(conclusion, get_current_time()) if conclusion else None
            self._queue.update_visit(visit_key, lambda visit: replace(visit, review=review))
            restore = partial(_restore_review, previous=visit)
            undo = partial(self._queue.update_visit, visit_key, restore)
            self._push(RepairKind.REVIEW, undo, visit_key)

        self._queue.request_visit(visit_key, apply)

    def remove_file(self, attachment_key: str) -> None:
        self._run(RepairKind.REMOVE_FILE, repair_operations.remove_file, attachment_key)

    def move_file(self, attachment_key: str, patient: Patient) -> None:
        self._run(RepairKind.MOVE_FILE, repair_operations.move_file, attachment_key, patient)

    def merge_patients(self, source: Patient, target: Patient) -> None:
        self._run(RepairKind.MERGE, repair_operations.merge_patients, source, target)

    def split_visit(self, visit_key: str, patient: Patient) -> None:
        self._run(RepairKind.SPLIT, repair_operations.split_visit, visit_key, patient)

    def find_patients(self, search: str, on_success: Callable[[list[Patient]], object]) -> None:
        self._queue.read(partial(worklist_query.find_patients, search=search), on_success)

    def undo(self) -> None:
        if self._entries:
            self._entries.pop().undo()
            self.changed.emit()

    def clear_history(self) -> None:
        self._entries.clear()
        self.changed.emit()

    def _run[*Arguments](
        self,
        kind: RepairKind,
        operation: Callable[[Connection, *Arguments], Undo],
        *arguments: *Arguments,
    ) -> None:
        self._queue.write(
            lambda connection: operation(connection, *arguments), partial(self._record, kind)
        )

    def _record(self, kind: RepairKind, undo: Undo) -> None:
        def fail(error: CovidnetError) -> None:
            if isinstance(error, StoreAccessError):  # the entry may hold a removed file's only copy
                self._record(kind, undo)
            self._queue.report_error(error)

        self._push(kind, partial(self._queue.write, undo, on_failure=fail))

    def _push(
        self, kind: RepairKind, undo: Callable[[], None], visit_key: str | None = None
    ) -> None:
        self._entries.append(_UndoEntry(kind, undo, visit_key))
        self.changed.emit()


def _restore_review(visit: Visit, previous: Visit) -> Visit:
    # `replace_files` clears a review that does not apply to the films added since.
    return replace(visit, review=previous.replace_files(visit.files.values()).review)
