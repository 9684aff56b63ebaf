"""Writes a score as MusicXML 4.0."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from models.music.notation.lead import harmony_kind
from models.music.notation.rhythm import write_voice
from models.music.notation.score import (
    Bar,
    Entry,
    Harmony,
    Pitch,
    Score,
    letter_and_alter,
    metronome,
)
from models.music.notation.values import BASES, QUARTER

_HEADER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN" '
    '"http://www.musicxml.org/dtds/partwise.dtd">\n'
)
_TYPE_NAMES = "128th 64th 32nd 16th eighth quarter half whole breve long"
_TYPES = dict(zip(BASES, _TYPE_NAMES.split(), strict=True))
_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}


def _add(parent: Element, tag: str, content: object = None, **attributes: str) -> Element:
    child = SubElement(parent, tag, attrib=attributes)
    if content is not None:
        child.text = str(content)
    return child


def to_musicxml(score: Score) -> str:
    root = Element("score-partwise", version="4.0")
    if score.title:
        _add(_add(root, "work"), "work-title", score.title)
    _add(_add(_add(root, "identification"), "encoding"), "software", "Sideman")
    if score.title:
        heading = {"justify": "center", "valign": "top", "font-size": "20", "default-y": "1600"}
        credit = _add(root, "credit", page="1")
        _add(credit, "credit-type", "title")
        _add(credit, "credit-words", score.title, **heading)
    _add(_add(_add(root, "part-list"), "score-part", id="P1"), "part-name", "")
    part = _add(root, "part", id="P1")
    for index, bar in enumerate(score.bars):
        measure = _add(part, "measure", number=str(score.bar_number(index)))
        if bar.skipped:
            measure.set("implicit", "yes")
        _attributes(measure, score, index)
        if index == 0:
            _tempo(measure, score)
        _voices(measure, score, index)
    _add(_add(part[-1], "barline", location="right"), "bar-style", "light-heavy")
    indent(root, " ")
    return _HEADER + tostring(root, encoding="unicode") + "\n"


def _attributes(measure: Element, score: Score, index: int) -> None:
    bar, before = score.bars[index], score.bars[index - 1]
    changes = Element("attributes")
    if index == 0:
        _add(changes, "divisions", QUARTER)
    if index == 0 or bar.fifths != before.fifths:
        _add(_add(changes, "key"), "fifths", bar.fifths)
    if index == 0 or bar.meter != before.meter:
        time = _add(changes, "time")
        _add(time, "beats", bar.meter.top)
        _add(time, "beat-type", bar.meter.bottom)
    if index == 0 and len(score.staves) > 1:
        _add(changes, "staves", len(score.staves))
    for number, staff in enumerate(score.staves, 1):
        if index == 0 or staff[index].clef != staff[index - 1].clef:
            sign, line, octaves = staff[index].clef.value
            clef = _add(changes, "clef", number=str(number))
            _add(clef, "sign", sign)
            _add(clef, "line", line)
            if octaves:
                _add(clef, "clef-octave-change", octaves)
    if len(changes):
        measure.append(changes)


def _tempo(measure: Element, score: Score) -> None:
    unit, per_minute = metronome(score)
    direction = _add(measure, "direction", placement="above")
    mark = _add(_add(direction, "direction-type"), "metronome")
    _add(mark, "beat-unit", _TYPES[unit.base])
    if unit.dots:
        _add(mark, "beat-unit-dot")
    _add(mark, "per-minute", per_minute)
    _add(direction, "sound", tempo=f"{score.bpm:.2f}")
    if score.swing:
        _add(_add(_add(measure, "direction", placement="above"), "direction-type"), "words", "Swing")


def _voices(measure: Element, score: Score, index: int) -> None:
    bar = score.bars[index]
    harmonies = list(bar.harmonies)
    for number, staff in enumerate(score.staves, 1):
        voices = staff[index].voices or [write_voice(bar)] * bool(bar.skipped)
        for layer, entries in enumerate(voices or [[]]):
            if number > 1 or layer:
                _add(_add(measure, "backup"), "duration", bar.end - bar.start)
            voice = 4 * (number - 1) + layer + 1
            stem = ("up", "down")[layer] if len(voices) > 1 else ""
            if not entries:
                _harmonies(measure, harmonies, bar.start, bar.end)
                _bar_rest(measure, bar, voice, number)
            for entry in entries:
                _harmonies(measure, harmonies, entry.start, entry.start + entry.value.ticks)
                for pitch in entry.pitches or (None,):
                    _note(measure, entry, pitch, voice, number, stem)


def _harmonies(measure: Element, waiting: list[Harmony], start: int, end: int) -> None:
    while waiting and waiting[0].start < end:
        harmony = waiting.pop(0)
        element = _add(measure, "harmony")
        _chord_note(element, "root", harmony.root)
        _add(element, "kind", harmony_kind(harmony), text=harmony.suffix)
        if harmony.bass != harmony.root:
            _chord_note(element, "bass", harmony.bass)
        if harmony.start > start:
            _add(element, "offset", harmony.start - start)


def _chord_note(harmony: Element, role: str, place: int) -> None:
    letter, alter = letter_and_alter(place)
    element = _add(harmony, role)
    _add(element, f"{role}-step", letter)
    if alter:
        _add(element, f"{role}-alter", alter)


def _bar_rest(measure: Element, bar: Bar, voice: int, staff: int) -> None:
    note = _add(measure, "note")
    _add(note, "rest", measure="yes")
    _add(note, "duration", bar.end - bar.start)
    _add(note, "voice", voice)
    _add(note, "staff", staff)


def _note(measure: Element, entry: Entry, pitch: Pitch | None, voice: int, staff: int, stem: str) -> None:
    note = _add(measure, "note")
    leads = pitch is None or pitch == entry.pitches[0]
    ties = ["stop"] * entry.tied_from + ["start"] * entry.tied_to
    if entry.hidden:
        note.set("print-object", "no")
    if not leads:
        _add(note, "chord")
    if pitch is None:
        _add(note, "rest")
    else:
        element = _add(note, "pitch")
        _add(element, "step", pitch.letter)
        if pitch.alter:
            _add(element, "alter", pitch.alter)
        _add(element, "octave", pitch.octave)
    _add(note, "duration", entry.value.ticks)
    for tie in ties:
        _add(note, "tie", type=tie)
    _add(note, "voice", voice)
    _add(note, "type", _TYPES[entry.value.base])
    for _ in range(entry.value.dots):
        _add(note, "dot")
    if pitch is not None and pitch in entry.accidentals:
        _add(note, "accidental", _ACCIDENTALS[pitch.alter])
    if entry.value.triplet:
        ratio = _add(note, "time-modification")
        _add(ratio, "actual-notes", 3)
        _add(ratio, "normal-notes", 2)
    if stem and pitch is not None:
        _add(note, "stem", stem)
    _add(note, "staff", staff)
    notations = Element("notations")
    for tie in ties:
        _add(notations, "tied", type=tie)
    if leads:
        for level, beam in enumerate(entry.beams, 1):
            _add(note, "beam", beam, number=str(level))
        if entry.staccato:
            _add(_add(notations, "articulations"), "staccato")
        if entry.opens_triplet:
            _add(notations, "tuplet", type="start")
        if entry.closes_triplet:
            _add(notations, "tuplet", type="stop")
    if len(notations):
        note.append(notations)
