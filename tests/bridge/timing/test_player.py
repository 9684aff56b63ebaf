import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridge.clock.reports import Report
from bridge.timing.messages import Cue, Event, Finished, More, Scheduled, SendClock, SetBars, SetTempo, Sounded, Stop
from tests.bridge.timing.stage import CONTINUE, START, STOP, Stage, line, song_position


def close_to(times):
    return pytest.approx(times, abs=1e-3)


def with_daw(beats=32, bpm=120):
    """A DAW that starts from its first bar one second in."""
    stage = Stage()
    stage.midi(1, START)
    stage.ticks(1, beats, bpm)
    return stage


def test_oversleeping_never_adds_up():
    stage = Stage(oversleep_s=0.001)
    stage.command(0, line(1028, step=0.25))
    assert stage.run(130).times()[1024] == pytest.approx(128.0, abs=0.00101)


@pytest.mark.parametrize(("launch", "first_s"), [("now", 3.6), ("beat", 4), ("bar", 5), (None, 5), ("phrase", 9)])
def test_launch(launch, first_s):
    stage = with_daw()
    stage.command(3.6, line(16, launch=launch, bpm=77))
    assert stage.run(12).times()[:2] == close_to([first_s, first_s + 0.5])
    assert Scheduled(1, "midi", pytest.approx((first_s - 1) * 2), pytest.approx((first_s - 1) * 2)) in stage.news


def test_launch_start_waits_for_the_transport():
    stage = with_daw(bpm=90)
    stage.command(0, line(3, launch="start"))
    assert stage.run(5).times() == close_to([1, 1 + 2 / 3, 1 + 4 / 3])


def test_bar_lines_are_the_daws():
    stage = with_daw()
    stage.command(0, SetBars(3.5, 4, from_daw=True))
    stage.command(3.1, line(4))
    assert stage.run(6).times()[0] == close_to(1 + 7.5 / 2)


@pytest.mark.parametrize("offset_s", [-0.08, 0.03])
def test_output_offset_moves_every_note(offset_s):
    stage = with_daw()
    stage.command(2, line(2, offset_s=offset_s))
    assert stage.run(6).times() == close_to([3 + offset_s, 3.5 + offset_s])


def test_takeover_ends_the_old_note_before_the_new_one_begins():
    stage = with_daw()
    stage.command(2, Cue(1, [Event(0, 60, 90, 8), Event(4, 50, 90, 1)], 8))
    stage.command(4, line(1, phrase=2))
    assert [(round(at_s, 3), message[:2]) for at_s, message in stage.run(9).sent] == [
        (3, (0x90, 60)), (5, (0x80, 60)), (5, (0x90, 60)), (5.5, (0x80, 60)),
    ]  # fmt: skip


def test_launch_phrase_lets_the_playing_loop_finish_its_pass():
    stage = Stage()
    stage.command(0, line(6, loop=True))
    stage.command(3.2, line(2, first_pitch=40, phrase=2, launch="phrase", bpm=60))
    assert stage.run(9).pitches() == [*range(60, 66), *range(60, 66), 40, 41]
    assert stage.times()[-2:] == close_to([6, 7])


def test_a_second_part_joins_the_internal_clock_on_its_bar_and_tempo():
    stage = Stage()
    stage.command(0.3, line(4, loop=True, bpm=60))
    stage.command(1, line(2, phrase=2, channel=1))
    assert stage.run(7).times(channel=1) == close_to([4.3, 5.3])


def test_the_tempo_control_moves_the_internal_clock():
    stage = Stage()
    stage.command(0, line(4))
    stage.command(0.5, SetTempo(60))
    assert stage.run(4).times() == close_to([0, 0.5, 1.5, 2.5])


def test_notes_stream_in_and_a_late_one_is_dropped():
    stage = Stage()
    stage.command(0, line(1, length=4, complete=False))
    stage.command(0.56, More(1, [Event(1, 61, 90, 1)]))
    stage.command(1.04, More(1, [Event(2, 62, 90, 1)], complete=True))
    assert stage.run(3).pitches() == [60, 62]
    assert Finished(1) in stage.news


def test_stop_lifts_the_pedal_too():
    stage = Stage()
    stage.command(0, Cue(1, [Event(0, 64, 127), Event(0, 60, 90, 8)], 8))
    stage.command(1, Stop())
    assert stage.run(5).sent[2:] == [(1, (0x80, 60, 0)), (1, (0xB0, 64, 0))]


def test_when_the_daw_stops_we_stop_and_only_a_loop_resumes():
    stage = Stage()
    stage.midi(1, START)
    stage.midi(stage.ticks(1, 5.5, 120), STOP)
    stage.command(2, line(4, loop=True))
    stage.command(2, line(8, phrase=2, channel=1))
    assert not stage.run(3.8).hanging
    stage.midi(10, START)
    stage.ticks(10, 5.5, 120)
    assert stage.run(12.4).pitches() == [60, 61, 60, 61, 62, 63, 60]
    assert stage.times()[2:] == close_to([10, 10.5, 11, 11.5, 12])
    assert stage.pitches(channel=1) == [60, 61]


def test_a_paused_loop_continues_where_it_was():
    stage = Stage()
    stage.midi(1, START)
    stage.midi(stage.ticks(1, 5.5, 120), STOP)
    stage.command(2, line(4, loop=True))
    stage.midi(10, song_position(5.5), CONTINUE)
    stage.ticks(10, 3, 120)
    assert stage.run(11.4).pitches() == [60, 61, 62, 63, 60]
    assert stage.times()[2] == close_to(10.25)


