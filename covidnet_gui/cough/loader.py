"""Decodes any supported audio file to a `Recording`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from covidnet_gui.common import file_types, limits
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.cough.cancellation import CancellationCheck, never_cancel, raise_if_cancelled
from covidnet_gui.cough.recording import Recording
from covidnet_gui.cough.track_decoder import (
    MAX_DURATION_SECONDS,
    TrackDecoder,
    get_packet_seconds,
    validate_duration,
)
from covidnet_gui.cough.truncation import is_file_truncated
from covidnet_gui.domain.codes.audio import AudioCode
from covidnet_gui.domain.notice import Notice

MAX_TRACK_COUNT = 2
MAX_TAKE_COUNT = 100  # files joined end to end
_TAKE_SIGNATURE = re.compile(rb"RIFF....WAVEfmt |OggS\x00\x02\x00{8}", re.DOTALL)
_TAKE_SEARCH_BYTES = 1 << 18  # more than the largest packet and the tags after it
_MAX_DEMUX_ERROR_COUNT = 100
# A shorter loss cannot hold a cough, and is within the error of a codec's padding.
_MIN_REPORTED_LOSS_SECONDS = 0.25


def load_recording(path: Path, should_cancel: CancellationCheck = never_cancel) -> Recording:
    """Raises `UnreadableError`, or `CancelledError` once `should_cancel` returns True."""
    limits.validate_file(path)
    has_audio_signature = file_types.is_audio(path)
    if not has_audio_signature and file_types.is_image(path):
        raise UnreadableError(Notice(AudioCode.IS_IMAGE))
    try:
        with path.open("rb") as file:
            return _read_file(file, should_cancel)
    except (av.FFmpegError, ValueError, OSError) as error:
        # A file with no signature is still probed: an MP3 may start with padding or mid-frame.
        code = AudioCode.DAMAGED if has_audio_signature else AudioCode.UNKNOWN_FORMAT
        raise UnreadableError(Notice(code)) from error


def _read_file(file: IO[bytes], should_cancel: CancellationCheck) -> Recording:
    is_truncated = is_file_truncated(file)
    _validate_packet_durations(file, should_cancel)
    decoders: dict[int, TrackDecoder] = defaultdict(TrackDecoder)  # by position in the selection
    offset = 0
    for _ in range(MAX_TAKE_COUNT):
        with _open_container(file, offset) as container:
            last_packet_offset, missing_seconds = _decode_take(container, decoders, should_cancel)
        is_truncated |= missing_seconds > _MIN_REPORTED_LOSS_SECONDS
        next_offset = _find_next_take(file, max(offset, last_packet_offset) + 1)
        if next_offset is None:
            return _build_recording(list(decoders.values()), is_truncated)
        offset = next_offset
    return _build_recording(list(decoders.values()), is_truncated=True)


def _validate_packet_durations(file: IO[bytes], should_cancel: CancellationCheck) -> None:
    """Reject a long recording without decoding it.

    The stated duration may be absent, estimated from the bit rate, or include a late start, so it
    is never the reason for a rejection.
    """
    with _open_container(file, 0) as container:
        if container.duration and container.duration <= MAX_DURATION_SECONDS * av.time_base:
            return
        duration_seconds = 0.0
        for packet in _demux_packets(container, _select_tracks(container)[:1], should_cancel):
            duration_seconds += get_packet_seconds(packet)
            validate_duration(duration_seconds)


def _open_container(file: IO[bytes], offset: int) -> InputContainer:
    file.seek(0)
    options = {
        "format_whitelist": ",".join(file_types.AUDIO_DEMUXERS),
        "skip_initial_bytes": str(offset),
    }
    return av.open(file, "r", options=options)


def _find_next_take(file: IO[bytes], offset: int) -> int | None:
    """Find the header of an appended file at which FFmpeg's demuxer has stopped."""
    file.seek(offset)
    match = _TAKE_SIGNATURE.search(file.read(_TAKE_SEARCH_BYTES))
    return offset + match.start() if match else None


