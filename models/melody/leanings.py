"""Adjustments to the network's odds, for what sampling alone gets wrong. None of them can override a mask."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from models.melody import vocabulary as v
from models.melody.encoding import TickNote
from models.melody.runner import Logits
from models.melody.sampling import ALMOST_NEVER
from models.music.corpus.melody import TICKS_PER_BEAT

_PITCHES = np.arange(128, dtype=np.float32)
_LOG_TICKS = np.log(np.arange(v.MAX_NOTE_TICKS + 1, dtype=np.float32) + 2)
Notes = Sequence[TickNote]


class Leaning:
    """Each method changes logits in place. `notes` are those written so far."""

    def onsets(self, logits: Logits, first: int, notes: Notes) -> None:
        """One for each tick from `first`, and a last one for no more notes in this bar."""

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        """One for each MIDI pitch."""

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        """One for each length from one tick."""


class Variety(Leaning):
    """A sampler that favours likely notes copies itself ever more surely, so each repeat of a figure costs more.

    A figure that returns an even number of bars later is a motif, and may do so a few times for nothing.
    """

    FIGURE_NOTES = 3
    MOST_REPEATS = 8
    FREE_RETURNS = 2

    def __init__(self, cost: float, bar_ticks: int) -> None:
        self._cost, self._period = cost, 2 * bar_ticks
        self._pitches: list[int] = []
        # For each figure: the pitches that have followed it, and at which places in the period.
        self._followers: defaultdict[tuple[int, ...], dict[int, Counter[int]]] = defaultdict(dict)

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        line = self._pitches
        for note in notes[len(line) :]:
            followers = self._followers[tuple(line[-self.FIGURE_NOTES :])]
            followers.setdefault(note[1], Counter())[note[0] % self._period] += 1
            line.append(note[1])
        for pitch, places in self._followers[tuple(line[-self.FIGURE_NOTES :])].items():
            times = places.total() - min(places[onset % self._period], self.FREE_RETURNS)
            logits[pitch] -= self._cost * min(times, 4)
        if len(line) >= self.MOST_REPEATS and len(set(line[-self.MOST_REPEATS :])) == 1:
            logits[line[-1]] -= ALMOST_NEVER


class Presence(Leaning):
    """A rest may last a bar or so. Silence, too, is something that a sampler copies from itself."""

    def __init__(self, longest_rest_ticks: float) -> None:
        self._longest = longest_rest_ticks

    def onsets(self, logits: Logits, first: int, notes: Notes) -> None:
        if notes and first + len(logits) - 1 - notes[-1][0] - notes[-1][2] > self._longest:
            logits[-1] -= ALMOST_NEVER


@lru_cache
def _compass_costs(semitones: float) -> Logits:
    return np.asarray(0.7 * (np.abs(np.arange(-127, 128)) - semitones).clip(0), np.float32)


class Compass(Leaning):
    """Keeps a line from running away: free within `semitones` of the centre, which by default is its own."""

    def __init__(self, semitones: float, centre: float | None = None) -> None:
        self._costs = _compass_costs(semitones)
        self._centre, self._total, self._counted = centre, 0, 0

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        self._total += sum(note[1] for note in notes[self._counted :])
        self._counted = len(notes)
        if centre := self._centre or (notes and self._total / len(notes)):
            logits -= self._costs[127 - round(centre) :][:128]


class Pace(Leaning):
    """Shorter notes when the line has fallen behind the density asked for, and longer when it is ahead."""

    def __init__(self, density: int, start: int, bar_ticks: float) -> None:
        edges = (1.0, *v.DENSITY_EDGES, 18.0)
        self._start, self._slowest, self._fastest = start, edges[density - 1] / bar_ticks, edges[density] / bar_ticks

    def _tilt(self, logits: Logits, tick: int, count: int) -> None:
        ticks = tick - self._start + 1
        behind = math.log((self._slowest * ticks + 1) / (count + 2))
        ahead = math.log((count + 1) / (self._fastest * ticks + 2))
        if behind > 0 or ahead > 0:
            logits += (8 * ahead if ahead > 0 else -24 * behind) * _LOG_TICKS[: len(logits)]

    def onsets(self, logits: Logits, first: int, notes: Notes) -> None:
        self._tilt(logits, first, len(notes))

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        self._tilt(logits, onset, len(notes))


class Sixteenths(Leaning):
    """Cutting off unlikely tokens leaves too many even eighths, and too few sixteenths and dotted eighths."""

    def __init__(self, favour: float) -> None:
        self._favour = favour

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        logits[2:9:6] += self._favour


class Intervals(Leaning):
    """Cutting off unlikely tokens also leaves too many whole tones. `favour` is by size, in semitones."""

    def __init__(self, favour: Mapping[int, float]) -> None:
        self._favour = np.zeros(255, np.float32)
        for size, nats in favour.items():
            self._favour[127 - size] = self._favour[127 + size] = nats

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        if notes:
            logits += self._favour[127 - notes[-1][1] :][:128]


class Triplets(Leaning):
    """The longer it has been since a triplet, the likelier one on the next beat."""

    def __init__(self, start: int, bar_ticks: int) -> None:
        self._latest, self._bar_ticks = start, bar_ticks

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        into_beat, third = onset % self._bar_ticks % TICKS_PER_BEAT, TICKS_PER_BEAT // 3
        if into_beat % 3:
            self._latest = onset
        elif not into_beat and len(logits) > third:
            logits[third - 1] += 1 + (onset - self._latest) / TICKS_PER_BEAT


class Contour(Leaning):
    """Near the pitch that `line` has at the same moment."""

    def __init__(self, line: Notes, semitones: float) -> None:
        self._line, self._onsets, self._semitones = line, [note[0] for note in line], semitones

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        pitch = self._line[max(0, bisect_right(self._onsets, onset) - 1)][1]
        logits -= ((_PITCHES - pitch) / self._semitones) ** 2 / 2


class Join(Leaning):
    """From `tick` on, within reach of the pitch that comes next: `pitch`, or in a loop the line's own first."""

    def __init__(self, tick: int, pitch: int | None = None) -> None:
        self._tick, self._pitch = tick, pitch

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        if onset >= self._tick and (self._pitch is not None or notes):
            logits -= 0.6 * (np.abs(_PITCHES - (notes[0][1] if self._pitch is None else self._pitch)) - 4).clip(0)


class Ending(Leaning):
    """The line comes to rest by `tick`, or on its first note after that, and holds the note."""

    UNREST = 14.0

    def __init__(self, last_bar: int, tick: int, rest_costs: dict[int, float]) -> None:
        """`rest_costs` holds the pitch classes to end on, with 0 for the best."""
        self._last_bar, self._tick = last_bar, tick
        self._costs = np.array(([rest_costs.get(tone, self.UNREST) for tone in range(12)] * 11)[:128], np.float32)

    def onsets(self, logits: Logits, first: int, notes: Notes) -> None:
        if first < self._last_bar or not notes:
            return
        onset, pitch, length = notes[-1]
        cost = self.UNREST if onset + length <= self._last_bar else self._costs[pitch]
        if not cost and first >= self._tick and length >= TICKS_PER_BEAT:
            logits[:-1] -= self.UNREST
        logits[min(max(1, self._tick - first + TICKS_PER_BEAT // 2 + 1), len(logits) - 1) :] -= cost

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        if onset >= self._tick:
            logits -= self._costs

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        if onset >= self._tick:
            logits[:-1] -= ALMOST_NEVER
        else:
            logits[self._tick - onset :] -= self._costs[pitch]
