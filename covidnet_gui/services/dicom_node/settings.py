"""The node's settings, shared by the window and `serve`. Each `name` is a stored key."""

from pathlib import Path

import msgspec
from msgspec import Struct, field

from covidnet_gui.common.atomic_write import open_atomic
from covidnet_gui.common.errors import CovidnetError, UsageError
from covidnet_gui.dicom.network.peers import (
    AllowedCaller,
    Peer,
    parse_ip_address,
    validate_ae_title,
    validate_port,
)
from covidnet_gui.dicom.network.tls import TlsFiles
from covidnet_gui.messages.translation import _

SETTINGS_FILE_NAME = "dicom-node.json"
LOOPBACK_ADDRESS = "127.0.0.1"
REGISTERED_DICOM_PORT = 11112


# A misspelled key, such as a caller's address, must not silently lift a restriction.
class NodeSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    is_enabled: bool = field(name="enabled", default=False)  # in the window; `serve` ignores it
    ae_title: str = field(name="ae_title", default="COVIDNET")
    bind_address: str = field(name="bind", default=LOOPBACK_ADDRESS)
    port: int = field(name="port", default=REGISTERED_DICOM_PORT)
    allowed_callers: tuple[AllowedCaller, ...] = field(name="allow", default=())
    archive: Peer | None = field(name="send_to", default=None)
    watch_directory: str | None = field(name="watch", default=None)
    tls_files: TlsFiles | None = field(name="tls", default=None)

    def __post_init__(self) -> None:
        validate_ae_title(self.ae_title)
        validate_port(self.port)
        parse_ip_address(self.bind_address)


def load_settings(data_directory: Path) -> NodeSettings:
    path = data_directory / SETTINGS_FILE_NAME
    try:
        # Windows Notepad can prepend a byte order mark.
        return msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=NodeSettings)
    except FileNotFoundError:
        return NodeSettings()
    except (OSError, UnicodeError, msgspec.MsgspecError, UsageError) as error:
        message = _("The DICOM settings in {path} cannot be read: {reason}")
        raise CovidnetError(message.format(path=path, reason=error)) from error


def save_settings(data_directory: Path, settings: NodeSettings) -> None:
    data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open_atomic(data_directory / SETTINGS_FILE_NAME) as temporary_path:
        temporary_path.write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
