import json
import zipfile
from dataclasses import replace
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import BadInput
from models.music.clip import Clip, Note
from models.music.corpus import pop909, wjazzd
from models.music.corpus.building import build_corpus
from models.music.corpus.cleaning import clean
from models.music.corpus.grid import to_line
from models.music.corpus.melody import Melody, load_melodies, save_melodies, tones_of
from models.music.corpus.reader import read_folder
from models.music.corpus.split import split
from models.music.extraction import bass_track, melody_track
from models.music.key import Key
from models.music.key_finding import estimate_key
from models.music.midi_read import parse_midi
from tests.models.music.bands import multitrack_bytes


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("models.music.corpus.reader.cache_folder", lambda: tmp_path_factory.getbasetemp())


def random_tune(seed, notes=64):
    random = Random(seed)
    return np.array([(12 * at, random.choice((60, 62, 64, 65, 67, 69, 71, 72)), 12) for at in range(notes)])


def band(seed=0):
    tune = Clip(tuple(Note(int(pitch) + 5, onset / 12, 0.9) for onset, pitch, _ in random_tune(seed)), program=73)
    bass = Clip(tuple(Note(36 + 5 * (beat % 3), beat, 1) for beat in range(64)), program=33)
    pad = Clip(tuple(Note(pitch, 4 * bar, 4) for bar in range(16) for pitch in (77, 81, 84)), program=89)
    arpeggio = Clip(tuple(Note((65, 72, 77, 72)[at % 4], at / 4, 0.25, 60) for at in range(256)))
    return multitrack_bytes({"a": pad, "b": bass, "c": tune, "d": arpeggio})


@given(st.lists(st.tuples(st.floats(0, 20), st.integers(0, 127), st.floats(0.001, 9))), st.booleans())
def test_any_notes_become_one_line_on_the_grid(notes, lowest):
    line = to_line(notes, (4, 4), lowest).tolist()
    assert bool(line) == bool(notes)
    assert all(length > 0 and (onset % 3 == 0 or onset % 2 == 0) for onset, _, length in line)
    assert all(first[0] + first[2] <= second[0] for first, second in pairwise(line))


def test_triplets_and_sixteenths_are_told_apart_and_the_skyline_is_kept():
    loose = [
        (0.02, 72, 0.3),
        (0, 60, 1),
        (0.35, 74, 0.3),
        (0.65, 76, 0.3),
        (1, 77, 0.2),
        (1.27, 76, 0.2),
        (1.74, 74, 2),
    ]
    line = to_line([*loose, (2.5, 48, 1)], (4, 4))
    assert line[:, :2].tolist() == [[0, 72], [4, 74], [8, 76], [12, 77], [15, 76], [21, 74]]


def test_the_tune_and_the_bass_are_found_without_names():
    song = parse_midi(band())
    assert (melody_track(song).name, bass_track(song).name) == ("c", "b")


@pytest.mark.parametrize(
    ("steps", "key"), [((0, 2, 4, 5, 7, 4, 2, 0), Key(7)), ((0, 3, 7, 8, 7, 3, 2, 0), Key(7, "minor"))]
)
def test_the_key_of_a_plain_tune(steps, key):
    assert estimate_key(Note(67 + step, beat, 1) for beat, step in enumerate(steps)) == key


def test_abc_repeats_are_unfolded_and_ornaments_left_out(tmp_path):
    tune = 'X:1\nT:Ours\nR:hornpipe\nM:3/4\nL:1/8\nK:G\n|:D2|"G"{A}G>A ~B2 c2|(3dcB A4|B2 G2 F2|G4:|\n'
    (tmp_path / "two.abc").write_text(f"{tune}\n{tune.replace('K:G', 'K:C')}")
    (first, second), skipped = read_folder(tmp_path)
    assert (skipped, first.meter, first.song != second.song) == (0, (3, 4), True)
    assert first.notes[:8, :2].tolist() == [
        [24, 62],
        [36, 67],
        [45, 69],
        [48, 71],
        [60, 72],
        [72, 74],
        [76, 72],
        [80, 71],
    ]
    assert len(first.notes) == 26


def test_musicxml_gives_the_sung_part_with_its_ties_and_chords(tmp_path):
    def note(step, extra=""):
        return f"<note><pitch><step>{step}</step><octave>5</octave></pitch><duration>2</duration>{extra}</note>"

    def part(name, bars):
        start = "<attributes><divisions>1</divisions><time><beats>4</beats><beat-type>4</beat-type></time></attributes>"
        measures = (f'<measure number="{at + 1}">{start * (at == 0)}{bar}</measure>' for at, bar in enumerate(bars))
        return f'<part id="{name}">{"".join(measures)}</part>'

    a_minor = "<harmony><root><root-step>A</root-step></root><kind>minor</kind></harmony>"
    first_bar = a_minor + note("A", "<lyric><text>la</text></lyric>") + note("B", '<tie type="start"/>')
    sung = [first_bar, note("B", '<tie type="stop"/>') + note("C"), *[note("D") + note("E")] * 2]
    names = "".join(f'<score-part id="{name}"><part-name>{name}</part-name></score-part>' for name in "pv")
    with zipfile.ZipFile(tmp_path / "song.mxl", "w") as archive:
        parts = part("p", [note("G") * 2] * 4) + part("v", sung)
        archive.writestr("song.xml", f"<score-partwise><part-list>{names}</part-list>{parts}</score-partwise>")
    (melody,), _ = read_folder(tmp_path)
    assert melody.notes[:3].tolist() == [[48, 81, 24], [72, 83, 48], [120, 72, 24]]
    assert tones_of(melody.chords[0, 3]) == [0, 4, 9]


