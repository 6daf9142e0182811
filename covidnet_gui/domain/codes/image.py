"""Reasons and notes from the image and DICOM readers."""

from enum import StrEnum


class ImageCode(StrEnum):
    # There is no image, so the outcome is `error`.
    UNKNOWN_FORMAT = "image.unknown_format"
    UNSUPPORTED_FORMAT = "image.unsupported_format"
    UNSUPPORTED_COMPRESSION = "image.unsupported_compression"
    IS_AUDIO = "image.is_audio"
    TOO_MANY_PIXELS = "image.too_many_pixels"
    DAMAGED = "image.damaged"
    DICOM_DAMAGED = "image.dicom_damaged"
    INCOMPLETE = "image.incomplete"
    NO_IMAGE = "image.no_image"
    NO_FILM_INSIDE = "image.no_film_inside"
    SEVERAL_FILMS_INSIDE = "image.several_films_inside"

    # The file denies being one processed frontal radiograph.
    RESULT_OBJECT = "image.result_object"
    OTHER_MODALITY = "image.other_modality"
    FOR_PROCESSING = "image.for_processing"
    LATERAL_VIEW = "image.lateral_view"
    DECUBITUS_VIEW = "image.decubitus_view"
    OTHER_VIEW = "image.other_view"
    SEVERAL_FRAMES = "image.several_frames"
    SEVERAL_IMAGES = "image.several_images"

    # Notes.
    WINDOW_IGNORED = "image.window_ignored"
    STORED_MIRRORED = "image.stored_mirrored"
    STORED_ROTATED = "image.stored_rotated"
    NAME_ENCODING = "image.name_encoding"
