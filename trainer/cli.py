"""The edge-train command line: each command, with its options and its help.

A command imports its work from commands/ when it runs, so that --help is quick and needs no extra.
"""

import atexit
import gc
import io
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from edge import __version__
from edge.cli.broker import BROKER_OPTIONS
from edge.cli.errors import HELP_OPTIONS, reported
from edge.errors import UserError
from trainer.commands.options import (
    FILE,
    FILE_OR_FOLDER,
    Decorator,
    example,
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
    test_option,
    worker_options,
)
from trainer.commands.printing import print_lines
from trainer.option_checks import duration, prefix
from trainer.options import PICK_COUNT, PICKED_ROWS, POOL_WEIGHT, SEEDS, ReadingOptions, checked, reading_from

WAIT_S = 20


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
    context_settings={"max_content_width": 110, **HELP_OPTIONS},
)
@click.version_option(__version__)
def main() -> None:
    """Train a model that grades mine air, and test it on tables and logs.

    Start with the command export. For the options of a command, run: edge-train COMMAND --help
    """
    # Walking the libraries' objects, as they load and again at the exit, is a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")


@main.command(epilog=example("export table.csv --label level --levels 1,2,3 -o mine"))
@files_argument("table")
@output_option(required=True)
@role_options
@test_option
@option("--pool", "Also train on this table from another mine.", type=FILE_OR_FOLDER, metavar="TABLE")
@option("--pool-weight", f"The weight of a --pool row. Your own rows have weight 1. Default: {POOL_WEIGHT}.")
@option("--limits", "Show only the statutory limits of the USA or of China in the report. Default: both.")
@folds_option
@method_options
@reading_options
@worker_options
@click.pass_obj
def export(command: str, /, **given: Any) -> None:
    """Train a model on a labelled table.

    It writes the model as PREFIX.lssvm and PREFIX.onnx, and a report as PREFIX.html.
    TABLE is one or more CSV or Excel files, or a folder.
    """
    from trainer.commands.export import export

    export(command=command, **given)


@main.command(epilog=example("compare table.csv --label level --search pso,abc --kernel rbf,linear"))
@files_argument("table")
@role_options
@option("--seeds", f"Repeat the comparison with N random seeds. Default: {SEEDS}.")
@folds_option
@output_option("Also write a report with charts, as PREFIX.html.")
@method_list_options
@reading_options
@worker_options
@click.pass_obj
def compare(command: str, /, **given: Any) -> None:
    """Compare training methods on a labelled table.

    It scores every combination of the values that you list, on the same folds, and tests whether the
    differences are significant. If you list no values, it compares all the search algorithms.
    """
    from trainer.commands.compare import compare

    compare(command=command, **given)


@main.command(epilog=example("forecast log.csv --target ch4 --horizon 3min -o methane"))
@files_argument("log")
@click.option("--target", required=True, metavar="COLUMN", help="The column to forecast.")
@click.option(
    "--horizon",
    required=True,
    callback=parsed_by(duration),
    metavar="TIME",
    help="How far ahead to forecast, such as 3min.",
)
@output_option(required=True)
@option(
    "--limit",
    "The limit to warn about, in the unit of the target column. Default: the US limit, if there is one.",
    metavar="VALUE",
)
@search_options
@reading_options
@worker_options
@click.pass_obj
def forecast(command: str, /, **given: Any) -> None:
    """Train a forecast on a log of readings.

    The forecast gives the highest value that the target column will reach within the horizon. LOG needs no
    labels. It writes PREFIX.lssvm, PREFIX.onnx and the report PREFIX.html.
    """
    from trainer.commands.forecast import forecast

    forecast(command=command, **given)


@main.command(epilog=example("predict mine.lssvm table.csv"))
@click.argument("model", type=FILE)
@files_argument("table")
@click.option("--probabilities", is_flag=True, help="Add a column for the probability of each label.")
@reading_options
def predict(**given: Any) -> None:
    """Classify each row of a table with a model.

    It prints the class and the status of each row, as CSV. MODEL is a .lssvm or .onnx file.
    """
    from trainer.commands.predict import predict

    predict(**given)


@main.command()
@click.argument("model", type=FILE)
def inspect(model: Path) -> None:
    """Check a model file, and show its channels, labels and scores."""
    from edge import load_model
    from edge.model.summary import summarise

    print_lines(summarise(load_model(model)))


@main.command(epilog=example("replay gateway.toml log.csv -o timeline"))
@click.argument("config", type=FILE)
@files_argument("log")
@click.option("--jsonl", is_flag=True, help="Print the result for each row as one line of JSON.")
@click.option(
    "--every-row",
    is_flag=True,
    help="Print the result for each row as one line of text, instead of the summary.",
)
@click.option(
    "--against",
    type=FILE,
    metavar="CONFIG",
    help="Also replay with this second config, and show the differences.",
)
@output_option("Also write a report with charts, as PREFIX.html.")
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
    """Test a gateway's config on a recorded log.

    It shows the alarms, warnings and faults that a gateway with CONFIG would have raised.
    LOG is one or more tables, a folder, or a gateway's journal.db.
    """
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


