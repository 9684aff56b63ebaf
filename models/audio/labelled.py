"""Folders of recordings with their notes: NAME.wav (or any audio) beside NAME.csv."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from models.audio import AUDIO_SUFFIXES
from models.errors import BadInput

# One row a note: onset and offset in seconds, then MIDI pitch, which may be fractional.
NoteTable = NDArray[np.float64]


@dataclass(frozen=True)
class LabelledRecording:
    audio: Path
    notes: NoteTable

    @property
    def name(self) -> str:
        return self.audio.stem


def labelled_recordings(folder: Path) -> list[LabelledRecording]:
    """Every recording in or under `folder` that has labels, by name."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    found = [
        LabelledRecording(audio, read_labels(labels))
        for audio in sorted(folder.rglob("*"))
        if audio.suffix.lower() in AUDIO_SUFFIXES and (labels := audio.with_suffix(".csv")).is_file()
    ]
    if not found:
        raise BadInput(f"{folder} has no recording with a .csv of onset,offset,pitch beside it")
    return found


def read_labels(path: Path) -> NoteTable:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            rows = [[float(row[name]) for name in ("onset", "offset", "pitch")] for row in csv.DictReader(file)]
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise BadInput(f"{path} must have numbers in columns named onset, offset and pitch") from error
    notes = np.array(rows, np.float64).reshape(-1, 3)
    if not np.isfinite(notes).all() or (notes < 0).any():
        raise BadInput(f"{path} has a negative or missing time or pitch")
    return notes
