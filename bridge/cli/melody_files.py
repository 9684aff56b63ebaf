"""What generate, continue, vary and infill share on the command line."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from bridge.cli.midi_name import require_midi_name
from bridge.cli.options import control_options, force_option, settings_from
from bridge.clips.record import ClipRecord, clip_file_bytes
from bridge.controls import names_in
from bridge.melody_requests import melody_request, track_to_rework
from bridge.settings import Settings
from models.errors import BadInput, shown
from models.files import reserved, write_atomically
from models.melody.composer import Composer
from models.melody.draft import Draft
from models.melody.request import MelodyRequest
from models.music.clip import Clip
from models.music.midi_read import read_midi

MELODY_CONTROLS = [*names_in("melody", "dynamics"), "loop"]


output_option = click.option("-o", "--output", required=True, metavar="PATH", help="A MIDI file, or a folder.")


def file_at(output: str, name: str) -> Path:
    """`output` itself, or `name` inside it if it is a folder or is written as one."""
    path = Path(output)
    if blocker := next((parent for parent in path.parents if parent.is_file()), None):
        raise BadInput(f"{blocker} is a file, so nothing can be written inside it")
    if path.is_dir() or output.endswith(("/", os.sep)):
        return path / name
    require_midi_name(path)
    return path


def remark(*sentences: str) -> None:
    """On standard error, so that standard output holds only the paths written."""
    for sentence in filter(None, sentences):
        click.echo(sentence, err=True)


def write_draft(draft: Draft, kind: str, settings: Settings, controls: list[str], path: Path, force: bool) -> None:
    data = clip_file_bytes(clip := draft.clip(), ClipRecord(kind, settings.wire(controls)))
    with reserved(path, force=force) as free:
        write_atomically(free, data)
    click.echo(free)
    remark(f"{clip.bars} bars of {clip.meter} in {clip.key} at {clip.bpm:g} bpm, seed {settings['seed']}")


def rework_command(
    kind: str, rework: Callable[[Composer, Clip, MelodyRequest], Draft], controls: list[str]
) -> click.Command:
    @click.command(kind, epilog="Of a file with several tracks, the tune is taken (with --role bass, the bass).")
    @click.argument("source", type=click.Path(path_type=Path))
    @output_option
    @force_option
    @control_options(controls)
    def command(source: Path, output: str, force: bool, **flags: str | None) -> None:
        settings, song = settings_from(flags), read_midi(source)
        track = track_to_rework(song, settings["role"])
        clip = song.clip([track])
        draft = rework(Composer(settings["model"]), clip, melody_request(settings, clip))
        remark(settings.understood, *draft.remarks)
        if len(song.tracks) > 1:
            remark(f"took the track {shown(track.name)} on channel {track.channel + 1}, one of {len(song.tracks)}")
        own = settings.unless_asked(bpm=clip.bpm, meter=clip.meter, key=None)
        write_draft(draft, kind, own, controls, file_at(output, f"{source.stem}-{kind}.mid"), force)

    return command
