"""A stretch of one part on the clock, planned ahead and planned again whenever something changes."""

import asyncio
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from bridge.clock.clocks import Clock
from bridge.jam.count import Count, until
from bridge.jam.part import Part
from bridge.melody_requests import melody_request
from bridge.playing.performance import cue_for, note_events
from bridge.playing.service import MelodyService
from bridge.processes.jobs import LIVE, SOON
from bridge.processes.worker import WorkerDied
from bridge.settings import Settings
from bridge.timing.messages import More, Stop
from models.errors import BadInput
from models.jam.brief import Brief
from models.music.chords import Progression
from models.music.clip import EPSILON_BEATS, Note
from models.music.key import Key

# A fader sweep is followed in steps this far apart, so that each plan gets going.
_LEAST_PLAN_S = 0.08
_LIVE_WITHIN_S = 0.5
_NO_TIME_TO_CHOOSE_S = 0.1
# A note that began this recently, and clashes with a new chord, is played again with a pitch that fits.
_RESTRIKE_WITHIN_S = 0.03
_KEY_FROM_NOTES, _KEY_FROM_CHORDS, _KEY_FROM_S = 48, 8, 60.0


@dataclass(frozen=True)
class Span:
    """In clock beats. The model is shown a piece of `bars` bars from `piece_start`, and writes `start` to `end`."""

    piece_start: float
    bars: int
    start: float
    end: float
    # It begins with a note, rather than a rest.
    is_answer: bool = False


