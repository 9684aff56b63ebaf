"""From a clip to a score: the one notation model behind every route."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice
from statistics import median

import numpy as np

from models.errors import BadInput
from models.music.clip import Clip, Note
from models.music.key import Key
from models.music.key_finding import estimate_key
from models.music.notation.lead import top_line, with_harmonies
from models.music.notation.options import MAX_SECONDS, ScoreOptions
from models.music.notation.quantize import is_sequenced, quantize
from models.music.notation.rhythm import write_voice
from models.music.notation.score import Bar, Clef, Entry, Measure, Pitch, Score, Sound, pulses
from models.music.notation.spelling import mark_accidentals, signatures, spell
from models.music.notation.staves import Placed, by_onset, choose_clefs, split_hands
from models.music.notation.swing import straightened
from models.music.notation.timeline import MeterChanges, Timeline, find_timeline
from models.music.notation.values import PLAIN, QUARTER
from models.music.notation.voices import Grid, find_voices

MAX_NOTES = 100_000
MAX_BARS = 10_000
# C0 to B8: what MusicXML and the semantic encoding can name, whatever the spelling.
_WRITABLE = range(13, 120)
_TOGETHER_S = 0.025
_ROLLED_S = 0.12
_KEYBOARDS, _GUITARS, _BASSES = range(24), range(24, 32), range(32, 40)


def clip_score(
    clip: Clip, options: ScoreOptions, *, meters: MeterChanges = (), free: bool = False, tune: Collection[Note] = ()
) -> Score:
    """`meters` and `free` are as in `find_timeline`. `tune` names the melody's notes, if a track says which."""
    clip = excerpt(clip, options)
    return timeline_score(clip, find_timeline(clip, options, meters, free), options, tune)


def timeline_score(clip: Clip, timeline: Timeline, options: ScoreOptions, tune: Collection[Note] = ()) -> Score:
    """The score of a clip whose notes have their places on a timeline."""
    pitches = [note.pitch for note in clip.notes if note.pitch in _WRITABLE]
    if any(pitch + options.transpose not in _WRITABLE for pitch in pitches):
        raise BadInput(f"transposing by {options.transpose} takes notes out of the range that can be written")
    straight = straightened(timeline)
    timeline = straight or timeline
    bars = list(islice((bar for bar in timeline.bars() if bar.end > timeline.starts[0] - QUARTER), MAX_BARS + 1))
    if len(bars) > MAX_BARS and bars[-1].start < timeline.ends.max():
        raise BadInput(f"a score may have at most {MAX_BARS:,} bars; choose a part with --start and --end")
    notes, grid = _placed(clip.notes, timeline, bars, options.transpose)
    layout = options.layout if options.layout != "auto" else "lead" if options.chords else _layout(notes, clip.program)
    if layout == "lead":
        # The tune is timed again alone, so that the backing's onsets do not push it off the beat.
        sung = set(tune)
        line = set(top_line([each for each, note in zip(notes, clip.notes, strict=True) if note in sung] or notes))
        rows = [index for index, each in enumerate(notes) if each in line]
        alone = replace(timeline, starts=timeline.starts[rows], ends=timeline.ends[rows])
        melody, grid = _placed([clip.notes[index] for index in rows], alone, bars, options.transpose)
        backing = [note for note in notes if note not in line]
        parts = [[struck[-1] for struck in by_onset(melody).values()]]
    else:
        parts = split_hands(notes) if layout == "piano" else [notes]
    polyphonic = layout == "piano" or (layout == "single" and _has_chords(notes))
    staves = [find_voices(part, grid, polyphonic) for part in parts]

    sounds = sorted((sound for staff in staves for voice in staff for sound in voice), key=lambda sound: sound.start)
    bars = _trimmed(bars, sounds[0].start, max(sound.end for sound in sounds))
    key = (options.key or _key_of(clip)).transposed(options.transpose)
    fifths = [key.sharps] * len(bars) if options.key else signatures(_by_bar(bars, sounds), key.sharps)
    bars = [replace(bar, fifths=each) for bar, each in zip(bars, fifths, strict=True)]
    if layout == "lead":
        bars = with_harmonies(bars, backing, parts[0], options.chords, options.transpose)
    choices = _clef_choices(parts, clip.program)
    written = [_staff(bars, voices, key, *choice) for voices, choice in zip(staves, choices, strict=True)]
    title = "".join(letter if letter.isprintable() else " " for letter in options.title)
    return Score(" ".join(title.split()), timeline.bpm, bars, written, swing=straight is not None)


