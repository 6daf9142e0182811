"""Templates of `AudioCode`."""

from covidnet_gui.domain.codes.audio import AudioCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[AudioCode, str] = {
    AudioCode.IS_IMAGE: N_("This is an image, not a recording. Open it as the X-ray."),
    AudioCode.UNKNOWN_FORMAT: N_(
        "This is not a recording that COVIDNet reads. "
        "Use WAV, MP3, M4A, FLAC, Ogg, WebM, WMA, AMR or 3GP."
    ),
    AudioCode.UNSUPPORTED_CODEC: N_(
        "The sound is compressed in a way that COVIDNet does not read. Save it as WAV or MP3."
    ),
    AudioCode.NO_SOUND: N_("The file holds no sound."),
    AudioCode.DAMAGED: N_(
        "The file is damaged: its transfer may have broken off. Copy or record it again."
    ),
    AudioCode.TOO_LONG: N_(
        "The recording is too long: the limit is {minutes} minutes. "
        "Record a few coughs, for about ten seconds."
    ),
    AudioCode.TOO_MANY_CHANNELS: N_(
        "The recording has too many channels: the limit is {count}. Save it as mono or stereo."
    ),
    AudioCode.TRUNCATED: N_(
        "The recording was cut short: its end is missing, so coughs may be missing too."
    ),
    AudioCode.PARTLY_DAMAGED: N_(
        "Part of the recording is damaged and was left out, so coughs may be missing."
    ),
}
