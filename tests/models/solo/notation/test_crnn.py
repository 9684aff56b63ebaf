import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from models.music.corpus.melody import Melody
from models.runtime.session import open_session
from models.runtime.weights import load_weights
from models.solo.notation import evaluation
from models.solo.notation.batches import Incipits
from models.solo.notation.frontend import FRAMES_PER_QUARTER, RATE, WINDOW_FRAMES, log_mel
from models.solo.notation.incipits import cut_incipit, read_primus
from models.solo.notation.network import NotationNetwork, token_log_probs
from models.solo.notation.reader import SHIPPED, LineReader, notes_of
from models.solo.notation.training import train_notation
from models.solo.notation.vocabulary import HEAD_SIZES, REST, TARGETS, VALUES, Event, decode, symbols_of, values_for
from models.synthesis.tones import plain_instruments
from tests.sounds import SCALE, scale, soundfont, tones

EVENTS = [Event(67, 96), Event(67, 48), Event(REST, 48), Event(66, 72), Event(69, 24)]
EVENTS += [Event(71, 32), Event(72, 32), Event(74, 32), Event(67, 192)]
NOTES = np.array([(0, 60, 12), (12, 62, 6), (24, 64, 30), (54, 65, 6), *((60 + 4 * n, 67, 4) for n in range(6))])


@pytest.fixture(scope="module")
def reader():
    return LineReader()


def frames_at(bpm, count=WINDOW_FRAMES):
    return np.arange(count) * 60 / bpm / FRAMES_PER_QUARTER


@pytest.mark.parametrize("bpm", [60, 100, 170])
@pytest.mark.parametrize("target", TARGETS)
def test_a_line_is_written_the_same_at_any_tempo(reader, target, bpm):
    edges_s = np.cumsum([96, *(event.ticks for event in EVENTS)]) * 60 / bpm / 96
    notes = [(e.pitch, at, e.ticks * 60 / bpm / 96) for e, at in zip(EVENTS, edges_s, strict=False) if e.pitch != REST]
    written = reader.window(tones(notes, edges_s[-1] + 1, RATE), frames_at(bpm))[target]
    # The last note has died away before its end.
    assert [symbol for _, symbol in written][:-1] == symbols_of(EVENTS)[:-1]


def test_no_note_is_lost_or_doubled_between_windows(reader):
    blocks = np.array_split(np.tile(scale(RATE), 12), 61)
    notes = notes_of(reader.read(blocks, frames_at(120, 120 * FRAMES_PER_QUARTER)), 0)
    expected = [(pitch, 10 * turn + 1 + step) for turn in range(12) for step, pitch in enumerate(SCALE)]
    assert [(note.pitch, note.start) for note in notes] == expected


def test_a_wrong_value_moves_no_later_note():
    symbols = symbols_of([Event(60, 96), Event(62, 48), Event(64, 96)])
    assert [note.start for note in notes_of(zip((1, 25, 49), symbols, strict=True), 0)] == [0, 1, 2]


def test_the_export_and_the_numpy_front_end_agree_with_torch():
    audio, centres = scale(RATE)[None], np.round(frames_at(120) * RATE).astype(int)[None]
    features = log_mel(torch, torch.from_numpy(audio), torch.from_numpy(centres))
    assert np.abs(log_mel(np, audio, centres) - features.numpy()).max() < 0.01
    network = NotationNetwork(TARGETS).eval()
    network.load_state_dict(load_weights(SHIPPED))
    exported = open_session(SHIPPED / "model.onnx").run(None, {"features": features.numpy()})[0][0]
    exact = network(features)[0].detach().numpy()
    for index, target in enumerate(TARGETS):
        assert [s for _, s in decode(exported[:, index], target)] == [s for _, s in decode(exact[:, index], target)]


@pytest.mark.parametrize("target", TARGETS)
def test_the_frame_labels_decode_to_the_ctc_tokens(target):
    batch = next(iter(Incipits([[[*EVENTS, Event(60, 240)]]], plain_instruments(), 4, seed=1)))
    for row in range(1, 4):
        truths = (batch[f"{target}_kinds"][row], batch["pitch"][row].clamp(min=0), batch["value"][row].clamp(min=0))
        heads = [20.0 * torch.eye(size)[truth] for size, truth in zip(HEAD_SIZES, truths, strict=True)]
        log_probs = token_log_probs(*(head[None].log_softmax(2) for head in heads), target)[0]
        assert log_probs.exp().sum(1).allclose(torch.ones(WINDOW_FRAMES))
        tokens = log_probs.argmax(1).unique_consecutive()
        assert tokens[tokens > 0].tolist() == batch[target][row, : batch[f"{target}_count"][row]].tolist()
        assert sum(symbol.tied for _, symbol in decode(torch.cat(heads, 1).numpy(), target)) == 1


@given(st.integers(1, 32))
def test_any_number_of_sixteenths_has_values(count):
    assert sum(VALUES[index].ticks for index in values_for(24 * count)) == 24 * count


def test_an_incipit_keeps_rests_and_ends_with_a_whole_note():
    assert cut_incipit(NOTES, 450) == [Event(60, 96), Event(62, 48), Event(REST, 48), Event(64, 240)]


def test_primus_is_read_without_what_cannot_be_heard(tmp_path):
    (tmp_path / "broken.semantic").write_text("note-C4_quarternote-D4_half note-C4_half")
    (tmp_path / "good.semantic").write_text(
        "clef-C1\tkeySignature-EbM\tmultirest-2\trest-half\tgracenote-C5_eighth\tnote-Bb4_quarter.\ttie\tbarline\t"
        "note-Bb4_thirty_second\trest-eighth\tnote-Cb5_double_whole_fermata\t"
    )
    (incipit,) = read_primus(tmp_path)
    assert incipit.events == [Event(70, 156), Event(REST, 48), Event(71, 768)]
    assert len(incipit.tokens) == 8


def test_error_rate_is_edit_distance_over_length():
    assert [evaluation.error_rate("kitten", other) for other in ("kitten", "sitting", "")] == [0, 0.5, 1]


@pytest.mark.parametrize("instrument", ["violin", "triangle wave"])
def test_real_incipits_meet_the_target(reader, unpacked, instrument):
    cases = evaluation.primus_cases(read_primus(unpacked("melody/primus.tar.xz"))[:10])
    voice = evaluation.INSTRUMENTS[instrument]
    errors = evaluation.instrument_errors(cases, voice, soundfont("TimGM6mb"), reader)
    assert errors["semantic CER"] < voice.published_cer


def test_training_makes_a_model_that_runs(tmp_path):
    melodies = [Melody(NOTES, part=part) for part in ("train", "validation")]
    train_notation(melodies, [], plain_instruments(), tmp_path, ["kern"], minutes=None, steps=1, batch_size=4)
    assert list(LineReader(tmp_path).window(scale(RATE), frames_at(120))) == ["kern"]
