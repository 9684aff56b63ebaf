"""Gives the notes of a staff their written lengths, in one voice or, where notes are held under others, two."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from statistics import fmean

from models.music.notation.score import Sound
from models.music.notation.staves import Placed, by_onset
from models.music.notation.values import QUARTER, SHORTEST

UPPER, LOWER = 0, 1
_FEWEST_STACCATO = 8


@dataclass(frozen=True)
class Grid:
    """The beats and their steps. `literal` says that lengths were entered, not played, and are to be kept."""

    edges: Sequence[int]
    steps: Sequence[int]
    literal: bool

    def beat_at(self, tick: float) -> tuple[int, int, int]:
        """The start, length and step of the beat that holds a tick."""
        index = min(max(bisect_right(self.edges, tick) - 1, 0), len(self.steps) - 1)
        return self.edges[index], self.edges[index + 1] - self.edges[index], self.steps[index]

    def written_end(self, start: int, end: float, following: float) -> int:
        """Where a note is written to end, if the next of its voice starts at `following`."""
        low, size, step = self.beat_at(end)
        if self.literal:
            # A beat of plain onsets may still end a note on a sixteenth or a triplet.
            finer = [size // n for n in (4, 3, 6, 8) if size % (2 * n) == 0 and step % (size // n) == 0]
            finer += [size // 3] * (step == size // 2 and size % 6 == 0 and step % SHORTEST == 0)
            ends = [low + each * round((end - low) / each) for each in (step, *finer)]
            ends = [tick for tick in ends if tick > start] or [start + self.beat_at(start)[2]]
            return int(min(min(ends, key=lambda tick: abs(tick - end)), following))
        # Players let go early, and a reader wants the full value: a rest must be clearly meant.
        gap, room = following - end, following - start
        if room <= size or gap < min(0.4 * room, 0.7 * size):
            return int(following)
        beat = max(bisect_left(self.edges, end - 0.3 * size), bisect_right(self.edges, start))
        return int(min(self.edges[min(beat, len(self.edges) - 1)], following))


def _is_held(note: Placed, struck: Sequence[Placed], later: Sequence[int], grid: Grid) -> bool:
    """Whether a note lasts through the next ones on purpose, and not by a legato touch."""
    if grid.literal:
        return note.end > min([*later, *(other.end for other in struck)]) + SHORTEST
    if not later:
        return False
    beat = grid.beat_at(note.start)[1]
    through = later[1] if len(later) > 1 else later[0] + beat
    return note.end - note.start > 0.85 * beat and note.end - later[0] > 0.75 * min(through - later[0], beat) + beat / 8


def find_voices(notes: Sequence[Placed], grid: Grid, polyphonic: bool) -> list[list[Sound]]:
    onsets = by_onset(notes)
    starts = list(onsets)
    voices: list[list[list[Placed]]] = [[], []]
    held_until = [-inf, -inf]
    moving = UPPER
    for index, (start, struck) in enumerate(onsets.items()):
        later = starts[index + 1 : index + 3]
        held = [note for note in struck if polyphonic and _is_held(note, struck, later, grid)]
        holder = UPPER if held_until[UPPER] > held_until[LOWER] else LOWER
        if held_until[holder] > start + (1 if grid.literal else grid.beat_at(start)[1] / 3):
            pitches = [note.pitch for note in voices[holder][-1]]
            if struck[-1].pitch < pitches[0] if holder == UPPER else struck[0].pitch > pitches[-1]:
                moving = 1 - holder
                voices[moving].append(struck)
                held_until[moving] = max((note.end for note in held), default=-inf)
                continue
        held_until = [-inf, -inf]
        if held:
            others = [note for note in struck if note not in held] or onsets[later[0]]
            above = held[-1].pitch > fmean(note.pitch for note in others) and held[-1].pitch > others[-1].pitch
            held = [n for n in held if (n.pitch > others[-1].pitch if above else n.pitch < others[0].pitch)]
        if held:
            holder, moving = (UPPER, LOWER) if above else (LOWER, UPPER)
            voices[holder].append(held)
            held_until[holder] = max(note.end for note in held)
        if short := [note for note in struck if note not in held]:
            voices[moving].append(short)
    sounds = [_sounds(voice, starts, grid) for voice in voices]
    return [_with_staccato(voice, grid) if grid.literal else voice for voice in sounds if voice]


def _sounds(chords: Sequence[Sequence[Placed]], starts: Sequence[int], grid: Grid) -> list[Sound]:
    sounds = []
    for index, chord in enumerate(chords):
        start, end = chord[0].start, max(note.end for note in chord)
        following: float = chords[index + 1][0].start if index + 1 < len(chords) else inf
        if not grid.literal:
            # The other voice may take the line over, and then this note gives way to it.
            after = max(bisect_left(starts, end - grid.beat_at(end)[1] / 3), bisect_right(starts, start))
            following = min([following, *starts[after : after + 1]])
        pitches = tuple(sorted({note.pitch for note in chord}))
        sounds.append(Sound(start, grid.written_end(start, min(end, following), following), pitches))
    return sounds


def _with_staccato(voice: list[Sound], grid: Grid) -> list[Sound]:
    """Where a sequencer has cut note after note short, dots read better than a rest after each."""
    full = {}
    for sound, following in pairwise(voice):
        low, size, _ = grid.beat_at(sound.start)
        rest = following.start - sound.end
        if 0 < rest <= min(QUARTER // 4, sound.end - sound.start) and following.start <= low + size:
            full[sound] = replace(sound, end=following.start, staccato=True)
    is_a_touch = len(full) >= max(_FEWEST_STACCATO, len(voice) / 4)
    return [full.get(sound, sound) for sound in voice] if is_a_touch else voice
