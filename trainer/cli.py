"""edge-train. Each command imports its work when it runs, so that --help is quick."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from edge import __version__
from edge.cli_errors import reported
from edge.text import printable
from trainer import cli_options as options
from trainer.cli_options import FILE

folds_option = click.option(
    "--folds", type=click.IntRange(2, 1000), metavar="N", help="How many outer folds."
)


class Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.obj = shlex.join(["edge-train", *args])  # for the reports
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with reported(extra="train"):
            super().invoke(ctx)
            sys.stdout.flush()


def _prefix(ctx: click.Context, option: click.Parameter, prefix: str | None) -> str | None:
    if prefix is not None and (prefix.endswith(("/", "\\")) or Path(prefix).name in ("", "..")):
        raise click.BadParameter("end it with a name for the files, as in models/mine")
    return prefix


@click.group(cls=Commands, context_settings={"max_content_width": 110})
@click.version_option(__version__)
def main() -> None:
    """Train a model that grades mine air, and try it on tables and logs."""
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(encoding="utf-8")


@main.command()
@click.argument("table", type=FILE)
@click.option(
    "-o", "--output", "prefix", required=True, metavar="PREFIX", callback=_prefix, help="Where to write."
)
@options.role_options
@click.option("--test", type=FILE, metavar="TABLE", help="Score on this table, in place of folds.")
@click.option("--pool", type=FILE, metavar="TABLE", help="Also learn from another mine's rows.")
@click.option(
    "--pool-weight", type=click.FloatRange(0.001, 1), default=0.3, help="What each counts; 0.3 by default."
)
@folds_option
@options.recipe_options
@options.reading_options
@options.worker_options
def export(table: Path, **given: Any) -> None:
    """Tune a model on a labelled TABLE. Writes PREFIX.lssvm, PREFIX.onnx and the report PREFIX.html."""
    from trainer.commands.export import export

    export(table, command=click.get_current_context().obj, **given)


@main.command()
@click.argument("table", type=FILE)
@options.role_options
@click.option(
    "--seeds", type=click.IntRange(1, 1000), default=5, metavar="N", help="How often to repeat; 5 by default."
)
@folds_option
@click.option(
    "-o", "--output", "prefix", metavar="PREFIX", callback=_prefix, help="Write the curves to PREFIX.html."
)
@options.recipe_list_options
@options.reading_options
@options.worker_options
def compare(table: Path, seeds: int, **given: Any) -> None:
    """Run methods on TABLE with equal budgets, and say which differences are noise.

    It tries every combination of the choices that you list, as in --search pso,abc --kernel rbf,linear.
    With none, it tries every search.
    """
    from trainer.commands.compare import compare

    first = next(iter(given["recipes"].values())).seed
    compare(table, seeds=range(first, first + seeds), command=click.get_current_context().obj, **given)


@main.command()
@click.argument("log", type=FILE)
@click.option("--target", required=True, metavar="COLUMN", help="The column to forecast.")
@click.option(
    "--horizon", required=True, type=options.duration, metavar="TIME", help="How far ahead, as in 3min."
)
@click.option(
    "-o", "--output", "prefix", required=True, metavar="PREFIX", callback=_prefix, help="Where to write."
)
@click.option(
    "--period", type=options.duration, metavar="TIME", help="Between rows, if LOG has no time column."
)
@click.option(
    "--limit", type=click.FloatRange(-1e12, 1e12), metavar="VALUE", help="Judge warnings against this."
)
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Leave a column out.")
@options.search_options
@options.reading_options
@options.worker_options
def forecast(log: Path, **given: Any) -> None:
    """Tune a forecast of a column's highest value on an unlabelled LOG. Writes both models and a report."""
    from trainer.commands.forecast import forecast

    forecast(log, command=click.get_current_context().obj, **given)


@main.command()
@click.argument("model", type=FILE)
@click.argument("table", type=FILE)
@options.reading_options
def predict(model: Path, table: Path, **given: Any) -> None:
    """Print the class and status of each row of TABLE, as CSV."""
    from trainer.commands.predict import predict

    predict(model, table, **given)


@main.command()
@click.argument("model", type=FILE)
def inspect(model: Path) -> None:
    """Check a MODEL file, and show what it holds."""
    from edge import load_model
    from edge.model.summary import summarise

    click.echo("\n".join(map(printable, summarise(load_model(model)))))


@main.command()
@click.argument("config", type=FILE)
@click.argument("log", type=FILE)
@click.option("--jsonl", is_flag=True, help="Print each verdict as one line of JSON.")
@click.option(
    "--every-row", is_flag=True, help="Print each verdict as a line of text, in place of the summary."
)
@click.option("--against", type=FILE, metavar="CONFIG", help="Show where this config would have differed.")
@click.option(
    "-o", "--output", "prefix", metavar="PREFIX", callback=_prefix, help="Write a timeline to PREFIX.html."
)
@options.reading_options
def replay(config: Path, log: Path, **given: Any) -> None:
    """Show what a gateway with CONFIG would have done on LOG: a table, or a gateway's journal.db."""
    from trainer.commands.replay import print_replay

    print_replay(config, log, command=click.get_current_context().obj, **given)
