"""Loss functions shared by the presets. A weight of 0 marks an unknown label."""

from keras import ops

from covidnet_gui.training.layers import Tensor


def binary_loss(outputs: dict[str, Tensor], batch: dict[str, Tensor]) -> Tensor:
    return binary_cross_entropy(outputs["logit"], batch["truth"])


def binary_cross_entropy(logits: Tensor, labels: Tensor, weights: Tensor = 1.0) -> Tensor:
    losses = ops.binary_crossentropy(ops.cast(labels, "float32"), logits, from_logits=True)
    return compute_weighted_mean(losses, weights)


def compute_weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    weights = ops.cast(weights, "float32") * ops.ones_like(values)
    return ops.sum(values * weights) / (ops.sum(weights) + 1e-6)
