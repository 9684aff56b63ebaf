import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import BadInput
from models.melody import vocabulary
from models.melody.composer import Composer
from models.melody.form import plan_reprises
from models.melody.labels import FAMILIES, GENRES, MOODS
from models.melody.request import MelodyRequest
from models.music.chords import Progression
from models.music.key import SCALES, Key
from models.music.meter import BOTTOMS, Meter

TINY = 1e-6
CHORDS = [Progression.parse(text) for text in ("Am F C G", "Dm7 G7 | C#m7b5 | NC", "C E7 Ab Bb F# | D/F#")]

requests = st.builds(
    MelodyRequest,
    key=st.none() | st.builds(Key, st.integers(0, 11), st.sampled_from(sorted(SCALES))),
    lock=st.sampled_from(["scale", "chord", "off"]),
    bars=st.integers(1, 3),
    bpm=st.floats(20, 400),
    meter=st.builds(Meter, st.integers(1, 13), st.sampled_from(BOTTOMS[1:])),
    density=st.none() | st.integers(1, 8),
    register=st.none() | st.integers(1, 8),
    low=st.none() | st.integers(0, 58),
    high=st.none() | st.integers(70, 127),
    genre=st.none() | st.sampled_from(GENRES),
    mood=st.none() | st.sampled_from(MOODS),
    instrument=st.none() | st.sampled_from(FAMILIES),
    chords=st.none() | st.sampled_from(CHORDS),
    role=st.sampled_from(["lead", "bass"]),
    triplets=st.none() | st.booleans(),
    temperature=st.floats(0, 2),
    top_p=st.floats(0.01, 1),
    seed=st.integers(0, 2**31 - 1),
    swing=st.sampled_from([0, 0, 0.5, 1]),
    loop=st.booleans(),
)


@given(request_=requests)
def test_every_line_keeps_the_contract(composer, request_):
    draft = composer.generate(request_)
    clip, meter = draft.clip(), request_.meter
    assert draft.opening._replace(length=0) == clip.notes[0]._replace(length=0)
    assert (clip.bars, clip.meter, clip.length) == (request_.bars, meter, request_.bars * meter.bar_beats)
    assert all(first.end <= second.start + TINY for first, second in pairwise(clip.notes))
    for note in clip.notes:
        assert note.length > 0.04
        assert 1 <= note.velocity <= 127
        assert (request_.low or 0) <= note.pitch <= (request_.high or 127)
        ticks = note.start % meter.bar_beats * 12
        assert request_.swing or abs(ticks - round(ticks)) < TINY
        if request_.triplets is False and not request_.swing:
            assert round(ticks) % 3 == 0
        chord = request_.chords and request_.chords.at(note.start, meter)
        tones = chord.pitch_classes if chord else frozenset()
        legal = tones if request_.lock == "chord" and chord else tones | draft.key.pitch_classes
        assert request_.lock == "off" or note.pitch % 12 in legal


def test_200_seeds_in_e_minor_keep_to_its_scale(composer):
    drafts = (composer.generate(MelodyRequest(key=Key.parse("E minor"), bars=1, seed=seed)) for seed in range(200))
    assert {note.pitch % 12 for draft in drafts for note in draft} == {4, 6, 7, 9, 11, 0, 2}


@pytest.mark.parametrize("pitch", [0, 60, 61, 127])
def test_equal_limits_give_one_pitch(composer, pitch):
    assert {note.pitch for note in composer.generate(MelodyRequest(low=pitch, high=pitch, bars=8))} == {pitch}


def test_no_legal_note_is_refused_before_any_sampling(composer):
    with pytest.raises(BadInput, match="no note of C major lies between low 61 and high 61"):
        composer.generate(MelodyRequest(key=Key(0), low=61, high=61))


def test_low_above_high_is_refused(composer):
    with pytest.raises(BadInput, match="between low 70 and high 60"):
        composer.generate(MelodyRequest(low=70, high=60))


