"""Chord symbols as people type them, progressions, and naming the chord in a set of held notes."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from models.errors import BadInput, shown
from models.music.clip import EPSILON_BEATS
from models.music.meter import Meter
from models.music.pitch import COMMON_NAMES, pitch_class, spelled

MAX_PROGRESSION_CHARS = 2000
NO_CHORD = "N.C."

_NAME = r"[a-gA-G][#bB]?"
_SIGNS = str.maketrans({"♯": "#", "♭": "b", "−": "-", "–": "-", "°": "o", "º": "o", "Ø": "ø", "△": "^", "Δ": "^"})
_QUALITY = re.compile(
    r"(?P<triad>minor|min|mi|m(?!a(?!dd))|-|dim|o(?!mit)|aug|\+|ø|dom)?"
    r"(?P<major>major|maj|ma(?!dd)|\^|j)?"
    r"(?P<top>6/?9|13|11|9|7|6|5|4|2)?"
    r"(?P<changes>.*)"
)
_CHANGE = re.compile(r"sus[24]?|add[#b]?(?:13|11|9|6|4|2)|[#b+-](?:13|11|9|6|5)|13|11|9|(?:no|omit)[35]|alt|aug|\+")
_DEGREES = {"2": 2, "3": 4, "4": 5, "5": 7, "6": 9, "9": 2, "11": 5, "13": 9}
_TRIADS = {"dim": {3, 6}, "o": {3, 6}, "ø": {3, 6, 10}, "aug": {4, 8}, "+": {4, 8}, "dom": {4, 7}, None: {4, 7}}
_UPPER_TONES = {"9": {2}, "11": {2, 5}, "13": {2, 9}, "6": {9}, "69": {2, 9}, "6/9": {2, 9}, "2": {2}}
# For each step of a chord, the way to the scale note that it stands in for when it is not itself in the scale.
_STANDS_IN_FOR = {1: 1, 2: -1, 3: 1, 4: -1, 5: 1, 6: 1, 7: -1, 8: -1, 9: -1, 10: 1, 11: -1}
_BLUE_THIRD = 3
# Plainer chords come first, and win a tie.
_RECOGNISED = (
    "", "m", "7", "m7", "maj7", "sus4", "sus2", "dim", "m7b5", "6", "m6", "dim7", "aug", "5", "7sus4",
    "add9", "madd9", "9", "m9", "maj9", "7b9", "7#9", "13", "mmaj7",
)  # fmt: skip


@dataclass(frozen=True)
class Chord:
    root: int
    # Semitones above the root, within the octave, 0 included.
    intervals: frozenset[int]
    bass: int
    symbol: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.symbol

    @cached_property
    def pitch_classes(self) -> frozenset[int]:
        return frozenset({self.bass, *((self.root + step) % 12 for step in self.intervals)})

    def in_scale(self, scale: frozenset[int], *, bluesy: bool = False) -> frozenset[int]:
        """Its tones and the scale's, less those that it alters: in A minor, E7 has a G sharp and so no G.

        The blues, and a scale with gaps, keep their minor third over a major chord.
        """
        ways = _STANDS_IN_FOR | {0: 1 if 4 in self.intervals else -1}
        altered = {step + ways[step] for step in self.intervals if (self.root + step) % 12 not in scale}
        if bluesy or len(scale) < 7:
            altered.discard(_BLUE_THIRD)
        return scale - {(self.root + step) % 12 for step in altered} | self.pitch_classes

    @classmethod
    def parse(cls, text: str) -> "Chord":
        match = re.fullmatch(rf"({_NAME})(.*?)(?:/({_NAME}))?", text.strip().translate(_SIGNS))
        # A lone capital M is major; in MIN and MAJ the word decides.
        quality = re.sub(r"(?<![DO])(?<!DI)M(?![a-zA-Z])|M(?=add|sus)", "maj", match[2]).lower() if match else ""
        intervals = _intervals(re.sub(r"[(),]", "", quality))
        if not match or intervals is None:
            raise BadInput(f"chords must look like 'Am F C G' or 'Dm7 G7 | Cmaj7', and {shown(text)} is no chord")
        root, bass = spelled(match[1]), spelled(match[3] or match[1])
        symbol = root + quality + (f"/{bass}" if bass != root else "")
        return cls(pitch_class(root), frozenset(intervals), pitch_class(bass), symbol)


def _intervals(quality: str) -> set[int] | None:
    parts = _QUALITY.fullmatch(quality)
    if not parts or _CHANGE.sub("", parts["changes"]):
        return None
    triad, top = parts["triad"], parts["top"]
    tones = {0} | _TRIADS.get(triad, {3, 7}) | _UPPER_TONES.get(top, set())
    if top in ("7", "9", "11", "13") or parts["major"] == "^":
        tones.add(11 if parts["major"] else 9 if triad in ("dim", "o") else 10)
    elif top in ("5", "4"):
        tones = {0, 7} if top == "5" and not triad else {0, 5, 7} if top == "4" else tones
    for change in _CHANGE.findall(parts["changes"]):
        degree = _DEGREES.get(re.sub(r"\D", "", change), 5)
        shift = sum(sign in change for sign in "#+") - sum(sign in change for sign in "b-")
        if change.startswith("sus"):
            tones = tones - {3, 4} | {degree}
        elif change.startswith(("no", "omit")):
            tones -= {3, 4} if degree == 4 else {7}
        elif change == "alt":
            tones = tones - {2, 7, 9} | {1, 3, 8, 10}
        elif change in ("aug", "+"):
            tones = tones - {7} | {8}
        else:
            tones = tones - ({degree} if shift else set()) | {degree + shift}
    return tones


_TEMPLATES = [(quality, frozenset(_intervals(quality) or ())) for quality in _RECOGNISED]


def recognise(pitches: Collection[int]) -> Chord | None:
    """The chord that best explains these MIDI pitches, in any inversion. None for fewer than two pitch classes."""
    held = {pitch % 12 for pitch in pitches}
    if len(held) < 2:
        return None
    bass = min(pitches) % 12

    def fit(root: int, template: frozenset[int]) -> float:
        steps = {(tone - root) % 12 for tone in held}
        # Players leave out the fifth first.
        missing = sum(0.3 if step == 7 else 1.0 for step in template - steps)
        return 0.2 * (root == bass) - missing - 1.1 * len(steps - template)

    root, quality, _ = max(
        ((root, quality, template) for quality, template in _TEMPLATES for root in sorted(held)),
        key=lambda choice: fit(choice[0], choice[2]),
    )
    return Chord.parse(f"{COMMON_NAMES[root]}{quality}/{COMMON_NAMES[bass]}")


@dataclass(frozen=True)
class Progression:
    """Bars of chords, repeating for ever. None is a stretch with no chord."""

    bars: tuple[tuple[Chord | None, ...], ...]

    def __str__(self) -> str:
        text = " | ".join(" ".join(str(chord or NO_CHORD) for chord in bar) for bar in self.bars)
        return f"| {text} |" if len(self.bars) == 1 and len(self.bars[0]) > 1 else text

    @classmethod
    def parse(cls, text: str) -> "Progression":
        """One chord a bar, or any number between bar lines; % or / repeats the one before."""
        if len(text) > MAX_PROGRESSION_CHARS:
            raise BadInput(f"chords may be at most {MAX_PROGRESSION_CHARS} characters long")
        if text.isupper() and re.search(r"MAJ|(^|[\s|,-])[A-G][#B]?($|[\s|,-])", text):
            # Capitals throughout, with major written another way: the M of "AM F C G" is minor.
            text = re.sub(r"M(?![A-Z\d])" if "MAJ" not in text else "M", "m", text)
        text = re.sub(r"\([^()]*\)|\s+m(?:aj|in)or\b", lambda m: "".join(m[0].split()), text, flags=re.IGNORECASE)
        separators = r"[\s;:→]+|-?>|,(?![^()]*\))|(?<!\S)[-–>]+(?!\S)|[-–](?=[A-G]|[ac-g])"
        groups = [[word for word in re.split(separators, bar) if word] for bar in text.split("|")]
        groups = [group for group in groups if group] if "|" in text else [[word] for word in groups[0]]
        if not groups:
            raise BadInput("chords is empty; write something like 'Am F C G', or auto for none")
        bars: list[tuple[Chord | None, ...]] = []
        last: Chord | None = None
        for group in groups:
            bar = []
            for word in group:
                if word not in ("%", "/"):
                    last = None if word.upper().replace(".", "") == "NC" else Chord.parse(word)
                bar.append(last)
            bars.append(bars[-1] if bars and group == ["%"] else tuple(bar))
        return cls(tuple(bars))

    @property
    def chords(self) -> tuple[Chord, ...]:
        """In order, without the stretches that have none."""
        return tuple(chord for bar in self.bars for chord in bar if chord)

    def changes(self, bar: int, meter: Meter) -> list[tuple[float, Chord | None]]:
        """Each chord of a bar (counted from 0) with its beat in the bar. Earlier chords get the spare pulses."""
        chords = self.bars[bar % len(self.bars)]
        pulses = round(meter.bar_beats / meter.pulse_beats)
        if len(chords) > pulses:
            return [(index * meter.bar_beats / len(chords), chord) for index, chord in enumerate(chords)]
        each, spare = divmod(pulses, len(chords))
        return [((index * each + min(index, spare)) * meter.pulse_beats, chord) for index, chord in enumerate(chords)]

    def at(self, beat: float, meter: Meter) -> Chord | None:
        bar = math.floor(beat / meter.bar_beats + EPSILON_BEATS)
        within = beat - bar * meter.bar_beats + EPSILON_BEATS * meter.bar_beats
        return [chord for start, chord in self.changes(bar, meter) if start <= max(within, 0)][-1]
