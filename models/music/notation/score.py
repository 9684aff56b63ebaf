"""The score that every route builds and every writer reads."""

from dataclasses import dataclass
from enum import Enum

from models.music.meter import Meter
from models.music.notation.values import QUARTER, WHOLE, WRITTEN, Value
from models.music.pitch import LETTERS

_LETTERS_BY_FIFTHS = "FCGDAEB"


def letter_and_alter(fifths: int) -> tuple[str, int]:
    """The name at a place on the line of fifths, where C is 0, G is 1 and B flat is -2."""
    alter, index = divmod(fifths + 1, 7)
    return _LETTERS_BY_FIFTHS[index], alter


def signature_alters(fifths: int) -> dict[str, int]:
    """What a key signature does to each letter."""
    return dict(letter_and_alter(place) for place in range(fifths - 1, fifths + 6))


@dataclass(frozen=True)
class Pitch:
    letter: str
    alter: int
    octave: int

    @classmethod
    def at(cls, midi: int, fifths: int) -> "Pitch":
        letter, alter = letter_and_alter(fifths)
        return cls(letter, alter, (midi - alter) // 12 - 1)

    @property
    def midi(self) -> int:
        return 12 * (self.octave + 1) + LETTERS[self.letter] + self.alter


class Clef(Enum):
    """Sign, staff line and octave shift."""

    TREBLE = ("G", 2, 0)
    TREBLE_8VB = ("G", 2, -1)
    BASS = ("F", 4, 0)
    BASS_8VB = ("F", 4, -1)


@dataclass(frozen=True)
class Sound:
    """Pitches struck together and held together, in ticks, before bar lines cut them."""

    start: int
    end: int
    pitches: tuple[int, ...]
    staccato: bool = False


@dataclass
class Entry:
    """One printed note, chord or rest (no pitches). `start` counts from the score's tick 0."""

    start: int
    value: Value
    pitches: tuple[Pitch, ...] = ()
    tied_from: bool = False
    tied_to: bool = False
    opens_triplet: bool = False
    closes_triplet: bool = False
    hidden: bool = False
    staccato: bool = False
    beams: tuple[str, ...] = ()
    accidentals: frozenset[Pitch] = frozenset()


@dataclass(frozen=True)
class Harmony:
    """A chord symbol. Root and bass are places on the line of fifths."""

    start: int
    root: int
    suffix: str
    bass: int


@dataclass(frozen=True)
class Bar:
    """A bar of every staff. A pickup leaves out the first `skipped` ticks of its meter."""

    downbeat: int
    meter: Meter
    fifths: int = 0
    skipped: int = 0
    harmonies: tuple[Harmony, ...] = ()

    @property
    def start(self) -> int:
        return self.downbeat + self.skipped

    @property
    def end(self) -> int:
        return self.downbeat + bar_ticks(self.meter)


@dataclass
class Measure:
    """One staff's share of a bar: none, one or two voices, the upper one first."""

    clef: Clef
    voices: list[list[Entry]]


@dataclass
class Score:
    """Staves run from top to bottom, and each has one measure for each bar."""

    title: str
    bpm: float
    bars: list[Bar]
    staves: list[list[Measure]]
    swing: bool = False

    def bar_number(self, index: int) -> int:
        return index + (0 if self.bars[0].skipped else 1)


def bar_ticks(meter: Meter) -> int:
    return meter.top * WHOLE // meter.bottom


def is_compound(meter: Meter) -> bool:
    return meter.top % 3 == 0 and (meter.top > 3 or meter.bottom >= 8)


def pulses(meter: Meter) -> list[int]:
    """The lengths of the felt beats of one bar: 6/8 has two, and 7/8 is 2 + 2 + 3."""
    unit = WHOLE // meter.bottom
    if is_compound(meter):
        return [3 * unit] * (meter.top // 3)
    if unit >= QUARTER or meter.top < 4:
        return [unit] * meter.top
    return [2 * unit] * (meter.top // 2 - 1) + [(2 + meter.top % 2) * unit]


def metronome(score: Score) -> tuple[Value, int]:
    """The tempo mark: the first bar's beat, and how many of them fill a minute."""
    meter = score.bars[0].meter
    beat = pulses(meter)[0] if is_compound(meter) or meter.bottom < 4 else QUARTER
    return WRITTEN[beat], round(score.bpm * QUARTER / beat)
