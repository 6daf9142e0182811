"""Analyzes the stored files that have no result: received ones, and those of an earlier run."""

from collections.abc import Callable, Set
from contextlib import suppress
from functools import partial
from sqlite3 import Connection

from covidnet_gui.common.errors import CovidnetError, StoreError
from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.event import Event
from covidnet_gui.services.source_file import SourceFile
from covidnet_gui.services.task_runner import Pool, TaskRunner
from covidnet_gui.services.write_queue import WriteQueue
from covidnet_gui.storage import pending_files
from covidnet_gui.storage.pending_files import PendingJob

# A file that crashes a native decoder must not crash every later start.
MAX_ATTEMPT_COUNT = 3


class BackgroundAnalysis:
    """`excluded_keys` is a live view of the files that are being analyzed interactively."""

    def __init__(
        self, queue: WriteQueue, analyzer: Analyzer, runner: TaskRunner, excluded_keys: Set[str]
    ) -> None:
        self.analysis_finished = Event[str, str]()
        self._queue, self._analyzer, self._runner = queue, analyzer, runner
        self._excluded_keys = excluded_keys
        self._is_running = False
        self._is_requested_again = False
        self._current_key: str | None = None
        self._failed_step: Callable[[], None] | None = None

    def wake(self) -> None:
        if self._is_running:
            self._is_requested_again = True
        else:
            self._is_running = True
            self._claim_job()

    def retry(self) -> None:
        """Repeat the step that the store last refused."""
        step, self._failed_step = self._failed_step, None
        if step:
            step()

    def release_job(self) -> None:
        """On an orderly exit, the interrupted analysis does not count as a crash."""
        if self._current_key:
            with suppress(StoreError):
                self._queue.store.write(pending_files.reset_attempts, self._current_key)

    def _claim_job(self) -> None:
        def claim() -> PendingJob | None:
            store, excluded_keys = self._queue.store, set(self._excluded_keys)
            if not store.read(pending_files.has_pending_files, excluded_keys):
                return None
            job = store.write(pending_files.start_next_job, excluded_keys)
            self._current_key = job.file.key if job else None
            return job

        self._is_requested_again = False
        on_failure = partial(self._defer, self._claim_job)
        self._queue.submit(claim, self._analyze, on_failure, is_write=False)

    def _analyze(self, job: PendingJob | None) -> None:
        if not job:
            self._is_running = False
            if self._is_requested_again:
                self.wake()
            return
        content: bytes | Notice = job.content or Notice(AnalysisCode.READ_FAILED)
        if job.attempt_count >= MAX_ATTEMPT_COUNT:
            content = Notice(AnalysisCode.CRASHED)
        self._runner.submit(
            Pool.BACKGROUND,
            partial(self._analyzer.analyze, SourceFile(job.file, content), is_interactive=False),
            partial(self._store_result, job.file.key),
            partial(self._defer, self._claim_job),
        )

    def _store_result(self, key: str, analysis: XrayAnalysis | CoughAnalysis) -> None:
        def store_result(connection: Connection) -> str | None:
            return pending_files.store_result(connection, key, analysis)

        def finish(visit_key: str | None) -> None:
            self._current_key = None
            self._claim_job()
            if visit_key:
                self.analysis_finished.emit(visit_key, key)

        step = partial(self._store_result, key, analysis)
        self._queue.write(store_result, finish, partial(self._defer, step))

    def _defer(self, step: Callable[[], None], _error: CovidnetError) -> None:
        self._failed_step = step
