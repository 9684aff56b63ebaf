"""The scale, saved in the ways that people save it, under the default controls."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile

from models.audio.reader import Span
from models.errors import BadInput
from models.transcription import LiveTranscription, TranscriptionOptions, transcribe_file
from models.transcription.streams import source_of
from tests.sounds import SCALE, SCALE_ONSETS, assert_same_notes, chords, rendered_piano, scale


@pytest.mark.parametrize(
    ("rate", "subtype", "gains"),
    [
        (22050, "PCM_16", [1]),
        (44100, "PCM_16", [1, 1]),
        (44100, "PCM_16", [0, 1]),
        (44100, "PCM_16", [0.01]),
        (48000, "PCM_24", [1]),
        (96000, "FLOAT", [1]),
    ],
)
def test_the_same_eight_notes(tmp_path, rate, subtype, gains):
    soundfile.write(tmp_path / "a.wav", np.outer(scale(rate), gains), rate, subtype)
    notes = transcribe_file(tmp_path / "a.wav").clip.notes
    assert tuple(note.pitch for note in notes) == SCALE
    assert [note.start for note in notes] == pytest.approx(SCALE_ONSETS, abs=0.04)


@pytest.mark.parametrize("audio", [np.zeros(88200), scale()[30000:30100], np.zeros(0)], ids=["zeros", "100", "none"])
def test_next_to_nothing_gives_no_notes(tmp_path, audio):
    soundfile.write(tmp_path / "a.wav", audio, 44100)
    assert transcribe_file(tmp_path / "a.wav").clip.notes == ()


def test_silence_needs_no_piano_model(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(44100), 44100)
    assert source_of(tmp_path / "a.wav") == "voice"


def test_a_stretch_past_the_end_is_refused_with_the_length(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(88200), 44100)
    with pytest.raises(BadInput, match=r"lasts only 2\.0 s"):
        source_of(tmp_path / "a.wav", Span(60, 75))


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_twenty_minutes_double_no_note_and_take_no_more_memory_than_one(tmp_path):
    script = """if True:
        import pathlib, re, sys
        from models.transcription import transcribe_file
        for path in sys.argv[1:]:
            notes = transcribe_file(pathlib.Path(path)).clip.notes
            print(len(notes), re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
        assert not {"torch", "librosa"} & set(sys.modules)
    """
    paths = [tmp_path / f"{minutes}.wav" for minutes in (1, 20)]
    for path in paths:
        soundfile.write(path, np.tile(scale(16000), 12 * int(path.stem)), 16000)
    said = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True).stdout
    short_count, short_peak, long_count, long_peak = map(int, said.split())
    assert (short_count, long_count) == (96, 1920)
    assert long_peak < 1.15 * short_peak


def test_a_take_that_opens_with_room_noise_is_still_heard_as_a_piano():
    rate, played = 16000, chords([0.2, 0.8, 1.4, 2.0])
    audio = np.concatenate([np.zeros(4 * rate, np.float32), rendered_piano(played, rate)])
    audio += np.random.default_rng(0).normal(0, 1e-4, len(audio)).astype(np.float32)
    fed = []
    transcription = LiveTranscription(rate, TranscriptionOptions(), lambda: fed)
    for block in np.array_split(audio, 25):
        fed.append(block)
        transcription.feed(block)
    clip, source = transcription.finish()
    assert source == "piano"
    assert_same_notes(clip.notes, played.notes, shift=4)
