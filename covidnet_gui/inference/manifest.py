"""`models.json`: the role, outputs and thresholds of each model in a directory."""

import hashlib
import json
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from covidnet_gui.common.errors import ModelError
from covidnet_gui.messages.translation import _

MANIFEST_NAME = "models.json"
MANIFEST_FORMAT = 2


class FindingSpec(Struct, frozen=True):
    """A named finding of the `film` role."""

    channel: int = field(name="channel")  # its index in the outputs `logits` and `cams`
    calibration: tuple[float, float] = field(name="calibration")  # scale and offset of its logit
    threshold: float = field(name="threshold")  # the lowest score at which it is present


class ModelSpec(Struct, frozen=True):
    """One role: the input passes through the `encoders`, then through `network`."""

    preset: str = field(name="preset")
    network: str = field(name="network")
    preprocessing: str = field(name="view")
    outputs: list[str] = field(name="gives")
    classes: list[str] = field(name="classes")
    encoders: list[str] = field(name="encoders", default_factory=list)
    thresholds: dict[str, float | int] = field(name="thresholds", default_factory=dict)
    # For each output: a scale, then its offsets.
    calibration: dict[str, list[float]] = field(name="calibration", default_factory=dict)
    reliability: dict[str, Any] = field(name="reliability", default_factory=dict)
    # The number of training samples, by source.
    sample_counts: dict[str, int] = field(name="data", default_factory=dict)
    # Format 1 has no such key. UNSET is not serialized, which keeps its version hashes unchanged.
    findings: dict[str, FindingSpec] | UnsetType = field(name="findings", default=UNSET)


class ModelManifest(Struct):
    roles: dict[str, ModelSpec] = field(name="roles", default_factory=dict)
    checksums: dict[str, str] = field(name="checksums", default_factory=dict)

    @property
    def version(self) -> str:
        """A hash that changes whenever weights or thresholds do."""
        content = json.dumps(msgspec.to_builtins(self), sort_keys=True)
        return compute_checksum(content.encode())[:10]

    @classmethod
    def read(cls, model_directory: Path) -> Self:
        path = model_directory / MANIFEST_NAME
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > MANIFEST_FORMAT:
                message = _("The models in {directory} need a newer COVIDNet.")
                raise ModelError(message.format(directory=model_directory))
            return msgspec.convert(document, cls)
        except OSError as error:
            message = _("{directory} holds no models: {name} is missing.")
            raise ModelError(message.format(directory=model_directory, name=path.name)) from error
        except (ValueError, KeyError, TypeError) as error:
            message = _("The description of the models, {path}, is damaged.")
            raise ModelError(message.format(path=path)) from error

    def write(self, model_directory: Path) -> None:
        document = {"format": MANIFEST_FORMAT, "version": self.version, **msgspec.to_builtins(self)}
        content = json.dumps(document, indent=1) + "\n"
        (model_directory / MANIFEST_NAME).write_text(content, encoding="utf-8")


def compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
