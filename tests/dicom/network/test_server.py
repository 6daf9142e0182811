import logging
import socket
import struct
import subprocess
import threading
from contextlib import ExitStack, closing
from io import BytesIO

import pydicom
import pytest
from msgspec.structs import replace
from pydicom import uid
from pynetdicom import AE
from pynetdicom.sop_class import Verification
from support.certificates import write_tls_files
from support.dicom_peers import (
    LOOPBACK,
    TIMEOUT_SECONDS,
    count_successes,
    find_dcmtk_program,
    find_free_port,
    run_scu,
    start_scu,
    wait_until,
)
from support.dicom_studies import write_study_film

from covidnet_gui.common.errors import CovidnetError, StoreError, UnreadableError
from covidnet_gui.dicom.decoders import SUPPORTED_TRANSFER_SYNTAXES
from covidnet_gui.dicom.network import limits
from covidnet_gui.dicom.network.peers import AllowedCaller
from covidnet_gui.dicom.network.server import StorageServer
from covidnet_gui.dicom.network.storage import FILM_SOP_CLASSES
from covidnet_gui.domain.notice import Notice

ECHO_SUCCESS = "Received Echo Response (Success)"


@pytest.fixture
def received():
    return []


@pytest.fixture
def start_server(received):
    with ExitStack() as servers:

        def start(callers=("XRAY",), receive_file=received.append, tls_files=None, port=None):
            port = port or find_free_port()
            server = StorageServer(
                ae_title="COVIDNET",
                bind_address=LOOPBACK,
                port=port,
                allowed_callers=[AllowedCaller.parse(caller) for caller in callers],
                tls_files=tls_files,
                receive_file=receive_file,
            )
            servers.enter_context(closing(server))
            return port

        yield start


@pytest.fixture
def film_path(tmp_path):
    return write_study_film(tmp_path / "film.dcm")


def open_association(port, contexts=((Verification, uid.ImplicitVRLittleEndian),)):
    entity = AE("XRAY")
    for sop_class, syntax in contexts:
        entity.add_requested_context(sop_class, syntax)
    return entity.associate(LOOPBACK, port, ae_title="COVIDNET")


def test_echo_and_store_succeed(start_server, received, film_path):
    port = start_server()
    assert ECHO_SUCCESS in run_scu("echoscu", port)
    assert count_successes(run_scu("storescu", port, film_path)) == 1
    assert [pydicom.dcmread(BytesIO(data)) for data in received] == [pydicom.dcmread(film_path)]


def test_every_decodable_syntax_is_accepted_for_film_classes_only(start_server):
    expected = {
        (sop_class, syntax)
        for sop_class in FILM_SOP_CLASSES
        for syntax in SUPPORTED_TRANSFER_SYNTAXES
    }
    others = [
        (uid.CTImageStorage, uid.ExplicitVRLittleEndian),
        (FILM_SOP_CLASSES[0], uid.MPEG2MPML),
    ]
    association = open_association(start_server(), [*expected, *others])
    contexts = association.accepted_contexts
    association.release()
    assert {(item.abstract_syntax, item.transfer_syntax[0]) for item in contexts} == expected


@pytest.mark.parametrize(
    ("program", "option"), [("dcmcjpeg", "-xs"), ("dcmcjpls", "-xt"), ("dcmcrle", "-xr")]
)
def test_compressed_film_is_stored_as_sent(start_server, received, film_path, program, option):
    compressed_path = film_path.with_name("compressed.dcm")
    subprocess.run([find_dcmtk_program(program), film_path, compressed_path], check=True)
    assert count_successes(run_scu("storescu", start_server(), option, compressed_path)) == 1
    stored, sent = pydicom.dcmread(BytesIO(received[0])), pydicom.dcmread(compressed_path)
    assert stored.file_meta.TransferSyntaxUID == sent.file_meta.TransferSyntaxUID
    assert stored.PixelData == sent.PixelData


@pytest.mark.parametrize("callers", [(), ("OTHER",), ("xray",), ("XRAY@127.0.0.2",)])
def test_unlisted_caller_is_rejected(start_server, received, film_path, callers, caplog):
    log = run_scu("storescu", start_server(callers), film_path)
    assert "Calling AE Title Not Recognized" in log
    assert not received
    wait_until(lambda: "Rejected an association from 'XRAY' at 127.0.0.1" in caplog.text)


def test_caller_at_its_listed_address_is_accepted(start_server):
    assert ECHO_SUCCESS in run_scu("echoscu", start_server(["XRAY@127.0.0.1"]))


