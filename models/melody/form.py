"""Phrases that come back. The network repeats itself less than people do, and forgets an opening after 32 bars."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from random import Random

from models.melody.encoding import TickNote
from models.melody.leanings import Leaning, Notes
from models.melody.runner import Logits
from models.melody.timeline import Change, change_at

_PHRASE_BARS, _SECTION_BARS, _CHORUS_BARS = 4, 8, 32
# Only the beginning is led, so that the network chooses whether the phrase ends as it did before.
_LED_BARS, _LED_REFRAIN_BARS = 2, 6
_CARRIES_ON = 0.7
# In nats. The network helps with a phrase that it has just heard, and has to be overruled for the opening.
_FAVOUR, _REFRAIN_FAVOUR = 6.0, 16.0


def plan_reprises(bars: int, chance: float, seed: int) -> dict[int, int]:
    """The earlier bar that each of these bars takes up again. `chance` is for each phrase."""
    random = Random(f"form {seed}")
    sources: dict[int, int] = {}
    for first in range(_PHRASE_BARS, bars, _PHRASE_BARS) if chance else ():
        draw, before = random.random(), sources.get(first - _PHRASE_BARS)
        if first in sources:
            continue
        if first % _CHORUS_BARS == _CHORUS_BARS - _SECTION_BARS:
            sources |= {first + bar: bar for bar in range(_LED_REFRAIN_BARS)}
        elif first % _SECTION_BARS and before is not None:
            sources |= {first + bar: before + _PHRASE_BARS + bar for bar in range(_LED_BARS) if draw < _CARRIES_ON}
        # A section that repeats itself is followed by a new one.
        elif draw < chance and (first % _SECTION_BARS or before != first - _SECTION_BARS):
            distance = _PHRASE_BARS if first % _SECTION_BARS else _SECTION_BARS
            sources |= {first + bar: first + bar - distance for bar in range(_LED_BARS)}
    # The last bar has a cadence or a join to make.
    return {bar: source for bar, source in sources.items() if bar < bars - 1}


class Reprise(Leaning):
    """Favours what each bar's source has at the same place, where both have the same chord."""

    def __init__(self, sources: dict[int, int], bar_ticks: int, changes: Sequence[Change]) -> None:
        self._sources, self._bar_ticks, self._changes = sources, bar_ticks, changes

    def onsets(self, logits: Logits, first: int, notes: Notes) -> None:
        if note := self._next_in_source(first, notes):
            logits[min(note[0] - first, len(logits) - 1)] += self._favour(first)

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        if (note := self._next_in_source(onset, notes)) and note[0] == onset:
            logits[note[1]] += self._favour(onset)

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        if (note := self._next_in_source(onset, notes)) and note[0] == onset:
            logits[min(note[2], len(logits)) - 1] += self._favour(onset)

    def _favour(self, tick: int) -> float:
        bar = tick // self._bar_ticks
        return _REFRAIN_FAVOUR if bar - self._sources[bar] > _SECTION_BARS else _FAVOUR

    def _next_in_source(self, tick: int, notes: Notes) -> TickNote | None:
        """The source's first note from this place on, moved to here."""
        bar = tick // self._bar_ticks
        distance = (bar - self._sources.get(bar, bar)) * self._bar_ticks
        if not distance or change_at(self._changes, tick)[1] != change_at(self._changes, tick - distance)[1]:
            return None
        at = bisect_left(notes, tick - distance, key=itemgetter(0))
        return (notes[at][0] + distance, *notes[at][1:]) if at < len(notes) else None
