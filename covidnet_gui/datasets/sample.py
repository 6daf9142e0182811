"""One labeled file, with the other columns of its row."""

from dataclasses import dataclass, field
from pathlib import Path

from covidnet_gui.datasets.cells import parse_number
from covidnet_gui.datasets.table import normalize_keyword
from covidnet_gui.domain.geometry import BoundingBox
from covidnet_gui.domain.patient import Sex
from covidnet_gui.domain.xray_result import LungExtent

MASK_COLUMNS = ("lungs", "heart", "opacity", "pneumothorax")
# RSNA and SIIM relabeled films of the NIH Clinical Center.
_HOSPITALS_BY_SOURCE = {"rsna": "nih", "siim": "nih"}
_SEXES = {"f": Sex.FEMALE, "m": Sex.MALE, "o": Sex.OTHER} | {sex.value: sex for sex in Sex}


@dataclass(frozen=True)
class Sample:
    path: Path
    label: str  # empty for an anatomy film, and for a recording of unknown COVID-19 status
    is_audio: bool
    columns: dict[str, str] = field(default_factory=dict, hash=False)
    # A finding without boxes has no key. That does not mean that the finding is absent.
    boxes_by_finding: dict[str, tuple[BoundingBox, ...]] = field(default_factory=dict, hash=False)

    def __getitem__(self, column: str) -> str:
        return self.columns.get(column, "")

    @property
    def source(self) -> str:
        return self["source"] or "all"

    @property
    def hospital(self) -> str:
        return _HOSPITALS_BY_SOURCE.get(self.source, self.source)

    @property
    def group(self) -> str:
        return self["group"] or self.path.name

    @property
    def split(self) -> str:
        return self["split"]

    @property
    def is_trusted(self) -> bool:
        """False for labels mined from reports, which are too often wrong to evaluate against."""
        return normalize_keyword(self["label_basis"]) != "report_text"

    @property
    def sound(self) -> str:
        return self["sound"] or ("other" if self.label == "not-cough" else "cough")

    @property
    def boxes(self) -> list[BoundingBox]:
        """The `opacity` boxes."""
        return list(self.boxes_by_finding.get("opacity", ()))

    @property
    def extent(self) -> LungExtent | None:
        right, left = parse_number(self["extent_right"]), parse_number(self["extent_left"])
        return None if right is None or left is None else LungExtent(right, left)

    @property
    def sex(self) -> Sex | None:
        return _SEXES.get(normalize_keyword(self["sex"]))

    @property
    def age_years(self) -> float | None:
        return parse_number(self["age"])

    @property
    def view(self) -> str | None:
        """`PA`, `AP`, or None if the projection is unknown."""
        view = normalize_keyword(self["view"]).replace("_", "").upper()
        return view if view in ("PA", "AP") else None

    @property
    def cardiothoracic_ratio(self) -> float | None:
        return parse_number(self["ctr"])

    def get_mask_path(self, column: str) -> Path | None:
        """Return the path in one of `MASK_COLUMNS`, or None if the cell is empty."""
        return Path(self[column]) if self[column] else None
