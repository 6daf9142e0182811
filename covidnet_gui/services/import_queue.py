"""Imports many files, one patient's at a time, without taking the screen."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.common.file_discovery import FilePair
from covidnet_gui.domain.visit import VisitFile
from covidnet_gui.messages.translation import _
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.event import Event
from covidnet_gui.services.file_import import ImportSummary, discover_pairs, is_repeated_slice
from covidnet_gui.services.source_file import create_pending_files, read_source_file
from covidnet_gui.services.task_runner import Pool, TaskRunner
from covidnet_gui.services.visit_session import VisitSession
from covidnet_gui.services.write_queue import WriteQueue
from covidnet_gui.storage.incoming_files import Receipt, add_files, find_duplicate

type _AnalyzedFiles = tuple[list[VisitFile], dict[str, bytes]]  # and their originals


class ImportQueue:
    def __init__(
        self, queue: WriteQueue, session: VisitSession, analyzer: Analyzer, runner: TaskRunner
    ) -> None:
        self.progressed = Event[()]()
        self.finished = Event[str]()
        self.done_count = self.total_count = 0
        self._queue, self._session, self._analyzer, self._runner = queue, session, analyzer, runner
        self._pairs: deque[FilePair] = deque()
        self._summary = ImportSummary()
        self._last_receipt: Receipt | None = None
        self._search_count = 0
        self._is_importing = False
        self._generation = 0  # incremented at the end of a run, which voids its late callbacks

    @property
    def is_running(self) -> bool:
        return bool(self._search_count or self._is_importing)

    def add(self, paths: Sequence[Path], pair_by_name: bool) -> None:
        self._search_count += 1
        self._submit(partial(discover_pairs, paths, pair_by_name), self._extend)
        self.progressed.emit()

    def cancel(self) -> None:
        if self.is_running:
            message = _("Stopped after {done} of {total}.")
            self._finish(message.format(done=self.done_count, total=self.total_count))

    def _submit[T](self, task: Callable[[], T], on_success: Callable[[T], None]) -> None:
        self._runner.submit(Pool.BACKGROUND, task, self._guard(on_success), self._guard(self._fail))

    def _guard[T](self, callback: Callable[[T], None]) -> Callable[[T], None]:
        generation = self._generation
        return lambda value: callback(value) if generation == self._generation else None

    def _extend(self, pairs: list[FilePair]) -> None:
        self._search_count -= 1
        self._pairs += pairs
        self.total_count += len(pairs)
        if not self._is_importing:
            self._advance()
        self.progressed.emit()

    def _advance(self) -> None:
        self._is_importing = bool(self._pairs)
        if self._pairs:
            self._submit(partial(self._analyze_pair, self._pairs.popleft()), self._store_files)
        elif not self._search_count:
            # An archive or a document with one film behaves like that film.
            is_screen_free = self._session.visit.is_blank and not self._session.is_loading
            if self.total_count == 1 and self._last_receipt and is_screen_free:
                self._session.open_visit(self._last_receipt.visit_key)
            self._finish(self._summary.describe())

    def _analyze_pair(self, pair: FilePair) -> _AnalyzedFiles:
        """Runs in a worker. A file that is stored already stays pending, and is not analyzed."""
        files: list[VisitFile] = []
        originals: dict[str, bytes] = {}
        for file, path in create_pending_files(pair):
            source = read_source_file(file, path)
            originals |= source.originals
            if self._queue.store.read(find_duplicate, source.file, source.originals):
                files.append(source.file)
            else:
                analysis = self._analyzer.analyze(source, is_interactive=False)
                files.append(source.file.attach_analysis(analysis))
        return files, originals

    def _store_files(self, analyzed_files: _AnalyzedFiles) -> None:
        files, originals = analyzed_files

        def store_files(connection: Connection) -> Receipt | None:
            if len(files) == 1 and is_repeated_slice(connection, files[0]):
                return None
            return add_files(connection, files, originals)

        def finish(receipt: Receipt | None) -> None:
            self.done_count += 1
            self._last_receipt = receipt
            for file in files:
                self._summary.add(file)
            self._advance()
            self.progressed.emit()

        self._queue.write(store_files, self._guard(finish), self._guard(self._fail))

    def _fail(self, error: CovidnetError) -> None:
        self.cancel()
        self._queue.report_error(error)

    def _finish(self, message: str) -> None:
        self._generation += 1
        self._pairs.clear()
        self._summary, self._last_receipt = ImportSummary(), None
        self.done_count = self.total_count = self._search_count = 0
        self._is_importing = False
        self.progressed.emit()
        self.finished.emit(message)
