"""Lead sheets: the tune, and chord symbols for everything else."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from models.music.chords import Chord, Progression, recognise
from models.music.notation.paths import Floats
from models.music.notation.score import Bar, Harmony, pulses
from models.music.notation.spelling import nearest_name
from models.music.notation.staves import Placed, by_onset
from models.music.notation.values import QUARTER

_KINDS = {
    "": "major", "m": "minor", "7": "dominant", "m7": "minor-seventh", "maj7": "major-seventh",
    "sus4": "suspended-fourth", "sus2": "suspended-second", "dim": "diminished", "m7b5": "half-diminished",
    "6": "major-sixth", "m6": "minor-sixth", "dim7": "diminished-seventh", "aug": "augmented", "5": "power",
    "9": "dominant-ninth", "m9": "minor-ninth", "maj9": "major-ninth", "13": "dominant-13th", "mmaj7": "major-minor",
}  # fmt: skip
_TUNE_WEIGHT = 0.3
_ACCOMPANIMENT_DROP = 10
_ONE_CHORD_COVERS = 0.85
_LONGEST_CHORD = 32 * QUARTER


def harmony_kind(harmony: Harmony) -> str:
    """MusicXML's name for the chord's quality."""
    return _KINDS.get(harmony.suffix, "other")


def top_line(notes: Sequence[Placed]) -> list[Placed]:
    """The highest note of each onset, unless it sounds under a held tune or far below it."""
    tops = [struck[-1] for struck in by_onset(notes).values()]
    floor = min(float(np.percentile([note.pitch for note in tops], 75)) - _ACCOMPANIMENT_DROP - 2, 60)
    line: list[Placed] = []
    for note in tops:
        covered = line and line[-1].end > note.start + QUARTER / 3 and note.pitch < line[-1].pitch
        if not covered and (note.pitch >= floor or len(tops) == len(notes)):
            line.append(note)
    return line


def with_harmonies(
    bars: Sequence[Bar], backing: Sequence[Placed], tune: Sequence[Placed], given: Progression | None, transpose: int
) -> list[Bar]:
    """The bars with a symbol at each change: of the `given` chords, or else of those heard in the backing."""
    changes = _given(bars, given) if given else _heard(bars, backing, tune)
    shift = transpose if given else 0
    starts = [bar.start for bar in bars]
    symbols: list[list[Harmony]] = [[] for _ in bars]
    last = None
    for tick, chord in changes:
        if chord and chord != last:
            index = max(bisect_right(starts, tick) - 1, 0)
            suffix = re.sub(r"^[A-G][#b]?|/[A-G][#b]?$", "", chord.symbol)
            root = nearest_name(chord.root + shift, min(max(bars[index].fifths + 1.4, -1.4), 3.4))
            if given and not shift % 12:  # As the user spelled it.
                root = nearest_name(chord.root, {"#": 9, "b": -5}.get(chord.symbol[1:2], 2))
            symbols[index].append(Harmony(tick, root, suffix, nearest_name(chord.bass + shift, root + 0.6)))
        last = chord
    return [replace(bar, harmonies=tuple(each)) for bar, each in zip(bars, symbols, strict=True)]


def _given(bars: Sequence[Bar], progression: Progression) -> Iterator[tuple[int, Chord | None]]:
    for bar in bars:
        number = round(bar.downbeat / (bar.end - bar.downbeat))
        changes = progression.changes(number, bar.meter)
        # A first bar that opens with a rest keeps its chord. A pickup before the first bar has none.
        ticks = ((bar.downbeat + round(beat * QUARTER), chord) for beat, chord in changes)
        yield from {max(tick, bar.start): chord for tick, chord in ticks if tick >= bar.start or number >= 0}.items()


def _heard(
    bars: Sequence[Bar], backing: Sequence[Placed], tune: Sequence[Placed]
) -> Iterator[tuple[int, Chord | None]]:
    table = np.array(sorted([(*note, 1.0) for note in backing] + [(*note, _TUNE_WEIGHT) for note in tune]))
    starts = table[:, 0].copy()
    last: Chord | None = None
    for bar in bars if backing else ():
        notes = table[slice(*np.searchsorted(starts, [bar.start - _LONGEST_CHORD, bar.end]))]
        beats = pulses(bar.meter)
        middle = max(bar.downbeat + sum(beats[: (len(beats) + 1) // 2]), bar.start)
        halves = [(bar.start, middle), (middle, bar.end)]
        whole = _chord_in(notes, bar.start, bar.end)
        steady = all(_covers(whole, _weights(notes, *half)) for half in halves)
        for start, end in [(bar.start, bar.end)] if steady else halves:
            chord = whole if steady else _chord_in(notes, start, end)
            same = last and chord and _covers(last, _weights(notes, start, end))
            if chord and not (same and last and chord.bass in (last.bass, (last.root + 7) % 12)):
                yield start, (last := chord)


def _sounding(notes: Floats, start: int, end: int) -> Floats:
    """How much each note counts in a span. A short note struck in it counts as an eighth."""
    overlap = (np.minimum(notes[:, 2], end) - np.maximum(notes[:, 0], start)).clip(0)
    struck = (notes[:, 0] >= start) & (notes[:, 0] < end)
    weights: Floats = np.where(struck, overlap.clip(QUARTER / 2), overlap * (overlap > QUARTER / 2)) * notes[:, 3]
    return weights


def _weights(notes: Floats, start: int, end: int) -> Floats:
    return np.bincount(notes[:, 1].astype(int) % 12, _sounding(notes, start, end), 12).astype(np.float64)


def _covers(chord: Chord | None, weights: Floats) -> bool:
    return chord is not None and weights[list(chord.pitch_classes)].sum() >= _ONE_CHORD_COVERS * weights.sum()


def _chord_in(notes: Floats, start: int, end: int) -> Chord | None:
    backing = notes[(_sounding(notes, start, end) > 0) & (notes[:, 3] == 1), 1]
    if not len(backing):
        return None
    weights = _weights(notes, start, end)
    order = np.argsort(-weights, kind="stable")
    tones = [
        int(tone) for rank, tone in enumerate(order[:4]) if weights[tone] > (0.1, 0.45)[rank > 2] * weights[order[1]]
    ]
    bass = int(backing.min()) % 12
    chord = recognise([12 + tone for tone in tones] + [bass] * (bass in tones or len(tones) < 4))
    # A bare fifth in passing is a triad whose third is left to the ear.
    return None if chord is None or len(chord.pitch_classes) < 3 else chord
