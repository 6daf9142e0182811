"""Why an operation with the archive failed. The send queue stores the values."""

from enum import StrEnum

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.messages.translation import N_, _


class FailureCause(StrEnum):
    UNKNOWN_HOST = "unknown_host"
    CONNECTION_REFUSED = "connection_refused"
    UNREACHABLE = "unreachable"
    UNTRUSTED_CERTIFICATE = "untrusted_certificate"
    TLS_HANDSHAKE = "tls_handshake"
    CALLING_TITLE_REJECTED = "calling_title_rejected"
    CALLED_TITLE_REJECTED = "called_title_rejected"
    BUSY = "busy"
    REJECTED = "rejected"
    CONNECTION_LOST = "connection_lost"
    UNSUPPORTED_SERVICE = "unsupported_service"
    OUT_OF_RESOURCES = "out_of_resources"
    OBJECT_REFUSED = "object_refused"
    REQUEST_FAILED = "request_failed"
    UNKNOWN_DESTINATION = "unknown_destination"
    RESULT_NOT_BUILT = "result_not_built"
    PATIENT_MISMATCH = "patient_mismatch"


# Sending the same objects again would fail in the same way.
PERMANENT_CAUSES = (
    FailureCause.UNSUPPORTED_SERVICE,
    FailureCause.OBJECT_REFUSED,
    FailureCause.RESULT_NOT_BUILT,
    FailureCause.PATIENT_MISMATCH,
)

_TEMPLATES: dict[str, str] = {
    FailureCause.UNKNOWN_HOST: N_(
        "The archive's host name was not found. Check its spelling, or use its IP address."
    ),
    FailureCause.CONNECTION_REFUSED: N_(
        "The connection was refused: nothing listens on that port. Check the port, and that the "
        "archive is running."
    ),
    FailureCause.UNREACHABLE: N_(
        "The archive's computer does not answer. Check its address, the network and the firewall."
    ),
    FailureCause.UNTRUSTED_CERTIFICATE: N_(
        "The archive's TLS certificate is not trusted. It must be in date, be signed by the "
        "authority in the settings, and name the archive's host."
    ),
    FailureCause.TLS_HANDSHAKE: N_(
        "TLS could not be started. Check that the archive uses TLS on that port, and that it "
        "trusts this computer's certificate."
    ),
    FailureCause.CALLING_TITLE_REJECTED: N_(
        "The archive does not know this computer's AE title. Add it to the archive's list."
    ),
    FailureCause.CALLED_TITLE_REJECTED: N_(
        "The archive has another AE title. Correct the archive's title in the settings."
    ),
    FailureCause.BUSY: N_("The archive is busy, and refused the connection for now."),
    FailureCause.REJECTED: N_(
        "The archive rejected the connection and gave no reason. Check both AE titles, and that "
        "this computer is on the archive's list."
    ),
    FailureCause.CONNECTION_LOST: N_(
        "The archive closed the connection or stopped answering. Check that the port is its "
        "DICOM port, that this computer is on its list, and that TLS is set up alike at both ends."
    ),
    FailureCause.UNSUPPORTED_SERVICE: N_(
        "The archive does not accept this kind of object or request. Check what it permits."
    ),
    FailureCause.OUT_OF_RESOURCES: N_("The archive has no space, or cannot store at present."),
    FailureCause.OBJECT_REFUSED: N_("The archive refused the result. Its log gives the reason."),
    FailureCause.REQUEST_FAILED: N_(
        "The archive could not complete the request. Its log gives the reason."
    ),
    FailureCause.UNKNOWN_DESTINATION: N_(
        "The archive cannot send films here. Add this computer's AE title, address and port to "
        "its list, and add the archive to the allowed senders in the settings."
    ),
    FailureCause.RESULT_NOT_BUILT: N_("The result could not be written as DICOM objects."),
    FailureCause.PATIENT_MISMATCH: N_(
        "The film's own details name another patient than the visit does, so the archive would "
        "file this result under that patient."
    ),
}


class NetworkError(CovidnetError):
    """An operation with the archive failed."""

    def __init__(self, cause: FailureCause) -> None:
        super().__init__(describe_failure(cause))
        self.cause = cause


def describe_failure(cause: str) -> str:
    """`cause` is the value of a `FailureCause`."""
    return _(_TEMPLATES[cause])
