"""Finds the true time and period of MIDI clock ticks that arrive with jitter.

The filter is a second-order loop whose gains start as those of a least-squares line through all ticks so far, and
settle at a memory that suits the jitter. A tick far from its prediction is not believed at once, since it may be a
hiccup, a dropout or a new tempo: the line freewheels until a few more ticks tell which.
"""

import math
from collections import deque
from itertools import pairwise

from bridge.clock.graininess import Graininess

TICKS_PER_BEAT = 24
_SHORTEST_S, _LONGEST_S = (60 / bpm / TICKS_PER_BEAT for bpm in (999, 10))
_MEMORY_TICKS = (24, 96)
_MEMORY_TICKS_PER_JITTER_S = 40_000
_RAMP_MEMORY_TICKS = 10
_HARMLESS_LAG_S = 0.0002
_SUSPECTS_TO_DECIDE = 3
_LEAST_SURPRISE_S = 0.003
# So many missing ticks are a dropout even if the next one comes off the grid.
_SURELY_LOST_TICKS = 6
# Single ticks that seem to go missing this close together are a buffer about one tick long.
_RECURS_WITHIN_TICKS = 3000
# Until then the period may be that of the buffer, whose first double gap looks like a lost tick.
_SETTLED_TICKS = 4 * TICKS_PER_BEAT
_NEW_TEMPO_RATIO = 0.15
# Two gaps this many ticks long are a slower tempo. Waiting for a third would let the next note out early.
_MUCH_SLOWER = 1.5