def test_wrong_called_title_is_rejected(start_server):
    log = run_scu("echoscu", start_server(), called_title="ELSEWHERE")
    assert "Called AE Title Not Recognized" in log


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (StoreError("Tester^Alpha"), "Refused: OutOfResources"),
        (UnreadableError(Notice.from_text("Tester^Alpha")), "Error: CannotUnderstand"),
        (ValueError("Tester^Alpha"), "0x110"),
    ],
)
def test_failure_gets_its_status(start_server, film_path, error, expected, caplog):
    def raise_error(_content):
        raise error

    caplog.set_level(logging.INFO, "covidnet_gui")
    assert expected in run_scu("storescu", start_server(receive_file=raise_error), film_path)
    assert caplog.text
    assert "Tester" not in caplog.text


def test_four_senders_are_served_concurrently(start_server, film_path):
    barrier = threading.Barrier(4, timeout=TIMEOUT_SECONDS)
    port = start_server(receive_file=lambda _content: barrier.wait())
    processes = [start_scu("storescu", port, *[film_path] * 3) for _ in range(4)]
    assert [count_successes(process.communicate()[0]) for process in processes] == [3] * 4


def test_size_limit_applies_to_each_object(start_server, received, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_OBJECT_BYTES", 400_000)
    small_path = write_study_film(tmp_path / "small.dcm", size=400)
    large_path = write_study_film(tmp_path / "large.dcm", size=500)
    port = start_server()
    assert count_successes(run_scu("storescu", port, small_path, small_path, large_path)) == 2
    assert len(received) == 2
    assert ECHO_SUCCESS in run_scu("echoscu", port)


def test_oversized_request_is_closed_at_its_header(start_server, caplog):
    with socket.create_connection((LOOPBACK, start_server()), TIMEOUT_SECONDS) as connection:
        connection.sendall(struct.pack(">BBL", 1, 0, limits.MAX_NEGOTIATION_BYTES + 1))
        assert connection.recv(1) == b""
    assert "exceeds the size limit" in caplog.text


def test_association_limit_rejects_transiently(start_server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ASSOCIATION_COUNT", 1)
    port = start_server()
    association = open_association(port)
    log = run_scu("echoscu", port)
    association.release()
    assert "Rejected Transient" in log
    wait_until(lambda: ECHO_SUCCESS in run_scu("echoscu", port))


def test_port_probes_do_not_count_as_associations(start_server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ASSOCIATION_COUNT", 1)
    port = start_server()
    socket.create_connection((LOOPBACK, port)).close()
    with socket.create_connection((LOOPBACK, port)):
        assert ECHO_SUCCESS in run_scu("echoscu", port)


def test_connection_past_the_limit_is_closed(start_server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTION_COUNT", 1)
    port = start_server()
    association = open_association(port)
    with socket.create_connection(
        (LOOPBACK, port), limits.NEGOTIATION_TIMEOUT_SECONDS / 2
    ) as extra:
        assert extra.recv(1) == b""
    association.release()
    wait_until(lambda: ECHO_SUCCESS in run_scu("echoscu", port))


def test_idle_association_is_aborted(start_server, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_TIMEOUT_SECONDS", 1)
    association = open_association(start_server())
    assert association.accepted_contexts
    wait_until(lambda: association.is_aborted, timeout_seconds=30)


@pytest.mark.parametrize("data", [b"", b"\x01\x00\x00"])
def test_stalled_connection_is_closed(start_server, monkeypatch, data):
    monkeypatch.setattr(limits, "NEGOTIATION_TIMEOUT_SECONDS", 0.5)
    with socket.create_connection((LOOPBACK, start_server()), 30) as connection:
        connection.sendall(data)
        assert connection.recv(1) == b""


def test_port_in_use_is_named(start_server):
    port = start_server()
    with pytest.raises(CovidnetError, match=f"Port {port} is in use"):
        start_server(port=port)


def test_tls_requires_a_trusted_client(start_server, received, film_path, tmp_path):
    node, machine, stranger = (write_tls_files(tmp_path, name) for name in ("a", "b", "c"))
    port = start_server(tls_files=replace(node, authority_path=machine.certificate_path))

    def count_tls_successes(files):
        options = "+tls", files.key_path, files.certificate_path, "+cf", node.certificate_path
        return count_successes(run_scu("storescu", port, *options, film_path))

    # A connection that never starts its handshake must not block the others.
    with socket.create_connection((LOOPBACK, port)):
        assert count_tls_successes(machine) == 1
    assert count_tls_successes(stranger) == 0
    assert count_successes(run_scu("storescu", port, film_path)) == 0
    assert len(received) == 1
