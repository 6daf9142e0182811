"""The result of analyzing one chest X-ray. Each `name` is a stored and exported key."""

from dataclasses import dataclass
from enum import StrEnum

from msgspec import Struct, field

from covidnet_gui.domain.arrays import GrayscaleImage
from covidnet_gui.domain.dicom_metadata import DicomMetadata
from covidnet_gui.domain.geometry import BoundingBox, LineSegment, Point
from covidnet_gui.domain.notice import Notice

XRAY_CLASSES = ("normal", "pneumonia", "covid", "other")


class XrayOutcome(StrEnum):
    NORMAL = "normal"
    COVID = "covid"
    PNEUMONIA = "pneumonia"
    ABNORMAL = "abnormal"
    INCONCLUSIVE = "inconclusive"
    UNSUITABLE = "unsuitable"
    ERROR = "error"


FLAGGED_OUTCOMES = (XrayOutcome.COVID, XrayOutcome.PNEUMONIA, XrayOutcome.ABNORMAL)
UNSCORED_OUTCOMES = (XrayOutcome.UNSUITABLE, XrayOutcome.ERROR)


class Finding(Struct, frozen=True):
    score: float = field(name="score")  # calibrated, in 0..1
    is_present: bool = field(name="present")


class Region(Struct, frozen=True):
    box: BoundingBox = field(name="box")
    peak: Point = field(name="peak")
    zone: str = field(name="zone")  # "right" or "left", then "upper", "middle" or "lower"
    finding: str | None = field(name="finding", default=None)  # a key of `XrayResult.findings`


class LungExtent(Struct, frozen=True):
    """How much of each lung is opaque, from 0 (none) to 4 (over 75%)."""

    right: float = field(name="right")
    left: float = field(name="left")


class ImageCorrection(Struct, frozen=True):
    """What was done to the decoded image to make it upright, with the bones white."""

    clockwise_quarter_turns: int = field(name="quarter_turns", default=0)
    is_inverted: bool = field(name="inverted", default=False)


class XrayResult(Struct, frozen=True):
    file: str = field(name="file")
    outcome: XrayOutcome = field(name="outcome")
    rejection_reason: Notice | None = field(name="reason", default=None)
    probabilities: dict[str, float] | None = field(name="probabilities", default=None)
    # The patient's right lung, then the left.
    lungs: tuple[BoundingBox, ...] = field(name="lungs", default=())
    regions: tuple[Region, ...] = field(name="regions", default=())
    affected_lung_fraction: float | None = field(name="lung_share", default=None)
    # Bacterial and viral, from the `child-cause` preset.
    cause_probabilities: dict[str, float] | None = field(name="cause", default=None)
    notes: tuple[Notice, ...] = field(name="notes", default=())
    metadata: DicomMetadata = field(name="study", default_factory=DicomMetadata)
    # Keyed by the names in the model's manifest; empty if the model names no finding.
    findings: dict[str, Finding] = field(name="findings", default_factory=dict)
    extent: LungExtent | None = field(name="extent", default=None)
    # The smallest change of one lung's extent that exceeds the model's measured error.
    extent_error: float | None = field(name="extent_error", default=None)
    cardiothoracic_ratio: float | None = field(name="cardiothoracic_ratio", default=None)
    # The heart's width, then the chest's.
    cardiothoracic_lines: tuple[LineSegment, ...] = field(name="cardiothoracic_lines", default=())
    # Set only for a finding that needs care at once, such as a white-out lung.
    is_critical: bool = field(name="critical", default=False)
    correction: ImageCorrection = field(name="correction", default_factory=ImageCorrection)
    model_version: str = field(name="models", default="")
    profile: str | None = field(name="profile", default=None)  # id of the calibration profile

    def __post_init__(self) -> None:
        if (self.outcome in UNSCORED_OUTCOMES) != (self.probabilities is None):
            raise ValueError(
                "`probabilities` must be None exactly when `outcome` is unsuitable or error; "
                f"got {self.outcome}."
            )
        if self.outcome == XrayOutcome.NORMAL and self.regions:
            raise ValueError("`regions` must be empty when `outcome` is normal.")


@dataclass(frozen=True, eq=False)
class XrayAnalysis:
    """A result, with the arrays that are needed to draw it."""

    result: XrayResult
    pixels: GrayscaleImage | None = None
    heatmap: GrayscaleImage | None = None  # covers the whole of `pixels`, at any resolution
