"""Stores films that arrive without the user: over the network, or in a watched directory."""

from sqlite3 import Connection

from covidnet_gui.domain.visit import FileKind, PendingFile
from covidnet_gui.messages.translation import _
from covidnet_gui.services.source_file import create_source_file
from covidnet_gui.services.task_runner import TaskRunner
from covidnet_gui.services.write_queue import WriteQueue
from covidnet_gui.storage import send_queue
from covidnet_gui.storage.errors import StoreAccessError, StoreProblem
from covidnet_gui.storage.incoming_files import Receipt, add_files


class Receiver:
    def __init__(self, queue: WriteQueue, runner: TaskRunner) -> None:
        self._queue, self._runner = queue, runner

    def receive_file(
        self,
        content: bytes,
        file_name: str,
        destination: str | None = None,
        *,
        is_prior: bool = False,
    ) -> Receipt:
        """Return once the film is on disk; it is analyzed later. May be called from any thread.

        With `destination`, the film joins the send queue in the same transaction. With
        `is_prior`, its visit takes the film's date. Raises `StoreAccessError`.
        """
        source, store = (
            create_source_file(PendingFile(FileKind.XRAY, file_name), content),
            self._queue.store,
        )

        def add_film(connection: Connection) -> Receipt:
            if not store.is_persistent:
                cause = _("keeping visits is turned off")
                raise StoreAccessError(StoreProblem.UNAVAILABLE, cause)
            receipt = add_files(connection, [source.file], source.originals, is_prior)
            if destination:
                send_queue.enqueue_once(connection, receipt.attachment_key, destination)
            return receipt

        receipt = store.write(add_film)
        self._runner.post(self._queue.notify_change)
        return receipt
