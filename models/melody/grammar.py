"""Which tokens may come next. A mask is added to logits: 0 allows a token, and minus infinity forbids it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from models.melody import vocabulary as v
from models.melody.request import MelodyRequest
from models.melody.timeline import Change
from models.music.chords import Chord
from models.music.corpus.melody import TICKS_PER_BEAT
from models.music.key import Key

Mask = NDArray[np.float32]


def _mask(allowed: Sequence[bool]) -> Mask:
    return np.where(allowed, np.float32(0), np.float32(-np.inf))


@lru_cache(maxsize=1024)
def _pitch_mask(pitch_classes: frozenset[int], low: int, high: int) -> Mask | None:
    allowed = [low <= pitch <= high and pitch % 12 in pitch_classes for pitch in range(128)]
    return _mask(allowed) if any(allowed) else None


@lru_cache
def _grid_mask(triplets: bool) -> Mask:
    ticks = range(v.MAX_BAR_TICKS + v.MAX_NOTE_TICKS + TICKS_PER_BEAT)
    return _mask([tick % 3 == 0 or (triplets and tick % 2 == 0) for tick in ticks])


class Grammar:
    def __init__(
        self, key: Key, request: MelodyRequest, low: int, high: int, changes: Sequence[Change], triplets: bool
    ) -> None:
        def legal_under(chord: Chord | None) -> Mask | None:
            mask = _pitch_mask(request.allowed_tones(key, chord), low, high)
            # Between narrow limits, a scale note that the chord alters may be the only one left.
            return _pitch_mask(key.pitch_classes, low, high) if mask is None and request.lock == "scale" else mask

        self._grid = _grid_mask(triplets)
        self._starts = [0, *(tick for tick, _ in changes)]
        self._pitches = [legal_under(None), *(legal_under(chord) for _, chord in changes)]
        self._has_dead_spans = any(mask is None for mask in self._pitches)

    def pitches(self, tick: int) -> Mask | None:
        """None where no pitch is legal."""
        return self._pitches[bisect_right(self._starts, tick) - 1]

    def onsets(self, bar_start: int, first: int, end: int) -> Mask:
        """For the ticks from `first` up to `end`, which lie in one bar."""
        mask = self._grid[first - bar_start : end - bar_start]
        return (
            mask + _mask([self.pitches(tick) is not None for tick in range(first, end)])
            if self._has_dead_spans
            else mask
        )

    def last_onset(self, lines: Sequence[int], first: int, end: int) -> int | None:
        """The last tick from `first` up to `end` on which a note may start."""
        for tick in range(end - 1, first - 1, -1):
            if self._grid[tick - lines[bisect_right(lines, tick) - 1]] == 0 and self.pitches(tick) is not None:
                return tick
        return None

    def room(self, onset: int, pitch: int, end: int) -> int:
        """How long a note may sound: not past `end`, nor into a chord under which it would be wrong."""
        end = min(end, onset + v.MAX_NOTE_TICKS)
        for index in range(bisect_right(self._starts, onset), len(self._starts)):
            mask = self._pitches[index]
            if self._starts[index] >= end or mask is None or mask[pitch]:
                return min(end, self._starts[index]) - onset
        return end - onset

    def lengths(self, into_bar: int, room: int) -> Mask:
        """For the lengths from 1 to `room`. A note ends on the grid, or where its room does."""
        mask = self._grid[into_bar + 1 : into_bar + 1 + room].copy()
        mask[-1] = 0
        return mask
