"""The note queue. It never waits and reads no clock: it is told the time, and says when it next needs to be."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from bridge.clock.clocks import INTERNAL, JUMP_GAP_S, MIDI, OSC, Clock, Clocks
from bridge.timing.launch import MIDI_HEAD_START_S, launch_beat, transport_start
from bridge.timing.messages import Cue, Event, Finished, HoldInternal, More, News, Scheduled, Sounded
from bridge.timing.phrase import Phrase
from bridge.timing.voice import Send, Voice
from models.music.clip import EPSILON_BEATS

LATEST_NOTE_ON_S = 0.05
# A stop may be a DAW's loop wrapping, which must not cut the note on the downbeat.
_RELEASE_AFTER_STOP_S = 0.015
# Of things due together, notes end first, then phrases change over, then notes begin.
_END_NOTE, _END_PASS, _BEGIN_PHRASE, _BEGIN_NOTE = (rank * 1e-6 for rank in range(-3, 1))

_Action = tuple[float, Callable[[float], None]]


class Player:
    def __init__(self, clocks: Clocks, send: Send, tell: Callable[[News], None]) -> None:
        self._clocks = clocks
        self._send = send
        self._tell = tell
        # By channel: the phrase that sounds, and the one that will take over from it.
        self._playing: dict[int, Phrase] = {}
        self._next: dict[int, Phrase] = {}
        self._internal_held = False

    def cue(self, cue: Cue, now: float) -> None:
        if replaced := self._next.get(cue.channel):
            self._finish(replaced)
        if not self._clocks.meter_is_daws:
            self._clocks.set_bars(cue.bar_beats)
        phrase = Phrase(cue, Voice(self._send, cue.channel), now)
        self._decide(phrase, now)
        self._next[cue.channel] = phrase

    def more(self, more: More) -> None:
        for phrase in self._phrases():
            if phrase.cue.phrase == more.phrase and (settled := phrase.add(more)):
                self._tell_of(phrase, settled)

    def stop(self, phrase_id: int | None = None) -> None:
        for phrase in self._phrases():
            if phrase_id in (None, phrase.cue.phrase):
                self._finish(phrase)

    def set_offset(self, offset_s: float) -> None:
        for phrase in self._phrases():
            phrase.offset_s = offset_s

    def set_tempo(self, bpm: float, now: float) -> None:
        clock = self._clocks[INTERNAL]
        clock.timeline, clock.shown_bpm = clock.timeline.with_tempo_from(clock.timeline.beat_at(now), bpm), bpm

    def hold_internal(self, hold: HoldInternal, now: float) -> None:
        # A clock that an answer had set to the player's tempo is started afresh; a playing loop's is joined.
        if hold.bpm is not None and (self._internal_held or not self._clocks[INTERNAL].running):
            self._start_internal(now + hold.lead_s, hold.bpm, hold.bar_beats)
        self._internal_held = hold.bpm is not None

    def step(self, now: float) -> float:
        """Send all that is due, and return when something next will be."""
        while True:
            self._follow_transport(now)
            due_s, act = min(self._actions(now), key=lambda action: action[0], default=(math.inf, None))
            if act is None or due_s > now:
                break
            act(now)
        if not self._internal_held and not self._on(self._clocks[INTERNAL]):
            self._clocks[INTERNAL].halt(now)
        return due_s

    def _phrases(self) -> list[Phrase]:
        return [*self._playing.values(), *self._next.values()]

    def _on(self, clock: Clock, besides_channel: int | None = None) -> bool:
        return any(p.clock is clock and p.cue.channel != besides_channel for p in self._phrases())

    def _is_alone(self, phrase: Phrase, clock: Clock) -> bool:
        return not self._on(clock, phrase.cue.channel) and not (clock.name == INTERNAL and self._internal_held)

    def _start_internal(self, start_s: float, bpm: float, bar_beats: float) -> None:
        clock = self._clocks[INTERNAL]
        clock.start(start_s, 0.0, bpm)
        clock.shown_bpm, clock.bar_beats, clock.bar_origin = bpm, bar_beats, 0.0

    def _undecided_until_s(self, phrase: Phrase) -> float:
        """A cue that falls between a DAW's stop and its next tick waits to see whether the DAW plays on."""
        names = (MIDI, OSC) if phrase.cue.clock == "auto" else {phrase.cue.clock} - {INTERNAL}
        return max((self._clocks[name].undecided_until_s for name in names), default=-math.inf)

    def _decide(self, phrase: Phrase, now: float) -> None:
        cue = phrase.cue
        clock = self._clocks.outside(cue.clock)
        if now < self._undecided_until_s(phrase) and not (clock and clock.name != OSC):
            return
        phrase.decided = True
        if clock is None and cue.clock in ("auto", INTERNAL) and cue.launch != "start":
            clock = self._clocks[INTERNAL]
        if clock is None or (cue.launch == "start" and not clock.located):
            self._tell(Scheduled(cue.phrase, None))
        elif clock.name == INTERNAL and not clock.running:
            self._start_internal(now - min(cue.offset_s, 0.0), cue.bpm, cue.bar_beats)
            self._place(phrase, clock, 0.0, now)
        else:
            # A line that passed while it waited is still the one that was meant.
            asked_s = now if cue.launch == "now" or clock.name == INTERNAL else phrase.waiting_since_s
            playing, alone = self._playing.get(cue.channel), self._is_alone(phrase, clock)
            self._place(phrase, clock, launch_beat(cue, clock, asked_s, playing=playing, alone=alone), now)

    def _place(self, phrase: Phrase, clock: Clock, start: float, now: float) -> None:
        phrase.place(clock, start, now)
        in_a_song = clock.located and clock.name != INTERNAL
        self._tell(Scheduled(phrase.cue.phrase, clock.name, start, clock.song_beat(start) if in_a_song else None))

    def _follow_transport(self, now: float) -> None:
        for phrase in self._phrases():
            if not phrase.decided:
                self._decide(phrase, now)
                continue
            clock = phrase.clock
            if clock and (clock.run != phrase.run or clock.is_over(now)):
                phrase.voice.release()
                overtaken = self._next.get(phrase.cue.channel, phrase) is not phrase
                if not phrase.cue.loop or overtaken:
                    self._finish(phrase)
                    continue
                phrase.pause(clock, now)
                self._playing.pop(phrase.cue.channel, None)
                self._next[phrase.cue.channel] = phrase
            elif clock and not clock.running and now >= clock.halted_s + _RELEASE_AFTER_STOP_S:
                phrase.voice.release()
            if phrase.clock is None and (started := transport_start(phrase, self._clocks, now)):
                self._place(phrase, *started, now)
                if phrase.paused_at:
                    phrase.rewind(skipping_beats=started[0].start_beat - phrase.start)

    def _actions(self, now: float) -> Iterator[_Action]:
        for phrase in self._phrases():
            clock = phrase.clock
            if clock and clock.running:
                for beat, order_s, act in self._beats_ahead(phrase):
                    due_s = clock.timeline.seconds_at(beat) + phrase.offset_s
                    yield due_s + order_s, partial(act, phrase, due_s)
                continue
            waits = [self._clocks[OSC].started_s + MIDI_HEAD_START_S, self._undecided_until_s(phrase)]
            waits += [clock.halted_s + _RELEASE_AFTER_STOP_S, clock.halted_s + JUMP_GAP_S] if clock else []
            # Nothing is sent at these times, but `_follow_transport` must look again.
            yield from ((wake_s, lambda _: None) for wake_s in waits if wake_s > now)

    def _beats_ahead(self, phrase: Phrase) -> Iterator[tuple[float, float, Callable[[Phrase, float, float], None]]]:
        successor = self._next.get(phrase.cue.channel)
        if successor is phrase:
            yield phrase.start, _BEGIN_PHRASE, self._begin
            return
        if phrase.voice.ends:
            yield min(phrase.voice.ends.values()), _END_NOTE, self._end_note
        event = phrase.next_event()
        if event is None:
            yield phrase.end, _END_PASS, self._end_pass
            return
        cut = successor.start if successor and successor.clock is phrase.clock else math.inf
        if phrase.start + event.beat < cut - EPSILON_BEATS:
            yield phrase.start + event.beat, _BEGIN_NOTE, self._send_event

    def _begin(self, phrase: Phrase, due_s: float, now: float) -> None:
        cue, clock = phrase.cue, phrase.clock
        if previous := self._playing.get(cue.channel):
            self._finish(previous)
        self._playing[cue.channel] = self._next.pop(cue.channel)
        if clock and clock.name == INTERNAL and cue.at_beat is None:
            alone = self._is_alone(phrase, clock)
            if alone or cue.insists_on_bpm:
                clock.timeline, clock.shown_bpm = clock.timeline.with_tempo_from(phrase.start, cue.bpm), cue.bpm
            if alone:
                clock.bar_beats, clock.bar_origin = cue.bar_beats, phrase.start

    def _end_note(self, phrase: Phrase, due_s: float, now: float) -> None:
        phrase.voice.note_off(min(phrase.voice.ends, key=phrase.voice.ends.__getitem__))

    def _end_pass(self, phrase: Phrase, due_s: float, now: float) -> None:
        if phrase.cue.loop:
            phrase.start = phrase.end
            phrase.rewind()
        else:
            self._finish(phrase)

    def _send_event(self, phrase: Phrase, due_s: float, now: float) -> None:
        event, cue = phrase.take_event(), phrase.cue
        if event.length is None:
            phrase.voice.control(event.number, event.value)
            return
        length_s = event.length * 60 / phrase.clock.timeline.bpm if phrase.clock else 0.0
        # Word that the DAW has started comes after its first beat, and that note is wanted while it lasts.
        opens = event.beat < EPSILON_BEATS and cue.at_beat is None and now < due_s + length_s
        if now - (max(due_s, phrase.placed_s) if opens else due_s) <= LATEST_NOTE_ON_S:
            if cue.one_voice:
                phrase.voice.release()
            phrase.voice.note_on(event.number, event.value, phrase.start + event.beat + event.length)
            if not event.is_guess:
                self._tell_of(phrase, event)

    def _tell_of(self, phrase: Phrase, note: Event) -> None:
        if phrase.clock and note.length:
            cue, timeline = phrase.cue, phrase.clock.timeline
            at_s, length_s = timeline.seconds_at(phrase.start + note.beat), note.length * 60 / timeline.bpm
            self._tell(Sounded(cue.phrase, cue.channel, note.number, note.value, at_s, length_s))

    def _finish(self, phrase: Phrase) -> None:
        phrase.voice.release()
        for slot in (self._playing, self._next):
            if slot.get(phrase.cue.channel) is phrase:
                del slot[phrase.cue.channel]
        self._tell(Finished(phrase.cue.phrase))
