import json
import os
import subprocess
import sys

import numpy as np
import pretty_midi
import pytest

from bridge.clips.record import read_clip_file
from models.melody.composer import Composer
from models.melody.request import MelodyRequest
from models.music.clip import Clip, Note
from models.music.corpus.melody import Melody, save_melodies
from models.music.key import Key
from models.music.meter import Meter
from models.music.midi_write import midi_bytes
from tests.models.music.bands import multitrack_bytes

WALTZ = Clip(
    tuple(Note(69 + step, beat, 1.0) for beat, step in enumerate([0, 2, 4, 7, 5, 4, 2, 4, -1, 0, 4, 0] * 2)),
    bpm=84,
    meter=Meter(3, 4),
    program=73,
)


def test_generate_writes_what_the_prompt_says_and_never_overwrites(sideman, tmp_path):
    out = tmp_path / "new" / "tune.mid"
    first = sideman("generate", "8 bars in D minor at 90 bpm, reggae flute, wibble", "-o", out)
    assert (first.returncode, first.stdout.strip()) == (0, str(out))
    assert all(words in first.stderr for words in ("ignored: wibble", "genre reggae is mapped to the pop style"))
    (track,) = pretty_midi.PrettyMIDI(str(out)).instruments
    assert track.program == 73
    assert {note.pitch % 12 for note in track.notes} <= Key(2, "minor").pitch_classes
    assert track.notes[-1].end == pytest.approx(32 * 60 / 90, abs=0.01)

    clip, record = read_clip_file(out)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in record.controls.items()]
    again = sideman("generate", *flags, "-o", out)
    assert again.stdout.strip() == str(out.with_name("tune-2.mid"))
    assert read_clip_file(out.with_name("tune-2.mid"))[0] == clip


def test_generate_fills_a_folder(sideman, tmp_path):
    sideman("generate", "-n", 3, "--seed", 7, "-o", tmp_path / "ideas")
    files = sorted((tmp_path / "ideas").iterdir())
    assert [file.name for file in files] == ["melody-7.mid", "melody-8.mid", "melody-9.mid"]
    assert len({read_clip_file(file)[0].notes for file in files}) == 3


def test_continue_takes_the_tune_of_a_band_and_keeps_its_tempo_and_meter(sideman, tmp_path):
    chords = Clip(
        tuple(Note(pitch, 3 * bar, 3) for bar in range(8) for pitch in (45, 52, 61)), bpm=84, meter=Meter(3, 4)
    )
    (tmp_path / "band.mid").write_bytes(multitrack_bytes({"left": chords, "right": WALTZ}))
    result = sideman("continue", tmp_path / "band.mid", "-o", tmp_path / "more.mid")
    clip, _ = read_clip_file(tmp_path / "more.mid")
    assert "'right'" in result.stderr
    assert (clip.bars, clip.meter, clip.bpm, clip.key, clip.program) == (12, Meter(3, 4), 84, Key(9), 73)
    assert clip.notes[:24] == WALTZ.notes


@pytest.mark.parametrize("arguments", [("vary", "--amount", 0.4), ("infill", "--from-bar", 2, "--to-bar", 3)])
def test_vary_and_infill_change_part_of_a_file(sideman, tmp_path, arguments):
    (tmp_path / "in.mid").write_bytes(midi_bytes(WALTZ))
    sideman(*arguments, tmp_path / "in.mid", "--seed", 1, "-o", f"{tmp_path}/new/")
    clip, record = read_clip_file(tmp_path / "new" / f"in-{arguments[0]}.mid")
    assert (record.kind, clip.bars) == (arguments[0], 8)
    assert 8 < len(set(clip.notes) & set(WALTZ.notes)) < 24


def test_an_impossible_request_is_one_line_and_no_file(sideman, tmp_path):
    result = sideman("generate", "--key", "C", "--low", 61, "--high", 61, "-o", tmp_path / "none.mid")
    assert (result.returncode, result.stderr.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])


def test_a_style_is_learned_from_a_folder_by_two_processes_and_can_be_asked_for(sideman, tmp_path):
    (folder := tmp_path / "my-midi").mkdir()
    (folder / "waltz.MID").write_bytes(midi_bytes(WALTZ))
    (folder / "broken.mid").write_bytes(b"not MIDI")
    torchrun = ["torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    command = [*torchrun, "--local-addr=127.0.0.1", "-m", "bridge", "train", "melody", "--from", "default", folder]
    result = subprocess.run(
        [sys.executable, "-m", *command, "--steps=2", "--batch-tokens=100"],
        capture_output=True,
        text=True,
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path), "GLOO_SOCKET_IFNAME": "lo"},
        check=True,
    )
    assert "1 melodies; skipped 1 files" in result.stderr
    assert result.stdout.count("Use it with --model my-midi") == 1
    config = json.loads((tmp_path / result.stdout.splitlines()[0] / "config.json").read_text())
    assert config["stages"][-1]["stage"] == "style"
    assert Composer("my-midi").generate(MelodyRequest()).clip().notes


def test_eval_prints_its_table(sideman, tmp_path):
    composer = Composer()
    melodies = [
        Melody(
            np.array([(round(n.start * 12), n.pitch, round(n.length * 12)) for n in composer.generate(request)]),
            chords=np.array([[0, 0, 0, 0b10010001]]),
            tonic=0,
            genre="pop",
            source=("pop909", "nottingham")[seed % 2],
            part=("train", "test")[seed // 2],
        )
        for seed in range(4)
        for request in [MelodyRequest(key=Key(0), bars=16, density=3, seed=seed)]
    ]
    save_melodies(melodies, tmp_path / "corpus.npz")
    table = sideman("eval", "melody", tmp_path / "corpus.npz", "--count", 1).stdout
    rows = ("15:85 mix", "int8", "key asked", "density", "chord tones", "shared mass", "empty bars", "check on")
    assert [row for row in rows if row not in table] == []


@pytest.mark.parametrize(("name", "kind"), [("tune.WAV", "recording"), ("tune.pdf", "score")])
def test_midi_is_not_written_under_the_name_of_something_else(sideman, tmp_path, name, kind):
    result = sideman("generate", "-o", tmp_path / name)
    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert f"the name of a {kind}" in result.stderr
