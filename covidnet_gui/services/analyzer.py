"""Owns the models, and analyzes files held in memory. Its methods run in worker threads."""

from concurrent.futures import CancelledError
from importlib import import_module
from pathlib import Path
from threading import Condition, Lock
from typing import TYPE_CHECKING

from covidnet_gui.common import crash_log
from covidnet_gui.common.errors import ModelError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.domain.codes.analysis import AnalysisCode
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.visit import FileKind, PendingFile
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.services.source_file import SourceFile

if TYPE_CHECKING:
    from covidnet_gui.inference.registry import ModelRegistry

MAX_THREAD_COUNT = 4
_PRELOADED_MODULES = ("xray.pipeline", "xray.raster_reader", "dicom.reader", "cough.pipeline")


class Analyzer:
    def __init__(
        self, model_directory: Path | None = None, profile_path: Path | None = None
    ) -> None:
        self._model_directory = model_directory
        self._profile_path = profile_path
        self._models: tuple[Path | None, ModelRegistry] | None = None  # by profile path
        self._profile_error: ModelError | None = None
        self._model_lock = Lock()
        self._condition = Condition()
        self._interactive_count = 0
        self._is_cancelled = False

    def get_models(self) -> ModelRegistry:
        """The first call imports NumPy. A profile that does not fit the models is not applied."""
        with self._model_lock:
            if not self._models or self._models[0] is not self._profile_path:
                profile_path = self._profile_path
                self._models = profile_path, self._create_registry(profile_path)
            return self._models[1]

    def set_profile(self, profile_path: Path | None) -> None:
        """Apply to later analyses. May be called from any thread, and does not block."""
        # A new object even for an equal path, since the file's content may have changed.
        self._profile_path = Path(profile_path) if profile_path else None

    def warm_up(self) -> None:
        """Load what the first analysis needs. Raises `ModelError` for a bad model or profile."""
        self.get_models().load()
        for module in _PRELOADED_MODULES:
            import_module(f"covidnet_gui.{module}")
        if self._profile_error:
            raise self._profile_error

    def analyze(self, source: SourceFile, *, is_interactive: bool) -> XrayAnalysis | CoughAnalysis:
        """Every failure becomes an `error` result. Raises only `CancelledError`.

        A background analysis starts only while no interactive one is running.
        """
        if isinstance(source.content, Notice):
            return source.file.create_failure(source.content)
        with self._condition:
            if is_interactive:
                self._interactive_count += 1
            else:
                self._condition.wait_for(lambda: not self._interactive_count)
        try:
            if self._is_cancelled:
                raise CancelledError
            return self._run_models(source.file, source.content)
        except CancelledError:
            raise
        except ModelError:
            return source.file.create_failure(Notice(AnalysisCode.MODEL_UNAVAILABLE))
        except Exception as error:
            crash_log.log_exception(error)
            return source.file.create_failure(Notice(AnalysisCode.INTERNAL_ERROR))
        finally:
            if is_interactive:
                with self._condition:
                    self._interactive_count -= 1
                    self._condition.notify_all()

    def cancel(self) -> None:
        """Stop the running analyses at their next check, and refuse later ones."""
        self._is_cancelled = True

    def _run_models(self, file: PendingFile, content: bytes) -> XrayAnalysis | CoughAnalysis:
        from covidnet_gui.services.analysis import analyze_file

        path, is_cough = MemoryPath(file.file, content), file.kind == FileKind.COUGH
        return analyze_file(path, is_cough, self.get_models(), lambda: self._is_cancelled)

    def _create_registry(self, profile_path: Path | None) -> ModelRegistry:
        from covidnet_gui.inference.registry import ModelRegistry
        from covidnet_gui.services.analysis import WORKER_COUNT

        thread_count = min(WORKER_COUNT, MAX_THREAD_COUNT)
        self._profile_error = None
        if profile_path:
            try:
                return ModelRegistry(self._model_directory, thread_count, profile_path)
            except ModelError as error:
                self._profile_error = error
        return ModelRegistry(self._model_directory, thread_count)
