"""TLS contexts for the server and the clients. Each `name` is a key in the settings file."""

from typing import TYPE_CHECKING

from msgspec import Struct, field

from covidnet_gui.common.errors import UsageError
from covidnet_gui.messages.translation import _

if TYPE_CHECKING:
    from ssl import SSLContext


class TlsFiles(Struct, frozen=True, forbid_unknown_fields=True):
    """Paths of PEM files."""

    certificate_path: str = field(name="certificate")
    key_path: str = field(name="key")
    # If set, every peer must present a certificate that this authority signed.
    authority_path: str | None = field(name="ca", default=None)

    def create_context(self, *, is_server: bool) -> SSLContext:
        import ssl  # the window imports this module at launch

        purpose = ssl.Purpose.CLIENT_AUTH if is_server else ssl.Purpose.SERVER_AUTH
        try:
            context = ssl.create_default_context(purpose, cafile=self.authority_path)
        except OSError as error:
            message = _("The TLS authority file {path} is missing or is not a PEM certificate.")
            raise UsageError(message.format(path=self.authority_path)) from error
        try:
            # Without a password, OpenSSL prompts on the terminal for an encrypted key.
            context.load_cert_chain(self.certificate_path, self.key_path, password="")
        except OSError as error:
            message = _(
                "The TLS certificate {certificate} and key {key} cannot be loaded. They must be "
                "PEM files that belong together, and the key must have no password."
            )
            raise UsageError(
                message.format(certificate=self.certificate_path, key=self.key_path)
            ) from error
        # Certificates made with a plain `openssl req` lack extensions that strict mode requires.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self.authority_path:
            context.verify_mode = ssl.CERT_REQUIRED
        return context
