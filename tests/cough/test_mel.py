import librosa
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from covidnet_gui.cough import mel


def test_mel_power_matches_librosa():
    samples = np.random.default_rng(0).normal(size=400_123).astype(np.float32)
    expected = librosa.feature.melspectrogram(
        y=samples, sr=16_000, n_fft=400, hop_length=160, n_mels=80
    )
    np.testing.assert_allclose(mel.compute_mel_power(samples), expected.T, rtol=2e-3)


@given(gain=st.floats(1e-3, 1e3))
def test_a_normalized_window_is_invariant_to_gain(gain):
    power = np.random.default_rng(0).random((400, 80)) ** 8
    np.testing.assert_allclose(
        mel.normalize_window(power * gain), mel.normalize_window(power), atol=1e-5
    )


def test_a_short_recording_is_looped_or_padded():
    assert mel.extract_looped_window(np.ones((70, 80)), 0).sum() == 400 * 80
    assert mel.extract_padded_window(np.ones((70, 80)), 0).sum() == 70 * 80
