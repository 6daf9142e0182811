"""Custom Keras layers. Import this module before loading a `.keras` file."""

from typing import Any

import keras
import numpy as np
from keras import ops

type Tensor = Any

register = keras.saving.register_keras_serializable(package="covidnet")


@register
class CompactDense(keras.layers.Dense):
    """Saved with 8-bit weights, so that both formats of an encoder fit in `models/`."""

    def save_own_variables(self, store: Any) -> None:
        kernel = self.kernel.numpy()
        scale = np.maximum(np.abs(kernel).max(axis=0) / 127, 1e-12)
        store["kernel"] = np.round(kernel / scale).astype(np.int8)
        store["scale"], store["bias"] = scale, self.bias.numpy()

    def load_own_variables(self, store: Any) -> None:
        self.set_weights([store["kernel"][...] * store["scale"][...], store["bias"][...]])


@register
class SelfAttention(keras.layers.Layer):
    """Multi-head attention on concatenated queries, keys and values. Each head is 64 wide."""

    def call(self, packed: Tensor) -> Tensor:
        token_count, width = packed.shape[1], packed.shape[2] // 3
        query, key, value = (
            ops.reshape(part, (-1, token_count, width // 64, 64))
            for part in ops.split(packed, 3, -1)
        )
        scores = ops.transpose(query / 8, (0, 2, 1, 3)) @ ops.transpose(key, (0, 2, 3, 1))
        attended = ops.softmax(scores) @ ops.transpose(value, (0, 2, 1, 3))
        return ops.reshape(ops.transpose(attended, (0, 2, 1, 3)), (-1, token_count, width))


@register
class Positions(keras.layers.Layer):
    """Prepends `leading` zero tokens, then adds a learned position embedding to each token."""

    def __init__(self, leading: int = 0, **options: Any) -> None:
        super().__init__(**options)
        self.leading = leading

    def build(self, shape: tuple[int, ...]) -> None:
        self.embeddings = self.add_weight((shape[1] + self.leading, shape[2]), initializer="zeros")

    def call(self, tokens: Tensor) -> Tensor:
        return ops.pad(tokens, ((0, 0), (self.leading, 0), (0, 0))) + self.embeddings

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "leading": self.leading}


@register
class EvidencePool(keras.layers.Layer):
    """Log-mean-exp pooling of a (batch, height, width) map, which is a smooth maximum.

    Its gradients sum to 1 over the map. So where the map is a linear function of the features,
    Grad-CAM of the pooled logit is the map's positive part, with no gradient at run time.
    """

    def __init__(self, sharpness: float = 1.0, **options: Any) -> None:
        super().__init__(**options)
        self.sharpness = sharpness

    def call(self, evidence: Tensor) -> Tensor:
        flat = ops.reshape(evidence, (-1, evidence.shape[1] * evidence.shape[2])) * self.sharpness
        maximum = ops.stop_gradient(ops.max(flat, axis=1, keepdims=True))
        return (
            maximum + ops.log(ops.mean(ops.exp(flat - maximum), 1, keepdims=True))
        ) / self.sharpness

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "sharpness": self.sharpness}


@register
class DenseHead(keras.layers.Layer):
    """Flatten, ReLU layers with dropout, and one logit. Returns the logit and its Grad-CAM.

    LiteRT has no gradients, so the backward pass through the dense layers is written out.
    """

    def __init__(self, units: list[int], dropout: list[float], **options: Any) -> None:
        super().__init__(**options)
        self.units, self.dropout = list(units), list(dropout)
        self.hidden = [keras.layers.Dense(width, activation="relu") for width in units]
        self.drops = [keras.layers.Dropout(rate) for rate in dropout]
        self.last = keras.layers.Dense(1)

    def build(self, shape: tuple[int, ...]) -> None:
        widths = [int(np.prod(shape[1:])), *self.units]
        for layer, width in zip([*self.hidden, self.last], widths, strict=True):
            layer.build((None, width))

    def call(self, features: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        shape = tuple(features.shape[1:])
        activations = ops.reshape(features, (-1, int(np.prod(shape))))
        relu_masks = []
        for layer, drop in zip(self.hidden, self.drops, strict=True):
            activations = layer(activations)
            relu_masks.append(ops.cast(activations > 0, activations.dtype))
            activations = drop(activations, training=training)
        gradient = ops.transpose(self.last.kernel)
        for layer, relu_mask in zip(self.hidden[::-1], relu_masks[::-1], strict=True):
            gradient = (gradient * relu_mask) @ ops.transpose(layer.kernel)
        weights = ops.mean(ops.reshape(gradient, (-1, *shape)), axis=(1, 2), keepdims=True)
        return self.last(activations), ops.relu(ops.sum(weights * features, axis=-1))

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units, "dropout": self.dropout}
