import pytest
from hypothesis import given
from hypothesis import strategies as st

from covidnet_gui.common.errors import UsageError
from covidnet_gui.dicom.network.failures import FailureCause, describe_failure
from covidnet_gui.dicom.network.peers import AllowedCaller, Peer

AE_TITLES = st.from_regex(r"[A-Z0-9_@]{1,16}", fullmatch=True)
HOSTS = st.ip_addresses().map(str) | st.sampled_from(["pacs", "pacs-1.clinic.invalid"])


@given(AE_TITLES, HOSTS, st.integers(1, 65535))
def test_peer_round_trips_through_text(ae_title, host, port):
    peer = Peer(ae_title, host, port)
    assert Peer.parse(str(peer)) == peer


@pytest.mark.parametrize(
    "text",
    ["", "PACS", "PACS@host", "@host:104", "PACS@host:0", "PACS@host:65536", "PACS@a b:104",
     "SEVENTEEN_LETTERS@host:104", "PÄCS@host:104", "A\\B@host:104", "PACS@a..b:104"],
)  # fmt: skip
def test_invalid_peer_is_a_usage_error(text):
    with pytest.raises(UsageError):
        Peer.parse(text)


@pytest.mark.parametrize("text", ["", " ", "XRAY@", "XRAY@host", "@127.0.0.1"])
def test_invalid_caller_is_a_usage_error(text):
    with pytest.raises(UsageError):
        AllowedCaller.parse(text)


def test_caller_matches_a_padded_title_and_a_mapped_address():
    assert AllowedCaller.parse("XRAY@127.0.0.1").matches("XRAY    ", "::ffff:127.0.0.1")


def test_each_failure_cause_has_its_own_message():
    assert len({describe_failure(cause.value) for cause in FailureCause}) == len(FailureCause)
