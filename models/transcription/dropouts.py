"""A note that is held through a dropout sounds as if it were struck again. These are put together."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from models.audio.samples import LOST_SAMPLE, SHORTEST_DROPOUT_S, Samples
from models.music.clip import Clip, Note

# After a longer one, the note may well be a new one.
_LONGEST_S = 1.0
_NEAR_S = 0.06
_SOFTER_BY, _RINGS_S = 10, 3.0


class Dropouts:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._heard = 0
        # The first sample of each, and the one after its last.
        self._spans: list[tuple[int, int]] = []

    def hear(self, samples: Samples) -> None:
        edges = np.flatnonzero(np.diff(samples == LOST_SAMPLE, prepend=False, append=False)).reshape(-1, 2)
        at_an_end = (edges[:, 0] == 0) | (edges[:, 1] == len(samples))
        for first, stop in (
            edges[at_an_end | (np.diff(edges)[:, 0] >= SHORTEST_DROPOUT_S * self._rate)] + self._heard
        ).tolist():
            if self._spans and self._spans[-1][1] == first:
                first = self._spans.pop()[0]
            self._spans.append((first, stop))
        self._heard += len(samples)

    def mended(self, clip: Clip) -> Clip:
        """`clip` is in seconds."""
        spans_s = (np.array(self._spans).reshape(-1, 2) / self._rate).tolist()
        gaps = [(start, end) for start, end in spans_s if SHORTEST_DROPOUT_S <= end - start <= _LONGEST_S]
        if not gaps:
            return clip
        notes: list[Note] = []
        latest: dict[int, int] = {}
        for note in clip.notes:
            gap = gaps[min(bisect_left(gaps, note.start - _NEAR_S, key=lambda gap: gap[1]), len(gaps) - 1)]
            at = latest.get(note.pitch)
            if at is not None and _carries_on(notes[at], note, *gap):
                notes[at] = notes[at]._replace(length=note.end - notes[at].start)
            else:
                latest[note.pitch] = len(notes)
                notes.append(note)
        return replace(clip, notes=tuple(notes))


def _carries_on(held: Note, note: Note, gap_start_s: float, gap_end_s: float) -> bool:
    """Under the pedal a note rings on after its end, and comes back softer."""
    rings = note.velocity <= held.velocity - _SOFTER_BY and gap_start_s - held.start < _RINGS_S
    sounded = held.start < gap_start_s and (rings or gap_start_s <= held.end + _NEAR_S)
    return sounded and abs(note.start - gap_end_s) <= _NEAR_S
