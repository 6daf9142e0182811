import socket
import time
from contextlib import contextmanager

import pydicom
import pytest
from msgspec.structs import replace
from pydicom import uid
from pynetdicom import AE, build_context, evt
from support.certificates import write_tls_files
from support.dicom_peers import LOOPBACK, run_storescp
from support.dicom_studies import write_study_film

from covidnet_gui.common.errors import UsageError
from covidnet_gui.dicom.network import limits
from covidnet_gui.dicom.network.client import ArchiveClient, get_status_code
from covidnet_gui.dicom.network.failures import FailureCause, NetworkError
from covidnet_gui.dicom.network.peers import Peer


def get_failure_cause(operation, *arguments):
    with pytest.raises(NetworkError) as raised:
        operation(*arguments)
    return raised.value.cause


def get_echo_failure(peer, tls_files=None, ae_title="COVIDNET"):
    return get_failure_cause(ArchiveClient(ae_title, peer, tls_files).send_echo)


@contextmanager
def run_scripted_archive(handle_store):
    """For the statuses that storescp cannot give. It accepts only DX objects."""
    entity = AE("ARCHIVE")
    entity.require_calling_aet = ["COVIDNET"]
    entity.require_called_aet = True
    entity.add_supported_context(uid.DigitalXRayImageStorageForPresentation)
    server = entity.start_server(
        (LOOPBACK, 0), block=False, evt_handlers=[(evt.EVT_C_STORE, handle_store)]
    )
    try:
        yield Peer("ARCHIVE", LOOPBACK, server.server_address[1])
    finally:
        entity.shutdown()


@pytest.fixture
def dataset(tmp_path):
    return pydicom.dcmread(write_study_film(tmp_path / "film.dcm"))


@pytest.mark.parametrize("options", [(), ("+xi",)])
def test_object_reaches_storescp(tmp_path, dataset, options):
    with run_storescp(tmp_path / "archive", *options) as peer:
        client = ArchiveClient("COVIDNET", peer)
        client.send_echo()
        client.store_objects([dataset])
    (path,) = (tmp_path / "archive").iterdir()
    assert pydicom.dcmread(path).PixelData == dataset.PixelData


def test_response_arrives_although_the_reactor_missed_its_pause(monkeypatch, dataset):
    monkeypatch.setattr(limits, "IDLE_TIMEOUT_SECONDS", 5)
    contexts = [build_context(dataset.SOPClassUID, uid.ExplicitVRLittleEndian)]
    with (
        run_scripted_archive(lambda _event: 0) as peer,
        ArchiveClient("COVIDNET", peer).open_association(contexts) as association,
        monkeypatch.context() as patch,
    ):
        send_message = association.dimse.send_msg

        def send_and_resume_reactor(*arguments):
            send_message(*arguments)
            association._reactor_checkpoint.set()
            time.sleep(0.3)

        patch.setattr(association.dimse, "send_msg", send_and_resume_reactor)
        assert get_status_code(association.send_c_store(dataset)) == 0


def test_closed_port_is_named():
    with socket.socket() as reserved:
        reserved.bind((LOOPBACK, 0))
        peer = Peer("ARCHIVE", *reserved.getsockname())
        assert get_echo_failure(peer) == FailureCause.CONNECTION_REFUSED


def test_unknown_host_is_named(monkeypatch):
    def fail_lookup(*_arguments, **_options):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", fail_lookup)
    assert get_echo_failure(Peer("ARCHIVE", "pacs.invalid", 104)) == FailureCause.UNKNOWN_HOST


def test_silent_listener_times_out(monkeypatch):
    monkeypatch.setattr(limits, "NEGOTIATION_TIMEOUT_SECONDS", 0.3)
    with socket.create_server((LOOPBACK, 0)) as listener:
        peer = Peer("ARCHIVE", *listener.getsockname())
        assert get_echo_failure(peer) == FailureCause.CONNECTION_LOST


def test_rejection_without_a_reason_is_named(tmp_path):
    with run_storescp(tmp_path, "--refuse") as peer:
        assert get_echo_failure(peer) == FailureCause.REJECTED


def test_rejected_titles_and_services_are_named():
    with run_scripted_archive(lambda _event: 0) as peer:
        assert get_echo_failure(peer, ae_title="OTHER") == FailureCause.CALLING_TITLE_REJECTED
        assert get_echo_failure(replace(peer, ae_title="X")) == FailureCause.CALLED_TITLE_REJECTED
        assert get_echo_failure(peer) == FailureCause.UNSUPPORTED_SERVICE


def test_abort_during_a_transfer_is_a_lost_connection(tmp_path, dataset):
    with run_storescp(tmp_path / "archive", "--abort-during") as peer:
        store_objects = ArchiveClient("COVIDNET", peer).store_objects
        assert get_failure_cause(store_objects, [dataset]) == FailureCause.CONNECTION_LOST


@pytest.mark.parametrize(
    ("status_code", "expected"),
    [(0xA700, FailureCause.OUT_OF_RESOURCES), (0xC000, FailureCause.OBJECT_REFUSED)],
)
def test_failure_status_is_named(dataset, status_code, expected):
    with run_scripted_archive(lambda _event: status_code) as peer:
        store_objects = ArchiveClient("COVIDNET", peer).store_objects
        assert get_failure_cause(store_objects, [dataset]) == expected


def test_unsupported_class_does_not_hold_back_the_other_objects(tmp_path, dataset):
    unsupported = pydicom.dcmread(
        write_study_film(tmp_path / "ct.dcm", SOPClassUID=uid.CTImageStorage)
    )
    stored_uids = []

    def store_with_coercion_warning(event):
        stored_uids.append(event.request.AffectedSOPInstanceUID)
        return 0xB000

    with run_scripted_archive(store_with_coercion_warning) as peer:
        client = ArchiveClient("COVIDNET", peer)
        cause = get_failure_cause(client.store_objects, [unsupported, dataset])
        client.store_objects([dataset])
    assert cause == FailureCause.UNSUPPORTED_SERVICE
    assert stored_uids == [dataset.SOPInstanceUID] * 2


def test_tls_verifies_the_archive(tmp_path, dataset):
    node, archive = write_tls_files(tmp_path, "node"), write_tls_files(tmp_path, "archive")
    options = "+tls", archive.key_path, archive.certificate_path, "+cf", node.certificate_path
    trusting = replace(node, authority_path=archive.certificate_path)
    with run_storescp(tmp_path / "archive", *options) as peer:
        ArchiveClient("COVIDNET", peer, trusting).store_objects([dataset])
        assert get_echo_failure(peer, node) == FailureCause.UNTRUSTED_CERTIFICATE
    assert len(list((tmp_path / "archive").iterdir())) == 1


def test_tls_certificate_must_name_the_host(tmp_path):
    files = write_tls_files(tmp_path, "archive", address="127.0.0.2")
    with run_storescp(tmp_path, "+tls", files.key_path, files.certificate_path, "-ic") as peer:
        assert get_echo_failure(peer, files) == FailureCause.UNTRUSTED_CERTIFICATE


def test_tls_never_falls_back_to_plain_text(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CONNECTION_TIMEOUT_SECONDS", 1)
    with run_storescp(tmp_path) as peer:
        cause = get_echo_failure(peer, write_tls_files(tmp_path, "node"))
    assert cause == FailureCause.TLS_HANDSHAKE


def test_mismatched_key_is_named(tmp_path):
    files = replace(
        write_tls_files(tmp_path, "a"), key_path=write_tls_files(tmp_path, "b").key_path
    )
    with pytest.raises(UsageError, match=r"b-key\.pem"):
        files.create_context(is_server=True)
