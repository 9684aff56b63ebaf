"""The two routes from a recording to a score. Both end in the same notation model."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from models.audio.reader import AudioFile, read_blocks
from models.audio.samples import Samples
from models.errors import BadInput
from models.music.clip import Clip, Note
from models.music.meter import Meter
from models.music.notation.arrange import clip_score, excerpt, timeline_score
from models.music.notation.options import MAX_SECONDS, ScoreOptions
from models.music.notation.paths import Floats
from models.music.notation.score import Score
from models.music.notation.timeline import Timeline, extended, find_timeline
from models.music.notation.values import QUARTER
from models.solo.notation.frontend import FRAMES_PER_QUARTER, RATE
from models.solo.notation.reader import SHIPPED, LineReader, notes_of
from models.transcription import TranscriptionOptions
from models.transcription.sources import transcriber_for

ROUTES = ("notes", "ctc")
# Heard on each side of a time range, so that its edges make no false onsets.
_MARGIN_S = 2.0
Progress = Callable[[float], None]


def recording_score(
    path: Path, options: ScoreOptions, source: str, route: str, progress: Progress, model: Path = SHIPPED
) -> Score:
    with AudioFile(path) as audio:
        # A header's length is an estimate: good for refusing and for progress, but not for where to stop.
        span_s = min(audio.seconds, options.end_s) - options.start_s
    if span_s > MAX_SECONDS:
        raise BadInput(f"a score may last at most {MAX_SECONDS // 3600} hours; choose a part with --start and --end")

    def transcribed() -> Clip:
        return _heard(path, source, options, lambda done_s: progress(min(done_s / max(span_s, 1), 1)))

    if route == "notes":
        return clip_score(transcribed(), options, free=True)
    if options.bpm:
        edges_s = np.array(
            [options.start_s, min(max(options.end_s, options.start_s + 0.1), options.start_s + MAX_SECONDS)]
        )
        ticks = (edges_s - (options.first_downbeat_s or 0)) * options.bpm / 60 * QUARTER
        beats = Timeline(ticks, ticks, [(0, options.meter or Meter())], options.bpm)
    else:
        # The network needs the beat, which only notes can give.
        heard = excerpt(transcribed(), options)
        beats, edges_s = beats_under(heard, options)
    clip = Clip(tuple(written_notes(path, beats, edges_s, LineReader(model))))
    if not clip.notes:
        raise BadInput("there are no notes to engrave")
    starts, ends = np.array([(note.start, note.end) for note in clip.notes]).T * QUARTER
    return timeline_score(clip, replace(beats, starts=starts, ends=ends, played=False), options)


def beats_under(heard: Clip, options: ScoreOptions) -> tuple[Timeline, Floats]:
    """The timeline of a transcription, and the time in seconds of each of its `starts`, all different."""
    timeline = find_timeline(heard, options, free=True)
    seconds = [note.start for note in heard.notes] + [max(note.end for note in heard.notes)]
    ticks, firsts = np.unique(np.append(timeline.starts, timeline.ends.max()), return_index=True)
    return replace(timeline, starts=ticks), np.array(seconds)[firsts]


def written_notes(path: Path, beats: Timeline, seconds: Floats, reader: LineReader) -> list[Note]:
    """What the CRNN writes between the first and last of `beats.starts`, which fall at `seconds`."""
    first = (math.floor(beats.starts[0] / QUARTER) - 1) * QUARTER
    ticks = np.arange(first, beats.starts[-1], QUARTER / FRAMES_PER_QUARTER)
    symbols = reader.read(read_blocks(path, RATE), extended(ticks, beats.starts, seconds))
    slack = 0.2
    return [n for n in notes_of(symbols, first) if beats.starts[0] / QUARTER - slack <= n.start < ticks[-1] / QUARTER]


def _heard(path: Path, source: str, options: ScoreOptions, progress: Progress) -> Clip:
    """The notes of a time range at their times in the file. Audio outside it is not transcribed."""
    transcriber = transcriber_for(TranscriptionOptions(source), live=False)
    offset_s = math.inf
    for at_s, block in _timed_blocks(path, transcriber.rate):
        if at_s > options.end_s + _MARGIN_S:
            break
        if at_s + len(block) / transcriber.rate > options.start_s - _MARGIN_S:
            offset_s = min(offset_s, at_s)
            transcriber.feed(block)
            progress(at_s + len(block) / transcriber.rate - options.start_s + _MARGIN_S)
    clip = transcriber.finish()
    return replace(clip, notes=tuple(note._replace(start=note.start + offset_s) for note in clip.notes))


def _timed_blocks(path: Path, rate: int) -> Iterator[tuple[float, Samples]]:
    samples = 0
    for block in read_blocks(path, rate):
        yield samples / rate, block
        samples += len(block)