def test_pop909_in_its_layout(tmp_path):
    files = {
        "melody": "0 16\n61 3\n0 1\n63 4\n",
        "finalized_chord": "N []  4\nB:maj/3 [3, 6, 11] 11 2 \nC#:sus4(b7) [1, 6, 8] 1 2 \n",
        "analyzed_key": "Gb:maj\n",
        "human_label1": "i1A4b2B4\n",
        "tempo": "90",
    }
    for name, text in files.items():
        (tmp_path / f"{name}.txt").write_text(text)
    (melody,) = pop909.read_melody(tmp_path / "melody.txt")
    assert melody.notes.tolist() == [[48, 61, 9], [60, 63, 12]]
    assert melody.chords[1:, :3].tolist() == [[48, 11, 3], [72, 1, 1]]
    assert (melody.phrases, melody.tonic, melody.minor, melody.bpm) == ((1, 7), 6, False, 90)


def test_a_jazz_solo_is_written_with_straight_eighths(tmp_path):
    beats = [f"{at // 4 + 1},{40 + at % 4},{at % 4 + 1},{'C-7' * (at == 0)},1,{at / 2}" for at in range(48)]
    notes = [
        "1,1,.5,3,.3,60.0,1",
        "1,1,.5,3,.1,62.0,3",
        "1,2,.5,3,.1,63.0,1",
        "1,2,.5,3,.1,65.0,2",
        "1,2,.5,3,.1,67.0,3",
    ]
    for folder, header, rows in (
        ("csv_beats", "bar,bass_pitch,beat,chord,chorus_id,onset", beats),
        ("csv_melody", "bar,beat,beatdur,division,duration,pitch,tatum", notes),
    ):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "solo.csv").write_text("\n".join([header, *rows]))
    solo, bass = wjazzd.read_solo(tmp_path / "csv_melody" / "solo.csv")
    assert (solo.notes[:, 0] - 48).tolist() == [0, 6, 12, 16, 20]
    assert (solo.genre, solo.bpm, bass.role, len(bass.notes)) == ("blues", 120, "bass", 48)


def test_lakh_with_midicaps_tags_and_a_broken_file(tmp_path):
    (tmp_path / "lmd_full" / "0").mkdir(parents=True)
    for name, data in (("0a", band(1)), ("0b", band(2)), ("0c", b"MThd junk")):
        (tmp_path / "lmd_full" / "0" / f"{name}.mid").write_bytes(data)
    row = {"location": "lmd_full/0/0a.mid", "genre": ["rock", "pop"], "mood": ["epic", "dark"], "caption": "A song."}
    (tmp_path / "train.json").write_text(json.dumps(row) + "\n")
    melodies, skipped = read_folder(tmp_path)
    leads = [(melody.genre, melody.mood, melody.program) for melody in melodies if melody.role == "lead"]
    assert (leads, skipped) == ([("rock", "epic", 73), (None, None, 73)], 1)


def test_cleaning_finds_keys_and_drops_what_fits_none():
    chromatic = np.array([(12 * at, 60 + at * 7 % 12, 12) for at in range(48)])
    (kept,) = clean([Melody(random_tune(0)), Melody(chromatic), Melody(random_tune(1, notes=5))])
    assert (kept.tonic, kept.minor) in ((0, False), (9, True))


def test_variants_and_bass_lines_stay_with_their_tune_and_the_split_never_moves():
    tunes = [Melody(random_tune(seed), song=f"one/{seed}") for seed in range(150)]
    variants = [Melody(random_tune(seed)[8:] + np.array([0, 3, 0]), song=f"other/{seed}") for seed in range(150)]
    basses = [Melody(random_tune(1000 + seed), song=f"one/{seed}", role="bass") for seed in range(150)]
    copy = replace(tunes[0], notes=tunes[0].notes + np.array([48, 2, 0]), song="third/0")
    parts = [melody.part for melody in split([*tunes, *variants, *basses, copy], {})]
    assert parts[:150] == parts[150:300] == parts[300:]
    assert set(parts) == {"train", "validation", "test"}
    known = {melody.fingerprint: melody.part for melody in split(tunes, {})}
    assert [melody.part for melody in split([*variants, *tunes], known)] == 2 * list(known.values())


def test_a_stored_corpus_comes_back_whole(tmp_path):
    melody = Melody(random_tune(0), (6, 8), np.array([[0, 1, 2, 3]]), (1, 5), genre="folk", part="test")
    save_melodies([melody, Melody(random_tune(1, 3))], tmp_path / "corpus.npz")
    first, second = load_melodies(tmp_path / "corpus.npz")
    assert repr(first) == repr(melody)
    assert (len(second.notes), len(second.chords)) == (3, 0)
    (tmp_path / "song.mid").write_bytes(band())
    with pytest.raises(BadInput, match="not a stored corpus"):
        build_corpus([tmp_path / "song.mid"])


def test_a_damaged_cache_loses_no_file(tmp_path, tmp_path_factory):
    (tmp_path / "tune.abc").write_text("X:1\nM:3/4\nL:1/4\nK:G\n|:GAB|cBA|BGF|G3:|\n")
    before = set(tmp_path_factory.getbasetemp().glob("corpus/*"))
    (melody,), _ = read_folder(tmp_path)
    (entry,) = set(tmp_path_factory.getbasetemp().glob("corpus/*")) - before
    entry.write_bytes(entry.read_bytes()[:100])
    (again,), skipped = read_folder(tmp_path)
    assert (again.fingerprint, skipped) == (melody.fingerprint, 0)
