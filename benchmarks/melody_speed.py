"""Notes a second on one thread beside llama.cpp, time to the first note, and `sideman generate` as a whole.

    python -m benchmarks.melody_speed --llama-bench DIR/bin/llama-bench [--model FOLDER ...]

llama.cpp runs a random-weight Q8_0 model of the same shape for as many tokens as our melodies have, three a note,
with no sampling. A preset that no --model has the shape of runs with random weights, which spoils our guesses.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import click
import gguf
import numpy as np

from benchmarks.figures import ms, spread
from bridge.cli.measuring import cost_of
from models.melody import store, vocabulary
from models.melody.composer import Composer
from models.melody.request import MelodyRequest
from models.melody.shape import NORM_EPSILON, PRESETS
from models.music.chords import Progression
from models.music.clip import Clip
from models.music.key import Key

GENRES = (None, "pop", "folk", "jazz", "classical")
ROUNDS = 2


def write_gguf(shape, path):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(vocabulary.CONTEXT_TOKENS)
    writer.add_embedding_length(shape.width)
    writer.add_block_count(shape.layers)
    writer.add_feed_forward_length(shape.hidden)
    writer.add_head_count(shape.heads)
    writer.add_layer_norm_rms_eps(NORM_EPSILON)
    writer.add_vocab_size(vocabulary.BODY_SIZE)
    writer.add_tokenizer_model("none")
    square, wide = (shape.width, shape.width), (shape.hidden, shape.width)
    layer = {f"attn_{name}": square for name in ("q", "k", "v", "output")}
    layer |= {"ffn_gate": wide, "ffn_up": wide, "ffn_down": wide[::-1], "attn_norm": None, "ffn_norm": None}
    sizes = {f"blk.{index}.{name}": size for index in range(shape.layers) for name, size in layer.items()}
    random, q8 = np.random.default_rng(0), gguf.GGMLQuantizationType.Q8_0
    for name, size in (sizes | {"token_embd": (vocabulary.BODY_SIZE, shape.width), "output_norm": None}).items():
        if size:
            writer.add_tensor(
                f"{name}.weight", gguf.quantize(random.normal(0, 0.02, size).astype("f"), q8), raw_dtype=q8
            )
        else:
            writer.add_tensor(f"{name}.weight", np.ones(shape.width, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def llama_notes_a_second(llama_bench, model, tokens):
    """The best of its runs, with and without flash attention."""
    command = [llama_bench, "-m", model, "-t", "1", "-p", "0", "-n", str(tokens), "-fa", "0,1", "-r", "2", "-o", "json"]
    results = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return max(speed for result in results for speed in result["samples_ts"]) / 3


def our_notes_a_second(composer, bars):
    requests = [MelodyRequest(bars=bars, genre=genre, seed=seed) for seed, genre in enumerate(GENRES * 2, 500)]
    began = time.perf_counter()
    notes = sum(len(composer.generate(request).clip().notes) for request in requests)
    return notes / (time.perf_counter() - began), notes / len(requests)


def random_model(shape, folder):
    from models.melody.network import Network
    from models.melody.training.job import publish

    publish(Network(shape), [], folder, [])
    return folder


def compare_presets(llama_bench, models, scratch):
    trained = {store.read_shape(folder): folder for folder in map(store.find_model, ("default", *models))}
    for name, shape in PRESETS.items():
        composer = Composer(str(trained.get(shape) or random_model(shape, scratch / name)))
        write_gguf(shape, scratch / "peer.gguf")
        for bars in (4, 16):
            ours = theirs = 0
            for _ in range(ROUNDS):
                speed, notes = our_notes_a_second(composer, bars)
                ours = max(ours, speed)
                theirs = max(theirs, llama_notes_a_second(llama_bench, scratch / "peer.gguf", round(3 * notes)))
            weights = "trained" if shape in trained else "random"
            print(f"{name} ({weights}), {bars} bars: {ours:.0f} notes/s, llama.cpp {theirs:.0f}, {ours / theirs:.2f}x")


def first_new_note_ms(draft_of, from_beat):
    return ms(lambda: next(note for note in draft_of() if note.start >= from_beat))


def show(name, times_ms):
    print(f"{name}, ms: {spread(times_ms)}")


def time_first_notes():
    composer = Composer()
    requests = [MelodyRequest(genre=genre, seed=seed) for seed, genre in enumerate(GENRES * 8, 900)]
    show("first note of generate", [ms(lambda r=r: composer.generate(r).opening) for r in requests])
    sources = [(composer.generate(replace(request, bars=32)).clip(), request) for request in requests[:20]]
    show(
        "first new note of continue, after 32 bars",
        [first_new_note_ms(lambda c=clip, r=r: composer.continue_(c, r), 128) for clip, r in sources],
    )
    for first in (1, 17):
        gaps = [(clip, replace(request, from_bar=first, to_bar=first + 3)) for clip, request in sources]
        show(
            f"first new note of infill, bars {first} to {first + 3} of 32",
            [first_new_note_ms(lambda gap=gap: composer.infill(*gap), 4 * (first - 1)) for gap in gaps],
        )
    times, played, chords = [], Clip(), []
    for bar, chord in enumerate(["C", "Am", "F", "G7", "Em", "Dm"] * 10):
        chords.append(chord)
        ahead = Progression.parse(" ".join(chords + [chord] * 4))
        request = MelodyRequest(key=Key(0), bars=72, chords=ahead, seed=bar, enters_at_once=True)
        began = time.perf_counter()
        draft = composer.resume(played, 4 * bar, request)
        next(iter(draft))
        times.append(1000 * (time.perf_counter() - began))
        heard = takewhile(lambda note, end=4 * bar + 4: note.start < end, draft)
        played = Clip((*played.notes, *heard))
    show("first note of resume, at a new chord each bar for 60 bars", times)


def time_command(scratch):
    command = [sys.executable, "-m", "bridge", "generate", "8 bars in D minor", "-o", scratch / "out.mid", "--force"]
    times = [1000 * cost_of(command).seconds for _ in range(8)]
    show("sideman generate, whole process", times[1:])


@click.command(help=__doc__)
@click.option("--llama-bench", help="Without it, the comparison is left out.")
@click.option("--model", "models", multiple=True, help="Trained weights for a preset.")
def main(llama_bench, models):
    with tempfile.TemporaryDirectory() as scratch:
        time_first_notes()
        time_command(Path(scratch))
        if llama_bench:
            compare_presets(llama_bench, models, Path(scratch))


if __name__ == "__main__":
    main()
