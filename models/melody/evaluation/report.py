"""The table that `sideman eval melody` prints."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from models.errors import BadInput
from models.melody import store
from models.melody import vocabulary as v
from models.melody.composer import Composer
from models.melody.copies import COPY_NOTES, CopyIndex
from models.melody.evaluation import measures
from models.melody.evaluation.losses import FiveGram, body_tokens, quantised_loss
from models.melody.labels import GENRES
from models.melody.network import Network
from models.melody.request import MelodyRequest
from models.melody.runner import Runner
from models.melody.training.scoring import mean_loss
from models.melody.training.windows import scored_rows, scored_windows
from models.music.chords import Chord, Progression
from models.music.corpus.melody import TICKS_PER_BEAT, Melody, tones_of
from models.music.extraction import melody_track
from models.music.key_finding import key_at, key_scores
from models.music.meter import Meter
from models.music.midi_read import read_midi
from models.runtime.config import read_config

# The two sets whose keys their makers wrote down, and their shares of the windows in the Apollo-M measurement.
_MIX = {"pop909": 0.15, "nottingham": 0.85}
_QUANTISED_WINDOWS = 200


class Row(NamedTuple):
    measure: str
    model: str
    human: str = ""
    target: str = ""


def _progression(window: Melody, bars: int) -> Progression:
    """The window's chords, one a beat."""
    ticks = np.arange(0, bars * window.bar_ticks, TICKS_PER_BEAT)
    chords = [
        Chord(root, frozenset((tone - root) % 12 for tone in tones_of(bits)), bass) if bits else None
        for _, root, bass, bits in window.chords[np.searchsorted(window.chords[:, 0], ticks, "right") - 1].tolist()
    ]
    each = len(chords) // bars
    return Progression(tuple(tuple(chords[bar * each : (bar + 1) * each]) for bar in range(bars)))


def _keeps_key(line: Melody) -> bool:
    scores = key_scores(line.notes[:, 1].tolist(), (line.notes[:, 2] / TICKS_PER_BEAT).tolist())
    return int(scores.argmax()) == (line.tonic or 0) + 12 * line.minor


def _shared_mass(ours: Sequence[Melody], theirs: Sequence[Melody]) -> str:
    return "{:.2f}, {:.2f}".format(*measures.shared_mass(*([line.notes for line in it] for it in (ours, theirs))))


