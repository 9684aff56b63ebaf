import random

import numpy as np
import pytest

from bridge.clock.reports import Report
from bridge.timing.messages import Notice
from tests.bridge.timing.stage import START, TICK, Stage, line


def following(beats):
    stage = Stage()
    stage.command(0, line(beats * 4, step=0.25, launch="start"))
    stage.midi(0.99, START)
    return stage


def errors_ms(stage, true_times):
    assert len(stage.times()) == len(true_times)
    return np.abs(np.array(stage.times()) - true_times) * 1000


def gauss(seconds, seed=1):
    rng = random.Random(seed)
    return lambda: rng.gauss(0, seconds)


@pytest.mark.parametrize("bpm", [40, 120, 240])
def test_jitter_is_smoothed_and_nothing_drifts(bpm):
    stage = following(100)
    stage.run(stage.ticks(1, 101, bpm, gauss(0.001)))
    errors = errors_ms(stage, 1 + np.arange(400) * 15 / bpm)
    assert np.percentile(errors, 95) < 1.2
    assert stage.engine.clocks["midi"].shown_bpm == bpm


def test_a_daw_with_a_large_buffer_is_followed():
    stage = following(100)
    rng = random.Random(1)
    stage.run(stage.ticks(1, 101, 120, lambda: rng.uniform(-0.0053, 0.0053)))
    assert np.percentile(errors_ms(stage, 1 + np.arange(400) / 8)[100:], 95) < 2.5


@pytest.mark.parametrize(
    ("frames", "bpm"), [(256, 80), (256, 115), (256, 240), (512, 120), (512, 180), (512, 195), (1024, 100), (1024, 115)]
)
def test_ticks_that_come_once_an_audio_buffer_neither_drift_nor_hide_the_tempo(frames, bpm):
    stage, buffer_s = following(48), frames / 48000
    for count in range(49 * 24):
        stage.midi(1 + np.ceil(count * 2.5 / bpm / buffer_s) * buffer_s, TICK)
    stage.run(1 + 48.5 * 60 / bpm)
    assert errors_ms(stage, 1 + buffer_s / 2 + np.arange(192) * 15 / bpm)[64:].max() < buffer_s * 1000
    assert stage.engine.clocks["midi"].shown_bpm == bpm


@pytest.mark.parametrize("new_bpm", [60, 100, 123, 240])
def test_a_new_tempo_is_found_within_a_beat(new_bpm):
    stage = following(16)
    change_s = stage.ticks(1, 8, 120, gauss(0.0005))
    stage.run(stage.ticks(change_s, 9, new_bpm, gauss(0.0005)))
    errors = errors_ms(stage, [*(1 + np.arange(32) / 8), *(change_s + np.arange(32) * 15 / new_bpm)])
    assert errors[36:].max() < 3


def tick_times(tempos):
    return 1 + np.concatenate([[0], np.cumsum(2.5 / np.asarray(tempos))])


