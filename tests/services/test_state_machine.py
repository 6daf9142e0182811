"""Random sequences of user actions, with the workers' results arriving in any order.

No file ends under a patient whom the user did not choose, and no confirmed edit is lost.
"""

import copy
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support.stores import load_all_visits
from support.workspaces import WorkspaceDriver, write_cough, write_film

from covidnet_gui.domain.observations import Conclusion
from covidnet_gui.services.placement import Placement
from covidnet_gui.storage import database


@dataclass
class ExpectedVisit:
    name: str = ""
    note: str = ""
    conclusion: Conclusion | None = None
    files: set[str] = field(default_factory=set)


class WorkspaceMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.temporary_directory = TemporaryDirectory()
        self.directory = Path(self.temporary_directory.name)
        self.workspace = WorkspaceDriver(self.directory / "data")
        self.numbers = count()
        self.expected = {}  # by visit key
        self.backed_up = None
        self.has_queued_deletion = False
        self.imported_names = {}  # the name in each imported film's tags, by file

    def get_target(self, index):
        """Return the visit on screen or, as after a dialog, any other."""
        keys = [self.workspace.session.visit.key, *self.expected]
        key = keys[index % len(keys)]
        return key, self.expected.setdefault(key, ExpectedVisit())

    @rule(choices=st.lists(st.integers(0, 5), min_size=1, max_size=12))
    def run_workers(self, choices):
        for choice in choices:
            self.workspace.runner.run_step(choice)

    @rule(choices=st.lists(st.integers(0, 5), min_size=1, max_size=12))
    def run_workers_on_a_store_locked_for_writing(self, choices):
        if self.workspace.import_queue.is_running or self.has_queued_deletion:
            return  # these report the failure instead of retrying
        with closing(sqlite3.connect(self.workspace.store.path, autocommit=True)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            self.run_workers(choices)

    @rule()
    def poll(self):
        self.workspace.poll()

    @rule(is_film=st.booleans(), placement=st.sampled_from(Placement), steps=st.integers(0, 4))
    def open_file(self, is_film, placement, steps):
        session = self.workspace.session
        asked_about = session.visit
        self.run_workers([0] * steps)  # the question is open
        path = (write_film if is_film else write_cough)(self.directory / "input")
        pair = (path, None) if is_film else (None, path)
        self.workspace.importer.open_files(pair, asked_about, placement)
        if session.requested_key != asked_about.key:
            # A film on a reviewed visit continues in a new visit of the same patient.
            assert placement == Placement.NEW_PATIENT or asked_about.review
            is_same_patient = session.visit.patient.key == asked_about.patient.key
            assert is_same_patient == (placement == Placement.THIS_PATIENT)
        self.expected.setdefault(session.requested_key, ExpectedVisit()).files.add(str(path))

    @rule()
    def import_film(self):
        name = f"Imported {next(self.numbers)}"
        path = write_film(self.directory / "input", PatientName=name, PatientID="1")
        self.imported_names[str(path)] = name
        self.workspace.import_queue.add([path], pair_by_name=False)

    @rule()
    def start_new_patient(self):
        self.workspace.session.new_visit()
        key, expected = self.get_target(0)
        expected.name = f"Patient {next(self.numbers)}"
        self.workspace.session.edit_patient(key, name=expected.name)

    @rule(index=st.integers(0, 9))
    def edit_note(self, index):
        key, expected = self.get_target(index)
        expected.note = f"Note {next(self.numbers)}"
        self.workspace.session.edit_visit(key, note=expected.note)

    @rule(index=st.integers(0, 9), conclusion=st.sampled_from(["covid", "tuberculosis"]))
    def review(self, index, conclusion):
        key, expected = self.get_target(index)
        expected.conclusion = Conclusion(conclusion)
        self.workspace.repairs.set_review(key, expected.conclusion)

    @precondition(lambda self: self.expected)
    @rule(index=st.integers(0, 9))
    def switch_visit(self, index):
        self.workspace.session.open_visit(list(self.expected)[index % len(self.expected)])

    @rule(index=st.integers(0, 9))
    def delete_visit(self, index):
        key, _ = self.get_target(index)
        del self.expected[key]
        self.has_queued_deletion = True
        self.workspace.maintenance.delete_visit(key)

    @rule()
    def back_up(self):
        self.check_store()
        self.workspace.maintenance.back_up(self.directory / "backup", None, lambda path: None)
        self.workspace.settle()
        self.backed_up = copy.deepcopy(self.expected)

    @precondition(lambda self: self.backed_up is not None)
    @rule()
    def restore(self):
        self.check_store()
        reports = []
        self.workspace.maintenance.restore(self.directory / "backup", None, reports.append, None)
        self.workspace.settle()
        assert reports[0].skipped == ()
        self.expected = copy.deepcopy(self.backed_up) | self.expected

    @rule()
    def restart(self):
        self.workspace.runner.run_until(lambda: not self.workspace.import_queue.is_running)
        assert self.workspace.flush() == 0
        self.workspace.close()
        self.workspace = WorkspaceDriver(self.directory / "data")
        self.check_store()

    @invariant()
    def screen_shows_only_its_visits_files(self):
        visit = self.workspace.session.visit
        files = {file.file for file in visit.files.values()} - self.imported_names.keys()
        assert files <= self.expected.get(visit.key, ExpectedVisit()).files

    def check_store(self):
        self.workspace.settle()
        self.workspace.poll_and_settle()
        self.has_queued_deletion = False
        actual, imported_names = {}, {}
        for visit in load_all_visits(self.workspace.store):
            assert not visit.pending_files
            files = {file.file for file in visit.attachments}
            imported_names |= dict.fromkeys(files & self.imported_names.keys(), visit.patient.name)
            conclusion = visit.review.conclusion if visit.review else None
            actual[visit.key] = (visit.patient.name, visit.note, conclusion, files)
        for key, expected in self.expected.items():
            name, note, conclusion, files = actual.pop(key)
            assert (note, conclusion) == (expected.note, expected.conclusion)
            assert files - self.imported_names.keys() == expected.files
            assert name == expected.name or not expected.name
        assert all(files <= self.imported_names.keys() and files for *_, files in actual.values())
        assert imported_names.items() <= self.imported_names.items()

    def teardown(self):
        try:
            self.check_store()
        finally:
            self.workspace.close()
            self.temporary_directory.cleanup()


def test_workspace_state_machine(data_directory, monkeypatch):
    monkeypatch.setattr(database, "BUSY_TIMEOUT_SECONDS", 0)
    run_state_machine_as_test(
        WorkspaceMachine, settings=settings(max_examples=30, stateful_step_count=30)
    )
    assert not (data_directory / "crash.log").exists()