class Evaluation:
    """Each generated line is asked for the meter, tempo, key and genre of a held-out window, and nothing else of it."""

    def __init__(self, model: str, corpus: Sequence[Melody], part: str, count: int) -> None:
        self._folder, self._composer, self._count = store.find_model(model), Composer(model), count
        self._copies = CopyIndex(self._folder / store.COPY_INDEX_FILE)
        leads = [melody for melody in corpus if melody.role == "lead"]
        self._held_out = [melody for melody in leads if melody.part == part]
        self._training = [melody for melody in leads if melody.part == "train"]

    def sections(self) -> dict[str, Callable[[], Iterator[Row]]]:
        parts = (self.loss, self.keys, self.controls, self.chords, self.histograms, self.form, self.copies)
        return {part.__name__: part for part in parts}

    def _windows(self, bars: int, melodies: Sequence[Melody] | None = None, **labels: Any) -> list[Melody]:
        chosen = [m for m in melodies or self._held_out if all(getattr(m, name) == it for name, it in labels.items())]
        return [window for melody in chosen for window, _ in scored_windows(melody, (bars,))]

    def _twins(self, windows: Sequence[Melody], bars: int, with_chords: bool = False, **controls: Any) -> list[Melody]:
        twins = []
        for seed, window in enumerate(Random(0).choices(windows, k=self._count)):
            request = MelodyRequest(
                key=None if window.tonic is None else key_at(window.tonic + 12 * window.minor),
                bars=bars,
                bpm=window.bpm or 120,
                meter=Meter(*window.meter),
                genre=window.genre,
                chords=_progression(window, bars) if with_chords else None,
                seed=seed,
            )
            twins.append(self._written(replace(request, **controls), window))
        return twins

    def _written(self, request: MelodyRequest, like: Melody) -> Melody:
        notes = np.array([note[:3] for note in self._composer.generate(request)])[:, [1, 0, 2]]
        return replace(like, notes=(notes * (TICKS_PER_BEAT, 1, TICKS_PER_BEAT)).round().astype(np.int64))

    def loss(self) -> Iterator[Row]:
        def rows_of(melodies: Sequence[Melody], source: str) -> list[Any]:
            return [scored_rows(*window) for m in melodies if m.source == source for window in scored_windows(m)]

        held_out = {source: rows for source in _MIX if (rows := rows_of(self._held_out, source))}
        if len(held_out) < len(_MIX):
            return
        network = Network.load(self._folder)
        five_gram = FiveGram([rows for source in _MIX for rows in rows_of(self._training, source)])
        losses = np.array([(mean_loss(network, rows), five_gram.loss(rows)) for rows in held_out.values()])
        tokens = [_MIX[source] * np.mean([len(body_tokens(r)) for r in rows]) for source, rows in held_out.items()]
        for (source, rows), (ours, baseline) in zip(held_out.items(), losses, strict=True):
            yield Row(f"nats a token, {source}, {len(rows)} windows", f"{ours:.3f}", f"5-gram {baseline:.3f}")
        ours, baseline = np.average(losses, axis=0, weights=tokens)
        yield Row("nats a token, 15:85 mix", f"{ours:.3f}", f"5-gram {baseline:.3f}", "below 0.587, aiming at 0.50")
        some = [
            row for rows in held_out.values() for row in Random(0).choices(rows, k=min(len(rows), _QUANTISED_WINDOWS))
        ]
        rise = quantised_loss(Runner(self._folder), some) / mean_loss(network, some) - 1
        yield Row("loss of the int8 export against torch", f"{rise:+.2%}", "", "within 1%")

    def keys(self) -> Iterator[Row]:
        for source in _MIX:
            if windows := [window for window in self._windows(8, source=source) if window.tonic is not None]:
                ours, human = (
                    np.mean([*map(_keeps_key, lines)]) for lines in (self._twins(windows, 8, lock="off"), windows)
                )
                yield Row(
                    f"lock off, heard in the key asked, as {source}", f"{ours:.0%}", f"{human:.0%}", "at least human"
                )

    def controls(self) -> Iterator[Row]:
        random, blank = Random(0), self._held_out[0]
        near = []
        for seed in range(2 * self._count):
            density, register, bars = seed % 8 + 1, seed // 8 % 8 + 1, random.choice((4, 8))
            meter, genre = Meter(*random.choice(v.METERS[:5])), random.choice((None, *GENRES))
            request = MelodyRequest(bars=bars, meter=meter, genre=genre, density=density, register=register, seed=seed)
            pitches = self._written(request, blank).notes[:, 1]
            errors = v.density_of(len(pitches) / bars) - density, v.register_of(float(pitches.mean())) - register
            near.append(np.abs(errors) <= 1)
        for name, share in zip(("density", "register"), np.mean(near, axis=0), strict=True):
            yield Row(f"{name} within one step, all steps, genres and meters", f"{share:.1%}", "", "95%")

    def chords(self) -> Iterator[Row]:
        if windows := [window for window in self._windows(8, source="pop909") if len(window.chords)]:
            ours, human = (
                np.mean([hit for line in lines for hit in measures.strong_beat_chord_tones(line)])
                for lines in (self._twins(windows, 8, with_chords=True, lock="off"), windows)
            )
            yield Row("lock off, chord tones on strong beats, pop", f"{ours:.0%}", f"{human:.0%}", "68% to 85%")

    def histograms(self) -> Iterator[Row]:
        """The human column sets the training melodies against the held-out ones."""
        learned = read_config(self._folder)["learned"]
        for genre in (genre for genre in GENRES if f"lead {genre}" in learned):
            if windows := self._windows(8, genre=genre):
                twins, learned_from = self._twins(windows, 8, lock="off"), self._windows(8, self._training, genre=genre)
                name = f"shared mass of intervals, rhythms: {genre}, {len(windows)} windows"
                yield Row(name, _shared_mass(twins, windows), _shared_mass(learned_from, windows), "0.87")
                yield Row("  the same lines against its training melodies", _shared_mass(twins, learned_from))

    def form(self) -> Iterator[Row]:
        """The generated mean, against the tenth to ninetieth percentile of human windows."""
        for genre in ("pop", "folk"):
            if not (windows := self._windows(16, genre=genre)):
                continue
            twins = self._twins(windows, 16)
            for measure in (
                measures.repeated_bars,
                measures.repeated_motifs,
                measures.longest_stuck_run,
                measures.empty_bars,
            ):
                human = "{:.2f} to {:.2f}".format(*np.percentile([*map(measure, windows)], (10, 90)))
                name = f"{measure.__name__.replace('_', ' ')} in 16 bars, {genre}"
                yield Row(name, f"{np.mean([*map(measure, twins)]):.2f}", human, "within the human range")

    def copies(self) -> Iterator[Row]:
        """Held-out melodies are no copies, so their rate is the check's rate of false alarms."""
        if not (windows := self._windows(16)):
            return
        unchecked = self._twins(windows, 16, copy_check=False)
        for length in (16, 20, COPY_NOTES, 32):
            ours, human = (
                np.mean([self._copies.holds_copy(x.notes, length) for x in it]) for it in (unchecked, windows)
            )
            yield Row(f"check off, 16 bars that share {length} notes with training", f"{ours:.1%}", f"{human:.1%}")
        checked = np.mean([self._copies.holds_copy(line.notes) for line in self._twins(windows, 16)])
        yield Row(f"check on, 16 bars that share {COPY_NOTES} notes with training", f"{checked:.1%}", "", "0%")


def extraction_row(folder: Path) -> Row:
    """How often the tune is found with the track names hidden, in MIDI files that name a melody or vocal track."""
    found, chance = [], []
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".mid"):
        song = read_midi(path)
        pitched = [track for track in song.tracks if not track.is_drum]
        named = [track for track in pitched if any(word in track.name.lower() for word in ("melod", "vocal"))]
        if named and len(named) < len(pitched):
            for track in pitched:
                track.name = ""
            found.append(any(melody_track(song) is track for track in named))
            chance.append(len(named) / len(pitched))
    if not found:
        raise BadInput(f"no MIDI file in {folder} names a melody or vocal track")
    return Row(
        f"tune found, names hidden, {len(found)} files", f"{np.mean(found):.0%}", f"by chance {np.mean(chance):.0%}"
    )
