"""Turn audio files, or folders of them, into MIDI at their real times."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import click

from bridge.audio.options import transcription_options
from bridge.audio.take import TAKE_CONTROLS
from bridge.cli.midi_name import require_midi_name
from bridge.cli.options import control_options, force_option, settings_from
from bridge.cli.progress import progress_bar
from models.audio import AUDIO_SUFFIXES
from models.audio.reader import AudioFile
from models.errors import BadInput
from models.files import reserved, write_atomically
from models.music.midi_write import midi_bytes
from models.music.shaping import AUTO
from models.piano.store import prepare_piano
from models.transcription import Transcription, TranscriptionOptions, transcribe_file
from models.transcription.sources import PIANO
from models.transcription.streams import source_of


@click.command()
@click.argument("audio", nargs=-1, required=True, type=click.Path(path_type=Path))
# Text, because a Path forgets the slash that marks a folder still to be made.
@click.option("-o", "--output", required=True, metavar="PATH", help="A MIDI file, or a folder for several.")
@force_option
@control_options(name for name in TAKE_CONTROLS if name != "capture_offset")
def command(audio: tuple[Path, ...], output: str, force: bool, **flags: str | None) -> None:
    settings = settings_from(flags | {"prompt": AUTO})
    options = transcription_options(settings)
    recordings = [recording for path in audio for recording in _recordings(path)]
    into_folder = len(audio) > 1 or audio[0].is_dir() or output.endswith(("/", os.sep)) or Path(output).is_dir()
    written: set[Path] = set()
    failures: list[str] = []
    for recording, heard_source in zip(recordings, _sources(recordings, options.source), strict=True):
        target = Path(output) / f"{recording.stem}.mid" if into_folder else Path(output)
        try:
            _check(recording, target)
            clip, source = _transcribe(recording, replace(options, source=heard_source.result()))
        except BadInput as error:
            failures.append(str(error))
            continue
        midi = midi_bytes(replace(clip, meter=settings["meter"]), f"Sideman {source.title()}")
        with reserved(target, force=force and target not in written) as free:
            write_atomically(free, midi)
        written.add(free)
        heard = f"heard as {source}" if options.source == AUTO else source
        click.echo(f"{recording.name}: {len(clip.notes)} notes, {heard}", err=True)
        click.echo(free)
    if failures:
        raise BadInput("; ".join(dict.fromkeys(failures)))


def _recordings(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(p for p in path.iterdir() if p.suffix.lower() in AUDIO_SUFFIXES and not p.name.startswith("."))
    if not found:
        raise BadInput(f"{path} holds no audio files")
    return found


def _sources(recordings: list[Path], asked: str) -> Iterator[Future[str]]:
    """Each recording's source. The next one is listened to while this one is transcribed."""
    with ThreadPoolExecutor(1) as listener:
        sources = (listener.submit(_source, each, asked) for each in recordings)
        yield from (this for this, _ in pairwise(chain(sources, [Future()])))


def _source(recording: Path, asked: str) -> str:
    return source_of(recording) if asked == AUTO else asked


def _check(recording: Path, target: Path) -> None:
    """Fails now, and not after an hour's work."""
    with AudioFile(recording):
        pass
    require_midi_name(target)
    if target.exists() and target.samefile(recording):
        raise BadInput(f"the output is MIDI, but {target} is the name of a recording")
    try:
        # tempfile would try for ever in a Windows folder that is not ours.
        with reserved(target.with_name(".partial")) as trial:
            trial.unlink()
    except OSError as error:
        raise BadInput(f"cannot write in {target.parent}: {error.strerror}") from error


def _transcribe(recording: Path, options: TranscriptionOptions) -> Transcription:
    with progress_bar() as show:
        if options.source == PIANO:
            prepare_piano(show)
        return transcribe_file(recording, options, lambda done: show(recording.name, done))
