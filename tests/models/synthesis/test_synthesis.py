import shutil

import numpy as np
import pytest
import torch

from models.errors import BadInput
from models.synthesis import room
from models.synthesis.bank import RATE, load_bank, save_bank
from models.synthesis.player import Notes, Player
from models.synthesis.sources import sampled_instruments, soundfont_instruments
from models.synthesis.tones import plain_instruments
from tests.sounds import soundfont

needs_fluidsynth = pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs FluidSynth")


@pytest.fixture(scope="module")
def sine():
    return plain_instruments()[0]


def strongest_pitch(audio):
    hertz = np.abs(np.fft.rfft(np.asarray(audio) * np.hanning(len(audio)), 4 * RATE)).argmax() / 4
    return 69 + 12 * np.log2(hertz / 440)


def play(instrument, onset, length, pitch, seconds, bend=None):
    notes = Notes(*(torch.tensor([[value, 0.0]]) for value in (0, onset, length, pitch, 1)))
    return Player([instrument], "cpu").play(notes, seconds * RATE, bend)[0].numpy()


def test_a_note_sounds_at_its_time_and_pitch(sine):
    audio = play(sine, 0.25, 0.5, 61.5, 1)
    assert np.flatnonzero(audio)[[0, -1]] / RATE == pytest.approx([0.25, 0.81], abs=0.002)
    assert strongest_pitch(audio) == pytest.approx(61.5, abs=0.03)


def test_a_sustained_note_outlasts_its_recording_and_bends(sine):
    audio = play(sine, 0, 6, 60, 6, torch.full((1, 2), 2.0))
    assert audio[-RATE:].std() == pytest.approx(audio[:RATE].std(), rel=0.05)
    assert strongest_pitch(audio[:RATE]) == pytest.approx(62, abs=0.03)


def test_a_bank_survives_storage(sine, tmp_path):
    save_bank([sine], tmp_path / "bank.npz")
    (loaded,) = load_bank([tmp_path / "bank.npz"])
    assert (loaded.name, loaded.family) == (sine.name, sine.family)
    assert [len(note) for note in loaded.notes] == [len(note) for note in sine.notes]
    assert np.corrcoef(loaded.notes[7], sine.notes[7])[0, 1] > 0.99


def test_another_file_is_no_bank(tmp_path):
    np.savez(tmp_path / "other.npz", numbers=np.zeros(3))
    with pytest.raises(BadInput, match="note bank"):
        load_bank([tmp_path / "other.npz"])
    with pytest.raises(BadInput, match=r"index\.csv"):
        sampled_instruments(tmp_path)


def test_soundfont_notes_are_in_tune_and_start_at_their_attack():
    (ocarina,) = soundfont_instruments(soundfont(), [79])
    assert [strongest_pitch(note) for note in ocarina.notes] == pytest.approx(ocarina.pitches, abs=0.3)
    assert all(np.abs(note[: RATE // 50]).max() > 0.05 * np.abs(note).max() for note in ocarina.notes)


@needs_fluidsynth
def test_a_file_that_is_no_soundfont_is_refused(tmp_path):
    (tmp_path / "empty.sf2").write_bytes(b"nothing")
    with pytest.raises(BadInput, match="soundfont"):
        soundfont_instruments(tmp_path / "empty.sf2", [79])


def test_every_clip_gets_its_own_room_and_keeps_its_pitch(sine):
    torch.manual_seed(0)
    recorded = room.record(torch.from_numpy(play(sine, 0.2, 0.5, 69, 1)).repeat(6, 1), snr_db=(20, 30))
    assert [strongest_pitch(clip.numpy()) for clip in recorded] == pytest.approx([69] * 6, abs=0.1)
    assert len(set(recorded.std(1).tolist())) == 6
    assert (recorded[:, : RATE // 10].std(1) > 0).all()
