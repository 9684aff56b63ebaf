import random
from dataclasses import replace

import pytest

from models.errors import BadInput
from models.music.chords import Progression
from models.music.clip import SUSTAIN_PEDAL, Clip, Controller, Note, Tempo
from models.music.key import Key
from models.music.meter import Meter
from models.music.midi_read import parse_midi
from models.music.midi_write import midi_bytes
from models.music.notation.arrange import clip_score
from models.music.notation.engrave import engrave
from models.music.notation.kern import kern_token
from models.music.notation.musicxml import to_musicxml
from models.music.notation.options import ScoreOptions
from models.music.notation.score import Clef
from models.music.notation.sheet import song_score


def line(pitches, lengths=None, start=0.0):
    notes = []
    for pitch, length in zip(pitches, lengths or [1] * len(pitches), strict=True):
        notes += [Note(pitch, start, length)] * (pitch is not None)
        start += length
    return tuple(notes)


def loosely(notes, seed, spread=0.04, hold=0.85):
    chance = random.Random(seed)
    return tuple(
        note._replace(start=max(0, note.start + chance.uniform(-spread, spread)), length=note.length * hold)
        for note in notes
    )


def score_of(notes, clip=None, **options):
    return clip_score(replace(clip or Clip(), notes=tuple(notes)), ScoreOptions(**options))


def text(score, staff=0):
    """A staff in kern's words, without beams."""
    return " | ".join(
        " / ".join(" ".join(kern_token(replace(entry, beams=())) for entry in voice) for voice in measure.voices)
        for measure in score.staves[staff]
    )


def test_the_pedal_stays_out_of_note_values_and_in_the_midi_file():
    pedal = (Controller(0, SUSTAIN_PEDAL, 127), Controller(4, SUSTAIN_PEDAL, 0))
    song = parse_midi(midi_bytes(Clip(line([60, 64, 67, 72]), pedal)))
    score = song_score(song, ScoreOptions())
    assert (len(score.staves), text(score)) == (1, "4c 4e 4g 4cc")
    assert song.clip().controllers == pedal


@pytest.mark.parametrize("seed", range(20))
def test_bass_quarters_up_to_20_ms_off_the_beat_are_one_bar_in_the_bass_clef(seed):
    score = score_of(loosely(line([36, 40, 43, 45]), seed))
    assert [[measure.clef for measure in staff] for staff in score.staves] == [[Clef.BASS]]
    assert text(score) == "4CC 4EE 4GG 4AA"


@pytest.mark.parametrize("seed", range(10))
def test_human_timing_becomes_simple_rhythms_and_triplets_stay_triplets(seed):
    lengths = [1, 1 / 3, 1 / 3, 1 / 3, 0.5, 0.5, 0.75, 0.25, 0.25, 0.25, 0.25, 0.25, 1, 2]
    score = score_of(loosely(line([60] * 14, lengths), seed), Clip(bpm=100), bpm=100)
    assert text(score) == "4c 12c 12c 12c 8c 8c 8.c 16c | 16c 16c 16c 16c 4c 2c"


@pytest.mark.parametrize(
    ("meter", "lengths", "written"),
    [
        ("4/4", [1, 2, 1], "4c 2c 4c"),
        ("4/4", [1.5, 1.5, 1], "4.c [8c 4c] 4c"),
        ("4/4", [0.5, 1, 0.5, 2], "8c 4c 8c 2c"),
        ("4/4", [2 / 3, 2 / 3, 2 / 3, 2], "6c 6c 6c 2c"),
        ("4/4", [3, 2, 3], "2.c [4c | 4c] 2.c"),
        ("3/4", [1.5, 0.5, 1], "4.c 8c 4c"),
        ("6/8", [2, 1], "[4.c 8c] 4c"),
        ("7/8", [1, 1, 1.5], "4c 4c 4.c"),
    ],
)
def test_values_show_the_beats(meter, lengths, written):
    assert text(score_of(line([60] * len(lengths), lengths), Clip(meter=Meter.parse(meter)))) == written


