"""Metrics of lung extent and of the cardiothoracic ratio."""

from collections.abc import Sequence

from covidnet_gui.evaluation.metrics import (
    MetricEstimate,
    estimate_mean,
    estimate_proportion,
    estimate_rank_correlation,
)
from covidnet_gui.evaluation.reference import Row


def compute_measurement_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    estimates = [*_estimate_extent_agreement(rows), *_estimate_ratio_error(rows)]
    return [estimate for estimate in estimates if estimate]


def _estimate_extent_agreement(rows: Sequence[Row]) -> list[MetricEstimate | None]:
    graded_rows = [(extent, result) for sample, result in rows if (extent := sample.extent)]
    extent_pairs = [(expected, result.extent) for expected, result in graded_rows if result.extent]
    return [
        estimate_rank_correlation(
            "extent of both lungs against the readers: rank correlation",
            [(a.right + a.left, b.right + b.left) for a, b in extent_pairs],
        ),
        estimate_mean(
            "extent of one lung against the readers: mean error",
            [(abs(a.right - b.right) + abs(a.left - b.left)) / 2 for a, b in extent_pairs],
        ),
        # A scored film without marks has no `lung_share`, which means none of the lungs.
        estimate_rank_correlation(
            "lung share against the readers' extent: rank correlation",
            [
                (expected.right + expected.left, result.affected_lung_fraction or 0)
                for expected, result in graded_rows
                if result.probabilities
            ],
        ),
    ]


def _estimate_ratio_error(rows: Sequence[Row]) -> list[MetricEstimate | None]:
    ratio_pairs = [
        (expected, result.cardiothoracic_ratio)
        for sample, result in rows
        if (expected := sample.cardiothoracic_ratio) is not None
    ]
    return [
        estimate_mean(
            "cardiothoracic ratio: mean error",
            [abs(expected - actual) for expected, actual in ratio_pairs if actual is not None],
        ),
        estimate_proportion(
            "cardiothoracic ratio: films measured",
            (actual is not None for _, actual in ratio_pairs),
        ),
    ]
