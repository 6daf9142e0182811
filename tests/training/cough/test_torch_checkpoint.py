from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
from support.torch_files import write_legacy_checkpoint, write_zip_checkpoint

from covidnet_gui.common.errors import ModelError
from covidnet_gui.training.cough.torch_checkpoint import read_state_dict

pytestmark = pytest.mark.parametrize(
    "write_checkpoint", [write_zip_checkpoint, write_legacy_checkpoint]
)

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_tensors_keep_their_shape_and_strides(write_checkpoint, tmp_path):
    state = OrderedDict(plain=MATRIX, transposed=MATRIX.T)
    content = {"iteration": 7, "model": state, "sampler": {"indices": np.arange(3)}}
    tensors = read_state_dict(write_checkpoint(tmp_path / "a.pth", content))
    assert tensors.keys() == state.keys()
    for name, expected in state.items():
        np.testing.assert_array_equal(tensors[name], expected)


def test_a_function_named_in_the_file_is_not_called(write_checkpoint, tmp_path):
    class CreatesFile:
        def __reduce__(self):
            return Path.touch, (tmp_path / "created",)

    path = write_checkpoint(tmp_path / "a.pth", {"weight": MATRIX, "extra": CreatesFile()})
    assert read_state_dict(path).keys() == {"weight"}
    assert not (tmp_path / "created").exists()


def test_a_truncated_or_missing_file_is_named(write_checkpoint, tmp_path):
    path = write_checkpoint(tmp_path / "a.pth", {"weight": MATRIX})
    content = path.read_bytes()
    for length in range(0, len(content), 7):
        path.write_bytes(content[:length])
        with pytest.raises(ModelError, match="damaged"):
            read_state_dict(path)
    with pytest.raises(ModelError, match="cannot be read"):
        read_state_dict(tmp_path / "missing.pth")
