"""The lesion head's `appearance` must describe the lesions, and must not change their maps."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covidnet_gui.training.xray.networks import build_lesion_head, compute_lesion_contrast

# isort: split
import tensorflow as tf


@given(seed=st.integers(0, 2**32))
def test_lesion_contrast_ignores_what_the_whole_film_shares(seed):
    rng = np.random.default_rng(seed)
    style, lesion = rng.standard_normal((2, 8), np.float32)
    grid, cam = np.tile(style, (1, 16, 16, 1)), np.full((1, 16, 16, 1), -10, np.float32)
    region = np.s_[0, (row := rng.integers(13)) : row + 4, 4:8]
    grid[region] += lesion
    cam[region] = 10
    expected = lesion * (1 - 4 * 4 / 16**2)
    np.testing.assert_allclose(compute_lesion_contrast(grid, cam)[0], expected, atol=1e-4)


def test_appearance_has_no_gradient_in_the_weights_of_the_maps():
    head = build_lesion_head()
    tokens = np.random.default_rng(0).standard_normal((2, 257, 384), np.float32)
    with tf.GradientTape(persistent=True) as tape:
        outputs = head(tokens)
    appearance_paths, cam_paths = (
        {w.path for w in head.weights if tape.gradient(outputs[name], w) is not None}
        for name in ("appearance", "cams")
    )
    assert len(appearance_paths) == 2 and cam_paths and appearance_paths.isdisjoint(cam_paths)