def test_swung_eighths_are_written_straight_but_entered_triplets_are_not():
    swung = score_of(line([60] * 19, [0.6, 0.4] * 7 + [1 / 3] * 3 + [0.6, 0.4]))
    assert ">Swing<" in engrave(swung)[0]
    assert score_of(line([60] * 16, [0.625, 0.375] * 8)).swing
    assert text(swung).startswith("8c 8c 8c 8c 8c 8c 8c 8c | 8c 8c 8c 8c 8c 8c 12c 12c 12c | 8c 8c")
    entered = score_of(line([60] * 16, [2 / 3, 1 / 3] * 8))
    assert not entered.swing
    assert text(entered).startswith("6c 12c 6c 12c")


def test_beams_follow_the_meter():
    def beams(meter):
        voice = score_of(line([60] * 6, [0.5] * 6), Clip(meter=meter)).staves[0][0].voices[0]
        return [entry.beams[0][0] for entry in voice]

    assert beams(Meter(6, 8)) == list("bcebce")
    assert beams(Meter(3, 4)) == list("bcccce")


def test_a_short_first_bar_is_a_pickup_and_silent_bars_before_it_are_left_out():
    score = score_of(line([67, 72], [1, 4], start=11))
    assert (text(score), score.bar_number(0)) == ("4g | 1cc", 0)


def test_a_steady_lag_does_not_become_syncopation():
    assert text(score_of(line([60, 62, 64, 65, 67, 69], [1, 1, 0.5, 0.5, 1, 4], start=0.13), bpm=120)) == (
        "4c 4d 8e 8f 4g | 1a"
    )


def test_first_downbeat_moves_the_bar_lines():
    assert text(score_of(line([60, 62, 64, 65, 67]), bpm=120, first_downbeat_s=0.5)) == "4c | 4d 4e 4f 4g"


def test_a_tempo_reads_real_times_unless_only_the_files_own_grid_fits():
    assert text(score_of(line([60, 62, 64, 65], [1.2] * 4), bpm=100)) == "4c 4d 4e 4f"
    remarked = score_of(line([60, 62, 64, 65] * 2), bpm=93)
    assert (text(remarked), remarked.bpm) == ("4c 4d 4e 4f | 4c 4d 4e 4f", 93)


def test_a_files_changes_of_tempo_and_meter_are_followed():
    clip = Clip(line([60] * 10), tempo_changes=(Tempo(2, 71), Tempo(5, 140)))
    score = clip_score(clip, ScoreOptions(), meters=[(0, Meter()), (4, Meter(3, 4))])
    assert text(score) == "4c 4c 4c 4c | 4c 4c 4c | 4c 4c 4c"


def test_a_short_first_bar_in_a_file_is_a_pickup():
    score = clip_score(Clip(line([60] * 5)), ScoreOptions(), meters=[(0, Meter(1, 4)), (1, Meter())])
    assert ([bar.meter for bar in score.bars], text(score)) == ([Meter()] * 2, "4c | 4c 4c 4c 4c")


def test_the_key_is_found_and_the_leading_note_is_spelled_as_one():
    score = score_of(line([67, 69, 70, 72, 74, 75, 78, 79, 74, 70, 66, 67]))
    assert score.bars[0].fifths == -2
    assert text(score) == "4g 4a 4b- 4cc | 4dd 4ee- 4ff# 4gg | 4dd 4b- 4f# 4g"


def test_chromatic_notes_rise_as_sharps_and_fall_as_flats():
    score = score_of(line([60, 62, 63, 64, 69, 68, 67, 60]), key=Key(0))
    assert text(score) == "4c 4d 4d# 4e | 4a 4a- 4g 4c"


def test_an_accidental_lasts_for_the_bar_and_the_next_bar_has_a_reminder():
    staff = score_of(line([66, 67, 66, 67, 65, 65, 64, 60]), key=Key(0)).staves[0]
    assert [bool(e.accidentals) for measure in staff for e in measure.voices[0]] == [1, 0, 0, 0, 1, 0, 0, 0]


def test_a_long_stretch_in_a_distant_key_gets_its_own_signature():
    tune = [60, 62, 64, 65, 67, 69, 71, 72]
    score = score_of(line(tune * 12 + [pitch + 4 for pitch in tune] * 8 + tune * 8))
    assert [score.bars[index].fifths for index in (0, 30, -1)] == [0, 4, 0]


