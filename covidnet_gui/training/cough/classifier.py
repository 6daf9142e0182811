"""The presets that train the cough's COVID-19 score on a frozen encoder."""

from dataclasses import replace
from functools import partial

import numpy as np

from covidnet_gui.common.errors import UsageError
from covidnet_gui.cough.scorer_input import PACKED_VIEW
from covidnet_gui.cough.scoring import SCORER_ROLE
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.inference.manifest import ModelSpec
from covidnet_gui.training.config import TrainingConfig, count_by_source
from covidnet_gui.training.cough.cnn14 import build_cnn14_encoder
from covidnet_gui.training.cough.cross_validation import assess_scorer
from covidnet_gui.training.cough.inputs import load_audio_encoder
from covidnet_gui.training.cough.linear_scorer import LinearScorer, Methods
from covidnet_gui.training.cough.scorer_data import load_scorer_dataset, select_labeled_coughs
from covidnet_gui.training.cough.scorer_network import build_scorer_network
from covidnet_gui.training.cough.torch_checkpoint import read_state_dict
from covidnet_gui.training.export import export_network, register_role


def train_scorer(config: TrainingConfig) -> None:
    _train_linear_scorer(config, Methods(), load_audio_encoder(config))


def train_svm_scorer(config: TrainingConfig) -> None:
    methods = Methods(noise=False, spec_augment=False, mix_up=False, svm=True)
    _train_linear_scorer(config, methods, load_audio_encoder(config))


def train_cnn14_scorer(config: TrainingConfig) -> None:
    if not config.checkpoint_path:
        raise UsageError("Give --checkpoint: a CNN14 file of PANNs, such as Cnn14_mAP=0.431.pth.")
    network = build_cnn14_encoder(read_state_dict(config.checkpoint_path))
    encoder = export_network(config, "cnn14-encoder", network, quantize=True)
    _train_linear_scorer(config, Methods(), encoder)


def _train_linear_scorer(
    config: TrainingConfig, methods: Methods, encoder: InterpreterPool
) -> None:
    """Unless `include_external` is set, the `external` split is only scored, never fitted."""
    training_samples = set(select_labeled_coughs(config, "train", "val"))
    dataset = load_scorer_dataset(replace(config, include_external=True), "train", "val")
    is_training = np.array([sample in training_samples for sample in dataset.samples])
    scorer = LinearScorer(config, dataset, encoder)
    network = build_scorer_network(scorer.fit_model(methods, is_training))
    fit_and_score = partial(scorer.fit_and_score, methods)
    assessment = assess_scorer(dataset.samples, is_training, fit_and_score, config.seed)
    export_network(config, SCORER_ROLE, network)
    spec = ModelSpec(
        config.preset,
        SCORER_ROLE,
        PACKED_VIEW,
        ["logit", "cam"],
        ["negative", "positive"],
        [encoder.path.stem],
        assessment.thresholds,
        assessment.calibration,
        assessment.reliability,
        count_by_source([sample for sample in dataset.samples if sample in training_samples]),
    )
    register_role(config, SCORER_ROLE, spec)
