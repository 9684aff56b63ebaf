"""Write audio or MIDI as sheet music: .musicxml, .krn, .semantic, .svg or .pdf.

Tempo, meter and key come from the file or from the music, unless they are given.
"""

from pathlib import Path

import click

from bridge.cli.options import control_options, force_option, output_option, settings_from
from bridge.score.options import SCORE_ARGUMENTS, SCORE_CONTROLS, score_options
from models.errors import BadInput
from models.files import reserved, write_atomically
from models.music.midi_read import MIDI_SUFFIXES, read_midi
from models.music.notation.options import ScoreOptions, format_named
from models.music.notation.score import Score
from models.music.notation.sheet import score_bytes, song_score


@click.command()
@click.argument("recording", metavar="INPUT", type=click.Path(path_type=Path))
@output_option
@force_option
@click.option("--title", help="The heading. Default: the input's name.")
@click.option("--layout", metavar="auto|single|piano|lead", help="One staff, two, or a melody with chord symbols.")
@click.option("--track", metavar="NAME|NUMBER", help="One track of a MIDI file; on a lead sheet, the tune.")
@click.option("--transpose", metavar="SEMITONES", help="Up, or down if negative.")
@click.option("--start", metavar="TIME", help="Leave out what comes before, in seconds or as 1:23.")
@click.option("--end", metavar="TIME", help="Leave out what comes after.")
@click.option("--first-downbeat", metavar="TIME", help="When a bar begins. With --bpm, the default is 0.")
@click.option("--paper", metavar="a4|letter", help="Default: a4.")
@click.option("--route", type=click.Choice(("notes", "ctc")), default="notes", show_default=True, help="For audio.")
@click.option("--ctc-model", type=click.Path(path_type=Path), help="A folder from `sideman train notation`.")
@control_options([*SCORE_CONTROLS, "source"])
def command(
    recording: Path,
    output: Path,
    force: bool,
    track: str | None,
    route: str,
    ctc_model: Path | None,
    **flags: str | None,
) -> None:
    file_format = format_named(output.suffix)
    arguments = {name: flags.pop(name) for name in SCORE_ARGUMENTS}
    if arguments["title"] is None:
        arguments["title"] = recording.stem
    settings = settings_from(flags)
    options = score_options(settings, arguments)
    if output.exists() and recording.exists() and output.samefile(recording):
        raise BadInput(f"{output} is the input")
    with reserved(output, force=force) as free:
        if _is_midi(recording):
            score = song_score(read_midi(recording), options, track)
        elif track:
            raise BadInput(f"--track is for MIDI files, and {recording} is not one")
        else:
            score = _audio_score(recording, options, settings["source"], "ctc" if ctc_model else route, ctc_model)
        write_atomically(free, score_bytes(score, file_format, options.paper))
    bars = score.bar_number(len(score.bars) - 1)
    click.echo(
        f"{recording.name}: {bars} bar{'s' * (bars != 1)} of {score.bars[0].meter} at {score.bpm:.0f} bpm", err=True
    )
    click.echo(free)


def _is_midi(path: Path) -> bool:
    if path.suffix.lower() in MIDI_SUFFIXES or not path.is_file():
        return path.suffix.lower() in MIDI_SUFFIXES
    with path.open("rb") as file:
        return file.read(4) == b"MThd"


def _audio_score(recording: Path, options: ScoreOptions, source: str, route: str, model: Path | None) -> Score:
    # A MIDI file needs none of these, and they take longer to import than it takes to engrave.
    from bridge.cli.progress import progress_bar
    from models.piano.store import prepare_piano
    from models.solo.notation.reader import SHIPPED
    from models.solo.notation.routes import recording_score
    from models.transcription.sources import PIANO
    from models.transcription.streams import source_of

    needs_notes = route == "notes" or not options.bpm
    if source == "auto" and needs_notes:
        source = source_of(recording)
        click.echo(f"{recording.name}: heard as {source}", err=True)
    with progress_bar() as show:
        if source == PIANO and needs_notes:
            prepare_piano(show)
        return recording_score(
            recording, options, source, route, lambda done: show(recording.name, done), model or SHIPPED
        )
