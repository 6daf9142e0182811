"""A DICOM node in this process, over a real store, with no model and no Qt."""

from dataclasses import replace

import numpy as np
from support.dicom_peers import count_successes, find_free_port, run_scu, wait_until
from support.results import create_xray_result
from support.stores import load_all_visits
from support.workspaces import FakeAnalyzer

from covidnet_gui.common.errors import InputError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.dicom.network.peers import AllowedCaller
from covidnet_gui.dicom.results.self_check import create_sample_content
from covidnet_gui.domain.notice import Notice
from covidnet_gui.domain.xray_result import XrayAnalysis
from covidnet_gui.services.dicom_node.node import DicomNode
from covidnet_gui.services.dicom_node.settings import NodeSettings
from covidnet_gui.services.task_runner import ThreadTaskRunner
from covidnet_gui.services.workspace import Workspace
from covidnet_gui.storage import send_queue
from covidnet_gui.xray.loader import load_radiograph


class TagAnalyzer(FakeAnalyzer):
    """Uses the real reader. A film that no tag refuses is `covid`, unless its view is OTHER."""

    def _run_models(self, file, content):
        try:
            radiograph = load_radiograph(MemoryPath(file.file, content))
        except InputError as error:
            return file.create_failure(error.notice)
        reason = radiograph.rejection_reason
        if radiograph.metadata.view == "OTHER":
            reason = Notice.from_text("Not a chest.")
        fields = {"rejection_reason": reason} if reason else {}
        result = create_xray_result(
            "unsuitable" if reason else "covid", metadata=radiograph.metadata, **fields
        )
        return XrayAnalysis(result, radiograph.pixels, np.zeros((4, 4), np.uint8))


def render_plain_content(visit):
    (film,) = visit.films
    return replace(
        create_sample_content(),
        film_key=film.key,
        revision=repr((film.key, visit.review)),
        result=film.analysis.result,
        conclusion=visit.review and visit.review.conclusion,
    )


def create_node_settings(**fields):
    callers = AllowedCaller("XRAY"), AllowedCaller("ORTHANC")
    return NodeSettings(**{"port": find_free_port(), "allowed_callers": callers} | fields)


class NodeDriver:
    def __init__(self, data_directory, settings, render_content=render_plain_content):
        self.settings = settings
        self.workspace = Workspace(data_directory, ThreadTaskRunner(), TagAnalyzer())
        self.workspace.start()
        self.node = DicomNode(self.workspace, settings, render_content, is_listening=True)
        self.workspace.records_changed.connect(self.node.wake_sender)

    def send_files(self, *paths):
        return count_successes(run_scu("storescu", self.settings.port, *paths))

    def wait_until(self, predicate):
        def run_callbacks_and_check():
            self.workspace.runner.run_until(lambda: self.workspace.is_idle)
            return predicate()

        return wait_until(run_callbacks_and_check)

    def load_visits(self):
        self.wait_until(lambda: True)
        return load_all_visits(self.workspace.store)

    def list_unsent_entries(self):
        return self.workspace.store.read(send_queue.list_unsent_entries)

    def wait_until_sent(self):
        self.wait_until(lambda: not self.list_unsent_entries())

    def wait_for_failure(self):
        def list_failures():
            return [entry for entry in self.list_unsent_entries() if entry.error]

        return self.wait_until(list_failures)[0]

    def close(self):
        self.node.close()
        self.workspace.close()
