"""The metrics of a set of films, from plain (Sample, XrayResult) rows."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.xray_result import (
    FLAGGED_OUTCOMES,
    XRAY_CLASSES,
    XrayOutcome,
    XrayResult,
)
from covidnet_gui.evaluation.finding_metrics import compute_finding_metrics
from covidnet_gui.evaluation.measurement_metrics import compute_measurement_metrics
from covidnet_gui.evaluation.metrics import MetricEstimate, estimate_auc, estimate_proportion
from covidnet_gui.evaluation.reference import Row as Row
from covidnet_gui.evaluation.reference import (
    get_diagnosis,
    has_finding,
    is_abnormal,
    is_labeled_chest,
    is_visible_covid,
)

CROPPED_CODE_PREFIX = "xray.cropped"
MIN_CONTRAST_SIZE = 5  # films on each side of one source's AUC
_DISEASE_GROUPS: dict[str, Callable[[Sample], bool]] = {
    "COVID-19 films": lambda sample: sample.label == "covid",
    "visible COVID-19": is_visible_covid,
    "other pneumonia": lambda sample: get_diagnosis(sample) == "pneumonia",
    "tuberculosis": lambda sample: get_diagnosis(sample) == "tuberculosis",
    "pneumothorax": lambda sample: bool(has_finding(sample, "pneumothorax")),
    "other abnormal films": lambda sample: get_diagnosis(sample) == "other",
    "abnormal films without COVID-19 or tuberculosis": (
        lambda sample: get_diagnosis(sample) in ("pneumonia", "other")
    ),
}


def compute_xray_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    return [
        *compute_outcome_metrics(rows),
        *compute_score_metrics(rows),
        *compute_finding_metrics(rows),
        *compute_measurement_metrics(rows),
    ]


def get_probability(result: XrayResult, label: str) -> float:
    assert result.probabilities, "`result` must be scored."
    return result.probabilities[label]


def get_abnormality_score(result: XrayResult) -> float:
    return 1 - get_probability(result, "normal")


def compute_outcome_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    """Return proportions of outcomes. A refused film stays in every denominator."""

    def estimate_rate(
        name: str, is_included: Callable[[Sample], bool], *outcomes: XrayOutcome
    ) -> MetricEstimate | None:
        return estimate_proportion(
            name, (result.outcome in outcomes for sample, result in rows if is_included(sample))
        )

    def is_normal(sample: Sample) -> bool:
        return sample.label == "normal"

    normal, covid, inconclusive = XrayOutcome.NORMAL, XrayOutcome.COVID, XrayOutcome.INCONCLUSIVE
    chest_results = [result for sample, result in rows if is_labeled_chest(sample)]
    estimates = [
        estimate_rate("sensitivity: abnormal films flagged", is_abnormal, *FLAGGED_OUTCOMES),
        estimate_rate(
            "sensitivity: abnormal films flagged or inconclusive",
            is_abnormal,
            *FLAGGED_OUTCOMES,
            inconclusive,
        ),
        estimate_rate("specificity: normal films called normal", is_normal, normal),
        estimate_rate("normal films called covid", is_normal, covid),
        *(
            estimate_rate(f"{name} called {outcome}", is_included, outcome)
            for name, is_included in _DISEASE_GROUPS.items()
            for outcome in (normal, covid)
        ),
        estimate_rate("inconclusive", is_labeled_chest, inconclusive),
        estimate_proportion(
            "wrong images refused",
            (not result.probabilities for sample, result in rows if sample.label == "not-chest"),
        ),
        estimate_proportion("chest films refused", (not r.probabilities for r in chest_results)),
        estimate_proportion("chest films noted as cut", map(_is_noted_as_cropped, chest_results)),
    ]
    return [estimate for estimate in estimates if estimate]


def compute_score_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    """Return the metrics that need probabilities, and so leave out refused films."""
    scored_rows = select_scored_rows(rows)
    estimates = [
        *_estimate_against_normal(scored_rows, "covid", "COVID-19"),
        *_estimate_against_normal(scored_rows, "pneumonia", "other pneumonia"),
        estimate_proportion(
            "three classes, by the highest probability",
            (
                max(XRAY_CLASSES[:3], key=lambda label: get_probability(result, label))
                == sample.label
                for sample, result in scored_rows
                if sample.label != "other"
            ),
        ),
        estimate_auc(
            "AUC, abnormal against normal, inside a source",
            _get_source_contrasts(scored_rows, XRAY_CLASSES[1:], "normal", get_abnormality_score),
        ),
        estimate_auc(
            "AUC, COVID-19 against other pneumonia, inside a source",
            _get_source_contrasts(scored_rows, ["covid"], "pneumonia", _get_covid_odds),
        ),
        *(
            estimate_auc(
                f"AUC, {name} against normal, sources pooled",
                [get_abnormality_contrast(scored_rows, _DISEASE_GROUPS[name])],
            )
            for name in ("visible COVID-19", "other pneumonia", "tuberculosis")
        ),
    ]
    return [estimate for estimate in estimates if estimate]


def select_scored_rows(rows: Sequence[Row]) -> list[Row]:
    return [(s, result) for s, result in rows if result.probabilities and is_labeled_chest(s)]


def get_abnormality_contrast(
    rows: Sequence[Row], is_positive: Callable[[Sample], bool] = is_abnormal
) -> tuple[Array, Array]:
    """Return the abnormality scores of the positive films, and those of the normal films."""
    scores = [(sample, get_abnormality_score(r)) for sample, r in select_scored_rows(rows)]
    return (
        np.array([score for sample, score in scores if is_positive(sample)]),
        np.array([score for sample, score in scores if sample.label == "normal"]),
    )


def find_largest_errors(rows: Sequence[Row], max_count: int = 15) -> list[Row]:
    """Return the films whose score is furthest from their label."""

    def compute_error(row: Row) -> float:
        sample, result = row
        if sample.label == "not-chest":
            return 1.0
        return abs(get_abnormality_score(result) - is_abnormal(sample))

    labeled_rows = [(s, result) for s, result in rows if s.label and result.probabilities]
    wrong_rows = [row for row in labeled_rows if compute_error(row) > 0.5]
    return sorted(wrong_rows, key=compute_error, reverse=True)[:max_count]


def _is_noted_as_cropped(result: XrayResult) -> bool:
    return any(note.code.startswith(CROPPED_CODE_PREFIX) for note in result.notes)


def _get_covid_odds(result: XrayResult) -> float:
    epsilon = 1e-30
    covid, pneumonia = (get_probability(result, name) + epsilon for name in ("covid", "pneumonia"))
    return covid / pneumonia


def _estimate_against_normal(
    scored_rows: list[Row], label: str, name: str
) -> Iterator[MetricEstimate | None]:
    """The paper's binary comparison: the higher of two probabilities is the prediction."""
    predictions = [
        (sample.label == label, get_probability(result, label) > get_probability(result, "normal"))
        for sample, result in scored_rows
        if sample.label in (label, "normal")
    ]
    if len({expected for expected, _ in predictions}) == 2:
        yield estimate_proportion(
            f"{name} against normal: accuracy",
            (expected == predicted for expected, predicted in predictions),
        )
        yield estimate_proportion(
            f"{name} against normal: sensitivity",
            (predicted for expected, predicted in predictions if expected),
        )


def _get_source_contrasts(
    scored_rows: list[Row],
    positive_labels: Sequence[str],
    negative_label: str,
    get_score: Callable[[XrayResult], float],
) -> list[tuple[Array, Array]]:
    def get_scores(source: str, labels: Sequence[str]) -> Array:
        return np.array(
            [get_score(r) for s, r in scored_rows if s.source == source and s.label in labels]
        )

    contrasts = [
        (get_scores(source, positive_labels), get_scores(source, [negative_label]))
        for source in sorted({sample.source for sample, _ in scored_rows})
    ]
    # Sources have equal weight, so one with very few films on a side would dominate the variance.
    return [pair for pair in contrasts if min(map(len, pair)) >= MIN_CONTRAST_SIZE] or contrasts
