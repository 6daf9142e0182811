"""The result of analyzing one recording. Each `name` is a stored and exported key."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from msgspec import Struct, field

from covidnet_gui.domain.arrays import Array, GrayscaleImage
from covidnet_gui.domain.geometry import TimeInterval
from covidnet_gui.domain.notice import Notice

# A longer gap between two coughs leaves time to inhale, so it starts a new bout.
MAX_BOUT_GAP_SECONDS = 0.5


class CoughOutcome(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    INCONCLUSIVE = "inconclusive"
    UNSUITABLE = "unsuitable"
    ERROR = "error"


class CoughResult(Struct, frozen=True):
    file: str = field(name="file")
    outcome: CoughOutcome = field(name="outcome")
    rejection_reason: Notice | None = field(name="reason", default=None)
    probability: float | None = field(name="probability", default=None)
    coughs: tuple[TimeInterval, ...] = field(name="coughs", default=())
    inhalations: tuple[TimeInterval, ...] = field(name="intakes", default=())
    # The model's AUC on corpora left out of its training, then the bounds of its 95% interval.
    external_auc: tuple[float, ...] = field(name="auc_elsewhere", default=())
    # True if the manifest defines a decision threshold.
    has_decision_threshold: bool = field(name="may_lean", default=False)
    notes: tuple[Notice, ...] = field(name="notes", default=())
    model_version: str = field(name="models", default="")
    # The fraction of results with this `outcome` that were correct on corpora left out of training,
    # with balanced classes. An inconclusive result is correct if `probability` is on the true side.
    accuracy: float | None = field(name="accuracy", default=None)
    accuracy_sample_count: int = field(name="accuracy_recordings", default=0)
    # The index in `Recording.channels` of the channel that was analyzed.
    channel_index: int = field(name="channel", default=0)

    def __post_init__(self) -> None:
        is_unscored = self.outcome in (CoughOutcome.UNSUITABLE, CoughOutcome.ERROR)
        if is_unscored != (self.probability is None):
            raise ValueError(
                "`probability` must be None exactly when `outcome` is unsuitable or error; "
                f"got {self.outcome}."
            )

    @property
    def bout_count(self) -> int:
        """The number of runs of coughs that are at most `MAX_BOUT_GAP_SECONDS` apart."""
        if not self.coughs:
            return 0
        gaps = (round(start - end, 2) for (_, end), (start, _) in pairwise(self.coughs))
        return 1 + sum(gap > MAX_BOUT_GAP_SECONDS for gap in gaps)


@dataclass(frozen=True, eq=False)
class CoughAnalysis:
    """A result, with the arrays that are needed to draw it."""

    result: CoughResult
    samples: Array | None = None
    heatmap: GrayscaleImage | None = None  # (bands, steps), low bands first; the whole recording
