"""What an earlier release stored opens whole. Each archive holds the folders of a daemon of that release."""

import tarfile
from pathlib import Path

import pytest

from models.melody.network import Network
from models.melody.store import find_model
from tests.live.rig import Daemon

MELODY, TAKE = "20270102-172328-3050", "20270102-172328-1029"


def value_of(osc, name):
    return dict(osc.ask(f"/sideman/get/{name}"))[f"/sideman/value/{name}"][0]


def test_what_0_1_0_stored(jack, own_folders):
    with tarfile.open(Path(__file__).with_name("releases") / "0.1.0.tar.xz") as archive:
        archive.extractall(own_folders, filter="data")
    with Daemon("--midi-api", "jack", "--no-panel") as daemon:
        osc = daemon.osc
        assert [value_of(osc, name) for name in ("key", "output_offset", "bars")] == ["D minor", -4.5, 2]
        assert ("/sideman/mapping", ["CC 3", "swing", "fader"]) in osc.ask("/sideman/mappings")

        melody = osc.clip("/sideman/clip/get", "id", MELODY)
        assert (melody.kind, melody.bpm, melody.meter, melody.key) == ("generate", 90, "3/4", "D minor")
        assert melody.notes == [(77, 0, 1, 96), (76, 1, 1, 91), (77, 2, 1, 91), (72, 3, 1, 92), (74, 4, 2, 97)]

        # Only the timeline beside the audio can put these on their beats.
        take = osc.clip("/sideman/clip/retranscribe", "id", TAKE, "source", "wind")
        assert (take.song_beat, take.bpm, [note.pitch for note in take.notes]) == (0, 150, [60, 64, 67])
        assert [note.start for note in take.notes] == pytest.approx([1, 2, 3], abs=0.15)

        assert osc.clip("/sideman/generate", "model", "mine").notes
        assert Network.load(find_model("mine")).shape.width == 16

        osc.ask("/sideman/preset/load", "1 ballad")
        assert [value_of(osc, name) for name in ("bars", "chords")] == [8, "Am F | C G7"]
