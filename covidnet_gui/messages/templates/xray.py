"""Templates of `XrayCode`."""

from covidnet_gui.domain.codes.xray import XrayCode
from covidnet_gui.messages.translation import N_

TEMPLATES: dict[XrayCode, str] = {
    XrayCode.BLANK: N_("The image is blank. Export the film again."),
    XrayCode.TOO_SMALL: N_(
        "The image is too small to read: it needs {min_size} pixels each way. "
        "Open the full-size frontal chest X-ray."
    ),
    XrayCode.NOT_CHEST: N_(
        "This does not look like a frontal chest X-ray. Open the PA or AP film."
    ),
    XrayCode.CT_SLICE: N_(
        "This looks like a CT slice, not a frontal chest X-ray. Open the PA or AP film."
    ),
    XrayCode.LATERAL_VIEW: N_(
        "This looks like a lateral view, not a frontal chest X-ray. Open the PA or AP film."
    ),
    XrayCode.LIMB: N_("This looks like a limb, not a frontal chest X-ray. Open the PA or AP film."),
    XrayCode.ABDOMEN: N_(
        "This looks like an abdomen, not a frontal chest X-ray. Open the PA or AP film."
    ),
    XrayCode.HEAD: N_("This looks like a head, not a frontal chest X-ray. Open the PA or AP film."),
    XrayCode.MULTIPLE_CHESTS: N_(
        "The picture holds more than one chest. Export each film by itself."
    ),
    XrayCode.MISORIENTED: N_(
        "The image is rotated or a negative, and could not be put right. "
        "Export it upright, with the bones white."
    ),
    XrayCode.NO_LUNGS: N_(
        "The lungs could not be made out. If this is a whole frontal chest film, have it read now."
    ),
    XrayCode.INVERTED: N_("The image was a negative, so it was inverted."),
    XrayCode.ROTATED: N_("The image was rotated, so it was turned upright. Check the side marker."),
    XrayCode.MIRRORED: N_(
        "The image may be mirrored, or the heart is on the right (dextrocardia). "
        "It was not flipped: check the side marker before you rely on right and left."
    ),
    XrayCode.PHOTO: N_(
        "This looks like a photo of a film, so the result is less reliable. "
        "Use the original file, or take it square on and without glare."
    ),
    XrayCode.CROPPED_RIGHT: N_("Part of the right lung is cut off, and was not assessed."),
    XrayCode.CROPPED_APEX: N_("The lung apices are cut off, and were not assessed."),
    XrayCode.CROPPED_LEFT: N_("Part of the left lung is cut off, and was not assessed."),
    XrayCode.CROPPED_BASE: N_("The lung bases are cut off, and were not assessed."),
    XrayCode.TOO_DARK: N_("The film is too dark (overexposed), which can hide disease."),
    XrayCode.TOO_LIGHT: N_("The film is too light (underexposed), which can hide disease."),
    XrayCode.LOW_CONTRAST: N_("The film's exposure leaves too little contrast to rely on."),
    XrayCode.ONE_LUNG: N_("Only one lung could be made out. The other may be opaque or collapsed."),
    XrayCode.WHITE_OUT: N_("Nearly a whole lung is opaque (white-out)."),
    XrayCode.CHILD_CAUSE: N_(
        "Bacterial or viral is estimated by a model for children aged 1 to 5 only."
    ),
}