@main.command(epilog=example("init --model mine.lssvm --log log.csv --limits cn -o gateway.toml"))
@click.option(
    "--model",
    type=FILE,
    metavar="MODEL",
    help="The model or forecast that the gateway will run (.lssvm or .onnx).",
)
@click.option(
    "--log",
    type=FILE_OR_FOLDER,
    multiple=True,
    metavar="LOG",
    help="A log of your sensors: a table, a folder or a journal.db. Can be repeated.",
)
@click.option(
    "--limits",
    type=click.Choice(["us", "cn"]),
    required=True,
    help="Use the statutory limits of the USA or of China.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    metavar="CONFIG",
    help="The config file to write. It must not exist yet.",
)
@reading_options
def init(**given: Any) -> None:
    """Write a first config for a gateway.

    Give --model, --log or both. Each line that you must check or fill in is marked TODO.
    """
    from trainer.commands.init import init

    init(**given)


@main.command(epilog=example("pick log.csv --model mine.lssvm -o rows.csv"))
@files_argument("log")
@click.option(
    "--model", type=FILE, metavar="MODEL", help="Choose the rows that are most useful to correct this model."
)
@click.option(
    "--rows",
    type=click.IntRange(PICK_COUNT.low, PICK_COUNT.high),
    default=PICKED_ROWS,
    metavar="N",
    help=f"The number of rows to choose. Default: {PICKED_ROWS}.",
)
@click.option(
    "--label",
    default="label",
    metavar="COLUMN",
    help="The name of the empty column for your labels. Default: label.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the rows to this new file, instead of printing them.",
)
@reading_options
def pick(**given: Any) -> None:
    """Choose a few rows of a log for you to label.

    It prints the rows as CSV, with an empty label column. Fill in that column, and give the file to export or
    update. LOG is one or more tables, a folder, or a gateway's journal.db.
    """
    from trainer.commands.pick import pick

    pick(**given)


@main.command(epilog=example("update mine.lssvm rows.csv --label label -o mine-2"))
@click.argument("model", type=FILE)
@files_argument("table")
@click.option(
    "--label", help="The column that has the correct class of each row.", required=True, metavar="COLUMN"
)
@output_option("The path of the new files, without a suffix. It must differ from MODEL.", required=True)
@test_option
@reading_options
@click.option("--quiet", help="Print only notices, errors and warnings.", is_flag=True)
def update(**given: Any) -> None:
    """Correct a model with a few labelled rows.

    MODEL is a .lssvm file, and it is not changed. The corrected model is written as PREFIX.lssvm and PREFIX.onnx.
    """
    from trainer.commands.update import update

    update(**given)


def _names(texts: tuple[str, ...]) -> tuple[str, ...]:
    names = [name.strip() for text in texts for name in text.replace("，", ",").split(",")]
    if "" in names:  # an empty variable in a script must not mean every gateway
        raise UserError("a name is empty; write them as in face-1,face-2")
    return tuple(dict.fromkeys(names))


def _to_option(help: str, *, required: bool) -> Decorator:
    callback = parsed_by(_names)
    return click.option(
        "--to", multiple=True, required=required, callback=callback, metavar="NAME[,NAME…]", help=help
    )


key_option = click.option(
    "--key", type=FILE, required=True, metavar="KEY", help="The secret .key file from edge-train keygen."
)
stage_option = click.option(
    "--stage",
    type=click.Choice(["shadow", "live"]),
    default="shadow",
    help="shadow, the default, only tests the model, with no effect on alarms. live uses it immediately.",
)
serial_option = click.option(
    "--serial",
    type=int,
    metavar="N",
    help="The version number. A gateway accepts only a higher number than its last. "
    "Default: the present time in milliseconds.",
)


@main.command()
@click.argument("prefix", callback=parsed_by(prefix))
def keygen(prefix: str) -> None:
    """Make a key for signing models.

    It writes PREFIX.key, which you keep secret, and PREFIX.pub, which you copy to the gateways.
    """
    from trainer.commands.signing import keygen

    keygen(prefix)


@main.command(epilog=example("sign mine.lssvm --key mine.key --to face-1"))
@click.argument("model", type=FILE)
@key_option
@_to_option("The gateways that may use the model. Default: all that trust the key.", required=False)
@stage_option
@serial_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. Default: MODEL.signed.",
)
def sign(**given: Any) -> None:
    """Sign a model, to install it at a gateway's console.

    It writes one file, which holds the model and its signature.
    """
    from trainer.commands.signing import sign

    sign(**given)


@main.command(epilog=example("publish mine.lssvm mqtts://broker --key mine.key --to face-1,face-2"))
@click.argument("model", type=FILE)
@click.argument("url")
@key_option
@_to_option("The gateways to send the model to.", required=True)
@stage_option
@serial_option
@click.option(
    "--wait",
    type=click.IntRange(0, 3600),
    default=WAIT_S,
    metavar="SECONDS",
    help=f"How long to wait for the gateways to answer. Default: {WAIT_S}.",
)
def publish(**given: Any) -> None:
    """Sign a model, and send it to gateways over MQTT.

    URL is the address of the MQTT broker. A gateway that is offline gets the model when it connects again.
    """
    from trainer.commands.signing import publish

    publish(**given)


@main.command()
@click.argument("url")
@_to_option("The gateways that must not get the published model.", required=True)
def withdraw(**given: Any) -> None:
    """Remove a published model from the MQTT broker.

    URL is the address of the broker. A gateway that already has the model keeps it.
    """
    from trainer.commands.signing import withdraw

    withdraw(**given)


publish.params += BROKER_OPTIONS
withdraw.params += BROKER_OPTIONS
