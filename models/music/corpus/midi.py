"""Melodies from MIDI files: ordinary ones, and tunes rendered from ABC."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from models.music.chords import recognise
from models.music.clip import Note
from models.music.corpus.grid import Downbeat, RawChord, RawNote, cut_melodies
from models.music.corpus.melody import Melody, chord_row
from models.music.extraction import bass_track, melody_track
from models.music.meter import Meter
from models.music.midi_read import Song, parse_midi, read_midi
from models.quiet import STDOUT, quiet_libraries

_ABC_DOWNBEAT_VELOCITY = 105
_TRIADS = [(root, (root, root + third, root + 7)) for third in (4, 3) for root in range(12)]
_TRIAD_TONES = np.array(
    [np.isin(np.arange(12), np.mod(tones, 12)) + 0.3 * (np.arange(12) == root) for root, tones in _TRIADS]
)
# Graces, ornaments and remarks would be played out as notes. Fields in brackets are kept.
_ABC_ORNAMENTS = re.compile(r'(\[[A-Za-z]:[^\]]*\])|\{[^}]*\}|"[^"]*"|![^!|]*!|[~.uvHLMOPRST]')


def _raw(notes: Sequence[Note]) -> list[RawNote]:
    return [(note.start, note.pitch, note.length) for note in notes]


def _downbeats(song: Song) -> list[Downbeat]:
    changes = {0.0: Meter()} | dict(song.meters)
    ends = [*list(changes)[1:], song.length]
    return [
        (float(beat), (meter.top, meter.bottom))
        for (start, meter), end in zip(changes.items(), ends, strict=True)
        for beat in np.arange(start, end, max(meter.bar_beats, 1.0))
    ]


def _heard_chords(song: Song, downbeats: list[Downbeat]) -> list[RawChord]:
    """The triad that the whole band best fits, bar by bar."""
    notes = np.array([note for track in song.tracks if not track.is_drum for note in track.notes], float)
    bars = np.searchsorted([beat for beat, _ in downbeats], notes[:, 1] + 0.1) - 1
    weights = np.zeros((len(downbeats), 12))
    np.add.at(weights, (bars, notes[:, 0].astype(int) % 12), notes[:, 2].clip(0.2, 4) * (1 + (notes[:, 0] < 50)))
    best = [_TRIADS[index] for index in (weights @ _TRIAD_TONES.T).argmax(axis=1)]
    return [(beat, *chord_row(root, root, tones)) for (beat, _), (root, tones) in zip(downbeats, best, strict=True)]


def read_song(path: Path) -> list[Melody]:
    """The tune and the bass of any MIDI file. Chords are estimated where there is a band to give them."""
    song = read_midi(path)
    lead, bass = melody_track(song), bass_track(song)
    if not lead:
        return []
    downbeats = _downbeats(song)
    chords = _heard_chords(song, downbeats) if sum(not track.is_drum for track in song.tracks) > 2 else []
    bpm = song.clip([]).bpm
    parts = {"lead": None if lead is bass else lead, "bass": bass}
    return [
        melody
        for role, track in parts.items()
        if track
        for melody in cut_melodies(_raw(track.notes), downbeats, chords, bpm=bpm, role=role, program=track.program)
    ]


def read_tune_and_chords(path: Path) -> list[Melody]:
    """A Nottingham tune, with block chords on a second track."""
    song = read_midi(path)
    held: dict[float, list[int]] = {}
    for track in song.tracks[1:]:
        for note in track.notes:
            held.setdefault(note.start, []).append(note.pitch)
    chords = [
        (beat, *chord_row(chord.root, chord.bass, pitches))
        for beat, pitches in held.items()
        if (chord := recognise(pitches))
    ]
    notes, downbeats = _raw(song.tracks[0].notes), _downbeats(song)
    padded_pickup = notes[0][0] >= 0.4 * downbeats[1][0]
    labels: dict[str, Any] = {"mood": "christmas" if path.name.startswith("xmas") else None}
    if len({key for _, key in song.keys}) == 1:
        labels |= {"tonic": song.keys[0][1].tonic, "minor": song.keys[0][1].is_minor}
    return cut_melodies(notes, downbeats[padded_pickup:], chords, **labels)


def _rendered_tune(song: Song, with_bass: bool = False, **labels: Any) -> list[Melody]:
    """A tune rendered by abc2midi, which pads no pickup but accents each downbeat."""
    if not song.tracks:
        return []
    meters = [(0.0, Meter()), *song.meters]
    downbeats = [
        (note.start, [(meter.top, meter.bottom) for beat, meter in meters if beat <= note.start][-1])
        for note in song.tracks[0].notes
        if note.velocity == _ABC_DOWNBEAT_VELOCITY
    ]
    melodies = cut_melodies(_raw(song.tracks[0].notes), downbeats, **labels)
    if with_bass and len(song.tracks) == 4:
        melodies += cut_melodies(_raw(song.tracks[-1].notes), downbeats, role="bass", **labels)
    return melodies


def read_rendered(path: Path) -> list[Melody]:
    return _rendered_tune(read_midi(path))


def read_abc(path: Path) -> list[list[Melody]]:
    """Each tune of an ABC file, with its repeats unfolded."""
    import symusic

    text = path.read_text(encoding="latin-1")
    mood = "christmas" if "%OHCATEGORY CHRISTMAS" in text else None
    tunes = []
    for tune in re.split(r"^X:.*$", text, flags=re.MULTILINE)[1:]:
        # By default a dotted pair is played as a triplet.
        lines = ["X:1", "%%MIDI ratio 3 1"]
        for line in tune.strip().split("\n\n")[0].splitlines():
            if re.match(r"[KLMV]:", line):
                lines.append(line)
            elif not re.match(r"%|[A-Za-z]:(?![|:])", line):
                lines.append(_ABC_ORNAMENTS.sub(lambda match: match[1] or "", line))
        try:
            with quiet_libraries(STDOUT):  # abc2midi warns of every irregular bar.
                rendered: Any = symusic.Score.from_abc("\n".join(filter(str.strip, lines)) + "\n")
        except RuntimeError:
            continue
        tunes.append(_rendered_tune(parse_midi(rendered.dumps_midi()), with_bass=True, mood=mood))
    return tunes
