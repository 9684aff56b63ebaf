"""Velocity, articulation and swing. These are rules; the network writes only rhythm and pitch."""

import math
from collections.abc import Sequence
from random import Random

from models.melody.request import MelodyRequest
from models.melody.styles import Style
from models.melody.timeline import Change, Timeline
from models.melody.writer import Written
from models.music.clip import Note
from models.music.corpus.melody import TICKS_PER_BEAT

_EIGHTH, _SIXTEENTH = TICKS_PER_BEAT // 2, TICKS_PER_BEAT // 4
_DETACHED_TICKS = {6: 3, 9: 6, 12: 9}
_USUAL_VELOCITY = 86


def can_swing(timeline: Timeline) -> bool:
    return not timeline.is_compound and timeline.meter.bottom <= 8


class Performer:
    """Turns written notes, taken in order, into played ones."""

    def __init__(
        self,
        request: MelodyRequest,
        style: Style,
        timeline: Timeline,
        changes: Sequence[Change],
        closing_tick: int | None,
    ) -> None:
        """The last note before `closing_tick` is an ending, and is held."""
        self._request, self._style, self._timeline, self._closing_tick = request, style, timeline, closing_tick
        self._swing = request.swing if can_swing(timeline) else 0.0
        # Swing could carry a note over a chord change that is not on an eighth.
        self._straight = {tick - self._into_beat(tick) for tick, _ in changes if self._into_beat(tick) % _EIGHTH}
        self._pulse_ticks = max(1, round(timeline.meter.pulse_beats * TICKS_PER_BEAT))
        self._random = Random(f"touch {request.seed}")
        self._beat_tick, self._beat_swings = -1, False
        self._struck, self._velocity = -1, request.velocity
        self._recent_pitch: float | None = None

    def play(self, note: Written) -> Note:
        start = self._beat_at(note.onset)
        end = self._beat_at(note.onset + self._sounding_ticks(note))
        # A note that is told twice has been struck by the second time.
        if self._request.dynamics == "expressive" and note.onset != self._struck:
            self._struck, self._velocity = note.onset, self._touch(note)
        return Note(note.pitch, start, end - start, self._velocity)

    def _into_beat(self, tick: int) -> int:
        return tick % self._timeline.bar_ticks % TICKS_PER_BEAT

    def _beat_at(self, tick: int) -> float:
        into_beat = self._into_beat(tick)
        if into_beat and tick - into_beat != self._beat_tick:
            # The first moment inside a beat tells whether it is a beat of triplets, which stays as it is.
            self._beat_tick = tick - into_beat
            self._beat_swings = into_beat % _SIXTEENTH == 0 and self._beat_tick not in self._straight
        delay = min(into_beat, TICKS_PER_BEAT - into_beat) / 3 * self._swing * self._beat_swings
        return self._timeline.beat_at(tick + delay)

    def _sounding_ticks(self, note: Written) -> int:
        if note.onset + note.room == self._closing_tick:
            return note.room if note.room <= self._timeline.bar_ticks else note.length
        length = note.room if note.room - note.length <= _SIXTEENTH else note.length
        if length < note.room or note.onset % _SIXTEENTH:
            return length
        return _DETACHED_TICKS.get(length, length) if self._style.detached else length

    def _touch(self, note: Written) -> int:
        bar_ticks = self._timeline.bar_ticks
        into_bar = note.onset % bar_ticks
        accent = 9 if into_bar == 0 else 4 if into_bar % self._pulse_ticks == 0 else -2 if into_bar % 6 == 0 else -6
        recent = self._recent_pitch or note.pitch
        self._recent_pitch = 0.75 * recent + 0.25 * note.pitch
        height = max(-8.0, min(1.2 * (note.pitch - recent), 8.0))
        weight = 4 * (note.length >= TICKS_PER_BEAT)
        swell = 7 * math.sin(math.pi * (note.onset / bar_ticks % 4) / 4) - 4
        total = _USUAL_VELOCITY + (self._style.louder or 0) + accent + height + weight + swell
        return max(1, min(round(total + self._random.gauss(0, 2)), 127))
