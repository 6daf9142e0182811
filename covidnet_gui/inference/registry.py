"""The models in use: those of the user's directory, and the bundled ones for other roles."""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from msgspec import structs

from covidnet_gui.common import resources
from covidnet_gui.common.errors import ModelError
from covidnet_gui.domain.arrays import Array
from covidnet_gui.inference.interpreter_pool import InterpreterPool
from covidnet_gui.inference.manifest import ModelManifest, ModelSpec
from covidnet_gui.inference.profile import Profile
from covidnet_gui.messages.translation import _

FILM_ROLE = "film"
AUDIO_ROLES = ("listener", "cough")


@dataclass(frozen=True)
class Model:
    spec: ModelSpec
    network: InterpreterPool
    encoders: tuple[InterpreterPool, ...]

    def encode(self, inputs: Array) -> Array:
        for encoder in self.encoders:
            inputs = encoder(inputs)["tokens"]
        return inputs

    def __call__(self, inputs: Array) -> dict[str, Array]:
        return self.network(self.encode(inputs))


class ModelRegistry:
    """`thread_count` threads share each inference. For many files, use one thread per file."""

    def __init__(
        self,
        model_directory: Path | None = None,
        thread_count: int = 1,
        profile_path: Path | None = None,
    ) -> None:
        self._thread_count = thread_count
        self._pools_by_checksum: dict[str, InterpreterPool] = {}
        self._models: dict[str, Model] = {}
        bundled = self._add_directory(resources.MODEL_DIRECTORY)
        self.version = bundled.version
        if model_directory:
            custom = self._add_directory(model_directory)
            self.version = custom.version
            if bundled_roles := sorted(bundled.roles.keys() - custom.roles.keys()):
                self.version += f" with bundled {bundled.version} for {', '.join(bundled_roles)}"
        self.default_thresholds = self[FILM_ROLE].spec.thresholds
        self.profile_id: str | None = None
        if profile_path:
            self._apply_profile(self._read_profile(profile_path))

    def __getitem__(self, role: str) -> Model:
        if role not in self._models:
            message = _("There is no {role} model. Install COVIDNet again.")
            raise ModelError(message.format(role=role))
        return self._models[role]

    def __contains__(self, role: str) -> bool:
        return role in self._models

    def with_profile(self, profile: Profile) -> Self:
        """Return a registry with the thresholds of `profile`. It shares the interpreters."""
        registry = copy(self)
        registry._apply_profile(profile)
        return registry

    def load(self) -> None:
        """Load every model now, so that the first analysis does not wait for it."""
        with ThreadPoolExecutor(self._thread_count) as executor:
            list(executor.map(InterpreterPool.load, self._list_pools(self._models)))

    def prefetch(self, *, is_audio: bool) -> None:
        """Start to read and verify the X-ray or the cough models in a background thread.

        Call it before importing the pipeline, so that checksums and imports run in parallel.
        """

        def read_files(pools: list[InterpreterPool]) -> None:
            with suppress(ModelError):  # raised again in the thread that runs the model
                for pool in pools:
                    pool.read_content()

        roles = [role for role in self._models if (role in AUDIO_ROLES) == is_audio]
        threading.Thread(target=read_files, args=[self._list_pools(roles)], daemon=True).start()

    def _list_pools(self, roles: Iterable[str]) -> list[InterpreterPool]:
        models = [self._models[role] for role in roles]
        pools = (pool for model in models for pool in (*model.encoders, model.network))
        return list(dict.fromkeys(pools))

    def _add_directory(self, model_directory: Path) -> ModelManifest:
        manifest = ModelManifest.read(model_directory)

        def get_pool(network_name: str) -> InterpreterPool:
            file_name = f"{network_name}.tflite"
            checksum = manifest.checksums.get(file_name, "")
            pool = InterpreterPool(model_directory / file_name, checksum, self._thread_count)
            # Keyed by content, so that roles with the same encoder share its interpreters.
            return self._pools_by_checksum.setdefault(checksum, pool)

        for role, spec in manifest.roles.items():
            encoders = tuple(map(get_pool, spec.encoders))
            self._models[role] = Model(spec, get_pool(spec.network), encoders)
        return manifest

    def _read_profile(self, profile_path: Path) -> Profile:
        profile = Profile.read(profile_path)
        if profile.model_version != self.version:
            message = _(
                "The profile {path} was made for models {expected}, but the models in use are "
                "{actual}. Calibrate again with these models."
            )
            raise ModelError(
                message.format(
                    path=profile_path, expected=profile.model_version, actual=self.version
                )
            )
        return profile

    def _apply_profile(self, profile: Profile) -> None:
        model = self[FILM_ROLE]
        spec = structs.replace(model.spec, thresholds=model.spec.thresholds | profile.thresholds)
        self._models = self._models | {FILM_ROLE: replace(model, spec=spec)}
        self.profile_id = profile.id
