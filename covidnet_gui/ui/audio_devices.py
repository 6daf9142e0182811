"""Playback and recording. Imported on first use, since QtMultimedia needs more system libraries."""

import wave
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QIODevice, QObject, QTimer, Signal
from PySide6.QtMultimedia import QAudioFormat, QAudioSink, QAudioSource, QMediaDevices, QtAudio

from covidnet_gui.common.errors import CovidnetError
from covidnet_gui.cough.recording import SAMPLE_RATE_HZ
from covidnet_gui.domain.arrays import Array
from covidnet_gui.messages.translation import N_, _

MAX_RECORDING_SECONDS = 30
BYTES_PER_SECOND = 2 * SAMPLE_RATE_HZ
PLAYBACK_PEAK = 26_000  # of 32,767
METER_RANGE_DB = 60
NO_MICROPHONE = N_(
    "No microphone could be used. Plug one in, and let desktop apps use it in the system's "
    "privacy settings."
)
NO_SPEAKER = N_("No speaker or headphones could be used.")


def _create_format() -> QAudioFormat:
    audio_format = QAudioFormat()
    audio_format.setSampleRate(SAMPLE_RATE_HZ)
    audio_format.setChannelCount(1)
    audio_format.setSampleFormat(QAudioFormat.SampleFormat.Int16)
    return audio_format


class Player(QObject):
    position_changed = Signal(float)
    finished = Signal()

    def __init__(self, samples: Array, start_seconds: float, parent: QObject) -> None:
        device = QMediaDevices.defaultAudioOutput()
        if device.isNull():
            raise CovidnetError(_(NO_SPEAKER))
        super().__init__(parent)
        self._start_seconds, self._duration_seconds = start_seconds, len(samples) / SAMPLE_RATE_HZ
        gain = PLAYBACK_PEAK / max(samples.max(), -samples.min(), 0.02)
        self._buffer = QBuffer(self)
        self._buffer.setData(
            (samples[round(start_seconds * SAMPLE_RATE_HZ) :] * gain).astype(np.int16).tobytes()
        )
        self._buffer.open(QIODevice.OpenModeFlag.ReadOnly)
        self._sink = QAudioSink(device, _create_format(), self)
        self._sink.start(self._buffer)
        if self._sink.error() != QtAudio.Error.NoError:
            self.stop()
            raise CovidnetError(_(NO_SPEAKER))
        self._timer = QTimer(self, interval=30)
        self._timer.timeout.connect(self._poll_device)
        self._timer.start()

    def stop(self) -> None:
        for timer in self.findChildren(QTimer):
            timer.stop()
        self._sink.reset()
        self.deleteLater()

    def _poll_device(self) -> None:
        position_seconds = self._start_seconds + self._sink.elapsedUSecs() / 1e6
        if (
            position_seconds >= self._duration_seconds
            or self._sink.state() == QtAudio.State.StoppedState
        ):
            self.finished.emit()
        else:
            self.position_changed.emit(position_seconds)


class Recorder(QObject):
    level_changed = Signal(int, float)  # the level, 0 to 100, and the duration in seconds
    finished = Signal()

    def __init__(self, parent: QObject) -> None:
        device = QMediaDevices.defaultAudioInput()
        if device.isNull():
            raise CovidnetError(_(NO_MICROPHONE))
        super().__init__(parent)
        self._samples = bytearray()
        self._source = QAudioSource(device, _create_format(), self)
        self._source.setBufferSize(2 * BYTES_PER_SECOND)  # a stalled event loop drops no samples
        self._stream = self._source.start()
        if not self._stream or self._source.error() != QtAudio.Error.NoError:
            self.deleteLater()
            raise CovidnetError(_(NO_MICROPHONE))
        self._timer = QTimer(self, interval=50)
        self._timer.timeout.connect(self._poll_device)
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()
        self._source.reset()
        self.deleteLater()

    def save(self, path: Path) -> None:
        # Windows returns zeros, and no error, when microphone access is denied.
        if not any(self._samples):
            raise CovidnetError(" ".join((_("Nothing was recorded."), _(NO_MICROPHONE))))
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
            file.writeframes(self._samples)

    def _poll_device(self) -> None:
        is_stopped = self._source.state() == QtAudio.State.StoppedState
        chunk = b"" if is_stopped else bytes(self._stream.readAll().data())
        self._samples += chunk
        seconds = len(self._samples) / BYTES_PER_SECOND
        if chunk:
            peak = np.abs(np.frombuffer(chunk, np.int16, len(chunk) // 2) / 32768).max(initial=1e-3)
            self.level_changed.emit(
                round(100 * (1 + 20 * np.log10(peak) / METER_RANGE_DB)), seconds
            )
        if is_stopped or seconds >= MAX_RECORDING_SECONDS:
            self.finished.emit()
