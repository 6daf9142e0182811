"""Metrics of cough detection and of the COVID-19 score. Sources are never pooled."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np

from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.pipeline import analyze_recording
from covidnet_gui.cough.recording import Recording
from covidnet_gui.datasets.cough_marks import parse_cough_marks
from covidnet_gui.datasets.manifest import Sample
from covidnet_gui.datasets.synthetic_audio import ClipLibrary, synthesize_scene
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.cough_result import CoughOutcome, CoughResult
from covidnet_gui.domain.geometry import TimeInterval
from covidnet_gui.evaluation.metrics import (
    MetricEstimate,
    count_matches,
    estimate_auc,
    estimate_f1,
    estimate_proportion,
)
from covidnet_gui.inference.registry import ModelRegistry

type Row = tuple[Sample, CoughResult]
type ScoredSamples = list[tuple[Sample, float]]

SCENE_COUNT = 100
ONSET_TOLERANCE_SECONDS = 0.15
INHALATION_TOLERANCE_SECONDS = 0.2
_VOICE_SOUNDS = ("speech", "vowel", "breathing")
_SYMPTOM_COLUMNS = ("has_cough", "has_fever")


def compute_cough_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    return [
        *compute_rejection_metrics(rows),
        *compute_onset_metrics(rows),
        *compute_score_metrics(select_labeled_scores(rows)),
    ]


def compute_rejection_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    """The `sound` of a recording that is known only to hold no cough is `other`."""
    selectors: dict[str, Callable[[str], bool]] = {
        "coughs refused": lambda sound: sound == "cough",
        "recordings with no cough refused": lambda sound: sound == "other",
        "speech, vowels and breathing refused": lambda sound: sound in _VOICE_SOUNDS,
        "breathing refused": lambda sound: sound == "breathing",
        "other sounds refused": lambda sound: sound not in ("cough", "other", *_VOICE_SOUNDS),
    }
    estimates = (
        estimate_proportion(
            name, (result.probability is None for sample, result in rows if selects(sample.sound))
        )
        for name, selects in selectors.items()
    )
    return list(filter(None, estimates))


def compute_onset_metrics(rows: Sequence[Row]) -> list[MetricEstimate]:
    """Compare with the marked coughs. A rejected recording misses all of its coughs."""
    counts = [
        _count_onset_matches(result.coughs, marks, ONSET_TOLERANCE_SECONDS)
        for sample, result in rows
        if (marks := parse_cough_marks(sample))
    ]
    name = f"F1 of cough onsets against the marks, within {ONSET_TOLERANCE_SECONDS} s"
    return [estimate_f1(name, np.array(counts))] if counts else []


def compute_scene_metrics(rows: Sequence[Row], models: ModelRegistry) -> list[MetricEstimate]:
    """No data set marks inhalations, so they are measured in scenes mixed from these recordings."""
    if not any(sample.sound == "breathing" for sample, _ in rows):
        return []
    library, rng = ClipLibrary(), np.random.default_rng(0)
    for sample, result in rows:
        if result.outcome != CoughOutcome.ERROR:
            library.add_recording(sample.sound, load_recording(sample.path).samples)
    if not library.can_synthesize:
        return []
    counts = []
    for _ in range(SCENE_COUNT):
        scene = synthesize_scene(library, rng.uniform(3, 8), rng)
        detected = analyze_recording(Recording(scene.samples[None]), "", models).result.inhalations
        counts.append(
            _count_onset_matches(detected, scene.inhalations, INHALATION_TOLERANCE_SECONDS)
        )
    name = f"F1 of inhalations in made-up scenes, within {INHALATION_TOLERANCE_SECONDS} s"
    return [estimate_f1(name, np.array(counts))]


def select_labeled_scores(rows: Sequence[Row]) -> ScoredSamples:
    return [
        (sample, result.probability)
        for sample, result in rows
        if sample.label in ("positive", "negative") and result.probability is not None
    ]


def compute_score_metrics(scored: ScoredSamples) -> list[MetricEstimate]:
    """Return the score's AUCs, then those of the confounders that a model could learn."""
    estimates: list[MetricEstimate | None] = [*compute_source_aucs(scored)]
    dated = [(sample, score) for sample, score in scored if sample["date"]]
    for name, get_key in (("month", get_stratum), ("month and symptoms", _get_symptom_stratum)):
        groups = group_scores(dated, get_key)
        estimates.append(estimate_auc(f"AUC, matched by {name}", groups, by_pairs=True))
    confounders: dict[str, tuple[str, Callable[[Sample], object]]] = {
        "a later date": ("date", lambda sample: sample["date"]),
        "a longer recording": ("seconds", lambda sample: float(sample["seconds"])),
        "more symptoms": ("has_cough", lambda sample: sum(_get_symptoms(sample))),
    }
    for name, (column, get_value) in confounders.items():
        values = [(sample, get_value(sample)) for sample, _ in scored if sample[column]]
        groups = group_scores(values, lambda sample: sample.source)
        estimates.append(estimate_auc(f"AUC of {name} alone", groups))
    return list(filter(None, estimates))


def compute_source_aucs(scored: ScoredSamples) -> list[MetricEstimate]:
    """Return the mean AUC, then the AUC of each source that has both classes."""
    groups = group_scores(scored, lambda sample: sample.source)
    sources = dict.fromkeys(sample.source for sample, _ in scored)
    groups_by_source = dict(zip(sources, groups, strict=True))
    estimates = [estimate_auc("mean AUC inside the sources", groups)]
    for source in sorted(groups_by_source):
        estimates.append(estimate_auc(f"AUC inside {source}", [groups_by_source[source]]))
    return list(filter(None, estimates))


def group_scores(
    scored: Iterable[tuple[Sample, object]], get_key: Callable[[Sample], Hashable]
) -> list[tuple[Array, Array]]:
    """Return the (positives' scores, negatives' scores) of each key, in order of appearance."""
    groups: dict[Hashable, tuple[list[object], list[object]]] = defaultdict(lambda: ([], []))
    for sample, score in scored:
        positives, negatives = groups[get_key(sample)]
        (positives if sample.label == "positive" else negatives).append(score)
    return [(np.array(positives), np.array(negatives)) for positives, negatives in groups.values()]


def get_stratum(sample: Sample) -> tuple[str, str]:
    """Return the source and the month, each of which predicts the label without any sound."""
    return sample.source, sample["date"][:7]


def _get_symptom_stratum(sample: Sample) -> Hashable:
    return get_stratum(sample), _get_symptoms(sample)


def _get_symptoms(sample: Sample) -> tuple[bool, ...]:
    return tuple(sample[column].lower() in ("1", "true", "yes") for column in _SYMPTOM_COLUMNS)


def _count_onset_matches(
    detected: Sequence[TimeInterval], expected: Sequence[TimeInterval], tolerance_seconds: float
) -> tuple[int, int, int]:
    """Return the matched, detected and expected counts."""
    detected_onsets = [start for start, _ in detected]
    expected_onsets = [start for start, _ in expected]
    match_count = count_matches(detected_onsets, expected_onsets, tolerance_seconds)
    return match_count, len(detected), len(expected)
