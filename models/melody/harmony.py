"""Leanings towards the chords."""

from bisect import bisect_left
from collections.abc import Sequence

from models.melody import vocabulary as v
from models.melody.leanings import Leaning, Notes
from models.melody.runner import Logits
from models.melody.timeline import Change, change_at
from models.music.corpus.melody import TICKS_PER_BEAT


class Consonance(Leaning):
    """A lead favours chord tones on strong beats, and does not dwell a semitone above one."""

    FAVOUR, DWELLING_COST = 0.3, 2.0

    def __init__(self, changes: Sequence[Change], bar_ticks: int) -> None:
        self._changes = changes
        self._strong_ticks = bar_ticks // 2 if bar_ticks % (2 * TICKS_PER_BEAT) == 0 else bar_ticks

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        _, chord = change_at(self._changes, onset)
        for tone in chord.pitch_classes if chord and onset % self._strong_ticks == 0 else ():
            logits[tone::12] += self.FAVOUR

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        # By then the chord may be the next one, which a pushed note anticipates.
        _, chord = change_at(self._changes, onset + TICKS_PER_BEAT)
        if chord and pitch % 12 not in chord.pitch_classes and (pitch - 1) % 12 in chord.pitch_classes:
            logits[TICKS_PER_BEAT:] -= self.DWELLING_COST


class Roots(Leaning):
    """A bass opens each chord with its bass note, as the chord comes."""

    FAVOUR = 4.0

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes
        self._landings = [tick for tick, chord in changes if chord] or [0]

    def onsets(self, logits: Logits, first: int, notes: Notes) -> None:
        if (ahead := self._ticks_to_landing(first)) < len(logits) - 1:
            logits[ahead + 1 :] -= self.FAVOUR

    def lengths(self, logits: Logits, onset: int, pitch: int, notes: Notes) -> None:
        logits[self._ticks_to_landing(onset + 1) + 1 :] -= self.FAVOUR

    def _ticks_to_landing(self, tick: int) -> int:
        at = bisect_left(self._landings, tick)
        return self._landings[at] - tick if at < len(self._landings) else v.MAX_NOTE_TICKS

    def pitches(self, logits: Logits, onset: int, notes: Notes) -> None:
        tick, chord = change_at(self._changes, onset)
        if chord and (not notes or notes[-1][0] < tick):
            logits[chord.bass :: 12] += self.FAVOUR