def sent_by_buffer(times, frames):
    """Sixteenths against ticks that leave at the end of their buffer, half a buffer late on average."""
    stage, buffer_s = following(len(times) // 24 - 1), frames / 48000
    for at_s in times:
        stage.midi(np.ceil(at_s / buffer_s) * buffer_s, TICK)
    stage.run(times[-1])
    return errors_ms(stage, times[::6][: len(times) // 24 * 4 - 4] + buffer_s / 2)


@pytest.mark.parametrize("frames", [256, 512, 1024])
def test_no_change_of_tempo_leaves_the_line_off_the_beat(frames):
    rng = random.Random(frames)
    for _ in range(25):
        old_bpm = rng.randint(125, 190)
        new_bpm = old_bpm * rng.uniform(0.3, 0.55) if rng.random() < 0.3 else max(125, old_bpm * rng.uniform(0.7, 1.2))
        errors = sent_by_buffer(tick_times([old_bpm] * 8 * 24 + [new_bpm] * 17 * 24), frames)
        assert np.median(errors[-12:]) < 5, (old_bpm, new_bpm)


@pytest.mark.parametrize(("frames", "bpm"), [(512, 169), (512, 186), (1024, 85)])
def test_a_buffer_is_not_taken_for_the_tempo_at_the_start(frames, bpm):
    for phase_s in np.arange(0, frames / 48000, 0.001):
        assert sent_by_buffer(tick_times([bpm] * 9 * 24) + phase_s, frames)[-8:].max() < 5


@pytest.mark.parametrize("frames", [1024, 2048])
def test_the_first_bar_does_not_run_away_when_ticks_share_a_buffer(frames):
    rng = random.Random(frames)
    for _ in range(40):
        bpm = rng.randint(135, 180)
        assert sent_by_buffer(tick_times([bpm] * 5 * 24) + rng.uniform(0, 0.05), frames).max() < frames / 48, bpm


@pytest.mark.parametrize(("old_bpm", "new_bpm"), [(140, 66), (120, 50)])
def test_half_time_lets_no_note_out_early(old_bpm, new_bpm):
    assert sent_by_buffer(tick_times([old_bpm] * 8 * 24 + [new_bpm] * 5 * 24), 128).max() < 5


def test_a_ramp_is_followed():
    stage = following(32)
    times = tick_times(np.linspace(100, 140, 33 * 24))
    for at_s in times:
        stage.midi(at_s, TICK)
    assert errors_ms(stage.run(times[-1]), times[::6][:128]).max() < 2


@pytest.mark.parametrize("lost", [1, 2, 5, 30])
def test_a_short_dropout_is_freewheeled_through(lost):
    stage = following(16)
    stage.run(stage.ticks(1, 17, 120, gauss(0.0005), skip=range(100, 100 + lost)))
    assert errors_ms(stage, 1 + np.arange(64) / 8).max() < 2


def test_ticks_that_were_held_up_are_not_a_dropout():
    stage = following(16)
    for count in range(17 * 24):
        stage.midi(1 + (109.3 if 100 <= count < 110 else count) / 48, TICK)
    assert errors_ms(stage.run(9.4), 1 + np.arange(64) / 8).max() < 1


def test_a_daw_that_stalls_is_followed_from_where_it_is():
    stage = following(16)
    stage.run(stage.ticks(stage.ticks(1, 8, 120) + 0.03, 9, 120))
    assert errors_ms(stage, 1.03 + np.arange(64) / 8)[33:].max() < 1


@pytest.mark.parametrize("stalled_s", [1 / 48, 0.3])
def test_a_jack_stall_is_never_taken_for_lost_ticks(stalled_s):
    stage = following(16)
    stage.run(stage.ticks(1, 8, 120) - 0.001)
    stage.jack_behind_s = stalled_s
    stage.run(stage.ticks(5 + stalled_s, 9, 120))
    assert np.abs(np.array(stage.times()[-24:]) - (1 + stalled_s + np.arange(40, 64) / 8)).max() < 0.001


def test_a_clock_that_falls_silent_stops_the_playing():
    stage = following(64)
    stage.ticks(1, 4, 120)
    assert not stage.run(20).hanging
    assert max(stage.times()) < 5.1
    assert any(isinstance(news, Notice) and "fell silent" in news.text for news in stage.news)


def test_joining_mid_song_gives_the_tempo_but_no_bar():
    stage = Stage()
    stage.ticks(0, 16, 100)
    stage.command(2.05, line(3))
    assert stage.run(6).times() == pytest.approx([2.05, 2.65, 3.25], abs=1e-3)
    assert not stage.engine.clocks["midi"].located


def test_only_one_port_gives_the_clock():
    stage = following(4)
    stage.ticks(1, 5, 120)
    for count in range(100):
        stage.midi(1.01 + count / 48, TICK, port="keyboard")
    assert errors_ms(stage.run(3.4), 1 + np.arange(16) / 8).max() < 1


def test_stale_osc_reports_are_smoothed():
    stage, rng = Stage(), random.Random(1)
    for tenth in range(300):
        at_s = tenth / 10 + rng.uniform(0, 0.06)
        stage.command(at_s, Report("osc", at_s, True, 120, tenth / 5))
    stage.command(5, line(40))
    assert np.abs(np.diff(stage.run(27).times()) - 0.5).max() < 0.02
