"""Writes networks as Keras and LiteRT files, and registers them in the manifest."""

import io
import shutil
from collections.abc import Callable
from contextlib import redirect_stdout

import keras
import tensorflow as tf

from covidnet_gui.common import resources
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.inference.manifest import (
    MANIFEST_NAME,
    ModelManifest,
    ModelSpec,
    compute_checksum,
)
from covidnet_gui.training.config import TrainingConfig

MODEL_SUFFIXES = (".keras", ".tflite")


def export_network(
    config: TrainingConfig, name: str, network: keras.Model, *, quantize: bool = False
) -> InterpreterPool:
    network.save(config.output_directory / f"{name}.keras")
    # Reloaded, so that the LiteRT file holds exactly the weights of the Keras file.
    reloaded = keras.saving.load_model(config.output_directory / f"{name}.keras")
    with redirect_stdout(io.StringIO()):
        reloaded.export(
            config.output_directory / f"{name}.tflite",
            format="litert",
            input_signature=[tf.TensorSpec((1, *reloaded.input_shape[1:]))],
            optimizations=[tf.lite.Optimize.DEFAULT] if quantize else [],
            verbose=False,
        )
    return _open_exported(config, name)


def load_frozen_encoder(
    config: TrainingConfig, name: str, build_encoder: Callable[[], keras.Model]
) -> InterpreterPool:
    """Copy the bundled encoder if there is one, so that training needs no download."""
    for suffix in MODEL_SUFFIXES:
        target_path = config.output_directory / f"{name}{suffix}"
        bundled_path = resources.MODEL_DIRECTORY / f"{name}{suffix}"
        if not target_path.exists() and bundled_path.exists():
            shutil.copyfile(bundled_path, target_path)
    if not (config.output_directory / f"{name}.tflite").exists():
        return export_network(config, name, build_encoder(), quantize=True)
    return _open_exported(config, name)


def register_role(config: TrainingConfig, name: str, spec: ModelSpec) -> None:
    """Add a role to the output directory's manifest, keeping the other roles."""
    manifest = (
        ModelManifest.read(config.output_directory)
        if (config.output_directory / MANIFEST_NAME).exists()
        else ModelManifest()
    )
    manifest.roles[name] = spec
    stems = {
        stem
        for role_spec in manifest.roles.values()
        for stem in (role_spec.network, *role_spec.encoders)
    }
    file_names = sorted(stem + suffix for stem in stems for suffix in MODEL_SUFFIXES)
    manifest.checksums = {
        file_name: compute_checksum((config.output_directory / file_name).read_bytes())
        for file_name in file_names
    }
    manifest.write(config.output_directory)


def _open_exported(config: TrainingConfig, name: str) -> InterpreterPool:
    path = config.output_directory / f"{name}.tflite"
    return InterpreterPool(path, compute_checksum(path.read_bytes()))
