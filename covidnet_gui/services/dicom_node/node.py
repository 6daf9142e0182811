"""The running node. Importing this module loads pynetdicom and highdicom."""

from contextlib import ExitStack
from pathlib import Path

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.dicom.network import query_retrieve
from covidnet_gui.dicom.network.client import ArchiveClient
from covidnet_gui.dicom.network.query_retrieve import ArchivedStudy
from covidnet_gui.dicom.network.server import StorageServer
from covidnet_gui.domain.identity import create_patient, identities_conflict
from covidnet_gui.domain.patient import Patient
from covidnet_gui.messages.translation import _
from covidnet_gui.services.dicom_node.film_import import FilmImporter
from covidnet_gui.services.dicom_node.result_objects import ContentRenderer
from covidnet_gui.services.dicom_node.sender import ResultSender
from covidnet_gui.services.dicom_node.settings import NodeSettings
from covidnet_gui.services.dicom_node.watcher import DirectoryWatcher
from covidnet_gui.services.dicom_node.worker import PollingWorker
from covidnet_gui.services.workspace import Workspace

STOP_TIMEOUT_SECONDS = 3


class DicomNode:
    """Runs from construction until `close`. Any thread can call its methods."""

    def __init__(
        self,
        workspace: Workspace,
        settings: NodeSettings,
        render_content: ContentRenderer,
        *,
        is_listening: bool,
    ) -> None:
        self._importer = FilmImporter(workspace, has_archive=settings.archive is not None)
        self._client: ArchiveClient | None = None
        self._sender: ResultSender | None = None
        self._watcher: DirectoryWatcher | None = None
        self._sender_worker: PollingWorker | None = None
        with ExitStack() as resources:
            if settings.archive:
                self._client = ArchiveClient(
                    settings.ae_title, settings.archive, settings.tls_files
                )
                self._sender = ResultSender(workspace.store, self._client, render_content)
                self._sender_worker = PollingWorker("the sender", self._sender.send_next)
                resources.callback(self._sender_worker.stop, STOP_TIMEOUT_SECONDS)
                resources.callback(self._client.close)
            if is_listening:
                resources.callback(self._start_server(settings).close)
            if settings.watch_directory:
                worker = self._start_watcher(
                    Path(settings.watch_directory), workspace.store.data_directory
                )
                resources.callback(worker.stop, STOP_TIMEOUT_SECONDS)
            if self._sender_worker:
                self._sender_worker.start()
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def describe_problem(self) -> str:
        """Return why the watched directory cannot be imported, or an empty string."""
        return self._watcher.describe_problem() if self._watcher else ""

    def wake_sender(self) -> None:
        if self._sender_worker:
            self._sender_worker.wake()

    def resume_sending(self) -> None:
        """End the pause that follows a failed attempt."""
        if self._sender:
            self._sender.resume()
        self.wake_sender()

    def find_studies(self, patient: Patient) -> tuple[list[ArchivedStudy], int]:
        """Return the studies of `patient`, and how many with that id name another person."""
        studies = query_retrieve.find_studies(self._get_client(), patient.patient_id)
        own_studies = [
            study
            for study in studies
            if not identities_conflict(patient, create_patient(study.metadata))
        ]
        return own_studies, len(studies) - len(own_studies)

    def retrieve_study(self, study_uid: str) -> int:
        """Return the number of series of films that were retrieved."""
        with self._importer.expect_prior_study(study_uid):
            return query_retrieve.retrieve_study(
                self._get_client(), study_uid, self._importer.import_received_object
            )

    def _get_client(self) -> ArchiveClient:
        if self._client is None:
            raise CovidnetError(_("No archive is set up. Enter one in the DICOM settings."))
        return self._client

    def _start_server(self, settings: NodeSettings) -> StorageServer:
        return StorageServer(
            ae_title=settings.ae_title,
            bind_address=settings.bind_address,
            port=settings.port,
            allowed_callers=settings.allowed_callers,
            tls_files=settings.tls_files,
            receive_file=self._importer.import_received_object,
        )

    def _start_watcher(self, directory: Path, data_directory: Path) -> PollingWorker:
        watcher = DirectoryWatcher(directory, data_directory, self._importer.import_watched_file)
        worker = PollingWorker("the watcher", lambda: watcher.poll(lambda: worker.is_stopping))
        self._watcher = watcher
        worker.start()
        return worker
