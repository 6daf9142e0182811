"""Templates of `ImageCode`."""

from covidnet_gui.domain.codes.image import ImageCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[ImageCode, str] = {
    ImageCode.UNKNOWN_FORMAT: N_(
        "This is not an image that COVIDNet reads. "
        "Use DICOM, PNG, JPEG, HEIC, TIFF, BMP, WebP or PDF."
    ),
    ImageCode.UNSUPPORTED_FORMAT: N_(
        "This image format ({format}) cannot be read. Export the film as PNG or JPEG."
    ),
    ImageCode.UNSUPPORTED_COMPRESSION: N_(
        "This compression ({compression}) cannot be read. Export the film uncompressed."
    ),
    ImageCode.IS_AUDIO: N_("This is a recording, not an image. Open it as the cough."),
    ImageCode.TOO_MANY_PIXELS: N_(
        "The image is too large: the limit is {megapixels} megapixels. Export a smaller copy."
    ),
    ImageCode.DAMAGED: N_("The image is damaged or incomplete. Copy or export it again."),
    ImageCode.DICOM_DAMAGED: N_(
        "The DICOM file is damaged or incomplete. Copy or export it again."
    ),
    ImageCode.INCOMPLETE: N_("The file is incomplete: it was cut short. Copy or export it again."),
    ImageCode.NO_IMAGE: N_(
        "The DICOM file holds no image: it is a report or an index, or it is incomplete."
    ),
    ImageCode.NO_FILM_INSIDE: N_("No chest X-ray was found inside this file."),
    ImageCode.SEVERAL_FILMS_INSIDE: N_(
        "The file holds several images ({count}). "
        "Import it as a list, or export the one film by itself."
    ),
    ImageCode.RESULT_OBJECT: N_("This is a result written by COVIDNet. Open the original film."),
    ImageCode.OTHER_MODALITY: N_(
        "The file says that its modality is {modality}, not a plain X-ray (tag {tag}). "
        "Open a frontal chest X-ray."
    ),
    ImageCode.FOR_PROCESSING: N_(
        "The file says that it holds raw detector values, FOR PROCESSING (tag {tag}). "
        "Export the FOR PRESENTATION image."
    ),
    ImageCode.LATERAL_VIEW: N_(
        "The file says that this is a lateral view (tag {tag}: {value}). "
        "Open the frontal (PA or AP) film."
    ),
    ImageCode.DECUBITUS_VIEW: N_(
        "The file says that this is a decubitus view (tag {tag}: {value}). "
        "Open the frontal (PA or AP) film."
    ),
    ImageCode.OTHER_VIEW: N_(
        "The file says that this is not a frontal view (tag {tag}: {value}). "
        "Open the frontal (PA or AP) film."
    ),
    ImageCode.SEVERAL_FRAMES: N_("The file holds {count} frames. Export the one film by itself."),
    ImageCode.SEVERAL_IMAGES: N_("The file holds several images. Export the one film by itself."),
    ImageCode.WINDOW_IGNORED: N_(
        "The file's display window hid the image, so its full range is shown."
    ),
    ImageCode.STORED_MIRRORED: N_(
        "The file says that it is stored mirrored, so it was flipped. Check the side marker."
    ),
    ImageCode.STORED_ROTATED: N_(
        "The file says that it is stored rotated, so it was turned upright. Check the side marker."
    ),
    ImageCode.NAME_ENCODING: N_(
        "The file's character set is missing or wrong, so the patient's name or id may be "
        "misspelt. Check the name."
    ),
}
