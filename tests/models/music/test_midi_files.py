import contextlib
import io

import mido
import pretty_midi
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import BadInput
from models.music.clip import Clip, Controller, Note, Tempo
from models.music.key import Key
from models.music.meter import Meter
from models.music.midi_read import parse_midi, read_midi
from models.music.midi_write import midi_bytes

MIDDLE_C = [mido.Message("note_on", note=60), mido.Message("note_off", note=60, time=960)]


def file_of(*tracks):
    buffer = io.BytesIO()
    mido.MidiFile(tracks=[mido.MidiTrack(track) for track in tracks]).save(file=buffer)
    return buffer.getvalue()


def note_messages(clip):
    track = mido.MidiFile(file=io.BytesIO(midi_bytes(clip))).tracks[1]
    return [(message.type, message.time) for message in track if message.type.startswith("note")]


@given(st.lists(st.tuples(st.integers(0, 127), st.integers(0, 8), st.integers(1, 8), st.integers(1, 127))))
def test_a_clip_reads_back_whole(steps):
    notes, beat = [Note(60, 0, 1)], 1.0
    for pitch, rest, length, velocity in steps:
        notes.append(Note(pitch, beat + rest / 4, length / 4, velocity))
        beat = notes[-1].end
    pedal = (Controller(0, 64, 127), Controller(1, 64, 0))
    clip = Clip(tuple(notes), pedal, 93.5, Meter(7, 8), Key(6, "dorian"), beat + 2, 40, (Tempo(1, 60),))
    assert parse_midi(midi_bytes(clip, "Étude 录音")).clip() == clip


def test_another_reader_agrees():
    other = pretty_midi.PrettyMIDI(io.BytesIO(midi_bytes(Clip((Note(62, 1, 2, 80),), bpm=100))))
    (note,) = other.instruments[0].notes
    assert (other.resolution, note.pitch, note.velocity) == (960, 62, 80)
    assert (note.start, note.end) == pytest.approx((0.6, 1.8))


def test_a_note_shorter_than_a_tick_lasts_one():
    assert note_messages(Clip((Note(60, 0, 1e-5),))) == [("note_on", 0), ("note_off", 1)]


def test_a_repeated_pitch_ends_before_it_starts_again():
    clip = Clip((Note(60, 0, 1), Note(60, 1, 1)))
    assert note_messages(clip) == [("note_on", 0), ("note_off", 960), ("note_on", 0), ("note_off", 960)]


def test_tempo_events_count_on_any_track():
    tempos = [mido.MetaMessage("set_tempo", tempo=1_000_000), mido.MetaMessage("set_tempo", tempo=250_000, time=480)]
    clip = parse_midi(file_of([], MIDDLE_C, tempos)).clip()
    assert clip.seconds_at(clip.notes[0].end) == 1.25


def test_broken_meta_events_are_skipped():
    broken = [(0x59, [20, 9]), (0x51, [20]), (0x51, [0, 0, 0]), (0x58, [0, 200, 0, 0]), (0x01, b"key: what")]
    clip = parse_midi(file_of([*(mido.UnknownMetaMessage(*meta) for meta in broken), *MIDDLE_C])).clip()
    assert clip == Clip((Note(60, 0, 2, 64),))


@given(st.integers(0, 90), st.binary(max_size=4), st.integers(0, 120))
def test_a_damaged_file_is_read_or_refused(at, junk, size):
    data = midi_bytes(Clip((Note(60, 0, 1), Note(64, 1, 1)), key=Key(0)))
    with contextlib.suppress(BadInput):
        clip = parse_midi((data[:at] + junk + data[at + len(junk) :])[:size]).clip()
        assert all(note.length > 0 and 0 <= note.pitch < 128 for note in clip.notes)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.mid: there is no such file"):
        read_midi(tmp_path / "gone.mid")


def test_files_from_the_wild(unpacked):
    songs = {path.stem: read_midi(path) for path in (unpacked("formats.tar.xz") / "midi").iterdir()}
    for name in ("non-midi-track", "running-status-sysex", "running-status-metaevent", "vlq-4-byte"):
        assert [note.pitch for note in songs[f"jazzsoft-test-{name}"].clip().notes] == [60, 62, 64, 65, 67, 69, 71, 72]
    assert [note.start for note in songs["made-smpte-division"].clip().at_tempo(60).notes] == [0, 0.5, 1, 1.5]
    assert songs["midly-Beethoven"].clip().notes


def test_too_many_notes_are_refused(monkeypatch):
    monkeypatch.setattr("models.music.midi_read.MAX_NOTES", 3)
    notes = tuple(Note(60, beat, 1) for beat in range(4))
    assert parse_midi(midi_bytes(Clip(notes[:3]))).clip().notes == notes[:3]
    with pytest.raises(BadInput, match="at most 3 notes"):
        parse_midi(midi_bytes(Clip(notes)))


def test_a_program_and_a_pedal_on_a_track_of_their_own_reach_the_notes_on_their_channel():
    pedal = [mido.Message("control_change", control=64, value=127, channel=channel) for channel in (0, 3)]
    song = parse_midi(file_of([mido.Message("program_change", program=5), *pedal], MIDDLE_C))
    assert len(song.tracks) == 1
    assert (song.clip().program, song.clip().controllers) == (5, (Controller(0, 64, 127),))
