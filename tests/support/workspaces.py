"""Test doubles for the services, and a driver that uses them as the window does."""

import wave
from itertools import count

import numpy as np
from pydicom.uid import generate_uid
from support.dicom_files import write_dicom
from support.results import create_cough_result, create_xray_result

from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.domain.cough_result import CoughAnalysis
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.visit import FileKind
from covidnet_gui.domain.xray_result import XrayAnalysis, XrayOutcome
from covidnet_gui.services.analyzer import Analyzer
from covidnet_gui.services.placement import Placement
from covidnet_gui.services.task_runner import WORKER_COUNTS, Pool, run_task
from covidnet_gui.services.workspace import Workspace

_file_numbers = count(1)


class FakeAnalyzer(Analyzer):
    """Needs no model. A film's outcome is its name's prefix, as in `normal-1.dcm`, else covid."""

    def warm_up(self):
        pass

    def _run_models(self, file, content):
        pixels = np.frombuffer(content[-64:].ljust(64), np.uint8).reshape(8, 8)
        if file.kind == FileKind.COUGH:
            result = create_cough_result("inconclusive", file=file.file)
            return CoughAnalysis(result, np.zeros(1600, np.float32), pixels)
        prefix = file.file.replace("\\", "/").rpartition("/")[2].partition("-")[0]
        fields = {"file": file.file, "metadata": file.metadata}
        if prefix == "slice":
            prefix, fields["rejection_reason"] = (
                "unsuitable",
                Notice(ImageCode.OTHER_MODALITY, {"tag": "Modality", "modality": "CT"}),
            )
        result = create_xray_result(prefix if prefix in XrayOutcome else "covid", **fields)
        return XrayAnalysis(result, pixels, pixels)


class ManualTaskRunner:
    """Runs tasks on the calling thread, in the order that the test chooses.

    A task runs in one step and its callback in a later one, as with real threads.
    """

    def __init__(self):
        self.paused_pools = set()
        self._tasks = []
        self._callbacks = []
        self._is_shut_down = False

    @property
    def is_idle(self):
        return not self._tasks and not self._callbacks

    def submit(self, pool, task, on_success, on_failure):
        if not self._is_shut_down:
            self._tasks.append((pool, (task, on_success, on_failure)))

    def post(self, callback):
        if not self._is_shut_down:
            self._callbacks.append(callback)

    def run_step(self, choice=0):
        """Run one of the steps that could be next. Returns False if there is none."""
        steps = [None] if self._callbacks else []
        for pool in Pool:
            if pool not in self.paused_pools:
                steps += [entry for entry in self._tasks if entry[0] == pool][: WORKER_COUNTS[pool]]
        if not steps:
            return False
        if entry := steps[choice % len(steps)]:
            self._tasks.remove(entry)
            self.post(run_task(*entry[1]))
        else:
            self._callbacks.pop(0)()
        return True

    def run_all(self):
        while self.run_step():
            pass

    def run_until(self, predicate):
        while not predicate():
            assert self.run_step(), "`predicate` is False and no task can run"

    def shut_down(self):
        self._is_shut_down = True
        self._tasks.clear()
        self._callbacks.clear()


class WorkspaceDriver(Workspace):
    """A started workspace that records its messages and questions."""

    def __init__(self, data_directory, analyzer=None, is_persistent=True):
        runner, analyzer = ManualTaskRunner(), analyzer or FakeAnalyzer()
        super().__init__(data_directory, runner, analyzer, is_persistent)
        self.messages, self.questions = [], []
        self.failed.connect(self.messages.append)
        self.importer.identity_questioned.connect(self.questions.append)
        self.start()
        self.settle()

    def settle(self):
        self.runner.run_all()
        return self.session.visit

    def poll_and_settle(self):
        self.poll()
        return self.settle()

    def drop(self, film=None, cough=None, placement=Placement.THIS_PATIENT):
        self.importer.open_files((film, cough), self.session.visit, placement)
        return self.settle()

    def add_patient(self, film=None, cough=None, **patient_fields):
        self.session.new_visit()
        self.session.edit_patient(self.session.visit.key, **patient_fields)
        return self.drop(film, cough) if film or cough else self.settle()

    def import_paths(self, *paths, pair_by_name=False):
        summaries = []
        self.import_queue.finished.connect(summaries.append)
        self.import_queue.add(paths, pair_by_name)
        self.settle()
        return summaries[0]

    def open_visit(self, visit_key):
        self.session.open_visit(visit_key)
        return self.settle()


def write_film(directory, outcome="covid", **tags):
    """Write a small DICOM file with unique pixels and UIDs."""
    number = next(_file_numbers)
    pixels = np.random.default_rng(number).integers(256, size=(8, 8), dtype=np.uint8)
    uids = {name: generate_uid() for name in ("StudyInstanceUID", "SeriesInstanceUID")}
    directory.mkdir(parents=True, exist_ok=True)
    return write_dicom(directory / f"{outcome}-{number}.dcm", pixels, **uids | tags)


def write_cough(directory):
    """Write a short WAV file with unique samples."""
    number = next(_file_numbers)
    path = directory / f"cough-{number}.wav"
    directory.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(number).integers(-999, 999, 1600, "<i2").tobytes())
    return path
