"""The verification and storage SCP."""

import errno
import logging
import socket
import ssl
import sys
import threading
from collections.abc import Sequence
from typing import Any, cast

from pynetdicom import evt
from pynetdicom.association import Association
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.transport import ThreadedAssociationServer

from covidnet_gui.common.errors import CovidnetError, describe_os_error
from covidnet_gui.dicom.decoders import SUPPORTED_TRANSFER_SYNTAXES
from covidnet_gui.dicom.network import limits, transport
from covidnet_gui.dicom.network.peers import AllowedCaller, format_address
from covidnet_gui.dicom.network.storage import (
    FILM_SOP_CLASSES,
    FileReceiver,
    handle_store_request,
)
from covidnet_gui.dicom.network.tls import TlsFiles
from covidnet_gui.messages.translation import _

logger = logging.getLogger(__name__)

# Result, source and reason of A-ASSOCIATE-RJ (PS3.8, table 9-21).
_CALLING_TITLE_NOT_RECOGNIZED = 0x01, 0x01, 0x03
_LOCAL_LIMIT_EXCEEDED = 0x02, 0x03, 0x02
_POLL_INTERVAL_SECONDS = 0.1


class StorageServer:
    """Listens from construction until `close`. With no `allowed_callers` it rejects everyone."""

    def __init__(
        self,
        *,
        ae_title: str,
        bind_address: str,
        port: int,
        allowed_callers: Sequence[AllowedCaller],
        tls_files: TlsFiles | None,
        receive_file: FileReceiver,
    ) -> None:
        self._allowed_callers = allowed_callers
        entity = transport.create_application_entity(ae_title)
        entity.require_called_aet = True
        # pynetdicom's count includes port probes that have closed, so `_admit_caller` counts.
        entity.maximum_associations = sys.maxsize
        entity.add_supported_context(Verification)
        for sop_class in FILM_SOP_CLASSES:
            entity.add_supported_context(sop_class, list(SUPPORTED_TRANSFER_SYNTAXES))
        try:
            server = entity.make_server(
                (bind_address, port),
                ssl_context=tls_files.create_context(is_server=True) if tls_files else None,
                server_class=_AssociationServer,
                evt_handlers=[
                    (evt.EVT_CONN_OPEN, transport.apply_connection_limits),
                    (evt.EVT_REQUESTED, self._admit_caller),
                    (evt.EVT_REJECTED, _log_rejection),
                    (evt.EVT_C_STORE, handle_store_request, [receive_file]),
                ],
            )
        except OSError as error:
            raise CovidnetError(_describe_bind_error(error, bind_address, port)) from error
        self._server = cast(_AssociationServer, server)
        threading.Thread(
            target=self._server.serve_forever, args=[_POLL_INTERVAL_SECONDS], daemon=True
        ).start()

    def close(self) -> None:
        """A transfer in progress is interrupted; its sender gets no success status."""
        self._server.shutdown()
        associations = self._server.active_associations
        for association in associations:
            transport.disconnect(association)
        for association in associations:
            if association.is_established:  # its C-STORE handler may be writing to the store
                association.join(limits.NEGOTIATION_TIMEOUT_SECONDS)

    def _admit_caller(self, event: evt.Event) -> None:
        requestor = event.assoc.requestor
        ae_title = requestor.primitive.calling_ae_title  # type: ignore[union-attr]
        address = requestor.address
        if not any(caller.matches(ae_title, address) for caller in self._allowed_callers):
            _reject_association(event, _CALLING_TITLE_NOT_RECOGNIZED)
        elif self._server.count_associations() > limits.MAX_ASSOCIATION_COUNT:
            _reject_association(event, _LOCAL_LIMIT_EXCEEDED)


class _AssociationServer(ThreadedAssociationServer):
    daemon_threads = True
    request_queue_size = limits.MAX_CONNECTION_COUNT

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # Limits the connections in a TLS handshake, which have no association yet.
        self._connection_slots = threading.BoundedSemaphore(limits.MAX_CONNECTION_COUNT)
        super().__init__(*arguments, **options)

    def count_associations(self) -> int:
        """Count those that are established or requested."""
        connected = self._list_connected_associations()
        return sum(association.requestor.primitive is not None for association in connected)

    def _list_connected_associations(self) -> list[Association]:
        return [item for item in self.active_associations if item.dul.is_alive()]

    def server_bind(self) -> None:
        """The base class sets SO_REUSEADDR, with which two Windows processes share a port."""
        assert self.socket is not None
        self.socket.close()
        self.socket = socket.create_server(self.server_address, family=self.address_family)

    def get_request(self) -> tuple[socket.socket, tuple[str, int]]:
        """The base class does the TLS handshake here, where one silent peer blocks all others."""
        assert self.socket is not None
        return self.socket.accept()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if len(self._list_connected_associations()) >= limits.MAX_CONNECTION_COUNT:
            return False
        return self._connection_slots.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        """Runs on the connection's own thread."""
        try:
            if self.ssl_context:
                request.settimeout(limits.NEGOTIATION_TIMEOUT_SECONDS)
                request = self.ssl_context.wrap_socket(request, server_side=True)
            super().finish_request(request, client_address)
        except OSError as error:
            reason = error.reason if isinstance(error, ssl.SSLError) else type(error).__name__
            logger.warning("The handshake with %s failed: %s.", client_address[0], reason)
            request.close()
        finally:
            self._connection_slots.release()

    def service_actions(self) -> None:
        """The base class forces a full garbage collection, which stalls the window."""

    def shutdown(self) -> None:
        """The base class expects a server that `AE.start_server` has registered."""
        self.ae._servers.append(self)
        super().shutdown()


def _reject_association(event: evt.Event, rejection: tuple[int, int, int]) -> None:
    event.assoc.acse.send_reject(*rejection)
    _log_rejection(event)
    event.assoc.kill()


def _log_rejection(event: evt.Event) -> None:
    request: Any = event.assoc.requestor.primitive
    response: Any = event.assoc.acceptor.primitive
    logger.warning(
        "Rejected an association from %r at %s to %r: %s.",
        request.calling_ae_title,
        event.assoc.requestor.address,
        request.called_ae_title,
        response.reason_str,
    )


def _describe_bind_error(error: OSError, bind_address: str, port: int) -> str:
    if error.errno == errno.EADDRINUSE:
        message = _("Port {port} is in use. Close the other program, or choose another port.")
    elif error.errno == errno.EADDRNOTAVAIL:
        message = _("This computer does not have the address {host}. Choose one that it has.")
    elif error.errno == errno.EACCES:
        message = _("This account may not listen on port {port}. Choose a port above 1023.")
    else:
        message = _("COVIDNet cannot listen on {address}: {reason}.")
    address = format_address(bind_address, port)
    return message.format(
        host=bind_address, port=port, address=address, reason=describe_os_error(error)
    )
