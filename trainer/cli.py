"""edge-train. Each command imports its work when it runs, so that --help is quick and needs no extra."""

import atexit
import gc
import io
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from edge import __version__
from edge.cli_errors import HELP_OPTIONS, reported
from trainer import cli_init, cli_labels, cli_updates
from trainer.cli_options import (
    FILE,
    FILE_OR_FOLDER,
    files_argument,
    folds_option,
    method_list_options,
    method_options,
    option,
    output_option,
    parsed_by,
    reading_options,
    role_options,
    search_options,
    worker_options,
)
from trainer.commands.printing import print_lines
from trainer.option_checks import duration
from trainer.options import POOL_WEIGHT, SEEDS, ReadingOptions, checked, reading_from


class Commands(click.Group):
    """Keeps the command as it was typed, for the reports, and shows a mistake as one line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.obj = shlex.join(["edge-train", *args])
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with reported(extra="train"):
            super().invoke(ctx)
            sys.stdout.flush()


@click.group(
    cls=Commands,
    commands={**cli_init.group.commands, **cli_labels.group.commands, **cli_updates.group.commands},
    context_settings={"max_content_width": 110, **HELP_OPTIONS},
)
@click.version_option(__version__)
def main() -> None:
    """Train a model that grades mine air, and try it on tables and logs."""
    # Walking the libraries' objects, as they load and again at the exit, is a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")


@main.command()
@files_argument("table")
@output_option("Where to write.", required=True)
@role_options
@option("--test", "Score on this table, in place of folds.", type=FILE_OR_FOLDER, metavar="TABLE")
@option("--pool", "Also learn from another mine's rows.", type=FILE_OR_FOLDER, metavar="TABLE")
@option("--pool-weight", f"What each counts; {POOL_WEIGHT} by default.")
@option("--limits", "Show only this country's statutory limits; both by default.")
@folds_option
@method_options
@reading_options
@worker_options
@click.pass_obj
def export(command: str, /, **given: Any) -> None:
    """Tune a model on a labelled TABLE. Writes PREFIX.lssvm, PREFIX.onnx and the report PREFIX.html."""
    from trainer.commands.export import export

    export(command=command, **given)


@main.command()
@files_argument("table")
@role_options
@option("--seeds", f"How often to repeat; {SEEDS} by default.")
@folds_option
@output_option("Write the curves to PREFIX.html.")
@method_list_options
@reading_options
@worker_options
@click.pass_obj
def compare(command: str, /, **given: Any) -> None:
    """Run methods on TABLE on the same folds, and say which differences are noise.

    It tries every combination of the choices that you list, as in --search pso,abc --kernel rbf,linear.
    With none, it tries every search.
    """
    from trainer.commands.compare import compare

    compare(command=command, **given)


@main.command()
@files_argument("log")
@click.option("--target", required=True, metavar="COLUMN", help="The column to forecast.")
@click.option(
    "--horizon",
    required=True,
    callback=parsed_by(duration),
    metavar="TIME",
    help="How far ahead, as in 3min.",
)
@output_option("Where to write.", required=True)
@option("--limit", "Judge warnings against this.", metavar="VALUE")
@search_options
@reading_options
@worker_options
@click.pass_obj
def forecast(command: str, /, **given: Any) -> None:
    """Tune a forecast of a column's highest value on an unlabelled LOG. Writes both models and a report."""
    from trainer.commands.forecast import forecast

    forecast(command=command, **given)


@main.command()
@click.argument("model", type=FILE)
@files_argument("table")
@click.option("--probabilities", is_flag=True, help="Add a column for the probability of each label.")
@reading_options
def predict(**given: Any) -> None:
    """Print the class and status of each row of TABLE, as CSV."""
    from trainer.commands.predict import predict

    predict(**given)


@main.command()
@click.argument("model", type=FILE)
def inspect(model: Path) -> None:
    """Check a MODEL file, and show what it holds."""
    from edge import load_model
    from edge.model.summary import summarise

    print_lines(summarise(load_model(model)))


@main.command()
@click.argument("config", type=FILE)
@files_argument("log")
@click.option("--jsonl", is_flag=True, help="Print each verdict as one line of JSON.")
@click.option(
    "--every-row", is_flag=True, help="Print each verdict as a line of text, in place of the summary."
)
@click.option("--against", type=FILE, metavar="CONFIG", help="Show where this config would have differed.")
@output_option("Write a timeline to PREFIX.html.")
@reading_options
@click.pass_obj
def replay(
    command: str,
    /,
    config: Path,
    log: tuple[Path, ...],
    jsonl: bool,
    every_row: bool,
    against: Path | None,
    output: str | None,
    **reading: Any,
) -> None:
    """Show what a gateway with CONFIG would have done on LOG: tables, a folder, or a gateway's journal.db."""
    from trainer.commands.replay import print_replay

    print_replay(
        config,
        log,
        reading=reading_from(checked(ReadingOptions, reading)),
        jsonl=jsonl,
        every_row=every_row,
        against=against,
        prefix=output,
        command=command,
    )
