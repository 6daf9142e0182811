"""Reasons and notes from the X-ray models."""

from enum import StrEnum


class XrayCode(StrEnum):
    # Reasons
    BLANK = "xray.blank"
    TOO_SMALL = "xray.too_small"
    NOT_CHEST = "xray.not_chest"
    CT_SLICE = "xray.ct_slice"
    LATERAL_VIEW = "xray.lateral_view"
    LIMB = "xray.limb"
    ABDOMEN = "xray.abdomen"
    HEAD = "xray.head"
    MULTIPLE_CHESTS = "xray.multiple_chests"
    MISORIENTED = "xray.misoriented"
    NO_LUNGS = "xray.no_lungs"
    # Notes
    INVERTED = "xray.inverted"
    ROTATED = "xray.rotated"
    MIRRORED = "xray.mirrored"
    PHOTO = "xray.photo"
    CROPPED_RIGHT = "xray.cropped_right"
    CROPPED_APEX = "xray.cropped_apex"
    CROPPED_LEFT = "xray.cropped_left"
    CROPPED_BASE = "xray.cropped_base"
    TOO_DARK = "xray.too_dark"
    TOO_LIGHT = "xray.too_light"
    LOW_CONTRAST = "xray.low_contrast"
    ONE_LUNG = "xray.one_lung"
    WHITE_OUT = "xray.white_out"
    CHILD_CAUSE = "xray.child_cause"