def test_a_chord_with_no_legal_note_is_a_rest_and_no_note_is_held_into_it(composer):
    for seed in range(5):
        request = MelodyRequest(chords=Progression.parse("F# C"), lock="chord", low=60, high=60, density=1, seed=seed)
        notes = composer.generate(request).clip().notes
        assert notes
        assert all(note.start // 4 % 2 == 1 and note.end <= note.start // 4 * 4 + 4 for note in notes)


def test_a_seed_gives_the_same_notes_whatever_else_is_going_on(composer):
    request = MelodyRequest(bars=8, seed=5)
    alone = Composer().generate(request).clip()
    first, other = composer.generate(request), composer.generate(replace(request, seed=6))
    next(iter(composer.generate(replace(request, seed=7))))
    list(zip(first, other, strict=False))
    assert first.clip() == alone != other.clip()


def test_sixty_four_dense_bars_slide_the_window_and_stay_filled(composer):
    clip = composer.generate(MelodyRequest(bars=64, density=7, seed=1)).clip()
    assert 3 * len(clip.notes) > vocabulary.CONTEXT_TOKENS
    assert len({note.start // 4 for note in clip.notes}) >= 60


def test_lines_end_at_rest_and_loops_join(composer):
    for seed in range(12):
        request = MelodyRequest(key=Key(2), seed=seed)
        last = composer.generate(request).clip().notes[-1]
        assert last.pitch % 12 in (2, 6, 9)
        assert last.end == 16
    loops = [composer.generate(MelodyRequest(loop=True, seed=seed)).clip().notes for seed in range(12)]
    assert np.median([abs(notes[0].pitch - notes[-1].pitch) for notes in loops]) <= 4


def test_a_bass_lies_low_and_starts_its_chords_on_their_roots(composer):
    chords = CHORDS[0]
    drafts = [composer.generate(MelodyRequest(role="bass", chords=chords, bars=8, seed=seed)) for seed in range(5)]
    notes = [note for draft in drafts for note in draft]
    assert max(note.pitch for note in notes) <= 60
    on_root = [note.pitch % 12 == chords.at(note.start, Meter()).root for note in notes if note.start % 4 == 0]
    assert np.mean(on_root) > 0.8


def test_a_jazz_bass_walks(composer):
    request = MelodyRequest(role="bass", genre="jazz", chords=CHORDS[0], bars=8)
    lines = [[note.pitch for note in composer.generate(replace(request, seed=seed))] for seed in range(6)]
    assert np.mean(np.concatenate([np.diff(line) for line in lines]) == 0) < 0.15


@pytest.mark.parametrize("step", [1, 4, 8])
def test_density_and_register_are_followed(composer, step):
    notes = composer.generate(MelodyRequest(bars=8, density=step, register=step)).clip().notes
    assert abs(vocabulary.density_of(len(notes) / 8) - step) <= 1
    assert abs(vocabulary.register_of(np.mean([note.pitch for note in notes])) - step) <= 1


def test_triplets_come_when_asked_for(composer):
    for seed in range(4):
        assert any(round(note.start * 12) % 3 for note in composer.generate(MelodyRequest(triplets=True, seed=seed)))


def test_swing_delays_only_the_off_beats_and_dynamics_can_be_uniform(composer):
    request = MelodyRequest(genre="folk", density=6, triplets=False)
    straight = composer.generate(request).clip().notes
    swung = composer.generate(replace(request, swing=1, dynamics="uniform", velocity=70)).clip().notes
    delays = {old.start % 1: new.start - old.start for old, new in zip(straight, swung, strict=True)}
    assert (delays[0], delays[0.5]) == (0, pytest.approx(1 / 6))
    assert {note.velocity for note in swung} == {70}
    assert len({note.velocity for note in straight}) > 5


@pytest.mark.parametrize(("control", "labels"), [("genre", GENRES), ("mood", MOODS), ("instrument", FAMILIES)])
def test_every_label_is_accounted_for(composer, control, labels):
    for label in labels:
        (remark,) = composer.generate(MelodyRequest(**{control: label})).remarks
        assert remark.startswith((f"{control} {label} is learned", f"{control} {label} is mapped to"))
        assert "nothing" not in remark


def test_a_sad_mood_chooses_a_minor_key(composer):
    assert all(composer.generate(MelodyRequest(mood="dark", seed=seed)).key.is_minor for seed in range(10))


def test_playing_imports_no_torch():
    code = (
        "import sys, models.melody.composer as c; c.Composer(); sys.exit(bool({'torch', 'librosa'} & {*sys.modules}))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_unknown_or_damaged_model_is_named(tmp_path):
    with pytest.raises(BadInput, match="'nope' is neither a folder nor one of: default"):
        Composer("nope")
    with pytest.raises(BadInput, match="not a Sideman model"):
        Composer(str(tmp_path))


def bars_of(clip):
    return [[(n.start % 4, n.pitch) for n in clip.notes if n.start // 4 == bar] for bar in range(clip.bars)]


def test_a_long_tune_comes_back_to_an_opening_that_the_network_has_forgotten(composer):
    tunes = [bars_of(composer.generate(MelodyRequest(bars=64, genre="folk", seed=seed)).clip()) for seed in range(3)]
    assert sum(tune[56 + bar] == tune[bar] for tune in tunes for bar in range(4)) >= 8


@given(st.integers(1, 64), st.floats(0, 1), st.integers(0, 99))
def test_a_reprise_takes_up_an_earlier_bar_in_the_same_place_and_leaves_the_last_bar_free(bars, chance, seed):
    for bar, source in plan_reprises(bars, chance, seed).items():
        assert 0 <= source < bar < bars - 1
        assert (bar - source) % 4 == 0


def test_a_scale_note_that_the_chord_alters_never_sounds_under_it(composer):
    request = MelodyRequest(key=Key.parse("Am"), chords=Progression.parse("Am E7"), bars=8)
    notes = [note for seed in range(10) for note in composer.generate(replace(request, seed=seed))]
    under_e7 = {note.pitch % 12 for note in notes if note.start // 4 % 2 or (note.end - TINY) // 4 % 2}
    assert 8 in under_e7
    assert 7 not in under_e7
    only_g = replace(request, chords=Progression.parse("E7"), low=67, high=67)
    assert {note.pitch for note in composer.generate(only_g)} == {67}


def test_a_bass_plays_as_its_chords_change(composer):
    request = MelodyRequest(role="bass", genre="pop", chords=Progression.parse("C G | Am F"))
    lines = [{note.start for note in composer.generate(replace(request, seed=seed))} for seed in range(20)]
    assert np.mean([beat in line for line in lines for beat in range(0, 16, 2)]) > 0.92
