"""Cache keys: what invalidates an entry, and what does not."""

from collections import deque

import numpy as np
import pytest
from support.commands import start_python

from covidnet_gui.datasets.sample import Sample
from covidnet_gui.training.cache import compute_cached
from covidnet_gui.training.config import TrainingConfig
from covidnet_gui.training.fingerprint import compute_fingerprint

AUGMENTATION_SOURCE = """
GAIN = 2

def augment(value):
    return value * GAIN

def compute_item(index):
    return {"value": np.array(augment(index) if index else 0)}
"""


def compile_compute_item(source):
    namespace = {"__name__": "augmentation", "np": np}
    exec(source, namespace)
    return namespace["compute_item"]


@pytest.fixture
def config(tmp_path):
    return TrainingConfig("tiny", [], tmp_path, tmp_path)


def test_unchanged_items_are_read_from_the_cache(config):
    computed_indices = deque()  # not part of the fingerprint, unlike a list

    def compute_item(index):
        computed_indices.append(index)
        return {"value": np.array(index)}

    for _ in range(2):
        assert compute_cached(config, "a", range(3), compute_item)["value"].tolist() == [0, 1, 2]
    assert computed_indices.count(2) == 1


@pytest.mark.parametrize("changed_name", ["film.png", "mask.png"])
def test_changed_file_contents_invalidate_the_cache(changed_name, config, tmp_path):
    for name in ("first.png", "film.png", "mask.png"):
        (tmp_path / name).write_text("1")
    samples = [
        Sample(tmp_path / "first.png", "normal", False, {"lungs": str(tmp_path / "first.png")}),
        Sample(tmp_path / "film.png", "normal", False, {"lungs": str(tmp_path / "mask.png")}),
    ]

    def compute_item(sample):
        paths = sample.path, sample.get_mask_path("lungs")
        return {"value": np.array(sum(int(path.read_text()) for path in paths))}

    assert compute_cached(config, "a", samples, compute_item)["value"].tolist() == [2, 2]
    (tmp_path / changed_name).write_text("10")
    assert compute_cached(config, "a", samples, compute_item)["value"].tolist() == [2, 11]


@pytest.mark.parametrize(
    ("old", "new", "expected"), [("GAIN = 2", "GAIN = 3", 15), ("value * ", "value + ", 7)]
)
def test_changed_augmentation_invalidates_the_cache(old, new, expected, config):
    original = compile_compute_item(AUGMENTATION_SOURCE)
    changed = compile_compute_item(AUGMENTATION_SOURCE.replace(old, new))
    assert compute_cached(config, "a", [0, 5], original)["value"].tolist() == [0, 10]
    assert compute_cached(config, "a", [0, 5], changed)["value"].tolist() == [0, expected]


def test_comments_and_line_numbers_do_not_change_the_fingerprint():
    commented = compile_compute_item(f"# A comment.\n\n{AUGMENTATION_SOURCE}")
    original = compile_compute_item(AUGMENTATION_SOURCE)
    assert compute_fingerprint(commented) == compute_fingerprint(original)


def test_the_fingerprint_is_equal_in_another_process():
    code = (
        "from covidnet_gui.training.cache import compute_cached, compute_fingerprint\n"
        "print(compute_fingerprint(compute_cached, {'a', 'b', 'c'}))"
    )
    output, _ = start_python(code).communicate()
    assert output.strip() == compute_fingerprint(compute_cached, {"a", "b", "c"})
