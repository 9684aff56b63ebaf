import shutil
import time
from pathlib import Path

import pytest

from models.music.chords import Chord
from models.music.key import Key
from models.music.midi_read import read_midi
from tests.live.ardour import PROGRAM, Ardour
from tests.live.instrument import NAME, Instrument
from tests.live.rig import Daemon, MidiReceiver, MidiSender, midi_clock, sleep_until, wait_until
from tests.sounds import tones

# Two bars in E flat: (pitch, beat).
CALL = [(63, 0), (65, 1), (67, 1.5), (70, 2), (68, 3), (67, 4), (65, 5), (62, 5.5), (63, 6)]
E_FLAT = Key(3).pitch_classes


@pytest.fixture
def osc(daemon):
    daemon.osc.ask("/sideman/subscribe", daemon.osc.port)
    return daemon.osc


def play_call(sender, start_s, bpm, call=CALL):
    for pitch, beat in call:
        sleep_until(start_s + beat * 60 / bpm)
        sender.send(0x90, pitch, 1)
        sleep_until(start_s + (beat + 0.4) * 60 / bpm)
        sender.send(0x90, pitch, 0)


def hold(sender, pitches, release=()):
    for pitch in release:
        sender.send(0x80, pitch, 0)
    for pitch in pitches:
        sender.send(0x90, pitch, 1)


def turns(osc):
    osc.sync()
    return [tuple(arguments) for address, arguments in osc.heard if address == "/sideman/turn"]


