"""The `cough-ablation` preset: a table of what each method adds to the COVID-19 score."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.cough_metrics import compute_source_aucs
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.cough.cross_validation import score_by_person, score_left_out_corpora
from covidnet_gui.training.cough.inputs import load_audio_encoder
from covidnet_gui.training.cough.linear_scorer import TARGET_LOGIT, LinearScorer, Methods
from covidnet_gui.training.cough.scorer_data import ScorerDataset, load_scorer_dataset
from covidnet_gui.training.encoders import build_audio_encoder
from covidnet_gui.training.export import load_frozen_encoder

SEED_COUNT = 3
TEACHER_NAME = "openai/whisper-base"
TEACHER_BLOCK_COUNT = 4
_SPIRA_METHODS = {
    "transfer": "transfer",
    "noise insertion": "noise",
    "SpecAugment": "spec_augment",
    "mix-up": "mix_up",
    "voting": "voting",
}
_TRIALS = {
    "`cough`": Methods(),
    **{f"without {name}": Methods(**{field: False}) for name, field in _SPIRA_METHODS.items()},
    "without all five": Methods(**dict.fromkeys(_SPIRA_METHODS.values(), False)),
    "without spectrogram features": Methods(spectrogram_features=False),
    "whole windows only": Methods(cough_pooling=False),
    "single coughs only": Methods(window_pooling=False),
    "balanced by source, not month": Methods(month_balance=False),
    "with a loss that hides source and month": Methods(stratum_loss=True),
}
_TEACHER_METHODS = Methods(noise=False, spec_augment=False, mix_up=False)


def run_ablation(config: TrainingConfig) -> None:
    dataset = load_scorer_dataset(config, "train", "val")
    scorer = LinearScorer(config, dataset, load_audio_encoder(config))
    teacher = _create_teacher(config, dataset)

    def distill_and_score(is_fitted: Array, seed: int = 0) -> Array:
        """Fit on the mean of each label and the teacher's logit."""
        labels = np.where(dataset.is_positive, TARGET_LOGIT, -TARGET_LOGIT)
        targets = (labels + teacher.fit_and_score(_TEACHER_METHODS, is_fitted)) / 2
        return scorer.fit_and_score(Methods(), is_fitted, seed, targets)

    trials: dict[str, Callable[..., Array]] = {
        **{name: partial(scorer.fit_and_score, methods) for name, methods in _TRIALS.items()},
        "with Whisper base as teacher": distill_and_score,
        "that teacher alone": partial(teacher.fit_and_score, _TEACHER_METHODS),
    }
    lines = [
        f"| methods | mean of {SEED_COUNT} seeds | range | first seed | corpus left out |",
        "|---|--:|--:|--:|--:|",
        *(
            f"| {name} | {_measure_trial(config, dataset, trial)} |"
            for name, trial in trials.items()
        ),
    ]
    table = "\n".join(lines)
    (config.output_directory / "cough-ablation.md").write_text(f"{table}\n", encoding="utf-8")
    print(table)


def _create_teacher(config: TrainingConfig, dataset: ScorerDataset) -> LinearScorer:
    """The teacher's encoder is slower, so it reads only the first window of each recording."""
    encoder = load_frozen_encoder(
        replace(config, output_directory=config.work_directory),
        "teacher-encoder",
        partial(build_audio_encoder, TEACHER_BLOCK_COUNT, TEACHER_NAME),
    )
    sample_indices, first_windows = np.unique(dataset.sample_indices, return_index=True)
    subset = replace(
        dataset,
        sample_indices=sample_indices,
        offsets=dataset.offsets[first_windows],
        cough_masks=dataset.cough_masks[first_windows],
    )
    return LinearScorer(config, subset, encoder)


def _measure_trial(
    config: TrainingConfig, dataset: ScorerDataset, fit_and_score: Callable[..., Array]
) -> str:
    """Return the table cells of the mean AUC inside the sources."""
    samples, is_training = dataset.samples, np.ones(len(dataset.samples), bool)
    estimates = [
        compute_source_aucs(
            score_by_person(samples, is_training, partial(fit_and_score, seed=seed), seed)
        )[0]
        for seed in range(config.seed, config.seed + SEED_COUNT)
    ]
    values = [estimate.value for estimate in estimates]
    left_out = score_left_out_corpora(samples, is_training, fit_and_score)
    left_out_auc = next(iter(compute_source_aucs(left_out.scored_samples)), "")
    value_range = f"{min(values):.3f} to {max(values):.3f}"
    return f"{np.mean(values):.3f} | {value_range} | {estimates[0]} | {left_out_auc}"
