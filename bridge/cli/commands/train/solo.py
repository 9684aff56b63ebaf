"""Train the networks that hear a voice, a line or a guitar: `prepare`, then `fit`, then `export`."""

from pathlib import Path

import click

from bridge.cli.options import output_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group()
def command() -> None:
    pass


@command.command()
@output_option
@click.option("--soundfont", "soundfonts", multiple=True, required=True, type=_FILE, help="General MIDI; repeatable.")
@click.option("--samples", type=_FOLDER, help="Single notes with an index.csv.")
@click.option("--voice", "voices", multiple=True, type=_FILE, help="The .onnx file of a Piper voice; repeatable.")
@click.option("--syllables", type=click.IntRange(min=100), default=840, show_default=True, help="For each voice.")
def prepare(
    output: Path, soundfonts: tuple[Path, ...], samples: Path | None, voices: tuple[Path, ...], syllables: int
) -> None:
    """Make the note banks and syllables that training audio is synthesised from."""
    from models.solo.training.prepare import prepare_material

    for path in prepare_material(output, soundfonts, samples, voices, syllables):
        click.echo(path)


@command.command()
@output_option
@click.option("--material", required=True, type=_FOLDER, help="The folder that `prepare` wrote.")
@click.option("--corpus", required=True, type=_FILE, help="Melodies, as saved by `sideman train melody --save-corpus`.")
@click.option("--start-from", type=_FOLDER, help="Go on from the weights in this folder.")
@click.option("--timing-only", is_flag=True, help="With --start-from: train only when notes start and end, on the CPU.")
@click.option("--minutes", type=click.FloatRange(min=0, min_open=True), default=5.0, show_default=True)
@click.option("--steps", type=click.IntRange(min=1), help="Stop after this many steps, if that comes first.")
@click.option("--size", type=click.IntRange(min=1), default=2, show_default=True, help="34 clips a batch for each.")
@click.option("--rate", type=click.FloatRange(min=0, min_open=True), default=4e-3, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
def fit(
    output: Path,
    material: Path,
    corpus: Path,
    start_from: Path | None,
    timing_only: bool,
    minutes: float,
    steps: int | None,
    size: int,
    rate: float,
    seed: int,
) -> None:
    """Train; all of it needs a GPU. Run it again to resume."""
    from models.runtime.training import Schedule
    from models.solo.training.material import load_material
    from models.solo.training.refit import refit_timing
    from models.solo.training.run import train_networks

    schedule = Schedule(rate, rate / 100, steps, minutes, weight_decay=0.05, clip_norm=3)
    if not timing_only:
        train_networks(load_material(material, corpus), output, schedule, size=size, seed=seed, start_from=start_from)
    elif start_from:
        refit_timing(load_material(material, corpus), output, schedule, start_from, seed)
    else:
        raise click.UsageError("--timing-only needs --start-from")
    click.echo(output)


@command.command()
@click.argument("model", type=_FOLDER)
def export(model: Path) -> None:
    """Make the weights in MODEL ready to run."""
    from models.solo.export import export_networks

    export_networks(model)
    click.echo(model)
