"""The training loop: seeded, with a progress bar, checkpoints and a loss curve."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from matplotlib.figure import Figure
from tqdm import tqdm

from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.fingerprint import compute_fingerprint
from covidnet_gui.training.layers import Tensor

type Batch = dict[str, Any]
type BatchSampler = Callable[[np.random.Generator], Batch]
type Loss = Callable[[Any, Batch], Tensor]
type History = list[tuple[int, float, float]]  # step, training loss, validation loss

CHECKPOINT_COUNT = 10
MIN_CHECKPOINT_INTERVAL = 20  # steps
VALIDATION_BATCH_COUNT = 4
_SETTING_TYPES = (int, float, list, tuple)


class _TrainingModel(keras.Model):
    def __init__(self, network: keras.Model, loss_function: Loss) -> None:
        super().__init__(name="model", autocast=False)
        self.network, self.loss_function = network, loss_function
        self.built = True

    def call(self, batch: Batch, training: bool = False) -> Any:
        return self.network(ops.cast(batch["input"], "float32"), training=training)

    def compute_loss(self, x: Batch, y: None, y_pred: Any, *_: Any, **__: Any) -> Tensor:
        return self.loss_function(
            keras.tree.map_structure(lambda t: ops.cast(t, "float32"), y_pred), x
        )


def train_network(
    config: TrainingConfig,
    name: str,
    network: keras.Model,
    loss: Loss,
    sample_training_batch: BatchSampler,
    sample_validation_batch: BatchSampler,
    *,
    step_count: int,
    learning_rate: float = 2e-3,
    weight_decay: float = 0.05,
) -> History:
    """Minimize `loss(network(batch["input"]), batch)`, resuming from a matching checkpoint.

    A checkpoint matches only if the loss, the samplers, their data, the initial network and every
    setting are equal.
    """
    step_count = config.scale_count(step_count)
    optimizer = _create_optimizer(learning_rate, weight_decay, step_count)
    optimizer.build(network.trainable_variables)
    model = _TrainingModel(network, loss)
    model.compile(optimizer)

    # Hashed before any sampler is called, since a call may change the state in its closure.
    settings_key = compute_fingerprint(
        loss,
        sample_training_batch,
        sample_validation_batch,
        train_network,
        (config, step_count, learning_rate, weight_decay),
        network.get_weights(),
        _describe_layers(network),
    )
    validation_batches = [
        sample_validation_batch(config.create_rng(name, index))
        for index in range(VALIDATION_BATCH_COUNT)
    ]

    def compute_validation_loss() -> float:
        return float(np.mean([model.test_on_batch(batch) for batch in validation_batches]))

    def sample_step(step: int) -> tuple[Batch]:
        return (sample_training_batch(config.create_rng(name, step)),)

    # The initial loss covers how the layers are connected. Rounding absorbs the summation order.
    key = compute_fingerprint(settings_key, sample_step(0), f"{compute_validation_loss():.3e}")
    checkpoint_path = config.work_directory / f"{name}-{key}.npz"
    state = [*network.weights, *optimizer.variables]
    history = _restore_checkpoint(checkpoint_path, state) if checkpoint_path.exists() else []

    first_step = history[-1][0] if history else 0
    interval = max(MIN_CHECKPOINT_INTERVAL, step_count // CHECKPOINT_COUNT)
    progress_bar = tqdm(desc=name, total=step_count, initial=first_step, mininterval=5)
    progress_callback = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda *_, **__: progress_bar.update()
    )
    with progress_bar, ThreadPoolExecutor(4) as executor:
        for start in range(first_step, step_count, interval):
            steps = range(start, min(step_count, start + interval))
            fit_result = model.fit(
                executor.map(sample_step, steps, buffersize=8),
                steps_per_epoch=len(steps),
                callbacks=[progress_callback],
                shuffle=False,
                verbose=0,
            )
            history.append((steps.stop, fit_result.history["loss"][0], compute_validation_loss()))
            _save_checkpoint(checkpoint_path, state, history)
    return history


def _create_optimizer(
    learning_rate: float, weight_decay: float, step_count: int
) -> keras.Optimizer:
    schedule = keras.optimizers.schedules.CosineDecay(
        learning_rate / 10, step_count, warmup_target=learning_rate, warmup_steps=step_count // 20
    )
    return keras.optimizers.AdamW(schedule, weight_decay=weight_decay, global_clipnorm=5)


def _describe_layers(layer: keras.Layer) -> list[object]:
    """Return each layer's class and settings, such as a dropout rate, without generated names."""
    if isinstance(layer, keras.Model):
        return [_describe_layers(inner) for inner in layer.layers]
    settings = {
        key: value for key, value in layer.get_config().items() if isinstance(value, _SETTING_TYPES)
    }
    return [type(layer), settings]


def _save_checkpoint(checkpoint_path: Path, state: list[keras.Variable], history: History) -> None:
    temporary_path = checkpoint_path.with_suffix(".part.npz")
    arrays = [variable.numpy() for variable in state]
    np.savez(temporary_path, *arrays, history=json.dumps(history))
    temporary_path.replace(checkpoint_path)


def _restore_checkpoint(checkpoint_path: Path, state: list[keras.Variable]) -> History:
    with np.load(checkpoint_path) as archive:
        for index, variable in enumerate(state):
            variable.assign(archive[f"arr_{index}"])
        return list(json.loads(str(archive["history"])))


def save_loss_curve(config: TrainingConfig, name: str, history: History) -> None:
    steps, training, validation = zip(*history, strict=True)
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.subplots()
    axes.plot(steps, training, "o-", label="train")
    axes.plot(steps, validation, "s--", label="val")
    axes.set(title=name, xlabel="step", ylabel="loss")
    axes.legend()
    (config.output_directory / "curves").mkdir(exist_ok=True)
    figure.savefig(config.output_directory / "curves" / f"{name}.png", dpi=80)
