"""The visit on screen. Each action names its visit, since the screen may change meanwhile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from sqlite3 import Connection
from typing import Any, NamedTuple

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.domain.identity import compute_fingerprint, create_patient
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import PendingFile, Visit
from covidnet_gui.messages.translation import _
from covidnet_gui.services.coalesced_query import CoalescedQuery
from covidnet_gui.services.event import Event
from covidnet_gui.services.write_queue import WriteQueue
from covidnet_gui.storage import attachments, patients, repository


@dataclass(frozen=True)
class IdentityConflict:
    patient: Patient
    other: Patient
    film_key: str | None  # the film whose tags name `other`; None if `other` is a stored patient


class _History(NamedTuple):
    visit_key: str = ""
    patient: Patient | None = None
    earlier_visits: tuple[Visit, ...] = ()
    conflicting_patient: Patient | None = None


class VisitSession:
    def __init__(self, queue: WriteQueue) -> None:
        self.changed = Event[()]()
        self._queue = queue
        self._visit = Visit()
        self.requested_key = self._visit.key
        self._placeholders: dict[str, tuple[str, PendingFile]] = {}
        self._history = _History()
        self._history_query = CoalescedQuery(
            queue, lambda: partial(_load_history, visit=self._visit), self._set_history
        )
        queue.add_new_visit(self._visit)
        queue.pin(self._visit.key)
        queue.visit_changed.connect(self._refresh_visit)
        queue.visit_deleted.connect(self._report_deletion)
        queue.records_changed.connect(self._history_query.request)

    @property
    def visit(self) -> Visit:
        return self.add_placeholders(self._visit)

    @property
    def is_loading(self) -> bool:
        return self.requested_key != self._visit.key

    @property
    def earlier_visits(self) -> tuple[Visit, ...]:
        return self._get_history().earlier_visits

    @property
    def identity_conflict(self) -> IdentityConflict | None:
        patient = self._visit.patient
        if film := self._visit.conflicting_film:
            return IdentityConflict(patient, create_patient(film.metadata), film.key)
        other = self._get_history().conflicting_patient
        return IdentityConflict(patient, other, None) if other else None

    def new_visit(self, patient: Patient | None = None) -> None:
        visit = Visit(patient=patient or Patient())
        self._queue.add_new_visit(visit)
        self.open_visit(visit.key)

    def open_visit(self, visit_key: str) -> None:
        """A later call supersedes a load that is still pending."""
        self.requested_key = visit_key
        self._queue.request_visit(visit_key, self._show, partial(self._fail_to_open, visit_key))
        if self.is_loading:
            self.changed.emit()

    def close_visit(self, visit_key: str) -> None:
        """Take the visit off the screen, if it is there or about to be."""
        if self.requested_key == visit_key:
            self.requested_key = self._visit.key
        if self._visit.key == visit_key:
            requested_key = self.requested_key
            self.new_visit()
            if requested_key != visit_key:
                self.open_visit(requested_key)

    def load_visit(self, visit_key: str, on_success: Callable[[Visit], object]) -> None:
        self._queue.request_visit(visit_key, on_success)

    def load_original(
        self, attachment_key: str, on_success: Callable[[bytes | None], object]
    ) -> None:
        if content := self._queue.get_unsaved_original(attachment_key):
            on_success(content)
        else:
            load = partial(attachments.load_original, attachment_key=attachment_key)
            self._queue.read(load, on_success)

    def edit_visit(self, visit_key: str, **fields: Any) -> None:
        self._queue.update_visit(visit_key, lambda visit: replace(visit, **fields))

    def edit_patient(self, visit_key: str, **fields: Any) -> None:
        self._queue.update_visit(
            visit_key, lambda visit: replace(visit, patient=replace(visit.patient, **fields))
        )

    def confirm_identity(self, visit_key: str) -> None:
        """Dismiss the visit's first conflict: its film's, else that with another patient."""

        def confirm(visit: Visit) -> None:
            if film := visit.conflicting_film:
                confirmed = replace(film, confirmed_identity=compute_fingerprint(visit.patient))
                self._queue.update_visit(visit_key, lambda visit: visit.put_file(confirmed))
            else:
                self._queue.write(partial(_dismiss_conflicting_patient, patient=visit.patient))

        self._queue.request_visit(visit_key, confirm)

    def show_placeholders(self, visit_key: str, files: Sequence[PendingFile]) -> None:
        """Show files as pending while they are read. Placeholders are never saved."""
        self._placeholders |= {file.key: (visit_key, file) for file in files}
        self.changed.emit()

    def hide_placeholders(self, files: Sequence[PendingFile]) -> None:
        for file in files:
            self._placeholders.pop(file.key, None)
        self.changed.emit()

    def add_placeholders(self, visit: Visit) -> Visit:
        files = [
            file
            for visit_key, file in self._placeholders.values()
            if visit_key == visit.key and file.key not in visit.files
        ]
        return replace(visit, pending_files=(*visit.pending_files, *files)) if files else visit

    def _show(self, visit: Visit) -> None:
        if visit.key != self.requested_key:
            return
        previous_key, self._visit = self._visit.key, visit
        self._queue.pin(visit.key)
        self._queue.unpin(previous_key)
        if not visit.is_blank:
            self._history_query.request()
        self.changed.emit()

    def _fail_to_open(self, visit_key: str, error: CovidnetError) -> None:
        if visit_key == self.requested_key:
            self.requested_key = self._visit.key
            self.changed.emit()
            self._queue.report_error(error)

    def _refresh_visit(self, visit_key: str) -> None:
        if visit_key == self._visit.key and (visit := self._queue.get_visit(visit_key)):
            self._visit = visit
            self.changed.emit()

    def _report_deletion(self, visit_key: str) -> None:
        if visit_key == self._visit.key:
            self.close_visit(visit_key)
            self._queue.failed.emit(_("The visit that was open has been deleted."))

    def _get_history(self) -> _History:
        """The loaded history is void as soon as the visit or its patient's id changes."""
        history, patient = self._history, self._visit.patient
        is_current = (
            history.visit_key == self._visit.key
            and history.patient is not None
            and history.patient.patient_id == patient.patient_id
        )
        return history if is_current else _History()

    def _set_history(self, history: _History | None) -> None:
        if history and history != self._history:
            self._history = history
            self.changed.emit()


def _load_history(connection: Connection, visit: Visit) -> _History:
    return _History(
        visit.key,
        visit.patient,
        repository.list_earlier_visits(connection, visit),
        patients.find_conflicting_patient(connection, visit.patient),
    )


def _dismiss_conflicting_patient(connection: Connection, patient: Patient) -> None:
    if other := patients.find_conflicting_patient(connection, patient):
        patients.mark_distinct(connection, patient.key, other.key)
