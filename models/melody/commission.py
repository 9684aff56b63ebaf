"""A request worked out into all that the writer needs: key, header, grammar and performance."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from models.errors import BadInput
from models.melody import leanings
from models.melody import vocabulary as v
from models.melody.encoding import Frame
from models.melody.expression import can_swing
from models.melody.form import Reprise, plan_reprises
from models.melody.grammar import Grammar
from models.melody.harmony import Consonance, Roots
from models.melody.keys import choose_key
from models.melody.request import MelodyRequest
from models.melody.styles import INTERVAL_FAVOUR, REPRISE_CHANCE, SIXTEENTHS_FAVOUR, voice_for
from models.melody.timeline import Timeline, change_at
from models.melody.writer import FULL_CONTEXT_BARS, Free, Given, Task
from models.music.chords import Chord
from models.music.clip import Clip
from models.music.corpus.melody import NO_CHORD, TICKS_PER_BEAT, chord_row

_USUAL_PITCH = {"lead": 70, "bass": 43}
_ROOM_SEMITONES, _COMPASS_SEMITONES = 6, 11
# A dance tune has no empty bar.
_LONGEST_REST_BARS = {None: 1.25, "folk": 0.9, "world": 0.9}
_REPEAT_COSTS = {"lead": 1.0, "bass": 0.3}


class Commission:
    def __init__(
        self,
        request: MelodyRequest,
        learned: Collection[str],
        bars: int,
        source: Clip | None = None,
        written: range | None = None,
        chords_from_bar: int = 0,
    ) -> None:
        """The piece is `bars` long, and notes are to be written in the bars of `written` (by default, all)."""
        self.request, self.timeline = request, Timeline(request.meter, bars)
        self._written = written or range(bars)
        self.voice = voice_for(request, learned)
        self.key = choose_key(request, self.voice.style.minor or 0.0, source)
        self._low, self._high = self._limits()
        context_from = max(0, self._written.start - FULL_CONTEXT_BARS)
        self.changes = self.timeline.changes(request.chords, context_from, self._written.stop + 8, chords_from_bar)
        triplets = request.triplets is not False and not self.timeline.is_compound
        self.grammar = Grammar(self.key, request, self._low, self._high, self.changes, triplets)
        self.remarks = list(self.voice.remarks)
        if request.lock == "chord" and not request.chords:
            self.remarks.append("lock chord holds to the scale, since there are no chords")
        if request.swing and not can_swing(self.timeline):
            self.remarks.append(f"swing does not apply in {request.meter}")
        self.blank = Clip(
            bpm=request.bpm,
            meter=request.meter,
            length=bars * request.meter.bar_beats,
            program=source.program if source and not request.instrument else self.voice.program or 0,
        )

    def _limits(self) -> tuple[int, int]:
        """The request's limits. An instrument's range stands in for one that is unset, where it leaves room."""
        request = self.request
        usual = (0, 127) if request.register else self.voice.usual_range
        low, high = request.low, request.high
        if low is None:
            low = usual[0] if high is None or high - usual[0] >= 12 else max(0, high - 12)
        if high is None:
            high = usual[1] if usual[1] - low >= 12 else min(127, low + 12)
        return low, high

    def _register(self) -> int | None:
        """Unless one is asked for, it is named only to move the line inside its limits."""
        request = self.request
        asked = request.register or self.voice.style.register
        pitch = _middle_of(asked) if asked else _USUAL_PITCH[request.role]
        room = min(_ROOM_SEMITONES, (self._high - self._low) / 2)
        inside = min(max(pitch, self._low + room), self._high - room)
        return asked if inside == pitch else v.register_of(inside)

    def task(self, steps: Sequence[Free | Given], next_pitch: int | None = None) -> Task:
        """`next_pitch` follows the written bars. Raises BadInput if no note of the written bars could be legal."""
        request, timeline, style = self.request, self.timeline, self.voice.style
        if self.grammar.last_onset(timeline.lines, steps[0][0], self._written.stop * timeline.bar_ticks) is None:
            tones = "the chords" if request.lock == "chord" and request.chords else str(self.key)
            raise BadInput(f"no note of {tones} lies between low {self._low} and high {self._high}")
        end_bar = self._written.stop * timeline.parts_a_bar
        register = self._register()
        header = v.Header(
            bpm=request.bpm,
            meter=timeline.known_meter,
            key=self.key.tonic + 12 * self.key.is_minor,
            bars=end_bar,
            density=request.density or style.density,
            register=register,
            genre=style.genre,
            mood=self.voice.mood,
            program=self.voice.header_program,
            role=request.role,
            triplets=None if request.triplets is None else bool(request.triplets),
        )
        chords = [(tick, *_row_of(chord)) for tick, chord in self.changes]
        leans = [*self._leanings(header, steps), self._closing(next_pitch)]
        goal = v.GOAL_PITCH + next_pitch if next_pitch is not None else None if request.loop else v.GOAL_ENDING
        return Task(Frame(header, timeline.lines, end_bar, chords), self.grammar, steps, goal=goal, leanings=leans)

    def reprise(self) -> Reprise:
        """For a piece that is written whole."""
        chance = REPRISE_CHANCE.get(self.voice.style.genre, 0.0) if self.request.role == "lead" else 0.0
        sources = plan_reprises(self.timeline.bars, chance, self.request.seed)
        return Reprise(sources, self.timeline.bar_ticks, self.changes)

    def _leanings(self, header: v.Header, steps: Sequence[Free | Given]) -> Iterator[leanings.Leaning]:
        timeline, start = self.timeline, steps[0][0]
        yield leanings.Variety(_REPEAT_COSTS[self.request.role], timeline.bar_ticks)
        rest_bars = _LONGEST_REST_BARS.get(header.genre, _LONGEST_REST_BARS[None])
        yield leanings.Presence(rest_bars * max(timeline.lines[1], 2 * TICKS_PER_BEAT))
        yield leanings.Compass(_COMPASS_SEMITONES, header.register and _middle_of(header.register))
        if self.request.role == "bass":
            yield Roots(self.changes)
        elif self.changes:
            yield Consonance(self.changes, timeline.bar_ticks)
        if favour := INTERVAL_FAVOUR.get(f"{self.request.role} {header.genre}"):
            yield leanings.Intervals(favour)
        if header.density:
            yield leanings.Pace(header.density, start, timeline.bar_ticks / timeline.parts_a_bar)
        elif self.request.role == "lead" and header.genre in SIXTEENTHS_FAVOUR:
            yield leanings.Sixteenths(SIXTEENTHS_FAVOUR[header.genre])
        if header.triplets and not timeline.is_compound:
            yield leanings.Triplets(start, timeline.bar_ticks)

    def _closing(self, next_pitch: int | None) -> leanings.Leaning:
        """What happens from the middle of the last bar."""
        last_bar, end = self.timeline.lines[self._written.stop * self.timeline.parts_a_bar - 1 :][:2]
        pulse = 18 if self.timeline.is_compound else TICKS_PER_BEAT
        middle = last_bar + (end - last_bar) // pulse // 2 * pulse
        if next_pitch is not None or self.request.loop:
            return leanings.Join(middle, next_pitch)
        chord = change_at(self.changes, end - 1)[1]
        key = self.key
        root, tones = (chord.root, chord.pitch_classes) if chord else (key.tonic, key.pitch_classes)
        if self.request.role == "bass":
            return leanings.Ending(last_bar, middle, {chord.bass if chord else root: 0.0})
        triad = [tone for tone in tones if (tone - root) % 12 in (0, 3, 4, 7)]
        best = key.tonic if key.tonic in triad else root
        return leanings.Ending(last_bar, middle, {tone: 0.0 if tone == best else 4.5 for tone in triad})


@lru_cache
def _row_of(chord: Chord | None) -> tuple[int, int, int]:
    return chord_row(chord.root, chord.bass, chord.pitch_classes) if chord else NO_CHORD


def _middle_of(register: int) -> float:
    return v.LOWEST_REGISTER_PITCH + (register - 0.5) * v.REGISTER_SEMITONES
