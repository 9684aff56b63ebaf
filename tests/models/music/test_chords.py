import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import BadInput
from models.music.chords import Chord, Progression, recognise
from models.music.key import Key
from models.music.meter import Meter
from models.music.pitch import pitch_class


@pytest.mark.parametrize(
    ("symbols", "tones"),
    [
        ("C c Cmaj CM", "C E G"),
        ("Am am A- Amin AMIN", "A C E"),
        ("bb Bb BB B♭", "Bb D F"),
        ("Cmaj7 CM7 cMAJ7 CΔ7 C△", "C E G B"),
        ("Bm7b5 Bø Bø7 Bm7(b5) B-7b5 Bm7-5", "B D F A"),
        ("Bdim7 B°7 BDIM7", "B D F Ab"),
        ("Gsus Gsus4 GSUS4 G4", "G C D"),
        ("G7sus4 G7sus", "G C D F"),
        ("Dsus2", "D E A"),
        ("Cadd9 CMadd9 C(add9) C2", "C E G D"),
        ("Amadd9 Am(add9)", "A C E B"),
        ("C6/9 C69", "C E G A D"),
        ("CmM7 Cm(maj7)", "C Eb G B"),
        ("C9 C7(9)", "C E G Bb D"),
        ("E7#9", "E G# B D G"),
        ("C/Bb c/bb", "C E G Bb"),
        ("E5", "E B"),
        ("C+ Caug", "C E G#"),
    ],
)
def test_symbols_as_typed(symbols, tones):
    for symbol in symbols.split():
        assert Chord.parse(symbol).pitch_classes == {pitch_class(name) for name in tones.split()}, symbol


@pytest.mark.parametrize(
    "text", ["Am F C G", "am f c g", "AM F C G", "Am, F, C, G", "Am - F - C - G", "Am-F-C-G", "Am->F->C->G"]
)
def test_one_chord_a_bar(text):
    assert str(Progression.parse(text)) == "Am | F | C | G"


def test_bar_lines_share_out_the_pulses_and_repeat():
    chords = Progression.parse("Dm7 G7 | C Am F | %")
    heard = [str(chords.at(beat, Meter())) for beat in range(13)]
    assert heard == ["Dm7", "Dm7", "G7", "G7", "C", "C", "Am", "F", "C", "C", "Am", "F", "Dm7"]


def test_an_error_names_the_word():
    with pytest.raises(BadInput, match="'Hm'"):
        Progression.parse("Am Hm")


@given(st.text("ABCGabmM#7 9|/%-(),sudij+", max_size=14))
def test_any_text_is_refused_or_reads_back(text):
    try:
        chords = Progression.parse(text)
    except BadInput:
        return
    assert Progression.parse(str(chords)) == chords


@pytest.mark.parametrize(
    ("pitches", "symbol"),
    [
        ([60, 64, 67], "C"),
        ([52, 60, 67], "C/E"),
        ([57, 60, 64, 67], "Am7"),
        ([48, 57, 64, 67], "C6"),
        ([43, 59, 65], "G7"),
        ([47, 62, 65, 69], "Bm7b5"),
        ([40, 47], "E5"),
        ([60, 72], "None"),
    ],
)
def test_held_notes_are_named(pitches, symbol):
    assert str(recognise(pitches)) == symbol


@pytest.mark.parametrize(
    ("key", "symbol", "dropped"),
    [("Am", "E7", "G"), ("C", "A7", "C"), ("C", "Fm", "A"), ("C", "Bb", "B"), ("C", "F#dim", "F"), ("F", "Bb7", "A"),
     ("C", "Bm", "F"), ("C", "G7", ""), ("C", "E7#9", ""), ("A minor pentatonic", "A7", "")],
)  # fmt: skip
def test_a_chord_takes_the_place_of_the_scale_notes_that_it_alters(key, symbol, dropped):
    scale, chord = Key.parse(key).pitch_classes, Chord.parse(symbol)
    assert chord.in_scale(scale) == (scale | chord.pitch_classes) - set(map(pitch_class, dropped))
