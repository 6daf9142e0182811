"""The reference standard: what a sample's labels establish about its film, and what they do not."""

from covidnet_gui.datasets.labels import find_label
from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.xray_result import XRAY_CLASSES, LungExtent, XrayResult

type Row = tuple[Sample, XrayResult]


def is_labeled_chest(sample: Sample) -> bool:
    return sample.label in XRAY_CLASSES


def is_abnormal(sample: Sample) -> bool:
    return is_labeled_chest(sample) and sample.label != "normal"


def get_diagnosis(sample: Sample) -> str:
    """Return `tuberculosis` if the label or the detail names it, and otherwise the label."""
    labels = (find_label(sample[column]) for column in ("diagnosis", "detail") if sample[column])
    is_tuberculosis = any(label and label.detail == "tuberculosis" for label in labels)
    return "tuberculosis" if is_tuberculosis and is_abnormal(sample) else sample.label


def is_occult_covid(sample: Sample) -> bool:
    """True if the patient had COVID-19 but the radiologists saw nothing on the film."""
    return sample.label == "covid" and (
        sample["detail"].casefold() == "clear" or sample.extent == LungExtent(0, 0)
    )


def is_visible_covid(sample: Sample) -> bool:
    return sample.label == "covid" and not is_occult_covid(sample)


def has_finding(sample: Sample, finding: str) -> bool | None:
    """Return None if it is unknown. A missing box is not a negative: only a normal film is."""
    if sample.label == "normal":
        return False
    if not is_abnormal(sample):
        return None
    if finding in sample.boxes_by_finding or finding in (
        sample["diagnosis"],
        get_diagnosis(sample),
    ):
        return True
    if finding in ("opacity", "pneumothorax") and sample.get_mask_path(finding):
        return True
    if finding == "opacity" and (sample.label == "pneumonia" or is_visible_covid(sample)):
        return True
    return None


def is_other_abnormal(sample: Sample, finding: str) -> bool:
    """True for an abnormal film on which nothing, not even its `detail`, suggests `finding`."""
    return (
        is_abnormal(sample)
        and not has_finding(sample, finding)
        and finding not in sample["detail"].casefold()
    )
