"""The limits of the network services. docs/dicom.md states each of them."""

MAX_OBJECT_BYTES = 128 * 1024**2  # three times a 43 x 43 cm detector at 100 µm and 16 bits
MAX_NEGOTIATION_BYTES = 256 * 1024  # accepted from a peer before its association is established
MAX_PDU_BYTES = 1024**2
MAX_ASSOCIATION_COUNT = 8
MAX_CONNECTION_COUNT = 32  # includes the connections that have not requested an association
MAX_MATCH_COUNT = 200  # responses read from one C-FIND
CONNECTION_TIMEOUT_SECONDS = 10
NEGOTIATION_TIMEOUT_SECONDS = 15
IDLE_TIMEOUT_SECONDS = 60
