"""Connects the services that the window and the DICOM node use."""

from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.background_analysis import BackgroundAnalysis
from covidnet_gui.services.event import Event
from covidnet_gui.services.import_queue import ImportQueue
from covidnet_gui.services.maintenance import Maintenance
from covidnet_gui.services.receiver import Receiver
from covidnet_gui.services.repairs import Repairs
from covidnet_gui.services.task_runner import FailureCallback, Pool, TaskRunner
from covidnet_gui.services.visit_import import VisitImporter
from covidnet_gui.services.visit_session import VisitSession
from covidnet_gui.services.worklist import Worklist
from covidnet_gui.services.write_queue import WriteQueue, ignore
from covidnet_gui.storage.pending_files import requeue_retryable_files
from covidnet_gui.storage.store import Store


class Workspace:
    """Except for `store` and `receiver`, use it only on the thread that runs the callbacks."""

    def __init__(
        self,
        data_directory: Path,
        runner: TaskRunner,
        analyzer: Analyzer,
        is_persistent: bool = True,
    ) -> None:
        self.runner, self.analyzer = runner, analyzer
        self.store = Store(data_directory, is_persistent)
        self._queue = queue = WriteQueue(self.store, runner)
        self.failed, self.records_changed = queue.failed, queue.records_changed
        self.analysis_finished = Event[str, str]()  # the visit's key and the attachment's
        self.session = VisitSession(queue)
        self.importer = VisitImporter(queue, self.session, analyzer, runner)
        self.import_queue = ImportQueue(queue, self.session, analyzer, runner)
        self.worklist = Worklist(queue)
        self.repairs = Repairs(queue)
        self.maintenance = Maintenance(queue, self.session, runner)
        self.receiver = Receiver(queue, runner)
        self._background = BackgroundAnalysis(queue, analyzer, runner, self.importer.active_keys)

        queue.records_changed.connect(self._background.wake)
        self.importer.analysis_finished.connect(self._finish_interactive_analysis)
        self._background.analysis_finished.connect(self.analysis_finished.emit)
        self.maintenance.deleting_all.connect(self.import_queue.cancel)
        self.maintenance.deleting_all.connect(self.repairs.clear_history)

    @property
    def is_idle(self) -> bool:
        return self.runner.is_idle

    def start(self, on_ready: Callable[[], object] | None = None) -> None:
        """Open the store and load the models. `on_ready` follows, even if the models fail."""

        def finish_warm_up(error: CovidnetError | None) -> None:
            if error:
                self._queue.report_error(error)
            self._queue.write(requeue_retryable_files, on_failure=ignore)
            if on_ready:
                on_ready()

        self.worklist.refresh()
        self.maintenance.check_store()
        self.runner.submit(Pool.INTERACTIVE, self.analyzer.warm_up, finish_warm_up, finish_warm_up)

    def poll(self) -> None:
        """Retry what the store refused, and look for changes. Call it every second or two."""
        if self._queue.is_idle:  # attempts on a locked store must not pile up
            self._queue.retry()
            self._background.retry()
        self.maintenance.check_store()

    def read[T](
        self,
        function: Callable[[Connection], T],
        on_success: Callable[[T], object],
        on_failure: FailureCallback | None = None,
    ) -> None:
        self._queue.read(function, on_success, on_failure)

    def flush(self) -> int:
        """Block until the opened files and all edits are stored, without waiting for analyses.

        Returns the number of visits that could not be saved.
        """

        def is_settled() -> bool:
            self.importer.answer_open_questions()
            return not (self.importer.has_unattached_files or self.maintenance.running_count)

        self.runner.run_until(is_settled)
        self._queue.retry()
        # The queue saves every draft before it runs this operation.
        outcomes: list[CovidnetError | None] = []
        self._queue.submit(lambda: None, outcomes.append, outcomes.append, is_write=False)
        self.runner.run_until(lambda: bool(outcomes) and not self._queue.has_pending_saves)
        return len(self._queue.unsaved_visits)

    def close(self) -> None:
        """Call `flush` first: changes that are still unsaved are lost."""
        self.analyzer.cancel()
        self.runner.shut_down()
        self._background.release_job()
        self.store.close()

    def _finish_interactive_analysis(self, visit_key: str, attachment_key: str) -> None:
        self._background.wake()  # the file is still pending if it was moved to another visit
        self.analysis_finished.emit(visit_key, attachment_key)
