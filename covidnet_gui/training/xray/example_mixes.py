"""How many augmented examples to make, from which films, and with which edits."""

from dataclasses import dataclass, field

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.training.xray.dataset import LABEL_SHARES


@dataclass(frozen=True)
class ExampleMix:
    example_count: int
    label_shares: dict[str, float] = field(default_factory=lambda: LABEL_SHARES)
    needs_lung_mask: bool = False
    collage_rate: float = 0.035
    unrelated_image_rate: float = 0.015
    misorientation_rate: float = 0.07
    photo_rate: float = 0.035
    lung_crop_rate: float = 0.11
    mass_rate: float = 0

    def includes(self, sample: Sample) -> bool:
        return bool(sample.get_mask_path("lungs")) or not self.needs_lung_mask


LESION_MIX = ExampleMix(11_000)
QUALITY_MIX = ExampleMix(
    5500,
    LABEL_SHARES | {"not-chest": 0.2},
    collage_rate=0.2,
    unrelated_image_rate=0.08,
    misorientation_rate=0.35,
    photo_rate=0.12,
    lung_crop_rate=0.5,
)
ANATOMY_MIX = ExampleMix(
    1500,
    LABEL_SHARES | {"normal": 0.01, "pneumonia": 0.02, "": 0.3},
    needs_lung_mask=True,
    collage_rate=0,
    unrelated_image_rate=0,
    misorientation_rate=0,
)
MASS_MIX = ExampleMix(
    1200,
    dict.fromkeys(LABEL_SHARES, 0.0) | {"normal": 1},
    collage_rate=0,
    unrelated_image_rate=0,
    misorientation_rate=0,
    mass_rate=1,
)
EXAMPLE_MIXES = (LESION_MIX, MASS_MIX, QUALITY_MIX, ANATOMY_MIX)