def _select_tracks(container: InputContainer) -> list[av.AudioStream]:
    """Return the default track or, if the file does not name exactly one, the first candidates."""
    if not container.streams.audio:
        raise UnreadableError(Notice(AudioCode.NO_SOUND))
    tracks = [track for track in container.streams.audio if track.codec_context]
    if not tracks:
        raise UnreadableError(Notice(AudioCode.UNSUPPORTED_CODEC))
    default_tracks = [track for track in tracks if track.disposition & Disposition.default]
    return (default_tracks or tracks)[:MAX_TRACK_COUNT]


def _demux_packets(
    container: InputContainer, tracks: list[av.AudioStream], should_cancel: CancellationCheck
) -> Iterator[av.Packet[av.AudioStream]]:
    """Resume after invalid data, since most demuxers can find the next packet."""
    for _ in range(_MAX_DEMUX_ERROR_COUNT):
        try:
            for packet in container.demux(tuple(tracks)):
                raise_if_cancelled(should_cancel)
                yield packet
        except av.FFmpegError:
            continue
        return


def _decode_take(
    container: InputContainer, decoders: dict[int, TrackDecoder], should_cancel: CancellationCheck
) -> tuple[int, float]:
    """Return the byte offset of the last packet, and the stated seconds that no packet covers."""
    tracks = _select_tracks(container)
    track_indices = [track.index for track in tracks]
    last_packet_offset, end_seconds, total_seconds = 0, 0.0, 0.0
    for packet in _demux_packets(container, tracks, should_cancel):
        decoders[track_indices.index(packet.stream_index)].decode_packet(packet)
        last_packet_offset = max(last_packet_offset, packet.pos or 0)
        total_seconds += get_packet_seconds(packet)
        if packet.pts is not None and packet.time_base:
            end_seconds = float(packet.pts * packet.time_base) + get_packet_seconds(packet)
    # Timestamps include pauses and a late start, but they restart in a joined file.
    covered_seconds = max(end_seconds, total_seconds / len(tracks))
    return last_packet_offset, _get_stated_seconds(container, tracks[0]) - covered_seconds


def _build_recording(decoders: list[TrackDecoder], is_truncated: bool) -> Recording:
    tracks = [track for decoder in decoders if (track := decoder.finish_track())]
    if not tracks and not is_truncated and not any(decoder.error_count for decoder in decoders):
        raise UnreadableError(Notice(AudioCode.NO_SOUND))
    decoded_seconds = sum(decoder.duration_seconds for decoder in decoders)
    skipped_seconds = sum(decoder.skipped_seconds for decoder in decoders)
    if not tracks or skipped_seconds > decoded_seconds:
        raise ValueError(f"Decoded {decoded_seconds} s, and skipped {skipped_seconds} s.")
    notes = []
    if is_truncated:
        notes.append(Notice(AudioCode.TRUNCATED))
    if skipped_seconds > _MIN_REPORTED_LOSS_SECONDS:
        notes.append(Notice(AudioCode.PARTLY_DAMAGED))
    sample_count = max(track.channels.shape[1] for track in tracks)
    padded_tracks = [
        np.pad(track.channels, ((0, 0), (0, sample_count - track.channels.shape[1])))
        for track in tracks
    ]
    clipped_channels = np.flatnonzero(np.concatenate([track.is_clipped for track in tracks]))
    return Recording(np.vstack(padded_tracks), frozenset(clipped_channels.tolist()), tuple(notes))


def _get_stated_seconds(container: InputContainer, track: av.AudioStream) -> float:
    """Return the duration in the header, or 0 if the header states none for `track`."""
    if container.duration_estimation_method == "bitrate":
        return 0.0
    if track.duration:
        return float(track.duration * track.time_base)
    # The container's duration may be that of a longer video stream.
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0