def excerpt(clip: Clip, options: ScoreOptions) -> Clip:
    notes = [
        note for note in clip.notes if options.start_s - _TOGETHER_S <= clip.seconds_at(note.start) < options.end_s
    ]
    if not notes:
        raise BadInput(f"there are no notes to engrave{' in that time range' * bool(clip.notes)}")
    if len(notes) > MAX_NOTES or clip.seconds_at(notes[-1].start) - clip.seconds_at(notes[0].start) > MAX_SECONDS:
        raise BadInput(
            f"a score may have at most {MAX_NOTES:,} notes and {MAX_SECONDS // 3600} hours; "
            "choose a part with --start and --end"
        )
    return replace(clip, notes=tuple(notes), controllers=())


def _key_of(clip: Clip) -> Key:
    # Many programs stamp C major on every file that they save.
    sharpened = np.mean([note.pitch % 12 not in Key(0).pitch_classes for note in clip.notes])
    return clip.key if clip.key and not (clip.key == Key(0) and sharpened > 0.05) else estimate_key(clip.notes)


def _placed(
    notes: Sequence[Note], timeline: Timeline, bars: Sequence[Bar], transpose: int
) -> tuple[list[Placed], Grid]:
    """The notes, in the same order, with their starts on a grid."""
    tick_s = 60 / timeline.bpm / QUARTER
    starts, ends = timeline.starts, timeline.ends
    firsts = np.flatnonzero(np.diff(starts, prepend=-np.inf) > min(_TOGETHER_S / tick_s, 3.5))
    counts = np.diff(firsts, append=len(starts))
    onsets, reach = np.add.reduceat(starts, firsts) / counts, np.maximum.reduceat(ends, firsts)
    # A spread chord differs from a quick run in that its notes go on sounding together.
    gaps = np.diff(onsets)
    joinable = [False, *((gaps * tick_s < _ROLLED_S) & (reach[:-1] - onsets[1:] > 0.8 * gaps)).tolist()]
    edges = [bars[0].start]
    for bar in bars:
        for pulse in pulses(bar.meter):
            step = QUARTER if pulse % QUARTER == 0 else pulse
            edges += range(edges[-1] + step, edges[-1] + pulse + 1, step)
    quantized = quantize(onsets, joinable, edges, tick_s)
    placed = []
    for note, start, end in zip(notes, np.repeat(quantized.onsets, counts).tolist(), ends.tolist(), strict=True):
        pitch = note.pitch + transpose
        while pitch not in _WRITABLE:
            pitch += 12 if pitch < _WRITABLE.start else -12
        placed.append(Placed(start, pitch, max(end, start + 1)))
    return placed, Grid(
        edges, quantized.steps, quantized.exact and not timeline.played and is_sequenced(ends, share=0.8)
    )


def _has_chords(notes: Sequence[Placed]) -> bool:
    onsets = by_onset(notes)
    return sum(len(struck) > 1 for struck in onsets.values()) > 0.1 * len(onsets)


def _layout(notes: Sequence[Placed], program: int) -> str:
    low, high = np.percentile([note.pitch for note in notes], [3, 97])
    if program in _GUITARS and low >= 38:
        return "single"
    wide = high - low > 36 and program in _KEYBOARDS
    return "piano" if wide or (_has_chords(notes) and low < 57 and high > 60) else "single"


