"""The bundled models on real recordings, saved and damaged in the ways that users' files are."""

import numpy as np
import pytest
from support.audio_files import encode_audio, synthesize_tone, write_wav
from support.paths import get_shared_path

from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.pipeline import analyze_cough_file
from covidnet_gui.domain.codes.audio import AudioCode
from covidnet_gui.domain.codes.cough import CoughCode


def insert_stray_bytes(content):
    middle = len(content) // 2
    return content[:middle] + np.random.default_rng(0).bytes(200) + content[middle:]


def add_louder_channel(samples, other_channel):
    return encode_audio("wav", np.stack([other_channel, samples * 0.3]))


# By file name: a function from the clean samples to the file's bytes, and the expected cough count.
EDGE_CASES = {
    "padded-end.mp3": (lambda samples: encode_audio("mp3", samples) + bytes(4096), 5),
    "stray-bytes.mp3": (lambda samples: insert_stray_bytes(encode_audio("mp3", samples)), 5),
    "last-frame-short.aac": (lambda samples: encode_audio("aac", samples)[:-20], 5),
    "last-frame-short.flac": (lambda samples: encode_audio("flac", samples)[:-20], 5),
    "two-takes-joined.mp3": (lambda samples: encode_audio("mp3", samples) * 2, 10),
    "mono-then-stereo.mp3": (
        lambda samples: encode_audio("mp3", samples) + encode_audio("mp3", [samples, samples]),
        10,
    ),
    "late-timestamps.webm": (lambda samples: encode_audio("webm", samples, start_seconds=900), 5),
    "hum-on-other-channel.wav": (
        lambda samples: add_louder_channel(samples, synthesize_tone(len(samples))),
        5,
    ),
    "buzz-on-other-channel.wav": (
        lambda samples: add_louder_channel(samples, np.sign(synthesize_tone(len(samples))) * 0.9),
        5,
    ),
    "offset-on-other-channel.wav": (
        lambda samples: add_louder_channel(samples, np.full(len(samples), 0.4)),
        5,
    ),
    "offset-on-same-channel.wav": (lambda samples: encode_audio("wav", samples * 0.1 + 0.5), 5),
    "default-track-second.m4a": (
        lambda samples: encode_audio("m4a", samples * 0, samples, default_index=1),
        5,
    ),
}
DERIVED_ONLY = ("buzz-on-other-channel.wav", "offset-on-same-channel.wav")  # no sample file


@pytest.fixture
def audio_directory():
    return get_shared_path("files/audio")


@pytest.fixture
def cough_samples(audio_directory):
    return load_recording(audio_directory / "cough.wav").samples


@pytest.mark.parametrize("name", EDGE_CASES)
def test_an_edge_case_gives_the_coughs_of_the_clean_file(name, cough_samples, models, tmp_path):
    create_content, expected_count = EDGE_CASES[name]
    (tmp_path / name).write_bytes(create_content(cough_samples))
    assert len(analyze_cough_file(tmp_path / name, models).result.coughs) == expected_count


@pytest.mark.parametrize("name", [name for name in EDGE_CASES if name not in DERIVED_ONLY])
def test_a_sample_edge_case_gives_the_expected_coughs(name, models):
    result = analyze_cough_file(get_shared_path(f"files/edge-cases/{name}"), models).result
    assert len(result.coughs) == EDGE_CASES[name][1]


def test_the_truncated_sample_has_a_note(models):
    result = analyze_cough_file(get_shared_path("files/edge-cases/truncated.wav"), models).result
    assert result.coughs and [note.code for note in result.notes] == [AudioCode.TRUNCATED]


def test_a_truncated_wav_is_analyzed_with_a_note(cough_samples, models, tmp_path):
    path = write_wav(tmp_path / "truncated.wav", cough_samples)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    result = analyze_cough_file(path, models).result
    assert result.coughs and [note.code for note in result.notes] == [AudioCode.TRUNCATED]


def test_every_encoding_gives_the_same_result(audio_directory, models):
    paths = [*audio_directory.glob("cough*"), *audio_directory.glob("toux*")]
    results = [analyze_cough_file(path, models).result for path in paths]
    expected_onsets = [start for start, _ in results[0].coughs]
    assert len(paths) > 10 and len(expected_onsets) == 5
    for result in results:
        onsets = [start for start, _ in result.coughs]
        assert onsets == pytest.approx(expected_onsets, abs=0.15), result.file
        assert result.notes == (), result.file
    assert np.ptp([result.probability for result in results]) < 0.1


def test_other_recordings(audio_directory, models):
    assert analyze_cough_file(audio_directory / "browser-upload.webm", models).result.coughs
    for name, expected_code in {
        "damaged-half.m4a": AudioCode.DAMAGED,
        "no-cough-silence.wav": CoughCode.NOT_HEARD,
        "no-cough-tone.wav": CoughCode.NOT_HEARD,
        "no-cough.amr": CoughCode.NOT_HEARD,
    }.items():
        result = analyze_cough_file(audio_directory / name, models).result
        assert result.rejection_reason.code == expected_code
