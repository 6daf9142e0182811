"""Metrics of the named findings and their boxes."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.xray_result import Region, XrayResult
from covidnet_gui.evaluation.metrics import MetricEstimate, estimate_auc, estimate_proportion
from covidnet_gui.evaluation.reference import Row, has_finding, is_other_abnormal

# Reported even for a model that does not name them.
FIRST_PEAK_FINDINGS = ("opacity", "tuberculosis")
REFERENCE_FINDINGS = ("opacity", "tuberculosis", "effusion", "pneumothorax")


def compute_finding_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    findings = list(dict.fromkeys(name for _, result in rows for name in result.findings))
    estimates = []
    for finding in FIRST_PEAK_FINDINGS:
        estimates += _estimate_first_peak_in_box(rows, finding)
    for finding in findings:
        estimates += [
            estimate_auc_against_normal(rows, finding),
            estimate_auc_against_abnormal(rows, finding),
            estimate_own_peak_in_box(rows, finding),
            *_estimate_naming_rates(rows, finding, [*findings, *REFERENCE_FINDINGS]),
        ]
    return [estimate for estimate in estimates if estimate]


def estimate_auc_against_normal(rows: Sequence[Row], finding: str) -> MetricEstimate | None:
    """Pool the hospitals, since some have films with the finding but no normal films."""
    contrast = _get_contrast(rows, finding, lambda sample: sample.label == "normal")
    return estimate_auc(f"{finding}: AUC against normal films", [contrast])


def estimate_auc_against_abnormal(rows: Sequence[Row], finding: str) -> MetricEstimate | None:
    """Some of the other abnormal films have the finding unmarked, so this underestimates."""
    contrasts = [
        _get_contrast(
            [row for row in rows if row[0].hospital == hospital],
            finding,
            lambda sample: is_other_abnormal(sample, finding),
        )
        for hospital in sorted({sample.hospital for sample, _ in rows})
    ]
    name = f"{finding}: AUC against the hospital's other abnormal films"
    return estimate_auc(name, contrasts, by_pairs=True)


def estimate_own_peak_in_box(rows: Sequence[Row], finding: str) -> MetricEstimate | None:
    """Count the films that have both a reference box and a region of `finding`."""
    return estimate_proportion(
        f"{finding}: own peak in own box",
        (
            _is_peak_in_box(regions[0], sample, finding)
            for sample, result in rows
            if finding in sample.boxes_by_finding
            and (regions := [region for region in result.regions if region.finding == finding])
        ),
    )


def _estimate_first_peak_in_box(rows: Sequence[Row], finding: str) -> list[MetricEstimate | None]:
    boxed_rows = [(sample, result) for sample, result in rows if finding in sample.boxes_by_finding]
    return [
        estimate_proportion(
            f"{finding}: first peak in a box",
            (
                _is_peak_in_box(r.regions[0], sample, finding)
                for sample, r in boxed_rows
                if r.regions
            ),
        ),
        estimate_proportion(
            f"{finding}: boxed films with a region", (bool(r.regions) for _, r in boxed_rows)
        ),
    ]


def _estimate_naming_rates(
    rows: Sequence[Row], finding: str, other_findings: Sequence[str]
) -> Iterator[MetricEstimate | None]:
    def estimate_rate(description: str, subset: list[XrayResult]) -> MetricEstimate | None:
        return estimate_proportion(
            f"{finding}: named on {description}",
            (finding in r.findings and r.findings[finding].is_present for r in subset),
        )

    yield estimate_rate("films with it", [r for s, r in rows if has_finding(s, finding)])
    yield estimate_rate("normal films", [r for s, r in rows if s.label == "normal"])
    other_rows = [row for row in rows if is_other_abnormal(row[0], finding)]
    for other in dict.fromkeys(other_findings):
        yield estimate_rate(
            f"films with {other}", [r for s, r in other_rows if has_finding(s, other)]
        )


def _get_contrast(
    rows: Sequence[Row], finding: str, is_negative: Callable[[Sample], bool]
) -> tuple[Array, Array]:
    scores = [(sample, r.findings[finding].score) for sample, r in rows if finding in r.findings]
    return (
        np.array([score for sample, score in scores if has_finding(sample, finding)]),
        np.array([score for sample, score in scores if is_negative(sample)]),
    )


def _is_peak_in_box(region: Region, sample: Sample, finding: str) -> bool:
    return any(box.contains(*region.peak) for box in sample.boxes_by_finding[finding])
