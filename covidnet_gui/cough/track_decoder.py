"""Decodes the packets of one audio track to float channels at `SAMPLE_RATE_HZ`."""

from contextlib import suppress
from dataclasses import dataclass

import av
import numpy as np

from covidnet_gui.common import limits
from covidnet_gui.common.errors import UnreadableError
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.codes.audio import AudioCode
from covidnet_gui.domain.notice import Notice

MAX_CHANNEL_COUNT = 8
MAX_DURATION_SECONDS = limits.MAX_RECORDING_MINUTES * 60 + 0.5  # codecs pad the end
_MAX_CLIPPED_FRACTION = 0.3
_MAX_AMPLITUDE = 2**31  # some programs write float samples on the scale of 32-bit integers
_BLOCK_SAMPLES = 1 << 16
_ADTS_SYNC_WORDS = (b"\xff\xf0", b"\xff\xf1", b"\xff\xf8", b"\xff\xf9")


@dataclass(frozen=True, eq=False)
class DecodedTrack:
    channels: Array  # (channels, samples)
    is_clipped: Array  # (channels,)


class TrackDecoder:
    """An invalid packet is skipped, and the sample format may change between packets."""

    def __init__(self) -> None:
        self.duration_seconds = 0.0
        self.error_count = 0
        self.skipped_seconds = 0.0  # of invalid packets that a valid packet follows
        self._pending_skipped_seconds = 0.0
        self._last_header = b""  # the first bytes of the last valid packet
        self._frame_format: tuple[str, str, int] | None = None
        self._resamplers: tuple[av.AudioResampler, av.AudioResampler] | None = None
        self._blocks: list[Array] = []
        self._level_counts: list[Array] = []

    def decode_packet(self, packet: av.Packet[av.AudioStream]) -> None:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            self.error_count += 1
            self._pending_skipped_seconds += get_packet_seconds(packet)
            frames = self._recover_adts_frames(packet)
        else:
            self._last_header = bytes(memoryview(packet)[:3]) if packet.size else b""
        for frame in frames:
            self._append_frame(frame)
        if frames and packet.size:
            self.skipped_seconds += self._pending_skipped_seconds
            self._pending_skipped_seconds = 0.0

    def finish_track(self) -> DecodedTrack | None:
        """Return None if no packet gave any samples."""
        self._flush_resamplers()
        if not self._blocks:
            return None
        # Where a mono take is joined to a stereo one, the mono take fills both channels.
        indices = np.arange(max(map(len, self._blocks)))
        channels = np.hstack([block[indices % len(block)] for block in self._blocks])
        counts = np.stack([block[indices % len(block)] for block in self._level_counts], axis=1)
        for channel in channels:
            _remove_dc_offset(channel)
        return DecodedTrack(channels, np.array(list(map(_is_clipped, counts))))

    def _recover_adts_frames(self, packet: av.Packet[av.AudioStream]) -> list[av.AudioFrame]:
        """After a false sync word in raw AAC, FFmpeg joins up to 8 KiB of frames in one packet."""
        frames: list[av.AudioFrame] = []
        if packet.stream and self._last_header.startswith(_ADTS_SYNC_WORDS):
            for payload in bytes(packet).split(self._last_header)[1:]:
                with suppress(av.FFmpegError):
                    frames += packet.stream.decode(av.Packet(self._last_header + payload))
        return frames

    def _append_frame(self, frame: av.AudioFrame) -> None:
        if frame.layout.nb_channels > MAX_CHANNEL_COUNT:
            raise UnreadableError(Notice(AudioCode.TOO_MANY_CHANNELS, {"count": MAX_CHANNEL_COUNT}))
        self.duration_seconds += frame.samples / frame.sample_rate
        validate_duration(self.duration_seconds)
        frame_format = frame.format.name, frame.layout.name, frame.sample_rate
        if frame_format != self._frame_format:
            self._flush_resamplers()
            self._frame_format = frame_format
            self._resamplers = (
                av.AudioResampler("fltp", frame_size=_BLOCK_SAMPLES),
                av.AudioResampler("fltp", rate=SAMPLE_RATE_HZ),
            )
        frame.pts = None
        self._resample_frame(frame)

    def _flush_resamplers(self) -> None:
        self._resample_frame(None)
        self._resamplers = None

    def _resample_frame(self, frame: av.AudioFrame | None) -> None:
        """Measure clipping at the source rate, then resample. None flushes both stages."""
        if not self._resamplers:
            return
        format_converter, rate_converter = self._resamplers
        resampled = []
        for block in format_converter.resample(frame):
            self._level_counts.append(_count_levels(_read_samples(block)))
            resampled += rate_converter.resample(block)
        if frame is None:
            resampled += rate_converter.resample(None)
        self._blocks += map(_read_samples, resampled)


def get_packet_seconds(packet: av.Packet[av.AudioStream]) -> float:
    return float(packet.duration * packet.time_base) if packet.duration and packet.time_base else 0


def validate_duration(duration_seconds: float) -> None:
    if duration_seconds > MAX_DURATION_SECONDS:
        raise UnreadableError(Notice(AudioCode.TOO_LONG, {"minutes": limits.MAX_RECORDING_MINUTES}))


def _read_samples(frame: av.AudioFrame) -> Array:
    """Return (channels, samples), with 0 for each NaN, infinite or out-of-range value."""
    samples = frame.to_ndarray()
    return np.where(np.abs(samples) <= _MAX_AMPLITUDE, samples, np.float32(0))


def _count_levels(block: Array) -> Array:
    """For each channel: its peak, the samples at that peak, and the samples within 20 dB of it."""
    # Measured from the middle of the range, so that a DC offset does not look like clipping.
    centers = (block.min(axis=1, keepdims=True) + block.max(axis=1, keepdims=True)) / 2
    amplitudes = np.abs(block - centers)
    peaks = amplitudes.max(axis=1, keepdims=True)
    at_peak, loud = amplitudes >= 0.99 * peaks, amplitudes > 0.1 * peaks
    return np.stack([peaks[:, 0], at_peak.sum(axis=1), loud.sum(axis=1)], axis=1)


def _is_clipped(level_counts: Array) -> bool:
    """Compare with the channel's own peak, so that attenuation does not hide clipping."""
    peaks = level_counts[:, 0]
    _, at_peak_count, loud_count = level_counts[peaks >= 0.99 * peaks.max()].sum(axis=0)
    return bool(loud_count and at_peak_count / loud_count > _MAX_CLIPPED_FRACTION)


def _remove_dc_offset(channel: Array) -> None:
    """Subtract a significant offset in place: zero-padding would turn it into a click."""
    offset = channel.mean(dtype=np.float64)
    if abs(offset) > 0.5 * channel.std():
        channel -= offset
