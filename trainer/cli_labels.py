"""The commands that choose rows to label, and correct a model with them."""

from pathlib import Path
from typing import Any

import click

from trainer.cli_options import FILE, FILE_OR_FOLDER, files_argument, option, output_option, reading_options
from trainer.options import PICK_COUNT, PICKED_ROWS

group = click.Group()


@group.command()
@files_argument("log")
@click.option("--model", type=FILE, metavar="MODEL", help="Choose the rows that will correct this model.")
@click.option(
    "--rows",
    type=click.IntRange(PICK_COUNT.low, PICK_COUNT.high),
    default=PICKED_ROWS,
    metavar="N",
    help=f"How many; {PICKED_ROWS} by default.",
)
@click.option("--label", default="label", metavar="COLUMN", help="The column to fill in; label by default.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write a new file, in place of printing.",
)
@reading_options
def pick(**given: Any) -> None:
    """Print the rows of LOG that are most worth a label, as CSV. LOG is tables, a folder, or a journal.db."""
    from trainer.commands.pick import pick

    pick(**given)


@group.command()
@click.argument("model", type=FILE)
@files_argument("table")
@click.option("--label", help="The column with the right labels.", required=True, metavar="COLUMN")
@output_option("Where to write. It must not be MODEL itself.", required=True)
@option("--test", "Score on this table, in place of folds.", type=FILE_OR_FOLDER, metavar="TABLE")
@reading_options
@click.option("--quiet", help="Print only notices, errors and warnings.", is_flag=True)
def update(**given: Any) -> None:
    """Correct MODEL with the few labelled rows of TABLE. Writes PREFIX.lssvm and PREFIX.onnx."""
    from trainer.commands.update import update

    update(**given)
