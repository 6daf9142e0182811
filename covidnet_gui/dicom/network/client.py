"""The verification and storage SCU."""

import socket
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydicom import Dataset, uid
from pynetdicom import build_context, evt
from pynetdicom.association import Association
from pynetdicom.presentation import PresentationContext
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

from covidnet_gui.dicom.network import limits, transport
from covidnet_gui.dicom.network.failures import FailureCause, NetworkError
from covidnet_gui.dicom.network.peers import Peer
from covidnet_gui.dicom.network.storage import StorageStatus
from covidnet_gui.dicom.network.tls import TlsFiles

NATIVE_TRANSFER_SYNTAXES = (uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian)
_REJECTED_TRANSIENT = 0x02
# By source and reason of A-ASSOCIATE-RJ (PS3.8, table 9-21).
_REJECTION_CAUSES = {
    (0x01, 0x03): FailureCause.CALLING_TITLE_REJECTED,
    (0x01, 0x07): FailureCause.CALLED_TITLE_REJECTED,
}


class ArchiveClient:
    """Each operation opens its own association, and raises NetworkError if it fails."""

    def __init__(self, ae_title: str, archive: Peer, tls_files: TlsFiles | None = None) -> None:
        self.ae_title = ae_title
        self._archive = archive
        self._tls_context = tls_files.create_context(is_server=False) if tls_files else None
        self._associations: set[Association] = set()
        self._is_closed = False

    def send_echo(self) -> None:
        with self.open_association([build_context(Verification)]) as association:
            if get_status_code(association.send_c_echo()) != StorageStatus.SUCCESS:
                raise NetworkError(FailureCause.REQUEST_FAILED)

    def store_objects(self, datasets: Sequence[Dataset]) -> None:
        """Send each object whose SOP class is accepted, even if another object is refused."""
        contexts = [
            build_context(sop_class, list(NATIVE_TRANSFER_SYNTAXES))
            for sop_class in dict.fromkeys(dataset.SOPClassUID for dataset in datasets)
        ]
        causes = []
        with self.open_association(contexts) as association:
            accepted_classes = get_accepted_classes(association)
            for dataset in datasets:
                if dataset.SOPClassUID not in accepted_classes:
                    causes.append(FailureCause.UNSUPPORTED_SERVICE)
                    continue
                status_code = get_status_code(association.send_c_store(dataset))
                if _is_transient_status(status_code):
                    raise NetworkError(FailureCause.OUT_OF_RESOURCES)
                if code_to_category(status_code) not in (STATUS_SUCCESS, STATUS_WARNING):
                    causes.append(FailureCause.OBJECT_REFUSED)
        if causes:
            raise NetworkError(causes[0])

    def close(self) -> None:
        """Interrupt the operations that other threads are running, and fail any later one."""
        self._is_closed = True
        for association in self._associations.copy():
            transport.disconnect(association)

    @contextmanager
    def open_association(
        self,
        contexts: list[PresentationContext],
        roles: Sequence[Any] = (),
        handlers: Sequence[evt.EventHandlerType] = (),
    ) -> Iterator[Association]:
        if self._is_closed:
            raise NetworkError(FailureCause.CONNECTION_LOST)
        try:
            association = transport.create_application_entity(self.ae_title).associate(
                self._archive.host,
                self._archive.port,
                contexts,
                self._archive.ae_title,
                max_pdu=limits.MAX_PDU_BYTES,
                ext_neg=list(roles),
                tls_args=(self._tls_context, self._archive.host) if self._tls_context else None,
                evt_handlers=[
                    (evt.EVT_REQUESTED, lambda event: self._associations.add(event.assoc)),
                    (evt.EVT_CONN_OPEN, transport.apply_connection_limits),
                    (evt.EVT_CONN_OPEN, transport.reserve_responses),
                    *handlers,
                ],
            )
        except socket.gaierror as error:
            raise NetworkError(FailureCause.UNKNOWN_HOST) from error
        except OSError as error:
            raise NetworkError(FailureCause.UNREACHABLE) from error
        try:
            if not association.is_established:
                raise NetworkError(self._diagnose_failure(association))
            yield association
        except RuntimeError as error:  # from a `send_*` call, if the peer has just aborted
            if association.is_established:
                raise
            raise NetworkError(FailureCause.CONNECTION_LOST) from error
        finally:
            association.release()
            self._associations.discard(association)

    def _diagnose_failure(self, association: Association) -> FailureCause:
        response: Any = association.acceptor.primitive
        if association.is_rejected:
            if response.result == _REJECTED_TRANSIENT:
                return FailureCause.BUSY
            key = response.result_source, response.diagnostic
            return _REJECTION_CAUSES.get(key, FailureCause.REJECTED)
        if association.rejected_contexts:
            return FailureCause.UNSUPPORTED_SERVICE
        return FailureCause.CONNECTION_LOST if self._is_closed else self._diagnose_connection()

    def _diagnose_connection(self) -> FailureCause:
        """Connect again, since pynetdicom logs a connection's exception and does not raise it."""
        address = self._archive.host, self._archive.port
        try:
            connection = socket.create_connection(address, limits.CONNECTION_TIMEOUT_SECONDS)
        except ConnectionRefusedError:
            return FailureCause.CONNECTION_REFUSED
        except OSError:
            return FailureCause.UNREACHABLE
        with connection:
            try:
                if self._tls_context:
                    self._tls_context.wrap_socket(connection, server_hostname=address[0]).close()
            except ssl.SSLCertVerificationError:
                return FailureCause.UNTRUSTED_CERTIFICATE
            except OSError:
                return FailureCause.TLS_HANDSHAKE
        return FailureCause.CONNECTION_LOST


def get_accepted_classes(association: Association) -> set[uid.UID | None]:
    return {context.abstract_syntax for context in association.accepted_contexts}


def get_status_code(response: Dataset) -> int:
    """pynetdicom returns an empty `response` after a timeout or an abort."""
    if "Status" not in response:
        raise NetworkError(FailureCause.CONNECTION_LOST)
    return int(response.Status)


def _is_transient_status(status_code: int) -> bool:
    return (
        status_code & 0xFF00 == StorageStatus.OUT_OF_RESOURCES
        or status_code == StorageStatus.PROCESSING_FAILURE
    )
