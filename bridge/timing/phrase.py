import math
from collections import deque

from bridge.clock.clocks import Clock
from bridge.timing.messages import Cue, Event, More
from bridge.timing.voice import Voice
from models.music.clip import EPSILON_BEATS


class Phrase:
    """A cue on its way out: what is left to send, and where it lies on its clock."""

    def __init__(self, cue: Cue, voice: Voice, now: float) -> None:
        self.cue = cue
        self.voice = voice
        self.offset_s = cue.offset_s
        self.complete = cue.complete
        self.unsent = deque(cue.events)
        self._whole_loop = [event for event in cue.events if cue.loop and not event.is_guess]
        self._sent_beat = -math.inf
        self._guess_was_sent = False
        # None while it waits for the transport.
        self.clock: Clock | None = None
        # Whether its clock, or waiting for one, has been settled.
        self.decided = False
        self.placed_s = -math.inf
        self.run = 0
        # The clock beat at which this pass began.
        self.start = 0.0
        self.waiting_since_s = now
        # For a loop that the DAW stopped: the song beats of the stop and of the start of that pass.
        self.paused_at: tuple[float, float] | None = None

    @property
    def end(self) -> float:
        """The clock beat at which this pass ends."""
        return self.start + self.cue.length if self.complete else math.inf

    def place(self, clock: Clock, start: float, now: float) -> None:
        self.clock, self.run, self.start, self.placed_s = clock, clock.run, start, now

    def add(self, more: More) -> Event | None:
        """Returns the note that is sounding on a guess, if this settles its length."""
        if self.unsent and self.unsent[0].is_guess:
            self.unsent.popleft()
        while self.unsent and self.unsent[-1].beat >= more.replace_from - EPSILON_BEATS:
            self.unsent.pop()
        if more.keep_sounding is not None:
            for pitch in [pitch for pitch in self.voice.ends if pitch % 12 not in more.keep_sounding]:
                self.voice.note_off(pitch)
                self._sent_beat = -math.inf
        # A new plan may begin with a beat that the old one has just played.
        floor = self._sent_beat + EPSILON_BEATS if self.cue.one_voice else -math.inf
        self.unsent += [event for event in more.events if event.beat > floor]
        self._whole_loop += more.events if self.cue.loop else []
        self.complete = more.complete
        return self._settle_guess() if self._guess_was_sent and self.unsent else None

    def _settle_guess(self) -> Event | None:
        note = self.take_event()
        if note.number not in self.voice.ends:
            return None
        self.voice.ends[note.number] = self.start + note.beat + (note.length or 0.0)
        return note

    def take_event(self) -> Event:
        self._sent_beat, self._guess_was_sent = self.unsent[0].beat, self.unsent[0].is_guess
        return self.unsent.popleft()

    def next_event(self) -> Event | None:
        return self.unsent[0] if self.unsent else None

    def rewind(self, skipping_beats: float = 0.0) -> None:
        self._guess_was_sent = False
        self.unsent = deque(event for event in self._whole_loop if event.beat >= skipping_beats - EPSILON_BEATS)

    def pause(self, clock: Clock, now: float) -> None:
        if clock.run == self.run:
            self.paused_at = (clock.song_beat(clock.timeline.beat_at(clock.halted_s)), clock.song_beat(self.start))
        self.clock, self.waiting_since_s = None, min(now, clock.halted_s)
        self.rewind()