def _trimmed(bars: Sequence[Bar], start: int, end: int) -> list[Bar]:
    """Without empty bars at either end. A first bar that is at least half empty is a pickup."""
    kept = [bar for bar in bars if bar.end > start and bar.start < end]
    first = kept[0]
    silent = start - first.downbeat
    if len(kept) > 1 and 2 * silent >= first.end - first.downbeat:
        # A pickup that begins inside a triplet keeps its whole beat.
        kept[0] = replace(first, skipped=silent - silent % (QUARTER if silent % 24 else 24))
    return kept


def _by_bar(bars: Sequence[Bar], sounds: Sequence[Sound]) -> list[list[int]]:
    starts = [bar.start for bar in bars]
    pitches: list[list[int]] = [[] for _ in bars]
    for sound in sounds:
        pitches[bisect_right(starts, sound.start) - 1] += sound.pitches
    return pitches


def _clef_choices(parts: Sequence[Sequence[Placed]], program: int) -> list[tuple[Sequence[Clef], float]]:
    if len(parts) == 2:
        return [((Clef.TREBLE, Clef.BASS), 0.6), ((Clef.BASS, Clef.TREBLE), 0.4)]
    middle = median(note.pitch for note in parts[0])
    if program in _GUITARS and 45 <= middle < 72:
        return [((Clef.TREBLE_8VB,), 0.0)]
    if middle < (40 if program in _BASSES else 36):
        return [((Clef.BASS_8VB,), 0.0)]
    return [((Clef.TREBLE, Clef.BASS) if middle >= 59 else (Clef.BASS, Clef.TREBLE), 1.0)]


def _staff(
    bars: Sequence[Bar], voices: Sequence[Sequence[Sound]], key: Key, clefs: Sequence[Clef], leaning: float
) -> list[Measure]:
    starts = [bar.start for bar in bars]
    sounds = sorted((sound for voice in voices for sound in voice), key=lambda sound: sound.start)
    heard = [(sound, pitch) for sound in sounds for pitch in sound.pitches]
    fifths = [bars[bisect_right(starts, sound.start) - 1].fifths for sound, _ in heard]
    names = dict(zip(heard, spell([pitch for _, pitch in heard], fifths, key.is_minor), strict=True))
    staff = [Measure(clef, []) for clef in choose_clefs(_by_bar(bars, sounds), clefs, leaning)]
    for voice in voices:
        pieces: dict[int, list[tuple[Entry, int]]] = {}
        for sound in voice:
            pitches: tuple[Pitch, ...] = tuple(names[sound, pitch] for pitch in sound.pitches)
            for index in range(bisect_right(starts, sound.start) - 1, bisect_right(starts, sound.end - 1)):
                start, end = max(sound.start, bars[index].start), min(sound.end, bars[index].end)
                entry = Entry(start, PLAIN[QUARTER], pitches, tied_from=start > sound.start, tied_to=end < sound.end)
                entry.staccato = sound.staccato
                pieces.setdefault(index, []).append((entry, end))
        for index, held in pieces.items():
            staff[index].voices.append(write_voice(bars[index], held))
    for measure in staff:
        _hide_spare_rests(measure)
    mark_accidentals(bars, staff)
    return staff


def _hide_spare_rests(measure: Measure) -> None:
    """The voice with more notes shows its rests; the other is there only while it sounds."""
    if len(measure.voices) == 2:
        spare, main = sorted(measure.voices, key=lambda voice: sum(bool(entry.pitches) for entry in voice))
        for entry in spare:
            entry.hidden = not entry.pitches and not entry.value.triplet
        handed_over = {entry.start: entry.value.ticks for entry in spare if entry.pitches}
        for entry in main:
            entry.hidden = (
                not entry.pitches and not entry.value.triplet and handed_over.get(entry.start) == entry.value.ticks
            )
