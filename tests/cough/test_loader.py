"""Any bytes give a recording or a coded error, and a fault costs only the sound that it holds."""

import itertools
import struct
from concurrent.futures import CancelledError
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support.audio_files import (
    FORMATS,
    SAMPLE_RATE_HZ,
    encode_audio,
    synthesize_bursts,
    write_wav,
)
from support.paths import SELF_TEST_DIRECTORY

from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.common.virtual_paths import MemoryPath
from covidnet_gui.cough import mel
from covidnet_gui.cough.loader import load_recording
from covidnet_gui.cough.segmentation import find_runs
from covidnet_gui.domain.codes.audio import AudioCode

BURSTS = synthesize_bursts()
SILENCE = np.zeros_like(BURSTS)
ENCODED = {suffix: encode_audio(suffix, BURSTS) for suffix in ("mp3", "aac", "flac")}
TONE_NAMES = sorted(path.name for path in SELF_TEST_DIRECTORY.glob("tone*"))


@pytest.fixture(scope="module")
def load_bytes(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "recording"

    def load(content):
        path.write_bytes(content)
        return load_recording(path)

    return load


def count_bursts(samples):
    return len(find_runs(mel.compute_envelope(mel.compute_mel_power(samples)) > -15, max_gap=15))


def get_note_codes(recording):
    return [note.code for note in recording.notes]


def get_error_code(load, argument):
    with pytest.raises(UnreadableError) as error:
        load(argument)
    return error.value.notice.code


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_whole_file_has_no_note(load_bytes, suffix):
    recording = load_bytes(encode_audio(suffix, BURSTS))
    assert recording.duration_seconds == pytest.approx(4, abs=0.1)
    assert (count_bursts(recording.samples), recording.notes) == (5, ())


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("padding", [bytes(4096), b"\xff" * 700, b"TAG" + bytes(125)], ids=len)
def test_padding_after_the_end_is_ignored(load_bytes, suffix, padding):
    recording = load_bytes(encode_audio(suffix, BURSTS) + padding)
    assert (count_bursts(recording.samples), recording.notes) == (5, ())


def test_padding_before_an_mp3_is_ignored(load_bytes):
    content = encode_audio("mp3", BURSTS)
    assert count_bursts(load_bytes(bytes(300) + content[content.index(b"\xff\xfb") :]).samples) == 5


@pytest.mark.parametrize("suffix", ["mp3", "aac", "flac"])
@given(fraction=st.floats(0.3, 0.9), length=st.integers(1, 300), seed=st.integers(0, 99))
@example(fraction=0.3359375, length=1, seed=0)  # in AAC, the next sync word is a false one
def test_stray_bytes_cost_only_nearby_packets(load_bytes, suffix, fraction, length, seed):
    content = ENCODED[suffix]
    offset = int(len(content) * fraction)
    stray_bytes = np.random.default_rng(seed).bytes(length)
    recording = load_bytes(content[:offset] + stray_bytes + content[offset:])
    assert recording.duration_seconds == pytest.approx(4, abs=0.35)


@pytest.mark.parametrize("suffix", ["mp3", "aac", "flac", "ogg", "webm", "wav"])
def test_a_short_last_frame_is_skipped(load_bytes, suffix):
    assert count_bursts(load_bytes(encode_audio(suffix, BURSTS)[:-40]).samples) == 5


@pytest.mark.parametrize("suffix", ["mp3", "aac", "ogg", "flac", "wav", "webm"])
@pytest.mark.parametrize(
    ("second_take", "sample_rate_hz"),
    [(BURSTS, 48_000), (np.stack([BURSTS, BURSTS]), 48_000), (BURSTS, 24_000)],
    ids=["same format", "stereo", "other rate"],
)
def test_joined_takes_are_both_read(load_bytes, suffix, second_take, sample_rate_hz):
    second_file = encode_audio(suffix, second_take, sample_rate_hz=sample_rate_hz)
    recording = load_bytes(encode_audio(suffix, BURSTS) + second_file)
    assert recording.duration_seconds == pytest.approx(8, abs=0.3)
    assert {count_bursts(channel) for channel in recording.channels} == {10}
    assert recording.notes == ()


@pytest.mark.parametrize("suffix", ["webm", "mka", "ogg", "m4a"])
def test_a_late_start_is_not_counted_as_duration(load_bytes, suffix):
    recording = load_bytes(encode_audio(suffix, BURSTS, start_seconds=900))
    assert (count_bursts(recording.samples), recording.notes) == (5, ())


@pytest.mark.parametrize("suffix", ["m4a", "mka", "webm"])
def test_the_default_track_is_read(load_bytes, suffix):
    other_track = synthesize_bursts([1]) * 2
    recording = load_bytes(encode_audio(suffix, other_track, BURSTS, default_index=1))
    assert [count_bursts(channel) for channel in recording.channels] == [5]


def test_with_no_default_track_each_track_is_a_channel(load_bytes):
    recording = load_bytes(encode_audio("mka", SILENCE[:8000], BURSTS))
    assert len(recording.channels) == 2 and count_bursts(recording.samples) == 5


# A raw AAC stream states no length, and an M4A keeps its index at the end.
@pytest.mark.parametrize("suffix", sorted(FORMATS.keys() - {"aac", "m4a"}))
def test_a_truncated_file_is_read_with_a_note(load_bytes, suffix):
    content = encode_audio(suffix, BURSTS)
    recording = load_bytes(content[: len(content) * 2 // 3])
    assert 1 < recording.duration_seconds < 3.5
    assert get_note_codes(recording) == [AudioCode.TRUNCATED]


def test_an_m4a_that_lost_its_index_is_damaged(load_bytes):
    content = encode_audio("m4a", BURSTS)
    assert get_error_code(load_bytes, content[: len(content) // 2]) == AudioCode.DAMAGED


@pytest.mark.parametrize("size", [0, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_streamed_wav_is_not_called_truncated(load_bytes, tmp_path, size):
    content = bytearray(write_wav(tmp_path / "a.wav", BURSTS).read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", size)
    recording = load_bytes(content)
    assert (recording.duration_seconds, recording.notes) == (4, ())


def test_a_long_damaged_stretch_has_a_note(load_bytes):
    content = bytearray(encode_audio("m4a", BURSTS))
    start, length = len(content) // 3, len(content) // 5
    content[start : start + length] = bytes(length)
    assert get_note_codes(load_bytes(content)) == [AudioCode.PARTLY_DAMAGED]


def test_a_nan_sample_costs_only_itself(load_bytes):
    samples = BURSTS.copy()
    samples[[100, 30_000]] = np.nan, np.inf
    fields = 16, 3, 1, SAMPLE_RATE_HZ, 4 * SAMPLE_RATE_HZ, 4, 32, b"data", samples.nbytes
    header = b"RIFF\0\0\0\0WAVEfmt " + struct.pack("<IHHIIHH4sI", *fields)
    expected = np.nan_to_num(samples, posinf=0)
    np.testing.assert_array_equal(load_bytes(header + samples.tobytes()).samples, expected)


def test_a_tag_in_a_legacy_encoding_is_ignored(load_bytes):
    content = encode_audio("wav", BURSTS).replace(b"Lavf", b"\xe9\xe8\xff\xe0")
    assert count_bursts(load_bytes(content).samples) == 5


def test_clipping_and_offset_are_handled_for_each_channel(tmp_path):
    channels = [(BURSTS * 100).clip(-0.5, 0.5), BURSTS + 0.4, *[SILENCE] * 6]
    recording = load_recording(write_wav(tmp_path / "a.wav", channels))
    assert recording.clipped_channels == {0}
    np.testing.assert_allclose(recording.channels[1], BURSTS, atol=1e-3)


def test_each_cause_is_named(load_bytes, tmp_path):
    assert get_error_code(load_bytes, b"#EXTM3U\nnotes") == AudioCode.UNKNOWN_FORMAT
    assert get_error_code(load_recording, SELF_TEST_DIRECTORY / "ramp.png") == AudioCode.IS_IMAGE
    for samples, sample_rate_hz, expected_code in (
        (np.zeros(0), SAMPLE_RATE_HZ, AudioCode.NO_SOUND),
        (np.zeros(601_000), 1000, AudioCode.TOO_LONG),
        (np.zeros((9, 100)), SAMPLE_RATE_HZ, AudioCode.TOO_MANY_CHANNELS),
    ):
        path = write_wav(tmp_path / "a.wav", samples, sample_rate_hz)
        assert get_error_code(load_recording, path) == expected_code
    content = bytearray(encode_audio("wav", BURSTS))
    content[20:22] = struct.pack("<H", 0x1234)
    assert get_error_code(load_bytes, content) == AudioCode.UNSUPPORTED_CODEC
    for path, cause in ((tmp_path / "missing", "not found"), (tmp_path, "folder")):
        with pytest.raises(UnreadableError, match=cause):
            load_recording(path)


def test_a_recording_in_memory_is_read():
    assert count_bursts(load_recording(MemoryPath("a.mp3", ENCODED["mp3"])).samples) == 5


def test_decoding_stops_when_cancelled(tmp_path):
    call_counter = itertools.count()
    with pytest.raises(CancelledError):
        load_recording(write_wav(tmp_path / "a.wav", BURSTS), lambda: next(call_counter) == 2)
    assert next(call_counter) == 3


@pytest.mark.parametrize("name", TONE_NAMES)
@given(
    edits=st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=6),
    kept_fraction=st.sampled_from([1, 1, 0.9, 0.4]),
)
def test_a_corrupt_file_is_read_or_rejected(load_bytes, name, edits, kept_fraction):
    content = bytearray((SELF_TEST_DIRECTORY / name).read_bytes())
    for position, value in edits:
        content[int(position * len(content))] = value
    with suppress(UnreadableError):
        samples = load_bytes(content[: int(len(content) * kept_fraction)]).samples
        assert len(samples) and np.isfinite(samples).all()
