"""Loading models and profiles."""

import json
import os
import shutil
import subprocess
import threading

import pytest
from support.commands import start_python

from covidnet_gui.common import resources
from covidnet_gui.common.errors import ModelError
from covidnet_gui.inference import litert_log
from covidnet_gui.inference.manifest import MANIFEST_NAME
from covidnet_gui.inference.profile import Profile
from covidnet_gui.inference.registry import ModelRegistry


@pytest.fixture
def profile_path(models, tmp_path):
    Profile(models.version, 0.125, 0.875).write(tmp_path / "profile.json")
    return tmp_path / "profile.json"


def test_a_profile_overrides_only_its_thresholds(models, profile_path):
    registry = ModelRegistry(profile_path=profile_path)
    expected = models["film"].spec.thresholds | {"normal": 0.125, "abnormal": 0.875}
    assert registry["film"].spec.thresholds == expected
    assert (registry.version, registry.default_thresholds) == (
        models.version,
        models.default_thresholds,
    )
    assert registry.profile_id == json.loads(profile_path.read_text())["id"]


def test_with_profile_leaves_the_original_registry_unchanged(models, profile_path):
    registry = models.with_profile(Profile.read(profile_path))
    assert registry["film"].spec.thresholds["normal"] == 0.125
    assert (models.profile_id, models["film"].spec.thresholds) == (None, models.default_thresholds)


def test_the_profile_id_depends_on_the_thresholds():
    assert Profile("a", 0.1, 0.9).id != Profile("a", 0.2, 0.9).id


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"models": "0123456789"}, "made for models 0123456789"),
        ({"format": 2}, "needs a newer COVIDNet"),
        ({"normal_below": 0.9}, "damaged"),  # above `flagged_from`
        ({"flagged_from": 1.5}, "damaged"),
        ({"normal_below": float("nan")}, "damaged"),
    ],
)
def test_an_invalid_profile_is_refused_with_the_cause(change, cause, profile_path):
    profile_path.write_text(json.dumps(json.loads(profile_path.read_text()) | change))
    with pytest.raises(ModelError, match=cause):
        ModelRegistry(profile_path=profile_path)


def test_a_missing_profile_is_refused(tmp_path):
    with pytest.raises(ModelError, match="cannot be opened"):
        ModelRegistry(profile_path=tmp_path / "missing.json")


def test_a_damaged_model_is_reported_after_a_prefetch(tmp_path, monkeypatch):
    shutil.copy(resources.MODEL_DIRECTORY / MANIFEST_NAME, tmp_path)
    for path in resources.MODEL_DIRECTORY.glob("*.tflite"):
        (tmp_path / path.name).write_bytes(b"damaged")
    monkeypatch.setattr(resources, "MODEL_DIRECTORY", tmp_path)
    registry = ModelRegistry(thread_count=2)
    registry.prefetch(is_audio=False)
    with pytest.raises(ModelError, match=r"is damaged\. Install COVIDNet again"):
        registry.load()


def test_the_registry_imports_no_numpy_and_loads_silently():
    code = (
        "from covidnet_gui.inference.registry import ModelRegistry\n"
        "registry = ModelRegistry(thread_count=2)\n"
        "print('numpy' in sys.modules)\n"
        "registry.load()"
    )
    assert start_python(code, stderr=subprocess.PIPE).communicate() == ("False\n", "")


def test_other_native_output_passes_the_filter(capfd, monkeypatch):
    monkeypatch.setattr(litert_log, "_notice_seen", threading.Event())
    with litert_log.suppress_delegate_notice():
        os.write(2, litert_log.DELEGATE_NOTICE + b"\nERROR: failed to prepare\n")
    os.write(2, b"later\n")
    assert capfd.readouterr().err == "ERROR: failed to prepare\nlater\n"
