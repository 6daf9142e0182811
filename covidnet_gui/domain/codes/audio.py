"""Reasons and notes from the audio decoder."""

from enum import StrEnum


class AudioCode(StrEnum):
    IS_IMAGE = "audio.is_image"
    UNKNOWN_FORMAT = "audio.unknown_format"
    UNSUPPORTED_CODEC = "audio.unsupported_codec"
    NO_SOUND = "audio.no_sound"
    DAMAGED = "audio.damaged"
    TOO_LONG = "audio.too_long"
    TOO_MANY_CHANNELS = "audio.too_many_channels"
    # Notes.
    TRUNCATED = "audio.truncated"
    PARTLY_DAMAGED = "audio.partly_damaged"
