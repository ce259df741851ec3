"""The command that writes a first config."""

from pathlib import Path
from typing import Any

import click

from trainer.cli_options import FILE, FILE_OR_FOLDER, reading_options

group = click.Group()


@group.command()
@click.option("--model", type=FILE, metavar="MODEL", help="A model or a forecast, as .lssvm or .onnx.")
@click.option(
    "--log",
    type=FILE_OR_FOLDER,
    multiple=True,
    metavar="LOG",
    help="A table, a folder or a journal.db. Repeat it for more files.",
)
@click.option("--limits", type=click.Choice(["us", "cn"]), required=True, help="The statutory limits.")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), required=True, metavar="CONFIG", help="A new file."
)
@reading_options
def init(**given: Any) -> None:
    """Write a commented config for a gateway from a MODEL, a LOG or both, and mark what only you can know."""
    from trainer.commands.init import init

    init(**given)
