"""Between a clip's beats and the model's ticks, in any meter."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from operator import itemgetter

from models.melody.encoding import bar_lines, bar_parts
from models.music.chords import Chord, Progression
from models.music.clip import EPSILON_BEATS, Note
from models.music.corpus.grid import to_line
from models.music.corpus.melody import TICKS_PER_BEAT
from models.music.meter import Meter

Change = tuple[int, Chord | None]


def change_at(changes: Sequence[Change], tick: int) -> Change:
    """The latest change by this tick."""
    at = bisect_right(changes, tick, key=itemgetter(0))
    return changes[at - 1] if at else (0, None)


class Timeline:
    """A long bar is several of the model's bars, and a bar such as 3/32 is rounded up to whole ticks."""

    def __init__(self, meter: Meter, bars: int) -> None:
        self.meter, self.bars = meter, bars
        self.known_meter, parts = bar_parts((meter.top, meter.bottom))
        self.bar_ticks, self.parts_a_bar = sum(parts), len(parts)
        self.lines = bar_lines((meter.top, meter.bottom), bars)

    @property
    def is_compound(self) -> bool:
        return self.known_meter[1] == 8

    def beat_at(self, tick: float) -> float:
        bar, within = divmod(tick, self.bar_ticks)
        return bar * self.meter.bar_beats + within / TICKS_PER_BEAT

    def exact_tick(self, beat: float) -> float:
        bar = math.floor(beat / self.meter.bar_beats + EPSILON_BEATS)
        return bar * self.bar_ticks + max(0.0, beat - bar * self.meter.bar_beats) * TICKS_PER_BEAT

    def tick_from(self, beat: float) -> int:
        """The first tick that is not before this beat."""
        return math.ceil(self.exact_tick(beat) - 1e-4)

    def line_of(self, notes: Sequence[Note], lowest: bool = False) -> list[list[int]]:
        """Any notes as one quantised line: rows of onset tick, pitch and length."""
        stretch = self.bar_ticks / TICKS_PER_BEAT / self.meter.bar_beats
        raw = ((note.start * stretch, note.pitch, note.length * stretch) for note in notes)
        line = to_line(raw, (self.meter.top, self.meter.bottom), lowest)
        return list(line[line[:, 0] < self.lines[-1]].tolist())

    def changes(self, chords: Progression | None, first_bar: int, end_bar: int, from_bar: int = 0) -> list[Change]:
        """Each change of chord in these bars, for a progression that starts at `from_bar`."""
        changes: list[Change] = []
        for bar in range(max(first_bar, from_bar), end_bar) if chords else ():
            for beat, chord in chords.changes(bar - from_bar, self.meter) if chords else ():
                if not changes or chord != changes[-1][1]:
                    changes.append((bar * self.bar_ticks + math.ceil(beat * TICKS_PER_BEAT - 1e-4), chord))
        return changes
