"""The two pretrained transformers: DINOv2 for films, and Whisper's encoder for audio."""

from functools import cache

import cv2
import keras
import numpy as np
from huggingface_hub import hf_hub_download
from keras import layers, ops
from safetensors.numpy import load_file

from covidnet_gui.domain.arrays import Array
from covidnet_gui.training.layers import CompactDense, Positions, SelfAttention, Tensor

DINO = "facebook/dinov2-small"
WHISPER = "openai/whisper-tiny"
DINO_BLOCK_COUNT = 8  # of 12
EMBEDDING_WIDTH = 384
PATCH_SIZE = 14
GRID_SIZE = 16
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)

type Weights = list[Array]  # kernel or gain, then bias
type StateDict = dict[str, Array]


@cache
def load_pretrained_weights(name: str) -> StateDict:
    return load_file(hf_hub_download(name, "model.safetensors"))


def build_xray_encoder() -> keras.Model:
    """Map a (224, 224) image in 0..1 to (257, 384) tokens: the class token, then the patches."""
    state = load_pretrained_weights(DINO)
    image = keras.Input((GRID_SIZE * PATCH_SIZE, GRID_SIZE * PATCH_SIZE), name="image")
    tokens = _embed_patches(image, state)
    for index in range(DINO_BLOCK_COUNT):
        tokens = _apply_dino_block(tokens, state, f"encoder.layer.{index}")
    return keras.Model(image, {"tokens": tokens}, name="xray_encoder")


def reshape_to_grid(tokens: Tensor) -> Tensor:
    """Standardize the patch tokens and arrange them as (16, 16, 384). Drops the class token."""
    return layers.Reshape((GRID_SIZE, GRID_SIZE, EMBEDDING_WIDTH))(_standardize(tokens[:, 1:]))


def build_audio_encoder(block_count: int = 3, model_name: str = WHISPER) -> keras.Model:
    """Map a (400, 80) log-Mel window to (1, 200, width) tokens, one for each 20 ms."""
    state = load_pretrained_weights(model_name)
    width = len(state["model.encoder.conv1.bias"])
    window = keras.Input((400, 80), name="window")
    tokens = window
    for stride in (1, 2):
        convolution = layers.Conv1D(width, 3, strides=stride, activation="gelu")
        weights = _get_weights(state, f"model.encoder.conv{stride}")
        tokens = apply_layer(convolution, weights, layers.ZeroPadding1D(1)(tokens))
    positions = state["model.encoder.embed_positions.weight"][:200]
    tokens = apply_layer(Positions(), [positions], tokens)
    for index in range(block_count):
        tokens = _apply_whisper_block(tokens, state, f"model.encoder.layers.{index}")
    outputs = {"tokens": ops.expand_dims(_standardize(tokens), 1)}
    return keras.Model(window, outputs, name="sound_encoder")


def _embed_patches(image: Tensor, state: StateDict) -> Tensor:
    # One gray channel replaces three equal ones, with their normalization folded into the kernel.
    kernel, bias = _get_weights(state, "embeddings.patch_embeddings.projection")
    kernel = kernel.transpose(1, 0, 2, 3) / IMAGENET_STD[:, None]
    bias = bias - np.einsum("hwcd,c->d", kernel, IMAGENET_MEAN)
    projection = layers.Conv2D(EMBEDDING_WIDTH, PATCH_SIZE, strides=PATCH_SIZE)
    weights = [kernel.sum(axis=2, keepdims=True), bias]
    patches = apply_layer(projection, weights, ops.expand_dims(image, -1))

    positions = state["embeddings.position_embeddings"][0]
    planes = positions[1:].T.reshape(EMBEDDING_WIDTH, 37, 37)
    size = (GRID_SIZE, GRID_SIZE)
    resized = [cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC) for plane in planes]
    class_token = positions[:1] + state["embeddings.cls_token"][0]
    positions = np.concatenate([class_token, np.reshape(resized, (EMBEDDING_WIDTH, -1)).T])
    tokens = layers.Reshape((-1, EMBEDDING_WIDTH))(patches)
    return apply_layer(Positions(leading=1), [positions], tokens)


def _apply_dino_block(tokens: Tensor, state: StateDict, prefix: str) -> Tensor:
    def get_weights(*names: str) -> list[Weights]:
        return [_get_weights(state, f"{prefix}.{name}") for name in names]

    def fold_layer_scale(weights: list[Weights], index: int) -> list[Weights]:
        gains = state[f"{prefix}.layer_scale{index}.lambda1"]
        return [*weights[:-1], [part * gains for part in weights[-1]]]

    projections = (f"attention.attention.{name}" for name in ("query", "key", "value"))
    attention_weights = get_weights("norm1", *projections, "attention.output.dense")
    tokens = tokens + _apply_attention(tokens, fold_layer_scale(attention_weights, 1), 1e-6)
    mlp_weights = get_weights("norm2", "mlp.fc1", "mlp.fc2")
    return tokens + _apply_mlp(tokens, fold_layer_scale(mlp_weights, 2), 1e-6)


def _apply_whisper_block(tokens: Tensor, state: StateDict, prefix: str) -> Tensor:
    def get_weights(*names: str) -> list[Weights]:
        return [_get_weights(state, f"{prefix}.{name}") for name in names]

    projections = (f"self_attn.{name}_proj" for name in ("q", "k", "v", "out"))
    attention_weights = get_weights("self_attn_layer_norm", *projections)
    tokens = tokens + _apply_attention(tokens, attention_weights, 1e-5)
    return tokens + _apply_mlp(tokens, get_weights("final_layer_norm", "fc1", "fc2"), 1e-5)


def _apply_attention(tokens: Tensor, weights: list[Weights], epsilon: float) -> Tensor:
    norm, *query_key_value, output = weights
    width = tokens.shape[-1]
    packed = [np.concatenate(parts, axis=-1) for parts in zip(*query_key_value, strict=True)]
    tokens = apply_layer(layers.LayerNormalization(epsilon=epsilon), norm, tokens)
    tokens = SelfAttention()(apply_layer(CompactDense(3 * width), packed, tokens))
    return apply_layer(CompactDense(width), output, tokens)


def _apply_mlp(tokens: Tensor, weights: list[Weights], epsilon: float) -> Tensor:
    norm, hidden, output = weights
    width = tokens.shape[-1]
    tokens = apply_layer(layers.LayerNormalization(epsilon=epsilon), norm, tokens)
    tokens = apply_layer(CompactDense(4 * width, activation="gelu"), hidden, tokens)
    return apply_layer(CompactDense(width), output, tokens)


def _standardize(tokens: Tensor) -> Tensor:
    return layers.LayerNormalization(center=False, scale=False, epsilon=1e-6)(tokens)


def _get_weights(state: StateDict, name: str) -> Weights:
    """Transpose from PyTorch's layout to Keras's. Whisper's key projections have no bias."""
    weight = state[f"{name}.weight"]
    return [weight.T, state.get(f"{name}.bias", np.zeros(len(weight), np.float32))]


def apply_layer(layer: keras.Layer, weights: Weights, inputs: Tensor) -> Tensor:
    outputs = layer(inputs)
    layer.set_weights(weights)
    return outputs
