import json

import pytest

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.dicom.network.peers import AllowedCaller, Peer
from covidnet_gui.dicom.network.tls import TlsFiles
from covidnet_gui.services.dicom_node.settings import NodeSettings, load_settings, save_settings


def test_defaults_are_off_loopback_and_no_callers(tmp_path):
    settings = load_settings(tmp_path)
    assert not settings.is_enabled
    assert (settings.bind_address, settings.allowed_callers) == ("127.0.0.1", ())


def test_stored_keys_are_fixed(tmp_path):
    settings = NodeSettings(
        is_enabled=True,
        allowed_callers=(AllowedCaller("XRAY", "127.0.0.2"),),
        archive=Peer("PACS", "127.0.0.1", 4242),
        watch_directory="exports",
        tls_files=TlsFiles("certificate.pem", "key.pem", "ca.pem"),
    )
    save_settings(tmp_path, settings)
    assert json.loads((tmp_path / "dicom-node.json").read_text()) == {
        "enabled": True,
        "ae_title": "COVIDNET",
        "bind": "127.0.0.1",
        "port": 11112,
        "allow": [{"ae_title": "XRAY", "address": "127.0.0.2"}],
        "send_to": {"ae_title": "PACS", "host": "127.0.0.1", "port": 4242},
        "watch": "exports",
        "tls": {"certificate": "certificate.pem", "key": "key.pem", "ca": "ca.pem"},
    }
    assert load_settings(tmp_path) == settings


def test_byte_order_mark_is_accepted(tmp_path):
    (tmp_path / "dicom-node.json").write_text('{"port": 104}', encoding="utf-8-sig")
    assert load_settings(tmp_path).port == 104


@pytest.mark.parametrize(
    "text", ["", "{", '{"port": 0}', '{"bind": ""}', '{"allow": [{"ae_title": "A", "adress": ""}]}']
)
def test_invalid_file_is_named(tmp_path, text):
    (tmp_path / "dicom-node.json").write_text(text)
    with pytest.raises(CovidnetError, match=r"dicom-node\.json"):
        load_settings(tmp_path)
