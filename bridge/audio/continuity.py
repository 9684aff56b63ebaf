"""Keeps a stream of blocks true to the clock when the device drops some."""

from collections import deque
from typing import NamedTuple

import numpy as np

from models.audio.samples import LOST_SAMPLE, SHORTEST_DROPOUT_S, Samples

# A late callback looks like a gap, until the next ones catch up; so a gap is measured over this many.
_WITNESS_BLOCKS = 8
# A longer one means that the computer slept.
_LONGEST_GAP_S = 10.0


class Chunk(NamedTuple):
    samples: Samples
    # The `time.perf_counter` of its first sample.
    at_s: float


class GapFiller:
    """Puts silence in place of what an overflow lost, so that later notes keep their times."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._samples = 0
        # For each recent block, the device time that it implies for sample 0.
        self._origins: deque[float] = deque(maxlen=_WITNESS_BLOCKS)
        self._origin_before_s = 0.0
        self._held: list[Chunk] = []
        self.lost_s = 0.0

    def take(self, chunk: Chunk, device_s: float, overflowed: bool) -> list[Chunk]:
        """The chunks that can now be passed on."""
        suspect = bool(self._held or (overflowed and self._origins))
        if suspect and not self._held:
            self._origin_before_s = min(self._origins)
            self._origins.clear()
        self._origins.append(device_s - self._samples / self._rate)
        self._samples += len(chunk.samples)
        if not suspect:
            return [chunk]
        self._held.append(chunk)
        return self.flush() if len(self._held) == _WITNESS_BLOCKS else []

    def flush(self) -> list[Chunk]:
        held, self._held = self._held, []
        gap_s = min(min(self._origins) - self._origin_before_s, _LONGEST_GAP_S) if held else 0.0
        if gap_s < SHORTEST_DROPOUT_S:
            return held
        self.lost_s += gap_s
        return [Chunk(np.full(round(gap_s * self._rate), LOST_SAMPLE, np.float32), held[0].at_s - gap_s), *held]