def test_transposing_moves_the_signature_too():
    score = score_of(line([60, 64, 67, 72]), Clip(key=Key(0)), transpose=2)
    assert (score.bars[0].fifths, text(score)) == (2, "4d 4f# 4a 4dd")


def test_a_time_range_keeps_its_bar_lines():
    assert text(score_of(line([60, 62, 64, 65, 67, 69, 71, 72, 74]), start_s=2, end_s=4)) == "4g 4a 4b 4cc"


def test_piano_music_gets_two_staves_and_a_held_bass_its_own_voice():
    notes = (*line([72, 74, 76, 77]), Note(36, 0, 4), *line([48, 43, 48], start=1))
    score = score_of((*notes, *line([67, 71, 72, 74])))
    assert text(score, 0) == "4g 4cc 4b 4dd 4cc 4ee 4dd 4ff"
    assert text(score, 1) == "4r 4C 4GG 4C / 1CC"


def test_a_spread_chord_is_one_chord_and_a_quick_run_is_not():
    spread = [Note(pitch, 0.07 * index, 3.8) for index, pitch in enumerate((60, 64, 67))]
    assert text(score_of(loosely([*spread, *line([72] * 4, start=4)], 1, 0.01, 1), bpm=120)).startswith("1c 1e 1g |")
    assert text(score_of(line([60, 62, 64, 65], [0.125] * 4))).startswith("32c 32d 32e 32f")


def test_a_lead_sheet_has_the_tune_and_a_symbol_at_each_change():
    voicings = [(45, 48, 52), (41, 45, 48), (41, 45, 48), (43, 47, 50, 53)]
    backing = [Note(pitch, 4 * bar, 4) for bar, chord in enumerate(voicings) for pitch in chord]
    score = score_of([*line([69, 72, 69, 71], [4] * 4), *backing], layout="lead")
    assert text(score) == "1a | 1cc | 1a | 1b"
    assert [[(h.root, h.suffix) for h in bar.harmonies] for bar in score.bars] == [
        [(3, "m")],
        [(-1, "")],
        [],
        [(1, "7")],
    ]


def test_given_chords_are_transposed_with_the_tune():
    score = score_of(line([60, 62], [4, 4]), chords=Progression.parse("C G7/B"), key=Key(0), transpose=3)
    assert [(h.root, h.suffix, h.bass) for bar in score.bars for h in bar.harmonies] == [(-3, "", -3), (-2, "7", 2)]


@pytest.mark.parametrize(
    ("notes", "options", "cause"),
    [
        ((), {}, "no notes"),
        (line([60]), {"start_s": 9}, "time range"),
        (line([110]), {"transpose": 24}, "out of the range"),
        ((Note(60, 0, 1), Note(60, 20_000, 1)), {}, "at most"),
        ((Note(60, 0, 190_000),), {}, "at most"),
    ],
)
def test_what_cannot_be_written_is_refused_by_name(notes, options, cause):
    with pytest.raises(BadInput, match=cause):
        score_of(notes, **options)


def test_the_limit_on_bars_is_exact(monkeypatch):
    monkeypatch.setattr("models.music.notation.arrange.MAX_BARS", 8)
    notes = tuple(Note(60, 4 * bar, 4) for bar in range(9))
    assert len(clip_score(Clip(notes[:8]), ScoreOptions()).bars) == 8
    with pytest.raises(BadInput, match="at most 8 bars"):
        clip_score(Clip(notes), ScoreOptions())


def test_a_line_that_is_cut_short_throughout_is_staccato_and_a_single_short_note_keeps_its_rest():
    eighths = line([60, 62, 64, 65] * 4, [0.5] * 16)
    detached = score_of(note._replace(length=0.25) for note in eighths)
    assert text(detached).startswith("8c' 8d' 8e' 8f' 8c'")
    assert to_musicxml(detached).count("<staccato") == 15
    assert text(score_of([eighths[0]._replace(length=0.25), *eighths[1:]])).startswith("16c 16r 8d")


def test_a_first_bar_that_opens_with_a_long_rest_keeps_its_chord():
    score = score_of(line([64, 67, 71, 74, 67], start=3), chords=Progression.parse("C G"))
    assert [[harmony.root for harmony in bar.harmonies] for bar in score.bars] == [[0], [1]]
