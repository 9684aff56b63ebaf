"""Sounds whose notes are known."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
import soundfile

from models.music.clip import Clip, Note
from models.music.midi_write import midi_bytes

SCALE = (60, 62, 64, 65, 67, 69, 71, 72)
SCALE_ONSETS = tuple(0.5 + 0.5 * index for index in range(8))


def soundfont(name="FluidR3_GM"):
    """By name, since what a model hears depends on it."""
    path = Path("/usr/share/sounds/sf2", f"{name}.sf2")
    if not shutil.which("fluidsynth") or not path.is_file():
        pytest.skip(f"needs FluidSynth and {path.name}")
    return path


def tones(notes, seconds, rate):
    """Each (pitch, onset, length) with a few harmonics."""
    audio = np.zeros(round(seconds * rate), np.float32)
    for pitch, onset, length in notes:
        time = np.arange(round(length * rate)) / rate
        phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * time
        envelope = np.minimum(time / 0.005, 1) * np.minimum((length - time) / 0.02, 1) * np.exp(-3 * time)
        first = round(onset * rate)
        audio[first : first + len(time)] += 0.2 * envelope * sum(np.sin(k * phase) / k**1.5 for k in range(1, 6))
    return audio


def scale(rate=44100):
    """Five seconds."""
    return tones([(pitch, onset, 0.4) for pitch, onset in zip(SCALE, SCALE_ONSETS, strict=True)], 5, rate)


def chords(onsets_s, length_s=0.4):
    """Triads in open position, as a clip in seconds."""
    shapes = [(48, 64, 67), (53, 60, 69), (55, 62, 71), (45, 64, 72)]
    notes = [Note(pitch, onset, length_s, 85) for i, onset in enumerate(onsets_s) for pitch in shapes[i % len(shapes)]]
    return Clip(tuple(notes), bpm=60)


def rendered_piano(clip, rate=48000, tail_s=0.3):
    """The clip on a sampled piano, in mono."""
    with tempfile.TemporaryDirectory() as folder:
        midi, wave = Path(folder, "in.mid"), Path(folder, "out.wav")
        midi.write_bytes(midi_bytes(clip))
        options = ["-niq", "-g", "0.8", "-r", str(rate), "-o", "synth.dynamic-sample-loading=1", "-F", wave]
        subprocess.run(["fluidsynth", *options, soundfont(), midi], check=True, capture_output=True)
        audio = soundfile.read(wave, dtype="float32")[0].mean(axis=1)
    return audio[: round((clip.seconds_at(clip.length) + tail_s) * rate)]


def assert_same_notes(heard, played, tolerance=0.04, shift=0.0):
    def by_pitch(notes):
        return sorted((note.pitch, note.start) for note in notes)

    assert [pitch for pitch, _ in by_pitch(heard)] == [pitch for pitch, _ in by_pitch(played)]
    starts = [start + shift for _, start in by_pitch(played)]
    assert [start for _, start in by_pitch(heard)] == pytest.approx(starts, abs=tolerance)
