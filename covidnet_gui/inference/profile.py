"""A calibration profile: a clinic's own thresholds for one version of the models."""

import json
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import Meta, Struct, field

from covidnet_gui.common.errors import ModelError, describe_os_error
from covidnet_gui.common.paths import get_data_directory
from covidnet_gui.inference.manifest import compute_checksum
from covidnet_gui.messages.translation import _

PROFILE_FORMAT = 1
APPLIED_PROFILE_NAME = "profile.json"

type Probability = Annotated[float, Meta(ge=0, le=1)]


class MeasuredRate(Struct, frozen=True):
    """A proportion on the calibration films, with its 95% interval."""

    value: float = field(name="value")
    low: float = field(name="low")
    high: float = field(name="high")
    counts: str = field(name="counts")


class Profile(Struct, frozen=True):
    """Both thresholds apply to the score `1 - probabilities["normal"]`."""

    model_version: str = field(name="models")
    normal_threshold: Probability = field(name="normal_below")
    abnormal_threshold: Probability = field(name="flagged_from")
    target_sensitivity: float | None = field(name="target_sensitivity", default=None)
    sensitivity: MeasuredRate | None = field(name="sensitivity", default=None)
    specificity: MeasuredRate | None = field(name="specificity", default=None)

    def __post_init__(self) -> None:
        if self.normal_threshold > self.abnormal_threshold:
            raise ValueError(
                f"`normal_threshold` ({self.normal_threshold}) must not exceed "
                f"`abnormal_threshold` ({self.abnormal_threshold})."
            )

    @property
    def thresholds(self) -> dict[str, float]:
        """The keys of the film role's `thresholds` that this profile overrides."""
        return {"normal": self.normal_threshold, "abnormal": self.abnormal_threshold}

    @property
    def id(self) -> str:
        """A hash of the fields that affect results, so an edited threshold changes it."""
        return compute_checksum(json.dumps([self.model_version, self.thresholds]).encode())[:10]

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            document = json.loads(path.read_bytes())
            if document["format"] > PROFILE_FORMAT:
                raise ModelError(_("The profile {path} needs a newer COVIDNet.").format(path=path))
            return msgspec.convert(document, cls)
        except OSError as error:
            message = _("The profile {path} cannot be opened: {reason}.")
            raise ModelError(message.format(path=path, reason=describe_os_error(error))) from error
        except (ValueError, KeyError, TypeError) as error:
            message = _("{path} is not a calibration profile, or it is damaged.")
            raise ModelError(message.format(path=path)) from error

    def write(self, path: Path) -> None:
        from covidnet_gui.common.atomic_write import open_atomic

        document = {"format": PROFILE_FORMAT, "id": self.id, **msgspec.to_builtins(self)}
        with open_atomic(path) as temporary_path:
            temporary_path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def get_active_profile_path() -> Path | None:
    """Return the path of the profile that the user applied in the window, if there is one."""
    path = get_data_directory() / APPLIED_PROFILE_NAME
    return path if path.is_file() else None


def save_applied_profile(profile: Profile | None) -> Path | None:
    """Save `profile` for later launches of the window, or remove the saved one if it is None."""
    path = get_data_directory() / APPLIED_PROFILE_NAME
    try:
        if profile:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            profile.write(path)
        else:
            path.unlink(missing_ok=True)
    except OSError as error:
        message = _("The profile could not be changed: {reason}.")
        raise ModelError(message.format(reason=describe_os_error(error))) from error
    return get_active_profile_path()
