"""Adds a film and a cough that the user opened to the visit that the user chose."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.common.file_discovery import FilePair
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.identity import compute_fingerprint, create_patient, identities_conflict
from covidnet_gui.domain.patient import Patient
from covidnet_gui.domain.visit import FileKind, PendingFile, Visit
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.event import Event
from covidnet_gui.services.placement import Placement, adopt_identity, joins_visit
from covidnet_gui.services.source_file import SourceFile, create_pending_files, read_source_file
from covidnet_gui.services.task_runner import Pool, TaskRunner
from covidnet_gui.services.visit_session import VisitSession
from covidnet_gui.services.write_queue import WriteQueue, ignore
from covidnet_gui.storage.incoming_files import Receipt, find_duplicate
from covidnet_gui.storage.patients import find_matching_patient

__all__ = ["IdentityAnswer", "IdentityQuestion", "Placement", "VisitImporter"]

# The result must not wait long for a store that is busy, for example with a restore.
LOOKUP_TIMEOUT_SECONDS = 2.0


class IdentityAnswer(Enum):
    SAME_PATIENT = auto()
    OTHER_PATIENT = auto()
    CANCEL = auto()


@dataclass(frozen=True, eq=False)
class IdentityQuestion:
    patient: Patient
    film_patient: Patient


@dataclass(eq=False)
class _Job:
    visit_key: str
    placeholders: list[PendingFile]
    film: SourceFile | None = None
    cough: SourceFile | None = None
    may_be_duplicate: bool = False
    stored_patient: Patient | None = None  # has exactly the identity in the film's tags


class VisitImporter:
    def __init__(
        self, queue: WriteQueue, session: VisitSession, analyzer: Analyzer, runner: TaskRunner
    ) -> None:
        self.identity_questioned = Event[IdentityQuestion]()
        self.duplicate_found = Event[Visit]()
        self.analysis_finished = Event[str, str]()
        self.active_keys: set[str] = set()  # the files that this object is analyzing
        self._queue, self._session, self._analyzer, self._runner = queue, session, analyzer, runner
        self._jobs: list[_Job] = []
        self._questions: dict[IdentityQuestion, _Job] = {}
        self._attached_hashes: set[str] = set()

    @property
    def has_unattached_files(self) -> bool:
        return bool(self._jobs)

    def open_files(
        self, pair: FilePair, visit: Visit, placement: Placement = Placement.THIS_PATIENT
    ) -> None:
        visit = self._session.add_placeholders(self._queue.get_visit(visit.key) or visit)
        if not joins_visit(visit, placement, has_film=pair[0] is not None):
            visit = Visit(
                patient=Patient() if placement == Placement.NEW_PATIENT else visit.patient
            )
            self._queue.add_new_visit(visit)
        files = create_pending_files(pair)
        job = _Job(visit.key, [file for file, _ in files])
        self._jobs.append(job)
        self._queue.pin(visit.key)
        self._session.show_placeholders(visit.key, job.placeholders)
        self._session.open_visit(visit.key)
        read = partial(self._read_files, job, files, can_query=not self._queue.save_error)
        self._runner.submit(Pool.FILE_INPUT, read, self._check_film, partial(self._fail, job))

    def answer(self, question: IdentityQuestion, answer: IdentityAnswer) -> None:
        if not (job := self._questions.pop(question, None)):
            return
        if answer == IdentityAnswer.CANCEL:
            self._end(job)
            return
        if answer == IdentityAnswer.OTHER_PATIENT:
            self._queue.add_new_visit(visit := Visit())
            self._redirect(job, visit.key)
        elif job.film:
            fingerprint = compute_fingerprint(question.patient)
            job.film = replace(
                job.film, file=replace(job.film.file, confirmed_identity=fingerprint)
            )
        self._load_target(job)

    def answer_open_questions(self) -> None:
        """Keep each film in question under the patient that its tags name."""
        for question in list(self._questions):
            self.answer(question, IdentityAnswer.OTHER_PATIENT)

    def _read_files(
        self, job: _Job, files: list[tuple[PendingFile, Path]], can_query: bool
    ) -> _Job:
        """Runs in a worker, which owns `job` until it returns."""
        sources = {file.kind: read_source_file(file, path) for file, path in files}
        for _, path in files:
            self._queue.store.scratch.delete_path(path)
        job.film, job.cough = sources.get(FileKind.XRAY), sources.get(FileKind.COUGH)
        if (film := job.film) and can_query:

            def look_up(connection: Connection) -> None:
                job.may_be_duplicate = bool(find_duplicate(connection, film.file, film.originals))
                patient = create_patient(film.file.metadata)
                job.stored_patient = find_matching_patient(connection, patient)

            self._queue.store.try_read(look_up, LOOKUP_TIMEOUT_SECONDS)
        return job

    def _check_film(self, job: _Job) -> None:
        if job.film and (
            job.may_be_duplicate or job.film.file.content_hash in self._attached_hashes
        ):
            # Asked again through the queue, which first completes pending saves and deletions.
            self._queue.read(
                partial(find_duplicate, file=job.film.file, originals=job.film.originals),
                partial(self._handle_duplicate, job),
                lambda _error: self._handle_duplicate(job, None),
            )
        else:
            self._load_target(job)

    def _handle_duplicate(self, job: _Job, receipt: Receipt | None) -> None:
        content_hash = job.film.file.content_hash if job.film else ""
        draft_keys = (
            visit.key for visit in self._queue.visits if _has_content(visit, content_hash)
        )
        if visit_key := receipt.visit_key if receipt else next(draft_keys, None):
            job.film = None
            target = self._queue.get_visit(job.visit_key)
            # A cough follows its film, unless the user gave it to a particular visit.
            if not job.cough or (target and target.is_blank):
                self._redirect(job, visit_key)
            self._queue.request_visit(visit_key, self.duplicate_found.emit)
        self._load_target(job)

    def _redirect(self, job: _Job, visit_key: str) -> None:
        self._queue.pin(visit_key)
        if self._session.requested_key == job.visit_key:
            self._session.open_visit(visit_key)
        self._queue.unpin(job.visit_key)
        job.visit_key = visit_key

    def _load_target(self, job: _Job) -> None:
        attach, fail = partial(self._attach, job), partial(self._fail, job)
        self._queue.request_visit(job.visit_key, attach, fail)

    def _attach(self, job: _Job, visit: Visit) -> None:
        film_patient = create_patient(job.film.file.metadata) if job.film else None
        is_confirmed = job.film and job.film.file.confirmed_identity
        if film_patient and not is_confirmed and (patient := _find_conflict(visit, film_patient)):
            question = IdentityQuestion(patient, film_patient)
            self._questions[question] = job
            self.identity_questioned.emit(question)
            return
        sources = [
            source
            for source in (job.film, job.cough)
            if source and not _has_content(visit, source.file.content_hash)
        ]

        def add_files(visit: Visit) -> Visit:
            # A confirmed film's tags name someone else, so they must not complete a typed patient.
            if film_patient and not (is_confirmed and visit.patient.is_named):
                patient = adopt_identity(visit.patient, film_patient, job.stored_patient)
                visit = replace(visit, patient=patient)
            return visit.replace_files([*visit.files.values(), *(s.file for s in sources)])

        for source in sources:
            self._start_analysis(visit.key, source)
        originals = {key: content for s in sources for key, content in s.originals.items()}
        self._queue.update_visit(visit.key, add_files, originals)
        self._end(job)

    def _start_analysis(self, visit_key: str, source: SourceFile) -> None:
        def finish(analysis: XrayAnalysis | CoughAnalysis) -> None:
            key = source.file.key
            self._queue.update_visit(
                visit_key, lambda visit: visit.complete_file(key, analysis), on_failure=ignore
            )
            self.active_keys.discard(key)
            self._queue.unpin(visit_key)
            self.analysis_finished.emit(visit_key, key)

        self.active_keys.add(source.file.key)
        if source.originals:
            self._attached_hashes.add(source.file.content_hash)
        self._queue.pin(visit_key)
        analyze = partial(self._analyzer.analyze, source, is_interactive=True)
        self._runner.submit(Pool.INTERACTIVE, analyze, finish, self._queue.report_error)

    def _fail(self, job: _Job, error: CovidnetError) -> None:
        self._end(job)
        self._queue.report_error(error)

    def _end(self, job: _Job) -> None:
        self._jobs.remove(job)
        self._queue.unpin(job.visit_key)
        self._session.hide_placeholders(job.placeholders)


def _find_conflict(visit: Visit, film_patient: Patient) -> Patient | None:
    """The visit's other films count too, since their tags may hold what was not typed."""
    tagged_patients = (
        create_patient(file.metadata)
        for file in visit.files.values()
        if not file.confirmed_identity
    )
    patients = (visit.patient, *tagged_patients)
    return next((other for other in patients if identities_conflict(other, film_patient)), None)


def _has_content(visit: Visit, content_hash: str) -> bool:
    return bool(content_hash) and any(f.content_hash == content_hash for f in visit.files.values())
