"""Reads the tensors of a PyTorch checkpoint without PyTorch, and without running its code."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import numpy as np

from covidnet_gui.common.errors import ModelError
from covidnet_gui.domain.arrays import Array

_LEGACY_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
_STORAGE_DTYPES = {
    "HalfStorage": "<f2",
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "IntStorage": "<i4",
    "LongStorage": "<i8",
    "ByteStorage": "u1",
}


class _TensorReference(NamedTuple):
    storage_key: str
    offset: int  # in elements, as `strides` are
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _IgnoredObject:
    """Replaces every class and function that a tensor does not need, such as a data sampler."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __call__(self, *arguments: object) -> Self:
        return self

    def __setstate__(self, state: object) -> None:
        pass


class _TensorUnpickler(pickle.Unpickler):
    """`find_class` imports nothing, so a file cannot name code to run."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.dtypes: dict[str, np.dtype[Any]] = {}  # by storage key

    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda *arguments: _TensorReference(*arguments[:4])
            case "torch", _ if name.endswith("Storage"):
                return _STORAGE_DTYPES[name]
        return _IgnoredObject

    def persistent_load(self, storage_id: Any) -> str:
        _, dtype, key, *_ = storage_id
        self.dtypes[key] = np.dtype(dtype)
        return str(key)


def read_state_dict(path: Path) -> dict[str, Array]:
    """Return the tensors at the top level of a `torch.save` file, or under its `model` key."""
    try:
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
            file.seek(0)
            content, storages = _read_zip_format(file) if is_zip else _read_legacy_format(file)
        return {
            name: _build_array(tensor, storages[tensor.storage_key])
            for name, tensor in content.get("model", content).items()
            if isinstance(tensor, _TensorReference)
        }
    except OSError as error:
        raise ModelError(f"The checkpoint {path} cannot be read: {error.strerror}.") from error
    except Exception as error:  # unpickling invalid data can raise almost any exception type
        raise ModelError(f"{path} is not a PyTorch checkpoint, or it is damaged.") from error


def _read_zip_format(file: IO[bytes]) -> tuple[Any, dict[str, Array]]:
    """The format of PyTorch 1.6 and later."""
    with zipfile.ZipFile(file) as archive:
        root = archive.namelist()[0].partition("/")[0]
        with archive.open(f"{root}/data.pkl") as member:
            unpickler = _TensorUnpickler(member)
            content = unpickler.load()
        return content, {
            key: np.frombuffer(archive.read(f"{root}/data/{key}"), dtype)
            for key, dtype in unpickler.dtypes.items()
        }


def _read_legacy_format(file: IO[bytes]) -> tuple[Any, dict[str, Array]]:
    """Five pickles, then each storage as its element count and its bytes."""
    magic_number, _protocol_version, _system = (_TensorUnpickler(file).load() for _ in range(3))
    if magic_number != _LEGACY_MAGIC_NUMBER:
        raise ValueError(f"Expected PyTorch's magic number; got {magic_number!r}.")
    unpickler = _TensorUnpickler(file)
    content = unpickler.load()
    storages = {}
    for key in _TensorUnpickler(file).load():
        dtype, element_count = unpickler.dtypes[key], int.from_bytes(file.read(8), "little")
        storages[key] = np.frombuffer(file.read(element_count * dtype.itemsize), dtype)
    return content, storages


def _build_array(tensor: _TensorReference, storage: Array) -> Array:
    """NumPy checks that the shape and strides stay inside the storage, unless it is empty."""
    if not storage.size:
        return storage.reshape(tensor.shape)
    strides = [stride * storage.itemsize for stride in tensor.strides]
    offset = tensor.offset * storage.itemsize
    return np.ndarray(tensor.shape, storage.dtype, storage, offset, strides)
