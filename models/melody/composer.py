"""The melody model's front door. It imports no torch. One thread at a time may use a Composer and its Drafts."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from models.errors import BadInput
from models.melody import store
from models.melody import vocabulary as v
from models.melody.commission import Commission
from models.melody.copies import CopyIndex, CopyWatch
from models.melody.draft import Draft
from models.melody.expression import Performer
from models.melody.leanings import Contour
from models.melody.request import MelodyRequest
from models.melody.runner import Runner
from models.melody.sampling import Sampler
from models.melody.styles import LOOSENESS
from models.melody.variation import variation_steps
from models.melody.writer import FULL_CONTEXT_BARS, WIDEST_CONTEXT_BARS, Free, Task, Writer, Written
from models.music.clip import EPSILON_BEATS, Clip, Note
from models.music.corpus.melody import TICKS_PER_BEAT
from models.runtime.config import read_config

MAX_SOURCE_BEATS = 8192
MAX_SOURCE_BARS = 4096
# A note this close before a bar line was meant to be on it.
_EARLY_BEATS = 0.1
_OVERHANG_BEATS = 0.3
# Reading takes about 0.1 ms a token. Continue starts on a short context, and reads the rest once a bar is out.
_QUICK_TOKENS, _JAM_TOKENS = 120, 330


class Composer:
    def __init__(self, model: str = "default") -> None:
        folder = store.find_model(model)
        self._runner = Runner(folder)
        self._learned = frozenset(read_config(folder)["learned"])
        self._copies = CopyIndex(folder / store.COPY_INDEX_FILE)
        # A memory's first use is slow, so each is used once now.
        drafts = [iter(self.generate(MelodyRequest(bars=2, seed=seed))) for seed in range(3)]
        list(zip(*drafts, strict=False))

    def generate(self, request: MelodyRequest) -> Draft:
        job = Commission(request, self._learned, request.bars)
        task = job.task([Free(0, job.timeline.lines[-1], request.enters_at_once)])
        task.leanings, task.announces = [*task.leanings, job.reprise()], True
        return Draft(job.blank, job.key, self._play(job, task), job.remarks, announced=True)

    def continue_(self, clip: Clip, request: MelodyRequest) -> Draft:
        """The clip, then `bars` more. The chords start with the new bars."""
        bars = _bars_of(clip, request, "continue")
        join = bars * request.meter.bar_beats
        kept = [note._replace(length=min(note.length, join - note.start)) for note in clip.notes]
        job = Commission(request, self._learned, bars + request.bars, clip, range(bars, bars + request.bars), bars)
        start = bars * job.timeline.bar_ticks
        opening = job.timeline.line_of(kept[:16], request.role == "bass") if request.loop else []
        task = job.task([Free(start, job.timeline.lines[-1])], opening[0][1] if opening else None)
        task.before = _line_before(job, kept, start, WIDEST_CONTEXT_BARS)
        task.context_tokens, task.widen_at = _QUICK_TOKENS, start + 4 * TICKS_PER_BEAT
        return Draft(_blank_like(clip, job), job.key, chain(kept, self._play(job, task)), job.remarks)

    def infill(self, clip: Clip, request: MelodyRequest) -> Draft:
        """The clip with `from_bar` to `to_bar` written afresh, and every other note as it was."""
        bars = _bars_of(clip, request, "infill", keep_silence=True)
        gap = _gap(request, bars)
        job = Commission(request, self._learned, bars, clip, gap)
        timeline = job.timeline
        opens, closes = (bar * request.meter.bar_beats for bar in (gap.start, gap.stop))
        before = [note for note in clip.notes if note.start < opens - EPSILON_BEATS]
        after = [note for note in clip.notes if note.start >= closes - min(_EARLY_BEATS, (closes - opens) / 8)]
        end = math.floor(timeline.exact_tick(min([closes, *(note.start for note in after[:1])])) + 1e-4)
        start = _first_free_tick(job, before, opens, end)
        if start == timeline.tick_from(opens):
            # A note that is tied right across the gap has to make way.
            before = [
                note._replace(length=opens - note.start) if note.end > opens + EPSILON_BEATS else note
                for note in before
            ]
        line_after = timeline.line_of(after[:400], request.role == "bass")
        line_after = [note for note in line_after if note[0] >= gap.stop * timeline.bar_ticks]
        task = job.task([Free(start, end)], line_after[0][1] if line_after else None)
        task.before, task.after = _line_before(job, before, start), line_after
        return Draft(_blank_like(clip, job), job.key, chain(before, self._play(job, task), after), job.remarks)

    def vary(self, clip: Clip, request: MelodyRequest) -> Draft:
        """The clip's top line (for a bass, its lowest) with about `amount` of it changed."""
        job = Commission(request, self._learned, _bars_of(clip, request, "vary", keep_silence=True), clip)
        line = job.timeline.line_of(clip.notes, request.role == "bass")
        low, high = request.low or 0, 127 if request.high is None else request.high
        is_held = request.key or request.mode or request.chords

        def must_change(onset: int, pitch: int) -> bool:
            """The clip's own accidentals stay, unless the request names a key or chords to hold to."""
            legal = job.grammar.pitches(onset)
            return not low <= pitch <= high or bool(is_held and (legal is None or legal[pitch]))

        if not request.amount and not any(must_change(onset, pitch) for onset, pitch, _ in line):
            return Draft(_blank_like(clip, job), job.key, clip.notes, job.remarks)
        steps = variation_steps(line, job.timeline, request.amount, request.seed, must_change)
        task = job.task(steps or [Free(0, job.timeline.lines[-1])])
        task.steps = [
            step
            for step in task.steps
            if isinstance(step, Free) or step.keep or job.grammar.pitches(step.onset) is not None
        ] or [Free(0, job.timeline.lines[-1])]
        if line:
            task.leanings = [*task.leanings, Contour(line, semitones=2.5 + 5 * request.amount)]
        return Draft(_blank_like(clip, job), job.key, self._play(job, task, clip.notes), job.remarks)

    def resume(self, played: Clip, from_beat: float, request: MelodyRequest) -> Draft:
        """Only the notes from `from_beat` on, of a piece of `bars` bars that began as `played`.

        Bars of `played` that an earlier call has read, under the same chords and controls, are not read again.
        """
        first_bar = int(from_beat / request.meter.bar_beats + EPSILON_BEATS)
        job = Commission(
            request, self._learned, request.bars, played, range(min(first_bar, request.bars - 1), request.bars)
        )
        timeline, end = job.timeline, job.timeline.lines[-1]
        before = [note for note in played.notes if note.start < from_beat - EPSILON_BEATS]
        start = _first_free_tick(job, [] if request.enters_at_once else before, from_beat, end)
        if start > end - TICKS_PER_BEAT // 4:
            return Draft(job.blank, job.key, (), job.remarks)
        task = job.task([Free(start, end, request.enters_at_once)])
        task.before = _line_before(job, before, start)
        # The window moves in long strides, since each move means reading it again.
        task.origin_bar = max(0, (first_bar * timeline.parts_a_bar - 4) // 8 * 8)
        task.context_tokens, task.is_hurried = _JAM_TOKENS, True
        return Draft(job.blank, job.key, self._play(job, task), job.remarks)

    def _play(self, job: Commission, task: Task, originals: Sequence[Note] = ()) -> Iterator[Note]:
        request = job.request
        sampler = Sampler(
            request.temperature, request.top_p, request.seed, LOOSENESS.get(job.voice.style.genre or "", 0)
        )
        writer = Writer(self._runner, task, sampler, CopyWatch(self._copies) if request.copy_check else None)
        closing_tick = task.frame.lines[task.frame.end_bar] if task.goal == v.GOAL_ENDING else None
        performer = Performer(request, job.voice.style, job.timeline, job.changes, closing_tick)
        for written in writer:
            note = performer.play(written)
            yield note if written.is_new else _as_it_was(note, written, job, originals)


def _as_it_was(note: Note, written: Written, job: Commission, originals: Sequence[Note]) -> Note:
    """A note that `vary` keeps also keeps its length and velocity."""
    first = bisect_left(originals, note.start - 0.25, key=lambda original: original.start)
    twins = [old for old in originals[first : first + 24] if old.pitch == note.pitch and old.start < note.start + 0.25]
    if not twins or job.request.swing:
        return note
    twin = min(twins, key=lambda old: abs(old.start - note.start))
    length = job.timeline.beat_at(written.onset + written.length) - note.start
    return note._replace(
        length=length, velocity=twin.velocity if job.request.dynamics == "expressive" else note.velocity
    )


def _bars_of(clip: Clip, request: MelodyRequest, verb: str, keep_silence: bool = False) -> int:
    """The clip's length. A last note that rings a little past the bar line does not make another bar."""
    if not clip.notes:
        raise BadInput(f"the clip has no notes to {verb}")
    bar_beats = request.meter.bar_beats
    sounding = max(note.end for note in clip.notes) - min(_OVERHANG_BEATS, bar_beats / 4)
    last_bar = max(math.ceil(sounding / bar_beats), int(clip.notes[-1].start / bar_beats + EPSILON_BEATS) + 1)
    stated = math.floor(clip.length / bar_beats + EPSILON_BEATS)
    # A track may stop long before its file does.
    bars = max(last_bar, stated) if keep_silence or stated <= last_bar + 2 else last_bar
    if bars > MAX_SOURCE_BARS or bars * bar_beats > MAX_SOURCE_BEATS:
        raise BadInput(f"a clip to {verb} may be at most {MAX_SOURCE_BARS} bars and {MAX_SOURCE_BEATS} beats long")
    return bars


def _gap(request: MelodyRequest, bars: int) -> range:
    first, last = request.from_bar or request.to_bar, request.to_bar or request.from_bar
    if first is None or last is None:
        raise BadInput("infill needs from_bar and to_bar, the first and last bar to rewrite")
    if first > last:
        raise BadInput(f"from_bar ({first}) is after to_bar ({last})")
    if last > bars:
        raise BadInput(f"to_bar is {last}, but the clip has only {bars} bars")
    return range(first - 1, last)


def _first_free_tick(job: Commission, before: Sequence[Note], beat: float, end: int) -> int:
    """From `beat`, or from the end of a note that is still sounding there, if that leaves room to write."""
    start = job.timeline.tick_from(beat)
    free = job.timeline.tick_from(max([beat, *(note.end for note in before)]))
    return free if free <= end - TICKS_PER_BEAT // 2 else start


def _line_before(job: Commission, notes: Sequence[Note], tick: int, bars: int = FULL_CONTEXT_BARS) -> list[list[int]]:
    """The last `bars` of these notes, as one line that has ended by `tick`."""
    timeline = job.timeline
    since = timeline.beat_at(tick) - (bars + 2) * timeline.meter.bar_beats
    line = timeline.line_of([note for note in notes if note.start >= since], job.request.role == "bass")
    return [[onset, pitch, min(length, tick - onset)] for onset, pitch, length in line if onset < tick]


def _blank_like(clip: Clip, job: Commission) -> Clip:
    """With the source's pedalling and, unless another tempo is asked for, its changes of tempo."""
    controllers = tuple(event for event in clip.controllers if event.beat <= job.blank.length)
    return replace(job.blank, controllers=controllers, tempo_changes=clip.tempo_changes * (clip.bpm == job.blank.bpm))