@pytest.mark.skipif(not shutil.which(PROGRAM), reason="needs Ardour 7")
def test_trading_twos_while_ardour_keeps_time_and_records_both(osc, midi_in, tmp_path):
    osc.ask("/sideman/set/bars", 2)
    with Ardour(tmp_path, {"Player": "sender:out", "Partner": "Sideman:out"}) as ardour:
        ardour.record()
        osc.expect("/sideman/status", "Following MIDI clock.")
        osc.ask("/sideman/jam/start", "jam", "trade")
        osc.expect("/sideman/turn", "player")
        first_beat = round(ardour.beat / 4) * 4
        play_call(midi_in, time.perf_counter(), 120)
        # The player's second turn is silent.
        wait_until(lambda: time.sleep(0.2) or ardour.beat > first_beat + 32.3, "four turns", timeout_s=60)
        assert turns(osc)[:8] == [("player", 2), ("player", 1), ("sideman", 2), ("sideman", 1)] * 2
        recorded = ardour.stop()
    jam = osc.clip("/sideman/stop")

    assert [note.pitch for note in recorded["Player"]] == [pitch for pitch, _ in CALL]
    starts = [round((note.start - first_beat) * 12) / 12 for note in recorded["Partner"]]
    assert {int((start + 0.1) // 8) for start in starts} == {1, 3}
    assert all(any(abs(start - downbeat) < 0.1 for start in starts) for downbeat in (8, 24))
    assert {note.pitch % 12 for note in recorded["Partner"]} <= E_FLAT
    saved = {track.name: track.notes for track in read_midi(Path(jam.path)).tracks}
    assert [note.pitch for note in saved["Sideman 1"]] == [note.pitch for note in recorded["Partner"]]
    assert saved["Sideman 1"][0].start - saved["Player"][0].start == pytest.approx(8, abs=0.3)


def test_lead_and_bass_follow_the_held_chords(osc, midi_in, midi_out):
    for name, value in (("lock", "chord"), ("bpm", 200), ("density", 7), ("jam", "follow")):
        osc.ask(f"/sideman/set/{name}", value)
    osc.ask("/sideman/jam/part", "channel", 2, "role", "bass")
    held = ()
    # No two share a note, and the second is an inversion.
    for symbol, pitches in (("C", (48, 52, 55)), ("F#", (46, 54, 61)), ("Dm", (50, 53, 57))):
        hold(midi_in, pitches, release=held)
        held, settled_s = pitches, time.perf_counter() + 0.6

        def since(channel, settled_s=settled_s):
            return [note.pitch for note in midi_out.notes if note.on_s > settled_s and note.channel == channel]

        wait_until(lambda: len(since(0)) >= 3 and len(since(1)) >= 3, "both parts")
        assert {pitch % 12 for pitch in since(0) + since(1)} <= Chord.parse(symbol).pitch_classes
        assert min(since(1)) < min(since(0))
    assert ("/sideman/value/jam", ["off"]) in osc.ask("/sideman/stop")
    wait_until(lambda: not midi_out.hanging)


def test_a_change_of_control_replans_and_a_new_hub_carries_on(daemon, osc, midi_out):
    osc.ask("/sideman/jam/start", "jam", "follow", "chords", "Am", "bpm", 240, "density", 6)
    wait_until(lambda: midi_out.notes)
    osc.ask("/sideman/set/low", 93)
    changed_s = time.perf_counter() + 0.3
    wait_until(lambda: sum(note.on_s > changed_s for note in midi_out.notes) >= 4)
    assert all(note.pitch >= 93 for note in midi_out.notes if note.on_s > changed_s)
    time.sleep(0.3)
    daemon.child("hub").kill()
    osc.expect("/sideman/status", "started again")
    heard = len(midi_out.notes)
    wait_until(lambda: len(midi_out.notes) > heard + 4, "the jam to resume")
    osc.ask("/sideman/set/jam", "off")
    wait_until(lambda: not midi_out.hanging)


def test_the_parts_keep_one_key_and_their_chords_through_a_solo_and_a_bad_range(osc, midi_in, midi_out):
    osc.ask("/sideman/set/bpm", 300)
    osc.ask("/sideman/jam/part", "channel", 2, "role", "bass", "jam", "follow", "chords", "Eb Cm Ab Bb")
    osc.ask("/sideman/jam/start", "jam", "trade", "bars", 1, "first_turn", "sideman")
    hold(midi_in, (76, 83))
    for name, value in (("low", 70), ("high", 60), ("high", "auto"), ("low", "auto")):
        osc.ask(f"/sideman/set/{name}", value)
        time.sleep(0.1)
    assert "bass on channel 2 (follow), lead on channel 1 (trade)" in str(osc.ask("/sideman/jam/start", 1))
    heard = len(midi_out.notes)
    wait_until(lambda: all(sum(n.channel == channel for n in midi_out.notes[heard:]) > 5 for channel in (0, 1)))
    osc.ask("/sideman/set/jam", "answer")
    assert "bass on channel 2 (follow), lead on channel 1 (answer)" in str(osc.ask("/sideman/jam/start"))
    assert {note.pitch % 12 for note in midi_out.notes} <= E_FLAT


def test_bar_1_is_where_the_daw_next_starts_and_follows_its_meter(osc):
    osc.ask("/sideman/daw/transport", 0, 240, 8)
    osc.ask("/sideman/jam/start", "jam", "trade", "bars", 2, "launch", "start")
    began_s = time.perf_counter()
    osc.send("/sideman/daw/transport", 1, 240, 8)
    assert osc.expect("/sideman/turn") == ["player", 2]
    osc.ask("/sideman/daw/meter", 7, 4, 10)
    time.sleep(1.5)
    osc.sync()
    osc.expect("/sideman/turn", "'player', 1")
    # The second bar of 7/4 starts on beat 17; counted from beat 8 it would on beat 15.
    assert 8 + (time.perf_counter() - began_s) * 4 > 16.5


def test_it_answers_a_pause_at_the_players_tempo_and_yields(osc, midi_in, midi_out):
    osc.ask("/sideman/set/jam", "answer")
    play_call(midi_in, time.perf_counter(), 132)
    assert not midi_out.notes
    osc.expect("/sideman/turn", "sideman")
    wait_until(lambda: len(midi_out.notes) >= 2)
    midi_in.send(0x90, 39, 1)
    osc.expect("/sideman/turn", "player")
    wait_until(lambda: not midi_out.hanging)
    heard = len(midi_out.notes)
    time.sleep(1)
    assert len(midi_out.notes) == heard
    assert {note.pitch % 12 for note in midi_out.notes} <= E_FLAT
    assert osc.clip("/sideman/stop").kind == "jam"


def test_it_does_not_answer_its_own_echo(osc, midi_out):
    import jack

    with jack.Client("patch") as patch:
        patch.connect("Sideman:out", "Sideman:in")
        osc.ask("/sideman/set/jam", "answer")
        # On the jam's own channel, a melody would end the jam.
        osc.clip("/sideman/play", "bars", 1, "bpm", 240, "channel", 2)
        wait_until(lambda: midi_out.notes)
        time.sleep(3)
    assert {note.channel for note in midi_out.notes} == {1}
    assert turns(osc) == [("player", 0)]
    assert "nothing has been played" in osc.error("/sideman/capture/last")


def test_capture_last_rescues_midi_playing_on_the_daws_beats(osc, midi_in):
    with MidiSender(name="daw") as daw, midi_clock(daw, 90) as beat_0_s:
        play_call(midi_in, beat_0_s + 7 * 60 / 90, 90, [(58, 0), *((pitch, beat + 1) for pitch, beat in CALL)])
        time.sleep(0.1)
    clip = osc.clip("/sideman/capture/last", "quantize", "1/8")
    assert (clip.kind, clip.song_beat) == ("capture", 4)
    assert [(note.pitch, note.start) for note in clip.notes] == [(58, 3), *((p, beat + 4) for p, beat in CALL)]


def test_thru_plays_a_sung_line_while_it_sounds(jack):
    line = tones([(57, 0.1, 0.4), (61, 0.7, 0.4), (64, 1.3, 3)], 4.4, 48000)[:96000]
    serving = Daemon("--midi-api", "jack", "--no-panel", "--audio-device", NAME)
    with Instrument() as singer, serving as daemon, MidiReceiver() as midi_out:
        for name, value in (("channel", 5), ("key", "A minor"), ("snap", 1), ("bend", 1), ("thru", 1)):
            daemon.osc.ask(f"/sideman/set/{name}", value)
        wait_until(lambda: "Listening to the audio" in daemon.output)
        singer.play(line)
        daemon.osc.ask("/sideman/stop")
        assert daemon.osc.ask("/sideman/get/thru") == [("/sideman/value/thru", [0])]
        wait_until(lambda: not midi_out.hanging and not singer.is_listened_to)
    pitches = [note.pitch for note in midi_out.notes]
    assert pitches in ([57, 60, 64], [57, 62, 64])
    assert {note.channel for note in midi_out.notes} == {4}
    bends = [message[1:] for _, message in midi_out.messages if message[0] == 0xE4]
    assert len(bends) > 1
    assert bends[-1] == [0, 64]


def test_a_singer_gets_an_answer_in_their_key(jack):
    call = tones([(pitch, beat / 2, 0.2) for pitch, beat in CALL], 3.4, 48000)
    serving = Daemon("--midi-api", "jack", "--no-panel", "--audio-device", NAME)
    with Instrument() as singer, serving as daemon, MidiReceiver() as midi_out:
        daemon.osc.ask("/sideman/set/jam_input", "audio")
        assert not singer.is_listened_to
        daemon.osc.ask("/sideman/set/jam", "answer")
        wait_until(lambda: "Listening to the audio" in daemon.output)
        singer.play(call)
        sung_s = time.perf_counter()
        answer = wait_until(lambda: [note.pitch % 12 for note in midi_out.notes if note.on_s > sung_s], "an answer")
        daemon.osc.ask("/sideman/set/jam", "off")
        wait_until(lambda: not singer.is_listened_to)
    assert "Playing in Eb major" in daemon.output
    assert set(answer) <= E_FLAT


def test_a_part_gives_its_channel_to_whatever_asks_for_it_later(osc, midi_out):
    osc.ask("/sideman/jam/start", "jam", "follow", "chords", "Am", "bpm", 300, "high", 72)
    for channel in (2, 3):
        osc.ask("/sideman/jam/part", "channel", channel, "role", "bass", "chords", "Am")
    osc.send("/sideman/set/channel", 3)
    osc.expect("/sideman/status", "Jamming: lead on channel 3 (follow), bass on channel 2 (follow).")
    clip = osc.clip("/sideman/play", "bars", 2, "low", 84)
    assert ("/sideman/status", ["Jamming: bass on channel 2 (follow)."]) in osc.heard
    wanted = [note.pitch for note in clip.notes]
    wait_until(lambda: [note.pitch for note in midi_out.notes if note.pitch >= 84] == wanted, "the melody")
    heard = len(midi_out.notes)
    wait_until(lambda: len(midi_out.notes) > heard + 4, "the bass to go on")
    assert {note.channel for note in midi_out.notes[heard:]} == {1}
