"""A decoded recording."""

from dataclasses import dataclass

import numpy as np

from covidnet_gui.domain.arrays import Array
from covidnet_gui.domain.notice import Notice

SAMPLE_RATE_HZ = 16_000


@dataclass(frozen=True, eq=False)
class Recording:
    # float32 (channels, samples) at `SAMPLE_RATE_HZ`. They are never averaged, since channels of
    # opposite polarity would cancel.
    channels: Array
    # The channels that were clipped, as measured before resampling.
    clipped_channels: frozenset[int] = frozenset()
    notes: tuple[Notice, ...] = ()

    @property
    def duration_seconds(self) -> float:
        return int(self.channels.shape[1]) / SAMPLE_RATE_HZ

    @property
    def samples(self) -> Array:
        """The loudest channel."""
        return self.get_channel(self.sort_channels_by_level()[0])

    def get_channel(self, index: int) -> Array:
        """Return a copy, so that a result does not keep the other channels in memory."""
        return np.array(self.channels[index])

    def sort_channels_by_level(self) -> list[int]:
        """Return the channel indices, loudest first."""
        levels = [np.abs(channel).mean() for channel in self.channels]
        return sorted(range(len(levels)), key=levels.__getitem__, reverse=True)
