from collections import deque

_BLOCK_TICKS, _BLOCKS = 6, 64
# A step must recur this often in those blocks, so that a hiccup or two are not taken for a buffer.
_RECURRENCES = 3
_LARGEST_BUFFER_S = 0.05
# Nothing can have recurred yet, so any step counts.
_OPENING_TICKS = 24


class Graininess:
    """The size of the steps in which ticks arrive: many DAWs send them once an audio buffer.

    Such ticks come in perfectly even runs with an odd gap between, so their jitter looks far smaller than it is.
    """

    def __init__(self) -> None:
        self.step_s = 0.0
        self._arrival_s = self._gap_s = self._change_s = 0.0
        self._blocks = deque([0.0] * _RECURRENCES, maxlen=_BLOCKS)
        self._ticks = 0

    def take(self, arrival_s: float) -> None:
        gap_s = arrival_s - self._arrival_s
        change_s = gap_s - self._gap_s
        # After an odd gap the next one changes back, which after a change of tempo it does not.
        step_s = min(abs(change_s), abs(self._change_s)) if change_s * self._change_s < 0 else 0.0
        self._arrival_s, self._gap_s, self._change_s = arrival_s, gap_s, change_s
        if step_s < _LARGEST_BUFFER_S:
            self._blocks[-1] = max(self._blocks[-1], step_s)
        self._ticks += 1
        if self._ticks % _BLOCK_TICKS == 0:
            self.step_s = sorted(self._blocks)[-_RECURRENCES]
            self._blocks.append(0.0)
        if self._ticks < _OPENING_TICKS:
            self.step_s = max(self._blocks)