class Line:
    def __init__(
        self,
        part: Part,
        clock: Clock,
        span: Span,
        count: Count | None = None,
        call: Callable[[], list[Note]] = list,
        before: Callable[[], list[Note]] = list,
    ) -> None:
        """`call` gives the player's notes, and `before` the part's own earlier ones, in clock beats."""
        self._part, self._hub, self._clock_name = part, part.hub, clock.name
        self._span, self._count, self._call, self._before = span, count, call, before
        self._phrase = part.hub.timing.new_phrase()
        # Played and planned, in clock beats.
        self.notes: list[Note] = []
        self._key: Key | None = None
        self._stale = asyncio.Event()
        self._planning: asyncio.Task[None] | None = None
        self._restrike_beat: float | None = None

    @property
    def _clock(self) -> Clock:
        return self._hub.timing.clocks[self._clock_name]

    async def perform(self) -> None:
        """Returns once the line is over. Cancelling it silences the line."""
        span, settings = self._span, self._part.settings()
        cue = cue_for(self._phrase, settings, span.end - span.start, settings["meter"].bar_beats)
        self._hub.timing.send(
            cue._replace(
                clock=self._clock_name,
                at_beat=span.start,
                bpm=self._clock.timeline.bpm,
                launch=None,
                loop=False,
                complete=True,
                one_voice=True,
            )
        )
        self._part.lines.append(self)
        planner = self._hub.spawn(self._keep_planning())
        try:
            await until(self._hub.timing, self._clock_name, span.end, early_s=-cue.offset_s)
        except asyncio.CancelledError:
            self._hub.timing.send(Stop(self._phrase))
            raise
        finally:
            planner.cancel()
            self._part.lines.remove(self)

    def replan(self, *, at_once: bool) -> None:
        """`at_once` is for a change that makes planned notes wrong: none of them may still be sent."""
        self._stale.set()
        if not at_once:
            return
        if self._planning:
            self._planning.cancel()
        settings = self._part.settings()
        now_beat = self._sending_beat(settings)
        allowed = self._allowed_now(settings)
        self.notes = [note for note in self.notes if note.start < now_beat]
        last = self.notes[-1] if self.notes else None
        if last and allowed and last.pitch % 12 not in allowed and last.end > now_beat:
            self.notes[-1] = last._replace(length=now_beat - last.start)
            if (now_beat - last.start) * 60 / self._clock.timeline.bpm < _RESTRIKE_WITHIN_S:
                self._restrike_beat = self.notes.pop().start
        self._hub.timing.send(More(self._phrase, [], True, replace_from=-math.inf, keep_sounding=allowed))

    async def _keep_planning(self) -> None:
        try:
            while True:
                self._stale.clear()
                planning = self._planning = self._hub.spawn(self._plan())
                await self._stale.wait()
                if not planning.cancelling():
                    await asyncio.wait([planning], timeout=_LEAST_PLAN_S)
                planning.cancel()
        finally:
            if self._planning:
                self._planning.cancel()

    async def _plan(self) -> None:
        settings, span = self._part.settings(), self._span
        restrike, self._restrike_beat = self._restrike_beat, None
        from_beat = self._sending_beat(settings) if restrike is None else restrike
        # When the DAW starts on our turn, its first beat has just passed by the time that we hear of it.
        just_begun = not self.notes and (from_beat - span.start) * 60 / self._clock.timeline.bpm < _RESTRIKE_WITHIN_S
        from_beat = span.start if just_begun else max(span.start, from_beat)
        if from_beat >= span.end:
            return
        kept = [note for note in self.notes if note.start < from_beat - EPSILON_BEATS]
        soon_s = self._clock.timeline.seconds_at(from_beat) - time.perf_counter()
        brief = self._brief(settings, from_beat, kept, enters=restrike is not None or (span.is_answer and not kept))
        brief = replace(brief, is_urgent=soon_s < _NO_TIME_TO_CHOOSE_S)
        worker, urgency = self._hub.service(MelodyService).worker, LIVE if soon_s < _LIVE_WITHIN_S else SOON
        replace_from = from_beat - span.start
        try:
            with worker.start("bridge.jam.jobs:plan", settings["model"], brief, urgency=urgency) as job:
                async for item in job:
                    if isinstance(item, Key):
                        self._heard_key(item, settings)
                        continue
                    # The old plan stands until the new one has a note, so that a slow plan leaves no hole.
                    self.notes = kept
                    kept += _moved([item], span.piece_start)
                    events = note_events(_moved(kept[-1:], -span.start))
                    self._hub.timing.send(More(self._phrase, events, True, replace_from))
                    replace_from = math.inf
        except WorkerDied:
            self._stale.set()
        except BadInput as error:
            self._hub.reply(None, "/sideman/error", "/sideman/jam/start", str(error), "")

    def _brief(self, settings: Settings, from_beat: float, kept: list[Note], *, enters: bool) -> Brief:
        part, span, now = self._part, self._span, time.perf_counter()
        chords = self._chords(settings, from_beat)
        request = melody_request(settings.but(bars=span.bars, bpm=self._clock.shown_bpm or settings["bpm"]), None)
        seed = (request.seed + 100 * next(part.plans)) % 2**30
        own = [note for note in self._before() if span.piece_start <= note.start < span.start] + kept
        band, heard_chords = part.band, part.band.chords(_KEY_FROM_CHORDS)
        # Chords say more of the key than a soloist's passing notes do.
        since_s = math.inf if heard_chords else max(band.began_s, now - _KEY_FROM_S)
        heard = part.recent.notes_since(since_s, _KEY_FROM_NOTES)
        return Brief(
            replace(
                request, key=self._named_key(settings), chords=chords, seed=seed, loop=False, enters_at_once=enters
            ),
            from_beat - span.piece_start,
            span.end - span.piece_start,
            call=tuple(_moved(self._call(), -span.piece_start)),
            own=tuple(_moved(own, -span.piece_start)),
            heard=tuple(Note(s.pitch or 0, s.on_s, s.length_s(now) * 2) for s in heard),
            heard_chords=heard_chords,
            last_key=band.heard_key,
            opening_key=band.opening_key,
            mode=settings.loose_mode,
        )

    def _chords(self, settings: Settings, from_beat: float) -> Progression | None:
        span, bar_beats, typed = self._span, settings["meter"].bar_beats, settings["chords"]
        if self._part.follows_held_chords:
            return self._part.band.harmony.progression(self._clock, span.piece_start, span.bars, bar_beats, from_beat)
        if typed is None:
            return None
        first = self._count.chord_bar(span.piece_start, bar_beats) % len(typed.bars) if self._count else 0
        return Progression(typed.bars[first:] + typed.bars[:first])

    def _allowed_now(self, settings: Settings) -> frozenset[int] | None:
        """The pitch classes that may go on sounding."""
        if settings["lock"] == "off":
            return None
        now_beat = self._sending_beat(settings)
        chords = self._chords(settings, now_beat)
        chord = chords.at(max(0.0, now_beat - self._span.piece_start), settings["meter"]) if chords else None
        key = self._named_key(settings) or self._key or self._part.band.heard_key
        if chord and (settings["lock"] == "chord" or settings["role"] == "bass"):
            return chord.pitch_classes
        return melody_request(settings).allowed_tones(key, chord) if key else None

    def _sending_beat(self, settings: Settings) -> float:
        """The beat that is leaving the port now."""
        return self._clock.timeline.beat_at(time.perf_counter() - settings["output_offset"] / 1000)

    def _named_key(self, settings: Settings) -> Key | None:
        """The part's own, or else another part's. A bare mode goes on that tonic, or on the one that is heard."""
        if settings["key"] and not settings.loose_mode:
            key: Key = settings["key"]
            return key
        named = self._part.band.named_key() or self._hub.standing["key"] or self._hub.daw.get("key")
        return Key(named.tonic, settings.loose_mode) if named and settings.loose_mode else self._part.band.named_key()

    def _heard_key(self, key: Key, settings: Settings) -> None:
        self._key, band = key, self._part.band
        if self._named_key(settings) is None and key != band.heard_key:
            band.heard_key = key
            self._hub.status(f"Playing in {key}.")


def _moved(notes: list[Note], beats: float) -> list[Note]:
    return [note._replace(start=note.start + beats) for note in notes]
