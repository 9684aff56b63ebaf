"""Writes a line note by note, through free stretches and around notes that are given."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.melody import vocabulary as v
from models.melody.copies import CopyWatch
from models.melody.encoding import Encoder, Frame, TickNote
from models.melody.grammar import Grammar
from models.melody.leanings import Leaning
from models.melody.predictor import MOST_GUESSES, Predictor
from models.melody.runner import Runner
from models.melody.sampling import ALMOST_NEVER, Sampler
from models.music.corpus.melody import TICKS_PER_BEAT

_SPARE_TOKENS = 3 * v.MAX_BAR_TICKS * 2 // 3 + MOST_GUESSES + 8
_PHRASE_BARS = 4
_TOKENS_AFTER = 150
# How much of the past is read again when the window has to slide.
FULL_CONTEXT_TOKENS, FULL_CONTEXT_BARS = 560, 19
# And how much when the context is widened: all that leaves room for a phrase.
_WIDEST_TOKENS, WIDEST_CONTEXT_BARS = 740, v.CONTEXT_BARS - _PHRASE_BARS + 1


class Free(NamedTuple):
    """Ticks in which the model writes as it likes: at least one note, if one is legal."""

    start: int
    end: int
    at_once: bool = False


class Given(NamedTuple):
    """A note whose rhythm is settled. With `keep`, its pitch is too; with `differ`, that pitch is ruled out."""

    onset: int
    pitch: int
    length: int
    keep: bool = True
    differ: bool = False


class Written(NamedTuple):
    onset: int
    pitch: int
    length: int
    # The longest that it could last: up to the next note, the end, or a chord that it does not fit.
    room: int
    is_new: bool = True


@dataclass
class Task:
    frame: Frame
    grammar: Grammar
    steps: Sequence[Free | Given]
    before: Sequence[TickNote] = ()
    after: Sequence[TickNote] = ()
    # A cue from the vocabulary. None aims at the line's own first note, to make a loop.
    goal: int | None = v.GOAL_ENDING
    # Context is read from this bar, or from a later one if that would pass `context_tokens`.
    origin_bar: int = 0
    context_tokens: int = FULL_CONTEXT_TOKENS
    # From this tick on, the widest context is read, however short the first one was.
    widen_at: int | None = None
    leanings: Sequence[Leaning] = ()
    # The first note is told twice: as soon as it has a pitch, with a guess at its length, and again when it is whole.
    announces: bool = False
    # The first note does not wait to learn its room.
    is_hurried: bool = False


class Writer:
    def __init__(self, runner: Runner, task: Task, sampler: Sampler, watch: CopyWatch | None) -> None:
        self._runner, self._task, self._sampler, self._watch = runner, task, sampler, watch
        self._lines, self._grammar = task.frame.lines, task.grammar
        self._notes: list[TickNote] = []
        self._goal = v.NOTHING if task.goal is None else task.goal
        self._widen_at = task.widen_at
        self._origin_bar = task.origin_bar
        self._predictor = self._read_context(bisect_right(self._lines, task.steps[0][0]) - 1, task.context_tokens)

    def __iter__(self) -> Iterator[Written]:
        """A note is yielded as soon as the onset of the next is known."""
        held: Written | None = None
        try:
            for step in self._task.steps:
                for onset in self._free_onsets(step) if isinstance(step, Free) else (step.onset,):
                    if held:
                        yield held._replace(room=min(held.room, onset - held.onset))
                    pitch = self._write_pitch(onset, step)
                    if self._task.announces and not self._notes:
                        guess = self._grammar.room(onset, pitch, min(onset + TICKS_PER_BEAT, self._lines[-1]))
                        yield Written(onset, pitch, guess, guess)
                    held = self._write_length(onset, pitch, step)
                    if self._task.is_hurried and len(self._notes) == 1 and not self._predictor.is_ready:
                        yield held._replace(room=held.length)
                        held = None
            if held:
                yield held
        finally:
            self._predictor.close()

    def _read_context(self, bar: int, most_tokens: int, most_bars: int = FULL_CONTEXT_BARS) -> Predictor:
        """Start afresh in `bar`, from the header and as many phrases before it as fit."""
        task = self._task
        notes = [*task.before, *self._notes]
        onsets = [note[0] for note in notes]
        origin = max(self._origin_bar, -(-(bar - most_bars) // _PHRASE_BARS) * _PHRASE_BARS)
        while origin < bar and 3 * (len(notes) - bisect_left(onsets, self._lines[origin])) + bar - origin > most_tokens:
            origin += _PHRASE_BARS - origin % _PHRASE_BARS if bar - origin > _PHRASE_BARS else 1
        self._origin_bar, end_bar = origin, task.frame.end_bar
        encoder = Encoder(task.frame, origin - origin % _PHRASE_BARS, self._goal)
        if task.after and end_bar - origin <= v.CONTEXT_BARS:
            after = task.after[: _TOKENS_AFTER // 3]
            encoder.add_bars_after(min(bisect_right(self._lines, after[-1][0]) - end_bar, 8), after)
        encoder.add_bars(origin, bar + 1, notes[bisect_left(onsets, self._lines[origin]) :])
        return Predictor(self._runner, encoder)

    def _next_bar(self) -> None:
        encoder = self._predictor.encoder
        bar = encoder.bar + 1
        # A note leaves when the next one's onset is known, so after two the first is out.
        if self._widen_at is not None and self._lines[bar] >= self._widen_at and len(self._notes) > 1:
            self._widen_at, self._origin_bar = None, 0
            self._predictor.close()
            self._predictor = self._read_context(bar, _WIDEST_TOKENS, WIDEST_CONTEXT_BARS)
        elif len(encoder) > v.CONTEXT_TOKENS - _SPARE_TOKENS or bar - self._origin_bar >= v.CONTEXT_BARS:
            self._predictor.close()
            self._predictor = self._read_context(bar, FULL_CONTEXT_TOKENS)
        else:
            self._predictor.add(v.BAR)

    def _free_onsets(self, free: Free) -> Iterator[int]:
        """Each onset in turn; the caller writes its note before asking for the next."""
        # While a first note is owed, this is its last chance.
        owed_by = self._grammar.last_onset(self._lines, free.start, free.end)
        if owed_by is None:
            return
        while True:
            encoder = self._predictor.encoder
            bar_start, bar_end = encoder.bar_span
            first = max(bar_start, free.start, self._notes[-1][0] + self._notes[-1][2] if self._notes else 0)
            if first >= free.end:
                return
            if first < bar_end:
                end = min(bar_end, free.end)
                logits = self._predictor.logits()
                # The last choice is to write no more in this bar.
                choices = logits[v.POS + first - bar_start : v.POS + end - bar_start + 1].copy()
                choices[:-1] += self._grammar.onsets(bar_start, first, end)
                choices[-1] = logits[v.BAR if encoder.bars_left else v.EOS]
                if end < bar_end:
                    choices[-1] = np.logaddexp.reduce([choices[-1], *logits[v.POS + end - bar_start : v.PITCH]])
                for leaning in self._task.leanings:
                    leaning.onsets(choices, first, self._notes)
                urgent = owed_by is not None and (owed_by < end or 2 * (end - first) > bar_end - bar_start)
                if urgent and choices[:-1].max() > -np.inf:
                    choices[-1] = -np.inf
                if free.at_once and owed_by is not None:
                    onset = first + int(np.isfinite([*choices[:-1], 0]).argmax())
                else:
                    onset = first + self._sampler.rhythm(choices)
                if onset < end:
                    owed_by = None
                    yield onset
                    continue
            if bar_end >= free.end:
                return
            self._next_bar()

    def _write_pitch(self, onset: int, step: Free | Given) -> int:
        while onset >= self._predictor.encoder.bar_span[1]:
            self._next_bar()
        self._predictor.add(v.POS + onset - self._predictor.encoder.bar_span[0])
        if isinstance(step, Given) and step.keep:
            pitch = step.pitch
        else:
            pitch = self._choose_pitch(onset, avoid=step.pitch if isinstance(step, Given) and step.differ else None)
        self._predictor.add(v.PITCH + pitch)
        return pitch

    def _write_length(self, onset: int, pitch: int, step: Free | Given) -> Written:
        predictor = self._predictor
        if isinstance(step, Given):
            length = room = step.length if step.keep else self._grammar.room(onset, pitch, onset + step.length)
        else:
            room, into_bar = self._grammar.room(onset, pitch, step.end), onset - predictor.encoder.bar_span[0]
            lengths = predictor.logits()[v.DUR + 1 : v.DUR + 1 + room] + self._grammar.lengths(into_bar, room)
            # A note that would have gone on is cut short, rather than swapped for a short one.
            lengths[-1] = np.logaddexp.reduce(predictor.logits()[v.DUR + room :])
            for leaning in self._task.leanings:
                leaning.lengths(lengths, onset, pitch, self._notes)
            length = 1 + self._sampler.rhythm(lengths)
        predictor.add(v.DUR + min(length, v.MAX_NOTE_TICKS))
        if self._task.goal is None and not self._notes:
            self._goal = v.GOAL_PITCH + pitch
            predictor.aim_at(self._goal)
        self._notes.append((onset, pitch, length))
        return Written(onset, pitch, length, room, is_new=not (isinstance(step, Given) and step.keep))

    def _choose_pitch(self, onset: int, avoid: int | None) -> int:
        legal = self._grammar.pitches(onset)
        assert legal is not None  # No onset is offered where no pitch is legal.
        logits = self._predictor.logits()[v.PITCH : v.DUR] + legal
        for leaning in self._task.leanings:
            leaning.pitches(logits, onset, self._notes)
        if avoid is not None:
            logits[avoid] -= ALMOST_NEVER
        while True:
            pitch = self._sampler.pitch(logits)
            if not self._watch or self._watch.accepts(onset, pitch) or np.isfinite(logits).sum() == 1:
                return pitch
            logits[pitch] = -np.inf
