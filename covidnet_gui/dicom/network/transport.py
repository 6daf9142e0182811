"""The application entity and socket limits that the server and the clients share."""

import errno
import logging
import socket
from contextlib import suppress
from typing import Any

from pynetdicom import AE, _config, evt
from pynetdicom.association import Association
from pynetdicom.pdu_primitives import A_ASSOCIATE

from covidnet_gui.dicom import equipment
from covidnet_gui.dicom.network import limits

logger = logging.getLogger(__name__)

_ACCEPTED = 0x00  # the result of an A-ASSOCIATE response

# pynetdicom's log records quote data sets, which hold patient data.
logging.getLogger("pynetdicom").propagate = False
_config.LOG_HANDLER_LEVEL = "none"
_config.LOG_REQUEST_IDENTIFIERS = False
_config.LOG_RESPONSE_IDENTIFIERS = False


def create_application_entity(ae_title: str) -> AE:
    entity = AE(ae_title)
    entity.implementation_class_uid = equipment.IMPLEMENTATION_CLASS_UID
    entity.implementation_version_name = equipment.IMPLEMENTATION_VERSION_NAME
    entity.maximum_pdu_size = limits.MAX_PDU_BYTES
    entity.connection_timeout = limits.CONNECTION_TIMEOUT_SECONDS
    entity.acse_timeout = limits.NEGOTIATION_TIMEOUT_SECONDS
    entity.dimse_timeout = limits.IDLE_TIMEOUT_SECONDS
    entity.network_timeout = limits.IDLE_TIMEOUT_SECONDS
    return entity


def apply_connection_limits(event: evt.Event) -> None:
    """Handle EVT_CONN_OPEN. pynetdicom limits neither a PDU's length nor a blocked read."""
    transport = event.assoc.dul.socket
    assert transport is not None and transport.socket is not None
    # Nagle's algorithm delays each small PDU by 40 ms.
    transport.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    transport.socket.settimeout(limits.NEGOTIATION_TIMEOUT_SECONDS)
    reader = _LimitedReader(transport.socket)
    transport.recv = reader.read  # type: ignore[method-assign, assignment]
    # EVT_ACCEPTED would be too late: by then the peer may have sent its first object.
    event.assoc.bind(evt.EVT_ACSE_SENT, reader.reset_limit_if_accepted)
    event.assoc.bind(evt.EVT_DIMSE_SENT, reader.reset_limit)


def reserve_responses(event: evt.Event) -> None:
    """Handle a requestor's EVT_CONN_OPEN, so that only the `send_*` calls dequeue messages.

    pynetdicom pauses its reactor thread during a request, but the pause has a race. A reactor that
    is scheduled late discards the response, and the request then waits for the DIMSE timeout.
    """
    dimse = event.assoc.dimse
    get_message = dimse.get_msg

    def get_message_if_blocking(block: bool = False) -> Any:
        return get_message(block) if block else (None, None)  # only the reactor polls

    dimse.get_msg = get_message_if_blocking  # type: ignore[method-assign]


def disconnect(association: Association) -> None:
    """Shut the socket down, which ends a read or write that another thread is blocked in."""
    transport = association.dul.socket
    if transport and (connection := transport.socket):
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


class _LimitedReader:
    """Counts the bytes received since the last message that was sent to the peer."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._remaining_bytes = limits.MAX_NEGOTIATION_BYTES

    def reset_limit_if_accepted(self, event: Any) -> None:
        if isinstance(event.primitive, A_ASSOCIATE) and event.primitive.result == _ACCEPTED:
            self.reset_limit(event)

    def reset_limit(self, _event: evt.Event) -> None:
        self._remaining_bytes = limits.MAX_OBJECT_BYTES
        with suppress(OSError):  # the peer has disconnected
            self._connection.settimeout(limits.IDLE_TIMEOUT_SECONDS)

    def read(self, byte_count: int) -> bytearray:
        """Return `byte_count` bytes, or fewer at the end of the stream."""
        self._remaining_bytes -= byte_count
        if self._remaining_bytes < 0:
            logger.warning("Closed a connection whose message exceeds the size limit.")
            raise OSError(errno.EMSGSIZE, "The message exceeds the size limit.")
        data = bytearray()
        while len(data) < byte_count:
            chunk = self._connection.recv(min(byte_count - len(data), limits.MAX_PDU_BYTES))
            if not chunk:
                break
            data += chunk
        return data
