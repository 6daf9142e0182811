"""Addresses of application entities. Each `name` is a key in the settings file."""

import ipaddress
import re
from typing import Self

from msgspec import Struct, field

from covidnet_gui.common.errors import UsageError
from covidnet_gui.messages.translation import _

MAX_PORT = 65535
_AE_TITLE_PATTERN = re.compile(r"[!-\[\]-~]([ -\[\]-~]{0,14}[!-\[\]-~])?")  # no backslash
_HOST_NAME_PATTERN = re.compile(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", re.ASCII)

type IpAddress = ipaddress.IPv4Address | ipaddress.IPv6Address


class Peer(Struct, frozen=True, forbid_unknown_fields=True):
    """A remote application entity that this node connects to."""

    ae_title: str = field(name="ae_title")
    host: str = field(name="host")
    port: int = field(name="port")

    def __post_init__(self) -> None:
        validate_ae_title(self.ae_title)
        validate_port(self.port)
        if not _HOST_NAME_PATTERN.fullmatch(self.host):
            parse_ip_address(self.host)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse TITLE@HOST:PORT. An IPv6 host is written in square brackets."""
        match = re.fullmatch(r"(.+)@\[?([^@\]]+)\]?:([0-9]{1,5})", text.strip())
        if not match:
            message = _("“{text}” is not of the form TITLE@HOST:PORT, such as {example}.")
            raise UsageError(message.format(text=text, example="PACS@192.168.1.20:104"))
        return cls(match[1], match[2], int(match[3]))

    def __str__(self) -> str:
        return f"{self.ae_title}@{format_address(self.host, self.port)}"


class AllowedCaller(Struct, frozen=True, forbid_unknown_fields=True):
    """A calling AE title that may connect: from `address`, or from any address if it is None."""

    ae_title: str = field(name="ae_title")
    address: str | None = field(name="address", default=None)

    def __post_init__(self) -> None:
        validate_ae_title(self.ae_title)
        if self.address is not None:
            parse_ip_address(self.address)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Parse TITLE or TITLE@ADDRESS."""
        ae_title, separator, address = text.strip().rpartition("@")
        return cls(ae_title, address) if separator else cls(address)

    def matches(self, ae_title: str, address: str) -> bool:
        if ae_title.strip() != self.ae_title:
            return False
        return self.address is None or parse_ip_address(self.address) == parse_ip_address(address)

    def __str__(self) -> str:
        return f"{self.ae_title}@{self.address}" if self.address else self.ae_title


def validate_ae_title(ae_title: str) -> None:
    if not _AE_TITLE_PATTERN.fullmatch(ae_title):
        message = _(
            "“{title}” is not an AE title. Use 1 to 16 letters, digits or signs, with no accents."
        )
        raise UsageError(message.format(title=ae_title))


def validate_port(port: int) -> None:
    if not 1 <= port <= MAX_PORT:
        message = _("The port must be from 1 to {maximum}, not {port}.")
        raise UsageError(message.format(maximum=MAX_PORT, port=port))


def parse_ip_address(text: str) -> IpAddress:
    """An IPv4 peer of a dual-stack socket has a mapped IPv6 address, which is converted back."""
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        message = _("“{text}” is not an IP address such as {example}.")
        raise UsageError(message.format(text=text, example="192.168.1.20")) from None
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped
    return address


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
