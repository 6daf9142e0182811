"""The presets of `covidnet train`. Listing them needs no TensorFlow."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covidnet_gui.training.config import TrainingConfig


@dataclass(frozen=True)
class Preset:
    purpose: str
    function: str  # `module.function`, relative to this package

    def train(self, config: TrainingConfig) -> None:
        import keras

        keras.utils.set_random_seed(config.seed)
        module_name, function_name = self.function.rsplit(".", 1)
        getattr(import_module(f"{__package__}.{module_name}"), function_name)(config)


PRESETS = {
    "eraser": Preset(
        "finds burned-in arrows and captions", "xray.annotation_detector.train_eraser"
    ),
    "gate": Preset(
        "is it a frontal chest film, and which way up?", "xray.support_heads.train_gate"
    ),
    "lungs": Preset("the lung segmenter; needs masks", "xray.support_heads.train_lungs"),
    "film": Preset(
        "the verdict and its marks, with each hospital left out", "xray.classifier.train_film"
    ),
    "film-blanked": Preset(
        "a control: the same, with the lungs hidden", "xray.classifier.train_blanked"
    ),
    "paper": Preset("the paper's two film networks and its rule", "xray.paper.train_paper"),
    "vgg16": Preset("the paper's rule on ImageNet VGG-16", "xray.paper.train_vgg"),
    "child-cause": Preset("bacterial or viral; for children only", "xray.cause.train_cause"),
    "listener": Preset("is there a cough, and where?", "cough.detector.train_detector"),
    "cough": Preset("the cough's COVID-19 score", "cough.classifier.train_scorer"),
    "cough-ablation": Preset("a table of what each method adds", "cough.ablation.run_ablation"),
    "cough-svm": Preset("pretrained features with an SVM", "cough.classifier.train_svm_scorer"),
    "cough-cnn14": Preset(
        "the score on CNN14 of PANNs; needs --checkpoint", "cough.classifier.train_cnn14_scorer"
    ),
    "paper-cough": Preset("the paper's cough network", "cough.paper.train_paper_scorer"),
}
