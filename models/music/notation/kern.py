"""Writes a score as Humdrum **kern."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from models.music.notation.lead import harmony_kind
from models.music.notation.rhythm import write_voice
from models.music.notation.score import Clef, Entry, Pitch, Score, letter_and_alter
from models.music.notation.values import WHOLE, Value

_BEAMS = {"begin": "L", "end": "J", "forward hook": "K", "backward hook": "k", "continue": ""}
_TIES = {(False, True): ("[", ""), (True, True): ("", "_"), (True, False): ("", "]")}


def _signs(alter: int) -> str:
    return "#" * alter + "-" * -alter


def _name(place: int) -> str:
    letter, alter = letter_and_alter(place)
    return letter + _signs(alter)


def kern_value(value: Value) -> str:
    per_whole = Fraction(WHOLE, value.base) * (Fraction(3, 2) if value.triplet else 1)
    longer = {Fraction(1, 2): "0", Fraction(1, 4): "00"}
    return longer.get(per_whole, str(per_whole).replace("/", "%")) + "." * value.dots


def kern_pitch(pitch: Pitch) -> str:
    high = pitch.octave >= 4
    letters = pitch.letter.lower() * (pitch.octave - 3) if high else pitch.letter * (4 - pitch.octave)
    return letters + _signs(pitch.alter)


def kern_token(entry: Entry) -> str:
    value = kern_value(entry.value)
    if not entry.pitches:
        return f"{value}r" + "yy" * entry.hidden
    before, after = _TIES.get((entry.tied_from, entry.tied_to), ("", ""))
    notes = []
    for pitch in entry.pitches:
        natural = "n" * (pitch in entry.accidentals and not pitch.alter)
        notes.append(f"{before}{value}{kern_pitch(pitch)}{natural}{after}" + "'" * entry.staccato)
    return " ".join(notes) + "".join(_BEAMS[beam] for beam in entry.beams)


def _clef(clef: Clef) -> str:
    sign, line, octaves = clef.value
    return f"*clef{sign}{'v' * -octaves}{line}"


def _signature(fifths: int) -> str:
    places = range(6, 6 + fifths) if fifths > 0 else range(-2, fifths - 2, -1)
    return f"*k[{''.join(map(_name, places)).lower()}]"


def to_kern(score: Score) -> str:
    lines = [f"!!!OTL: {score.title}"] if score.title else []
    lines += ["!!!OMD: Swing"] * score.swing
    has_chords = any(bar.harmonies for bar in score.bars)
    for cells, beside in _rows(score):
        lines.append("\t".join([*cells, *[beside] * has_chords]))
    return "\n".join(lines) + "\n"


def _rows(score: Score) -> Iterator[tuple[Sequence[str], str]]:
    """Each line's cells for the staves, lowest first, and its cell for the chord symbols."""
    staves = score.staves[::-1]
    count = len(staves)
    yield ["**kern"] * count, "**mxhm"
    yield [f"*staff{count - index}" for index in range(count)], "*"
    for index, bar in enumerate(score.bars):
        before = score.bars[index - 1]
        barline = f"={score.bar_number(index)}"
        if index:
            yield [barline] * count, barline
        if index == 0 or any(staff[index].clef != staff[index - 1].clef for staff in staves):
            yield [_clef(staff[index].clef) for staff in staves], "*"
        if index == 0 or bar.fifths != before.fifths:
            yield [_signature(bar.fifths)] * count, "*"
        if index == 0 or bar.meter != before.meter:
            yield [f"*M{bar.meter.top}/{bar.meter.bottom}"] * count, "*"
        if index == 0:
            yield [f"*MM{score.bpm:.0f}"] * count, "*"
            if not bar.skipped:
                yield ["=1-"] * count, "=1-"
        layers = [staff[index].voices or [write_voice(bar)] for staff in staves]
        spines = [{entry.start: entry for entry in voice} for staff in layers for voice in staff]
        split = [position for position, staff in enumerate(layers) if len(staff) > 1]
        if split:
            yield ["*^" if position in split else "*" for position in range(count)], "*"
        starts = sorted({start for spine in spines for start in spine})
        # Kern has no line without a note or rest, so a symbol goes to the one sounding at its time.
        symbols = {}
        for harmony in bar.harmonies[::-1]:
            at = max((start for start in starts if start <= harmony.start), default=starts[0])
            symbols[at] = f"{_name(harmony.root)} {harmony_kind(harmony)}"
            symbols[at] += f"/{_name(harmony.bass)}" * (harmony.bass != harmony.root)
        for start in starts:
            cells = [kern_token(spine[start]) if start in spine else "." for spine in spines]
            yield cells, symbols.get(start, ".")
        for done, position in enumerate(split):
            yield ["*"] * position + ["*v"] * 2 + ["*"] * (len(spines) - done - position - 2), "*"
    yield ["=="] * count, "=="
    yield ["*-"] * count, "*-"