class TickFollower:
    def __init__(self, bpm: float = 120.0) -> None:
        self.period_s = 60 / bpm / TICKS_PER_BEAT
        # When the latest tick should have come.
        self.tick_s = 0.0
        self._memory = 0
        self._jitter_s = 0.001
        self._lag_s = self._last_error_s = self._stalled_s = 0.0
        self._suspects: list[float] = []
        # When the tick before the suspects came.
        self._believed_s = 0.0
        self._grain = Graininess()
        self._ticks = 0
        # When a single tick last seemed to be lost, and whether it was counted.
        self._single_loss: tuple[int, bool] | None = None
        # Arrival times at the present tempo.
        self._history: deque[float] = deque(maxlen=8 * TICKS_PER_BEAT)

    @property
    def bpm(self) -> float:
        return 60 / self.period_s / TICKS_PER_BEAT

    @property
    def shown_bpm(self) -> float | None:
        """The tempo over the last beats, rounded as a DAW would show it."""
        if len(self._history) < TICKS_PER_BEAT // 2:
            return None
        span_s = max(self._history[-1] - self._history[0], _SHORTEST_S)
        bpm = 60 * (len(self._history) - 1) / TICKS_PER_BEAT / span_s
        return float(round(bpm)) if abs(bpm - round(bpm)) < bpm * self._surprise_s / span_s else round(bpm, 1)

    @property
    def _surprise_s(self) -> float:
        return max(_LEAST_SURPRISE_S, 4 * self._jitter_s, 1.2 * self._grain.step_s)

    def first_tick(self, arrival_s: float) -> None:
        """The tick that follows a start or a jump. It sets the phase, unless it is on the line already."""
        # The DAW has given its position, so no loss is left to take back.
        self._single_loss = self._single_loss and (self._single_loss[0], False)
        if self._memory and abs(arrival_s - self.tick_s - self.period_s) <= self._surprise_s:
            self.tick(arrival_s)
        else:
            self._restart(arrival_s, memory=1)
            self._history.clear()

    def tick(self, arrival_s: float, stalled_s: float = 0.0) -> int:
        """Returns how many ticks the position moves on: one, and any that turn out to have been lost.

        `stalled_s` is for how long the audio system is known to have stood still since the tick before.
        """
        self._stalled_s = stalled_s + (self._stalled_s if self._suspects else 0.0)
        self._ticks += 1
        self._grain.take(arrival_s)
        self._history.append(arrival_s)
        if self._memory == 1 and arrival_s - self.tick_s < _SHORTEST_S:
            return 1  # Ticks of one buffer say nothing of the tempo.
        self.tick_s += self.period_s
        error_s = arrival_s - self.tick_s
        if self._memory > 2 and abs(error_s) > self._surprise_s:
            self._jitter_s *= 1.02
            self._suspects.append(arrival_s)
            lost = self._judge_suspects()
            self._believed_s = self._believed_s if self._suspects else arrival_s
            return 1 + lost
        self._suspects.clear()
        self._believed_s = arrival_s
        count = self._memory = self._next_memory(error_s)
        self.tick_s += error_s * 2 * (2 * count - 1) / (count * (count + 1))
        self._set_period(self.period_s + error_s * 6 / (count * (count + 1)))
        return 1

    def _next_memory(self, error_s: float) -> int:
        """Errors that change from tick to tick are jitter, and want a long memory; a steady one is a tempo ramp."""
        if self._memory > 2:
            self._jitter_s += (abs(error_s - self._last_error_s) / math.sqrt(2) - self._jitter_s) / 32
            self._lag_s += (error_s - self._lag_s) / 8
        self._last_error_s = error_s
        jitter_s = max(self._jitter_s, self._grain.step_s / 3)
        if self._memory > _RAMP_MEMORY_TICKS and abs(self._lag_s) > jitter_s + _HARMLESS_LAG_S:
            return max(_RAMP_MEMORY_TICKS, self._memory * 7 // 8)
        longest = min(max(round(jitter_s * _MEMORY_TICKS_PER_JITTER_S), _MEMORY_TICKS[0]), _MEMORY_TICKS[1])
        return min(self._memory + 1, longest)

    @property
    def _suspect_gaps_s(self) -> list[float]:
        """From each suspect to the tick before it, shortest first."""
        return sorted(later - earlier for earlier, later in pairwise((self._believed_s, *self._suspects)))

    def _has_slowed_sharply(self) -> bool:
        if len(self._suspects) != 2 or self._stalled_s > _LEAST_SURPRISE_S:
            return False
        shorter_s, longer_s = self._suspect_gaps_s
        alike = longer_s - shorter_s < self._surprise_s
        return alike and (shorter_s + longer_s) / 2 > _MUCH_SLOWER * self.period_s + self._grain.step_s / 2

    def _judge_suspects(self) -> int:
        recent = self._suspects[-_SUSPECTS_TO_DECIDE:]
        if self._has_slowed_sharply():
            self._history.clear()
            self._take_new_tempo((recent[-1] - self._believed_s) / len(recent))
            return 0
        if len(recent) < _SUSPECTS_TO_DECIDE:
            return 0
        period_s = max((recent[-1] - recent[0]) / (len(recent) - 1), _SHORTEST_S)
        first_late_s = self._suspects[0] - (self.tick_s - (len(self._suspects) - 1) * self.period_s)
        hurrying = min(recent[1] - recent[0], recent[2] - recent[1]) < self.period_s / 2
        if hurrying and 0 < recent[-1] - self.tick_s < first_late_s:
            return 0  # Ticks that were held up are catching up.
        if period_s == _SHORTEST_S and len(self._suspects) < TICKS_PER_BEAT:
            return 0  # They came in one buffer.
        if abs(period_s - self.period_s) > self._surprise_s / 2:
            is_dropout = first_late_s > _SURELY_LOST_TICKS * max(period_s, self.period_s)
            lost = self._ticks_lost(first_late_s) if is_dropout else 0
            if lost or abs(period_s / self.period_s - 1) > _NEW_TEMPO_RATIO + self._grain.step_s / period_s:
                self._history.clear()
            self._take_new_tempo(period_s)
            return lost
        late_s = sum(recent) / len(recent) + self.period_s * (len(recent) - 1) / 2 - self.tick_s
        lost = self._ticks_lost(late_s)
        if lost > 1 or self._stalled_s > _LEAST_SURPRISE_S or late_s > _SURELY_LOST_TICKS * self.period_s:
            self._history.clear()
        self._restart(self.tick_s + late_s, memory=2 * _SUSPECTS_TO_DECIDE)
        return lost

    def _ticks_lost(self, late_s: float) -> int:
        """None if the DAW only stalled or slowed down, which makes every later tick late too."""
        *_, usual_s, longest_s = self._suspect_gaps_s
        # A loss leaves one hole. Lateness that has built up over several gaps is a slower tempo.
        if longest_s - max(usual_s, self.period_s) < max(self.period_s / 2, 1.5 * self._grain.step_s):
            return 0
        gap_s = late_s - max(self._stalled_s, 0.0)
        lost = max(0, round(gap_s / self.period_s))
        on_the_grid = abs(gap_s - lost * self.period_s) < 2 * self._jitter_s + _HARMLESS_LAG_S
        if lost < _SURELY_LOST_TICKS and (not on_the_grid or gap_s < 1.5 * self._grain.step_s):
            return 0
        return self._single_tick_lost() if lost == 1 else lost

    def _single_tick_lost(self) -> int:
        """The first at a settled tempo is believed. If it recurs it was no loss, and the first is taken back."""
        at, counted = self._single_loss or (-_RECURS_WITHIN_TICKS, False)
        recurs = self._ticks - at < _RECURS_WITHIN_TICKS
        believed = not recurs and len(self._history) >= _SETTLED_TICKS
        self._single_loss = (self._ticks, believed)
        return -counted if recurs else int(believed)

    def _take_new_tempo(self, period_s: float) -> None:
        self._set_period(period_s)
        self._restart(self._suspects[-1], memory=_SUSPECTS_TO_DECIDE)

    def _set_period(self, period_s: float) -> None:
        self.period_s = min(max(period_s, _SHORTEST_S), _LONGEST_S)

    def _restart(self, tick_s: float, memory: int) -> None:
        self.tick_s, self._memory = tick_s, memory
        self._lag_s = self._last_error_s = 0.0
        self._suspects.clear()
