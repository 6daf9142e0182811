"""The loss of each head. Weights are not normalized, so a rare target keeps its true share."""

from keras import ops

from covidnet_gui.training.layers import Tensor
from covidnet_gui.training.xray.examples import FLAGS
from covidnet_gui.training.xray.networks import ANATOMY_OUTPUTS
from covidnet_gui.xray.measurements import BACKGROUND_LOGIT

type Tensors = dict[str, Tensor]

PATCH_LOSS_WEIGHT = 10.0
TYPICAL_LESION_AREA = 25  # patches; each patch of a smaller lesion counts more
FILM_LABEL_LOSS_WEIGHT = 0.7
# A whole film's label can be predicted from the hospital's style, so it counts little beside boxes.
LOCALIZED_LABEL_FACTOR = 0.25
EXTENT_LOSS_WEIGHT = 12.0
LESION_TARGETS = (
    "lesions",
    "lesion_weights",
    "labels",
    "label_weights",
    "lung_sides",
    "fractions",
    "fraction_weights",
    "covid",
    "covid_weights",
)
ANATOMY_TARGETS = ("anatomy", "anatomy_weights")
QUALITY_TARGETS = (
    "kind",
    "turns",
    "turn_weight",
    "flags",
    "flag_weights",
    "cropped",
    "cropped_weights",
)


def compute_lesion_loss(outputs: Tensors, batch: Tensors) -> Tensor:
    patch_logits = outputs["cams"] + BACKGROUND_LOGIT
    lesions = ops.cast(batch["lesions"], "float32")
    areas = ops.sum(lesions, axis=(1, 2), keepdims=True)
    small_lesion_factors = ops.clip(ops.sqrt(TYPICAL_LESION_AREA / (areas + 1e-3)), 1, 3)
    patch_weights = ops.cast(batch["lesion_weights"], "float32")
    patch_weights *= 1 + lesions * (small_lesion_factors - 1)
    patch_loss = _compute_binary_loss(patch_logits, lesions, patch_weights)

    # Smoothed, so that labels that are wrong or invisible on the film cannot dominate.
    labels = 0.98 * ops.cast(batch["labels"], "float32") + 0.005
    label_weights = ops.cast(batch["label_weights"], "float32")
    label_weights *= ops.where(areas[:, 0, 0] > 0, LOCALIZED_LABEL_FACTOR, 1.0)
    film_loss = _compute_binary_loss(outputs["logits"], labels, label_weights)

    sides = ops.cast(batch["lung_sides"], "float32")
    opacity = ops.sigmoid(patch_logits[..., 1:2])
    fractions = ops.sum(opacity * sides, axis=(1, 2)) / (ops.sum(sides, axis=(1, 2)) + 1e-3)
    fractions = ops.clip(fractions, 1e-4, 1 - 1e-4)
    fraction_logits = ops.log(fractions / (1 - fractions))
    extent_loss = _compute_binary_loss(
        fraction_logits, batch["fractions"], batch["fraction_weights"]
    )
    return (
        PATCH_LOSS_WEIGHT * patch_loss
        + FILM_LABEL_LOSS_WEIGHT * film_loss
        + EXTENT_LOSS_WEIGHT * extent_loss
        + _compute_binary_loss(outputs["appearance"], batch["covid"], batch["covid_weights"])
    )


def compute_anatomy_loss(outputs: Tensors, batch: Tensors) -> Tensor:
    logits = ops.stack([outputs[name] for name in ANATOMY_OUTPUTS], axis=-1)
    # The sampler has already applied the size of each weight.
    weights = batch["anatomy_weights"][:, None, None, :] > 0
    return _compute_binary_loss(logits, batch["anatomy"], weights)


def compute_quality_loss(outputs: Tensors, batch: Tensors) -> Tensor:
    def compute_class_loss(name: str, weights: Tensor) -> Tensor:
        labels = ops.cast(batch[name], "int32")
        losses = ops.sparse_categorical_crossentropy(labels, outputs[name], from_logits=True)
        return ops.mean(losses * ops.cast(weights, "float32"))

    flag_logits = ops.concatenate([outputs[name] for name in FLAGS], axis=1)
    return (
        compute_class_loss("kind", 1)
        + compute_class_loss("turns", batch["turn_weight"])
        + _compute_binary_loss(flag_logits, batch["flags"], batch["flag_weights"])
        + _compute_binary_loss(outputs["cropped"], batch["cropped"], batch["cropped_weights"])
    )


def _compute_binary_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted cross-entropy, summed over the last axis and averaged over the rest."""
    losses = ops.binary_crossentropy(ops.cast(targets, "float32"), logits, from_logits=True)
    return ops.mean(ops.sum(losses * ops.cast(weights, "float32"), axis=-1))
