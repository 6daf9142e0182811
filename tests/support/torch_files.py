"""Writes checkpoints in both formats of `torch.save`, without PyTorch."""

import io
import pickle
import sys
import zipfile
from collections import OrderedDict
from types import ModuleType
from unittest import mock

import numpy as np


class FloatStorage:
    __module__ = "torch"

    def __init__(self, array):
        self.array = array


def _rebuild_tensor_v2():
    """Only its name is pickled."""


_rebuild_tensor_v2.__module__ = "torch._utils"


class _TensorPickler(pickle.Pickler):
    def __init__(self, file):
        super().__init__(file, protocol=2)
        self.storages = {}

    def reducer_override(self, value):
        if not isinstance(value, np.ndarray) or value.dtype != np.float32:
            return NotImplemented
        strides = tuple(stride // value.itemsize for stride in value.strides)
        storage = FloatStorage(value.ravel("K"))
        return _rebuild_tensor_v2, (storage, 0, value.shape, strides, False, OrderedDict())

    def persistent_id(self, value):
        if not isinstance(value, FloatStorage):
            return None
        key = str(len(self.storages))
        self.storages[key] = value.array
        return "storage", FloatStorage, key, "cpu", value.array.size


def _pickle_tensors(content):
    modules = {name: ModuleType(name) for name in ("torch", "torch._utils")}
    modules["torch"].FloatStorage = FloatStorage
    modules["torch._utils"]._rebuild_tensor_v2 = _rebuild_tensor_v2
    pickler = _TensorPickler(output := io.BytesIO())
    with mock.patch.dict(sys.modules, modules):
        pickler.dump(content)
    return output.getvalue(), pickler.storages


def write_zip_checkpoint(path, content):
    pickled, storages = _pickle_tensors(content)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("archive/data.pkl", pickled)
        for key, array in storages.items():
            archive.writestr(f"archive/data/{key}", array.tobytes())
    return path


def write_legacy_checkpoint(path, content):
    pickled, storages = _pickle_tensors(content)
    with path.open("wb") as file:
        for header in (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}):
            pickle.dump(header, file, protocol=2)
        file.write(pickled)
        pickle.dump(list(storages), file, protocol=2)
        for array in storages.values():
            file.write(array.size.to_bytes(8, "little") + array.tobytes())
    return path


def create_cnn14_state(width=4):
    """Return random tensors under CNN14's names, with narrow layers."""
    rng = np.random.default_rng(0)
    state = {
        "logmel_extractor.melW": np.eye(513)[:, np.geomspace(2, 448, 64).astype(int)],
        "fc1.weight": rng.normal(0, 0.5, (width, width)),
        "fc1.bias": rng.normal(0, 0.5, width),
    }
    norm_widths = {"bn0": 64}
    for block in range(1, 7):
        for index in (1, 2):
            input_width = 1 if (block, index) == (1, 1) else width
            kernel = rng.normal(0, 0.2, (width, input_width, 3, 3))
            state[f"conv_block{block}.conv{index}.weight"] = kernel
            norm_widths[f"conv_block{block}.bn{index}"] = width
    for name, norm_width in norm_widths.items():
        for part in ("weight", "bias", "running_mean", "running_var"):
            state[f"{name}.{part}"] = rng.uniform(0.5, 1.5, norm_width)
    return {name: np.ascontiguousarray(array, np.float32) for name, array in state.items()}
