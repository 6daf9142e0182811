"""The training loop's checkpoints."""

from collections import deque
from itertools import count

import numpy as np
import pytest

from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.trainer import train_network

# isort: split
import keras
from keras import ops

STEP_COUNT = 40


def compute_squared_error(outputs, batch):
    return ops.mean(ops.square(outputs - batch["target"]))


def compute_absolute_error(outputs, batch):
    return ops.mean(ops.abs(outputs - batch["target"]))


def train_linear_network(
    work_directory, *, loss=compute_squared_error, noise=0.0, dropout=0.0, failing_call=None
):
    """Return the trained weights, and the number of batches that were sampled."""
    # Neither an iterator nor a deque is part of the fingerprint.
    call_indices, failing_calls = count(), deque([failing_call])

    def sample_batch(rng):
        if next(call_indices) in failing_calls:
            raise RuntimeError("interrupted")
        inputs = rng.normal(size=(8, 3)).astype(np.float32)
        return {"input": inputs, "target": inputs[:, :1] + np.float32(rng.normal(0, noise))}

    keras.utils.set_random_seed(0)
    inputs = keras.Input((3,))
    network = keras.Model(inputs, keras.layers.Dense(1)(keras.layers.Dropout(dropout)(inputs)))
    work_directory.mkdir(exist_ok=True)
    config = TrainingConfig("tiny", [], work_directory, work_directory)
    train_network(config, "tiny", network, loss, sample_batch, sample_batch, step_count=STEP_COUNT)
    return network.get_weights()[0], next(call_indices)


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    work_directory = tmp_path_factory.mktemp("work")
    return work_directory, train_linear_network(work_directory)[0]


def test_a_finished_run_is_restored(finished_run):
    work_directory, expected = finished_run
    weights, batch_count = train_linear_network(work_directory)
    assert batch_count < 10
    np.testing.assert_array_equal(weights, expected)


def test_a_resumed_run_equals_an_uninterrupted_one(finished_run, tmp_path):
    with pytest.raises(Exception, match="interrupted"):
        train_linear_network(tmp_path, failing_call=35)
    weights, batch_count = train_linear_network(tmp_path)
    assert batch_count < STEP_COUNT
    np.testing.assert_allclose(weights, finished_run[1], atol=1e-6)


@pytest.mark.parametrize(
    "change", [{"loss": compute_absolute_error}, {"noise": 1.0}, {"dropout": 0.5}]
)
def test_a_changed_loss_augmentation_or_layer_trains_again(change, finished_run):
    work_directory, original_weights = finished_run
    weights, batch_count = train_linear_network(work_directory, **change)
    assert batch_count > STEP_COUNT
    assert not np.array_equal(weights, original_weights)
