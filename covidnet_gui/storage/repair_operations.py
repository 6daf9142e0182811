"""Corrections of the record. Each returns the operation that undoes it.

An undo operation holds any removed file in memory, so that the store never retains one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection

from covidnet_gui.domain.identity import compute_fingerprint
from covidnet_gui.domain.observations import Review
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import Attachment, Visit, VisitFile
from covidnet_gui.storage import attachments, patients, repository
from covidnet_gui.storage.database import has_row
from covidnet_gui.storage.errors import RecordNotFoundError

type Undo = Callable[[Connection], None]


@dataclass(frozen=True)
class _DetachedFile:
    source: Visit  # as it was with the file
    file: VisitFile
    originals: dict[str, bytes]


def remove_file(connection: Connection, attachment_key: str) -> Undo:
    detached = _detach_file(connection, attachment_key)
    return lambda connection: _reattach_file(connection, detached)


def move_file(connection: Connection, attachment_key: str, patient: Patient) -> Undo:
    """Move the file to a new visit of `patient`, which has the date of the file's visit."""
    detached = _detach_file(connection, attachment_key)
    target = Visit(patient=_resolve(connection, patient), created_at=detached.source.created_at)
    repository.write_visit(connection, target.put_file(detached.file), None, detached.originals)

    def undo(connection: Connection) -> None:
        moved = _detach_file(connection, attachment_key)
        _reattach_file(connection, replace(moved, source=detached.source))
        remainder = repository.require_visit(connection, moved.source.key)
        if replace(remainder, patient=Patient()).is_blank:
            repository.delete_visit(connection, remainder.key)

    return undo


def merge_patients(connection: Connection, source: Patient, target: Patient) -> Undo:
    """Give every visit of `source` to `target`."""
    visit_keys = repository.list_visit_keys(connection, source.key)
    if not visit_keys:
        raise RecordNotFoundError
    return _reassign_visits(connection, visit_keys, target, is_confirmed=True)


def split_visit(connection: Connection, visit_key: str, patient: Patient) -> Undo:
    """Give one visit to `patient`, who is not the person of the remaining visits."""
    previous = repository.require_visit(connection, visit_key).patient
    undo = _reassign_visits(connection, [visit_key], patient, is_confirmed=False)
    patients.mark_distinct(connection, previous.key, patient.key)
    return undo


def _reassign_visits(
    connection: Connection, visit_keys: Sequence[str], patient: Patient, is_confirmed: bool
) -> Undo:
    """With `is_confirmed`, a film that fitted the previous patient raises no conflict."""
    patient = _resolve(connection, patient)
    previous_visits = [repository.require_visit(connection, key) for key in visit_keys]
    for stored in previous_visits:
        visit = replace(stored, patient=patient)
        if is_confirmed and not stored.conflicting_film:
            fingerprint = compute_fingerprint(patient)
            films = tuple(replace(film, confirmed_identity=fingerprint) for film in visit.films)
            visit = replace(visit, films=films)
        repository.write_visit(connection, visit, stored)

    def undo(connection: Connection) -> None:
        for previous in previous_visits:
            if current := repository.load_visit(connection, previous.key, with_media=False):
                confirmations = {film.key: film.confirmed_identity for film in previous.films}
                films = tuple(
                    replace(film, confirmed_identity=confirmations.get(film.key, ""))
                    for film in current.films
                )
                previous_patient = _resolve(connection, previous.patient)
                restored = replace(current, patient=previous_patient, films=films)
                repository.write_visit(connection, restored, current)

    return undo


def _resolve(connection: Connection, patient: Patient) -> Patient:
    """Prefer the stored attributes, which may be more recent than the caller's."""
    return patients.load_patient(connection, patient.key) or patient


def _detach_file(connection: Connection, attachment_key: str) -> _DetachedFile:
    source = repository.require_visit(
        connection, attachments.find_visit_key(connection, attachment_key)
    )
    file = source.files[attachment_key]
    if isinstance(file, Attachment):
        file = attachments.load_arrays(connection, file)
    original = attachments.load_original(connection, attachment_key)
    repository.write_visit(connection, source.remove_file(attachment_key), source)
    return _DetachedFile(source, file, {attachment_key: original} if original else {})


def _reattach_file(connection: Connection, detached: _DetachedFile) -> None:
    if has_row(connection, "attachments", detached.file.key):  # restored from a backup since
        return

    def put_back(visit: Visit) -> Visit:
        visit = visit.put_file(detached.file)
        review: Review | None = visit.review
        if not review and visit.files.keys() == detached.source.files.keys():
            review = detached.source.review
        return replace(visit, review=review)

    repository.update_visit(connection, detached.source.key, put_back, detached.originals)