@pytest.mark.parametrize("wrap", [(STOP, song_position(0), CONTINUE), (song_position(0),), (STOP, START)])
def test_a_phrase_plays_on_through_a_daw_loop(wrap):
    stage = Stage()
    stage.midi(1, START)
    for start_s in range(1, 11, 2):
        stage.midi(stage.ticks(start_s, 4, 120) - 0.0001, *wrap)
    stage.command(2, line(12))
    assert stage.run(10).times() == close_to([3 + beat / 2 for beat in range(12)])
    assert stage.times(0x80) == close_to([3.5 + beat / 2 for beat in range(12)])


@pytest.mark.parametrize("loop_beats", [0.5, 1, 2, 5])
def test_no_note_outlasts_its_length_in_a_short_daw_loop(loop_beats):
    stage = Stage()
    stage.command(0, line(16, step=0.75, loop=True, launch="start"))
    stage.midi(1, START)
    for wrap in range(12):
        stage.midi(stage.ticks(1 + wrap * loop_beats / 2, loop_beats, 120) - 0.0001, STOP, song_position(0), CONTINUE)
    stage.run(1 + 6 * loop_beats)
    assert len(stage.times()) >= 4
    assert max(off - on for on, off in zip(stage.times(), stage.times(0x80), strict=False)) < 0.38


@pytest.mark.parametrize("cue", [{}, {"clock": "midi"}, {"launch": "start"}, {"clock": "midi", "at_beat": 8}])
def test_a_cue_in_the_gap_of_a_daw_loop_takes_the_downbeat(cue):
    stage = with_daw(beats=8)
    stage.midi(4.985, STOP)
    stage.command(4.99, line(2, bpm=77, **cue))
    stage.midi(4.999, song_position(0), CONTINUE)
    stage.ticks(5, 8, 120)
    assert stage.run(8).times() == close_to([5, 5.5])


def test_a_cue_just_after_a_real_stop_plays_on_the_internal_clock():
    stage = with_daw(beats=8)
    stage.midi(5, STOP)
    stage.command(5.05, line(2, bpm=60))
    assert stage.run(8).times() == close_to([5.15, 6.15])


def test_the_first_note_sounds_though_word_of_the_start_comes_late():
    stage = Stage()
    stage.command(0, line(2, launch="start"))
    stage.command(1.1, Report("osc", 1.1, True, 120, 0.2))
    assert stage.run(4).times() == close_to([1.1, 1.5])


def test_a_phrase_never_switches_clock():
    stage = with_daw(bpm=200)
    stage.command(0, line(8, bpm=60))
    assert stage.run(9).times() == close_to(list(range(8)))


def test_osc_transport_is_a_clock_when_there_is_no_other():
    stage = Stage()
    for tenth in range(60):
        stage.command(tenth / 10, Report("osc", tenth / 10, True, 60, 13 + tenth / 10))
    stage.command(1, line(8))
    stage.command(6, Report("osc", 6, False))
    assert stage.run(12).times()[:3] == close_to([3, 4, 5])
    assert len(stage.times()) <= 4
    assert not stage.hanging


def test_we_can_send_the_clock():
    stage = Stage()
    stage.command(0, SendClock(True))
    stage.command(1, line(2, bpm=100))
    assert [message[0] for _, message in stage.run(4).sent[:3]] == [0xFA, 0xF8, 0x90]
    assert stage.times(0xF8)[:48] == close_to([1 + tick * 0.025 for tick in range(48)])
    assert stage.times(0xFC) == close_to([2.2])


cues = st.builds(
    line,
    st.integers(1, 8),
    st.sampled_from([0.25, 1, 3]),
    phrase=st.integers(1, 10**6),
    channel=st.integers(0, 1),
    launch=st.sampled_from([None, "now", "beat", "bar", "phrase", "start"]),
    loop=st.booleans(),
    clock=st.sampled_from(["auto", "midi", "osc", "internal"]),
    offset_s=st.sampled_from([0, -0.1, 0.1]),
)
transport = st.sampled_from([START, STOP, CONTINUE, song_position(7.25)])


@given(st.lists(st.tuples(st.floats(0, 10), cues | transport | st.just(Stop())), max_size=14))
def test_whatever_happens_no_note_hangs_or_overlaps(happenings):
    stage = Stage()
    stage.ticks(0, 22, 133)
    for at_s, happening in happenings:
        stage.midi(at_s, happening) if isinstance(happening, list) else stage.command(at_s, happening)
    stage.command(11, Stop())
    assert not stage.run(11.001).hanging
    for channel in (0, 1):
        kinds = [message[0] & 0xF0 for _, message in stage.sent if message[0] & 15 == channel]
        assert kinds == [0x90, 0x80] * (len(kinds) // 2)


@pytest.mark.parametrize("beat", [0, 1])
@pytest.mark.parametrize("length", [0.25, 2])
def test_a_note_struck_on_a_guess_sounds_once_a_pass_for_its_true_length(beat, length):
    stage = Stage()
    stage.command(0, Cue(1, [Event(beat, 60, 90, 1, is_guess=True)], 4, complete=False, loop=True))
    stage.command(0.01, More(1, [Event(beat, 60, 90, length)]))
    stage.command(0.02, More(1, [Event(3, 62, 90, 0.5)], complete=True))
    stage.run(3.9)
    assert stage.times() == close_to([beat / 2, 1.5, 2 + beat / 2, 3.5])
    assert stage.times(0x80) == close_to([(beat + length) / 2, 1.75, 2 + (beat + length) / 2, 3.75])
    assert [news.length_s for news in stage.news if isinstance(news, Sounded)] == [length / 2, 0.25] * 2


def test_a_guess_that_is_never_settled_still_ends():
    stage = Stage()
    stage.command(0, Cue(1, [Event(0, 60, 90, 1, is_guess=True)], 4, complete=False))
    assert stage.run(3).times(0x80) == close_to([0.5])
