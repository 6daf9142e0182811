"""Keys for caches and checkpoints, which change whenever the data or the training code does."""

import hashlib
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from msgspec import Struct, structs

from covidnet_gui.datasets.sample import MASK_COLUMNS, Sample
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.inference.registry import Model
from covidnet_gui.training.config import TrainingConfig

_SCALAR_TYPES = (type(None), int, float, str, bytes, range, slice, Enum, np.generic, np.dtype)


def compute_fingerprint(*values: object) -> str:
    """Hash `values` and everything that they refer to, identically in every process.

    A file counts by its name and contents, and a network by its checksum. A function counts by
    its bytecode, defaults, closure and the globals that it uses, recursively, if it is defined
    in the training package or in the module of one of `values`. Any other function counts by its
    name only, and any other object by its type, so callers also hash one of their outputs.
    """
    modules = {value.__module__ for value in values if isinstance(value, FunctionType)}
    hasher = _Hasher(modules)
    hasher.add(values)
    return hasher.digest.hexdigest()[:16]


class _Hasher:
    def __init__(self, extra_modules: set[str]) -> None:
        self.digest = hashlib.sha256()
        self._extra_modules = extra_modules
        # By id: the visit index, and the object itself, so that the id is not reused.
        self._visited: dict[int, tuple[int, object]] = {}

    def add(self, value: object) -> None:
        if isinstance(value, _SCALAR_TYPES):
            self.digest.update(f"{value!r},".encode())
        elif id(value) in self._visited:
            self.digest.update(f"#{self._visited[id(value)][0]},".encode())
        else:
            # Whether equal tuples and sets are one object depends on how they were compiled.
            if not isinstance(value, tuple | frozenset):
                self._visited[id(value)] = len(self._visited), value
            self.digest.update(f"{type(value).__name__}(".encode())
            for component in self._get_components(value):
                self.add(component)
            self.digest.update(b")")

    def _get_components(self, value: Any) -> Iterator[object]:
        match value:
            case Path():
                if value.is_file():
                    status = value.stat()
                    yield value.name, _hash_file(value, status.st_size, status.st_mtime_ns)
            case Sample():
                columns = {k: v for k, v in value.columns.items() if k not in MASK_COLUMNS}
                yield value.path, repr((value.label, columns, value.boxes_by_finding))
                yield from map(value.get_mask_path, MASK_COLUMNS)
            case np.memmap() if value.filename and value.ndim and len(value):
                # The directory of a cached array is named after its own fingerprint.
                yield Path(value.filename).parts[-2:], value.shape, np.array(value[[0, -1]])
            case np.ndarray():
                yield value.dtype, value.shape
                is_numeric = not value.dtype.hasobject
                yield hashlib.sha256(value.tobytes()).digest() if is_numeric else value.tolist()
            case Mapping():
                yield from value.items()
            case list() | tuple():
                yield from value
            case set() | frozenset():
                yield from sorted(map(compute_fingerprint, value))
            case Struct():
                yield structs.astuple(value)
            case TrainingConfig():
                yield value.seed, value.checkpoint_path
            case InterpreterPool():
                yield value.checksum
            case Model():
                yield value.encoders, value.network, value.spec.thresholds, value.spec.calibration
            case _:
                yield from self._get_code_components(value)

    def _get_code_components(self, value: Any) -> Iterator[object]:
        match value:
            case CodeType():
                yield value.co_code, value.co_names, value.co_consts
            case MethodType():
                yield value.__func__, value.__self__
            case partial():
                yield value.func, value.args, value.keywords
            case property():
                yield value.fget
            case cached_property():
                yield value.func
            case _ if hasattr(value, "__wrapped__") and not isinstance(value, FunctionType):
                yield value.__wrapped__  # a static method, a class method or a cached function
            case FunctionType() | type() if not self._is_traversed(value.__module__):
                yield value.__module__, value.__qualname__
            case FunctionType():
                yield value.__code__, value.__defaults__, value.__kwdefaults__
                yield from self._get_references(value)
            case type():
                yield value.__bases__
                for name, member in vars(value).items():
                    if name in ("__init__", "__call__") or not name.startswith("__"):
                        yield name, member
            case _ if self._is_traversed(type(value).__module__):
                yield type(value)
                # The attributes of a Keras layer include generated names and traced functions.
                if not hasattr(value, "get_config"):
                    yield getattr(value, "__dict__", None)

    def _get_references(self, function: FunctionType) -> Iterator[object]:
        """Yield the closure's values, and the globals and module attributes that the code names."""
        for cell in function.__closure__ or ():
            try:
                yield cell.cell_contents
            except ValueError:  # the enclosing function has not assigned this variable yet
                yield None
        names = sorted(_find_names(function.__code__))
        for name in names:
            value = function.__globals__.get(name)
            if isinstance(value, ModuleType) and self._is_traversed(value.__name__):
                yield from (vars(value).get(attribute) for attribute in names)
            else:
                yield value

    def _is_traversed(self, module: str | None) -> bool:
        return module in self._extra_modules or f"{module}.".startswith(f"{__package__}.")


def _find_names(code: CodeType) -> set[str]:
    nested = (_find_names(inner) for inner in code.co_consts if isinstance(inner, CodeType))
    return set(code.co_names).union(*nested)


@cache
def _hash_file(path: Path, size: int, modified_ns: int) -> str:
    """`size` and `modified_ns` only invalidate this process's cached digest."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
