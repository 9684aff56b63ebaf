"""Reading whole folders. A folder named like a known data set is read in that set's layout."""

import csv
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from models.errors import BadInput
from models.files import replacing
from models.music.corpus import midi, pop909, wjazzd
from models.music.corpus.melody import Melody, load_melodies, save_melodies
from models.music.midi_read import MIDI_SUFFIXES
from models.runtime.cache import cache_folder

# Part of each cached file's name: raise it when a reader's results change.
_READERS_VERSION = 1
_SCORE_SUFFIXES = (".mxl", ".musicxml", ".xml")
_Reader = Callable[[Path], list[Melody]]
_Labels = dict[str, Any]


def _read_any(path: Path) -> list[Melody]:
    if path.suffix.lower() in _SCORE_SUFFIXES:
        from models.music.corpus.musicxml import read_musicxml  # music21 is slow to import

        return read_musicxml(path)
    if path.suffix.lower() == ".abc":
        return [
            replace(melody, song=f"#{number}") for number, tune in enumerate(midi.read_abc(path)) for melody in tune
        ]
    return midi.read_song(path)


@dataclass(frozen=True)
class _Layout:
    labels: _Labels = field(default_factory=dict)
    # Glob patterns and their readers. With none, every file of a known type is read.
    readers: dict[str, _Reader] = field(default_factory=dict)


_LAYOUTS = {
    "pop909": _Layout(
        {"genre": "pop"}, {"dai/*/melody.txt": pop909.read_melody, "POP909/*/*.mid": pop909.read_left_hand}
    ),
    "nottingham": _Layout({"genre": "folk"}, {"MIDI/*.mid": midi.read_tune_and_chords}),
    "wjazzd": _Layout({}, {"csv_melody/*.csv": wjazzd.read_solo}),
    "cre-irish": _Layout({"genre": "world", "program": 110}, {"MIDI/*.mid": midi.read_rendered}),
    "folk-abc": _Layout({"genre": "folk", "program": 110}),
    "openhymnal": _Layout({"genre": "classical", "program": 19}),
    "openewld": _Layout({"genre": "easylistening"}),
    "lieder": _Layout({"genre": "classical"}),
    "quartets": _Layout({"genre": "classical"}),
    "game-free": _Layout({"genre": "soundtrack", "mood": "game"}),
}


def _files(folder: Path, layout: _Layout) -> Iterator[tuple[Path, _Reader]]:
    for pattern, reader in layout.readers.items():
        yield from ((path, reader) for path in sorted(folder.glob(pattern)))
    if not layout.readers:
        known = (*MIDI_SUFFIXES, *_SCORE_SUFFIXES, ".abc")
        paths = [path for path in folder.rglob("*") if path.suffix.lower() in known and not path.name.startswith(".")]
        yield from ((path, _read_any) for path in sorted(paths) if path.is_file())


def _file_tags(folder: Path) -> dict[str, _Labels]:
    """Labels by file name, from the tables that come with MidiCaps (train.json) and the Irish tunes."""
    tags: dict[str, _Labels] = {}
    if (roots := folder / "roots.csv").is_file():
        with roots.open(newline="", encoding="utf-8") as file:
            tags |= {f"{name}.mid": {"tonic": int(root)} for name, root in list(csv.reader(file))[1:]}
    if (captions := folder / "train.json").is_file():
        with captions.open(encoding="utf-8") as file:
            try:
                for row in (json.loads(line) for line in file if line.strip()):
                    tags[Path(row["location"]).name] = {name: row[name][0] for name in ("genre", "mood") if row[name]}
            except (ValueError, KeyError, TypeError) as error:
                raise BadInput(f"{captions} is not a MidiCaps table of one JSON object a line") from error
    return tags


def _cached(path: Path, reader: _Reader) -> list[Melody]:
    stat = path.stat()
    stamp = ascii((_READERS_VERSION, reader.__name__, str(path.resolve()), stat.st_size, stat.st_mtime_ns))
    entry = cache_folder() / "corpus" / f"{hashlib.sha1(stamp.encode()).hexdigest()}.npz"
    # A cache that is damaged or cannot be written must not make a good file look bad.
    with suppress(BadInput):
        return load_melodies(entry)
    melodies = reader(path)
    with suppress(OSError), replacing(entry) as scratch:
        save_melodies(melodies, scratch)
    return melodies


def read_folder(folder: Path, watch: Callable[[list[Any]], Any] = iter) -> tuple[list[Melody], int]:
    """The folder's lines as its files hold them, and how many files gave none. `watch` can show progress."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    source = folder.resolve().name
    layout, tags = _LAYOUTS.get(source, _Layout()), _file_tags(folder)
    melodies: list[Melody] = []
    skipped = 0
    for path, reader in watch(list(_files(folder, layout))):
        try:
            found = _cached(path, reader)
        except Exception:  # The parsers raise many kinds, and one bad file must not end a long run.
            found = []
        skipped += not found
        name = path.parent.name if source == "pop909" else path.relative_to(folder).as_posix()
        labels = layout.labels | tags.get(path.name, {})
        melodies += [replace(line, source=source, song=f"{source}/{name}{line.song}", **labels) for line in found]
    return melodies, skipped
