"""What the hub and the timing process say to each other. Beats are counted from the phrase's start unless named."""

import math
from typing import Any, NamedTuple

from bridge.clock.clocks import Clocks
from bridge.clock.reports import Report


class Event(NamedTuple):
    """A note or, with no length, a controller change."""

    beat: float
    number: int
    value: int
    length: float | None = None
    # Only a phrase's first note may be. The next event to arrive is the same note, with its true length.
    is_guess: bool = False


class Cue(NamedTuple):
    """Play a phrase. It takes over its channel when it begins."""

    phrase: int
    events: list[Event]
    length: float
    # Whether `events` is all of it; if not, the rest comes in `More`.
    complete: bool = True
    # From 0.
    channel: int = 0
    bpm: float = 120.0
    # Whether `bpm` should also move other parts that play to the internal clock.
    insists_on_bpm: bool = False
    bar_beats: float = 4.0
    launch: str | None = None
    loop: bool = False
    clock: str = "auto"
    offset_s: float = 0.0
    # Instead of a launch: a beat of the named clock.
    at_beat: float | None = None
    # Each note ends the one before, however it was planned.
    one_voice: bool = False


class More(NamedTuple):
    phrase: int
    events: list[Event]
    complete: bool = False
    # Planned events from this beat on are dropped first.
    replace_from: float = math.inf
    # Sounding notes outside these pitch classes are released.
    keep_sounding: frozenset[int] | None = None


class Stop(NamedTuple):
    # None: every phrase.
    phrase: int | None = None
    panic: bool = False


class SetTempo(NamedTuple):
    bpm: float


class SetOffset(NamedTuple):
    offset_s: float


class SetBars(NamedTuple):
    bar_beats: float
    bar_origin: float = 0.0
    from_daw: bool = False


class HoldInternal(NamedTuple):
    """Keep the internal clock running with nothing to play, as a jam needs; None lets it go."""

    bpm: float | None
    bar_beats: float = 4.0
    # If it has to be started, its first beat comes this much later.
    lead_s: float = 0.0


class SendClock(NamedTuple):
    enabled: bool


class Thru(NamedTuple):
    """A channel message to send at once. Its notes are released like any others."""

    message: tuple[int, int, int]


class Remember(NamedTuple):
    """Something to hand to the next hub, should this one die."""

    name: str
    value: Any


Command = Cue | More | Stop | SetTempo | SetOffset | SetBars | HoldInternal | SendClock | Thru | Remember | Report


class Scheduled(NamedTuple):
    phrase: int
    # None while the phrase waits for the transport.
    clock: str | None
    clock_beat: float = 0.0
    # None unless the clock knows its place in a song.
    song_beat: float | None = None


class Finished(NamedTuple):
    phrase: int


class Sounded(NamedTuple):
    phrase: int
    channel: int
    pitch: int
    velocity: int
    at_s: float
    length_s: float


class MidiIn(NamedTuple):
    """A channel message from a player, without echoes of our own notes. A note's end is always a note-off."""

    message: tuple[int, ...]
    at_s: float
    # player, chords or control.
    role: str


class MidiOut(NamedTuple):
    """A channel message that has just been sent."""

    message: tuple[int, ...]
    at_s: float


class Notice(NamedTuple):
    text: str


class PortsState(NamedTuple):
    # None when there is no MIDI system.
    api: str | None
    outputs: tuple[str, ...]
    inputs: tuple[str, ...]
    echoes_heard: int = 0


News = Scheduled | Finished | Sounded | MidiIn | MidiOut | Notice | PortsState | Clocks
