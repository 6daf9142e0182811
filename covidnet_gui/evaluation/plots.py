"""Confusion matrices, ROC curves and calibration plots."""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from covidnet_gui.domain.arrays import Array
from covidnet_gui.evaluation.metrics import compute_auc

type Contrasts = dict[str, tuple[Array, Array]]  # probabilities of the positives and the negatives


def render_plots(
    predictions: Sequence[tuple[str, str]], outcomes: Sequence[str], contrasts: Contrasts
) -> bytes:
    """Return a PNG of the three plots. `predictions` holds each file's label and outcome."""
    figure = Figure(figsize=(13, 4), layout="constrained")
    confusion, roc, calibration = figure.subplots(1, 3, width_ratios=(1.35, 1, 1))
    _plot_confusion_matrix(confusion, predictions, outcomes)
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color="gray")
    for name, (positives, negatives) in contrasts.items():
        if len(positives) and len(negatives):
            name = name.replace("$", r"\$")  # Matplotlib would parse it as mathtext
            _plot_roc_curve(roc, name, positives, negatives)
            _plot_calibration(calibration, positives, negatives)
    roc.set(title="ROC", xlabel="1 - specificity", ylabel="sensitivity")
    calibration.set(title="Calibration", xlabel="predicted probability", ylabel="observed fraction")
    if roc.get_legend_handles_labels()[0]:
        roc.legend(loc="lower right", fontsize=8)
    buffer = BytesIO()
    figure.savefig(buffer, dpi=90)
    return buffer.getvalue()


def _plot_confusion_matrix(
    axes: Axes, predictions: Sequence[tuple[str, str]], outcomes: Sequence[str]
) -> None:
    labels, pair_counts = sorted({label for label, _ in predictions}), Counter(predictions)
    counts = np.array([[pair_counts[label, outcome] for outcome in outcomes] for label in labels])
    fractions = counts / counts.sum(axis=1, keepdims=True)
    axes.imshow(fractions, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        text_color = "white" if fractions[row, column] > 0.55 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=text_color)
    axes.set_xticks(range(len(outcomes)), outcomes, rotation=30, ha="right")
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set(title="Label against outcome")


def _plot_roc_curve(axes: Axes, name: str, positives: Array, negatives: Array) -> None:
    thresholds = np.unique(np.concatenate([positives, negatives, [np.inf]]))
    rates = [
        1 - np.searchsorted(np.sort(side), thresholds) / len(side)
        for side in (negatives, positives)
    ]
    axes.plot(*rates, label=f"{name}: {compute_auc(positives, negatives):.2f}")


def _plot_calibration(axes: Axes, positives: Array, negatives: Array) -> None:
    probabilities = np.concatenate([positives, negatives])
    is_positive = np.arange(len(probabilities)) < len(positives)
    bins = np.minimum((probabilities * 5).astype(int), 4)
    points = [
        (probabilities[bins == b].mean(), is_positive[bins == b].mean()) for b in np.unique(bins)
    ]
    axes.plot(*zip(*points, strict=True), "o-")
