"""Templates of `CoughCode`."""

from covidnet_gui.domain.codes.cough import CoughCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[CoughCode, str] = {
    CoughCode.TOO_SHORT: N_(
        "The recording is too short. "
        "Record three or four coughs, with the microphone at arm's length, in a quiet room."
    ),
    CoughCode.CLIPPED: N_(
        "The recording is too loud: it is clipped. Turn the microphone down. "
        "Record three or four coughs, with the microphone at arm's length, in a quiet room."
    ),
    CoughCode.NOT_HEARD: N_(
        "No cough was heard. "
        "Record three or four coughs, with the microphone at arm's length, in a quiet room."
    ),
}
