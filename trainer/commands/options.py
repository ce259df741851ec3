"""The options of the edge-train commands: their help, and how their text becomes the pipeline's plain values.

Choices, ranges and defaults are not written here. They come from trainer/options.py.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from edge.errors import UserError
from trainer import options
from trainer.option_checks import Check, Number, OneOf, WholeNumber, duration, prefix
from trainer.recipe import CHOICES, Range, Recipe

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FILE_OR_FOLDER = click.Path(exists=True, path_type=Path)
PREFIX_HELP = "The path of the new files, without a suffix, such as models/mine."
CHECKS = {
    **options.checks_of(options.CompareOptions),
    **options.checks_of(options.ForecastOptions),
    **options.checks_of(options.ExportOptions),
}


def option(flag: str, help: str, **settings: Any) -> Decorator:
    """Declare an option of the pipeline. click is told its choices or its range, to show them in the help."""
    check = CHECKS[flag.removeprefix("--").replace("-", "_")]
    if isinstance(check, OneOf):
        settings["type"] = click.Choice(check.names)
    elif isinstance(check, WholeNumber):
        settings |= {"type": click.IntRange(check.low, check.high), "metavar": "N"}
    elif isinstance(check, Number):
        settings["type"] = click.FloatRange(check.low, check.high)
        settings.setdefault("metavar", "NUMBER")
    return click.option(flag, help=help, **settings)


def output_option(help: str = PREFIX_HELP, *, required: bool = False) -> Decorator:
    """Declare -o, the start of the output files' paths."""
    callback = parsed_by(prefix)
    return click.option("-o", "--output", callback=callback, required=required, metavar="PREFIX", help=help)


def example(command: str) -> str:
    """Return the end of a command's help, which shows one way to use it."""
    return f"\b\nExample:\n  edge-train {command}"  # click does not wrap a paragraph that starts with \b


def files_argument(name: str) -> Decorator:
    """Declare a table or a log, which may be several files and folders."""
    return click.argument(name, type=FILE_OR_FOLDER, nargs=-1, required=True)


def parsed_by(parse: Check) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    """Return a callback that parses an option's text, and shows a UserError as a mistake in that option."""

    def callback(ctx: click.Context, parameter: click.Parameter, text: str | None) -> Any:
        try:
            return None if text is None else parse(text)
        except UserError as error:
            raise click.BadParameter(str(error)) from None

    return callback


def _group(*decorators: Decorator) -> Decorator:
    """Join options into one decorator, in the order of the help."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _split(text: str) -> list[str]:
    """Split at commas, the Chinese one too, and drop empty parts."""
    parts = (part.strip() for part in text.replace("，", ",").split(","))
    return [part for part in parts if part]


def _split_each(ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    return _split(",".join(texts))


def _pairs(ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        name, _, value = text.partition("=")
        pairs[name.strip()] = value.strip()
    try:
        return CHECKS[str(parameter.name)](pairs)
    except UserError:
        raise click.BadParameter(f"write it as {parameter.metavar}") from None


def _number_lists(
    ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[float]]:
    lists: dict[str, list[float]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        try:
            lists.setdefault(name.strip(), []).extend(map(float, values.split(",")))
        except ValueError:
            raise click.BadParameter(f"write it as {parameter.metavar}, not {text!r}") from None
    return lists


def _numbers(ctx: click.Context, parameter: click.Parameter, texts: tuple[str, ...]) -> dict[str, float]:
    lists = _number_lists(ctx, parameter, texts)
    for name, values in lists.items():
        if len(values) > 1:
            raise click.BadParameter(f"give {name} one number, such as 0.5; only compare takes several")
    return {name: values[0] for name, values in lists.items()}


def _range(text: str) -> Range:
    try:
        low, high = map(float, _split(text))
    except ValueError:
        raise UserError("write it as LOW,HIGH") from None
    return low, high


test_option = option(
    "--test",
    "Score on this test table, instead of by cross-validation.",
    type=FILE_OR_FOLDER,
    metavar="TABLE",
)
folds_option = option(
    "--folds", "The number of cross-validation folds. By default, the table's size decides."
)
search_option = _group(
    option("--search", f"The algorithm that searches for gamma and sigma2. Default: {Recipe.search}."),
    option(
        "--coefficient",
        "Set a coefficient of the search algorithm, such as inertia=0.4.",
        multiple=True,
        metavar="NAME=NUMBER",
        callback=_numbers,
    ),
)

reading_options = _group(
    option(
        "--unit",
        "Give the unit of a column, such as co=ppm. Repeat for each column.",
        multiple=True,
        metavar="CHANNEL=UNIT",
        callback=_pairs,
    ),
    option(
        "--lel", "For a column in %LEL: the %vol that equals 100 %LEL, such as 5 or 4.4.", metavar="VALUE"
    ),
    option(
        "--missing",
        "A value that means 'no reading', such as --missing=-200. Can be repeated.",
        multiple=True,
        metavar="VALUE",
    ),
    option(
        "--column",
        "Say which column holds a channel, such as ch4=T1. NAME can also be time, tag, value or quality.",
        multiple=True,
        metavar="NAME=HEADER",
        callback=_pairs,
    ),
    option("--ignore", "Do not use this column. Can be repeated.", multiple=True, metavar="COLUMN"),
    option(
        "--good", "A value in a quality column that means 'good reading'.", multiple=True, metavar="VALUE"
    ),
    option(
        "--period",
        "The time between rows, such as 30s, for a table with no time column.",
        callback=parsed_by(duration),
        metavar="TIME",
    ),
    option(
        "--derived",
        "Compute the [derived] channels of this config, and add them as columns.",
        type=FILE,
        metavar="CONFIG",
    ),
    option("--encoding", "The text encoding, such as gbk or cp1252. Default: detected.", metavar="NAME"),
    option("--sheet", "The sheet to read in an Excel workbook.", metavar="NAME"),
    option("--header-row", "The row that has the column names, or 0 if there is none. Default: detected."),
    option("--decimal", "The decimal mark: 1.5 or 1,5. Default: detected."),
    option("--date-order", "The order of day, month and year in dates such as 01/02/2024."),
    option(
        "--time-format",
        "The format of the times, such as '%d/%m/%Y %H:%M'. Default: detected.",
        metavar="FORMAT",
    ),
)

role_options = _group(
    click.option(
        "--label", help="The column that has the class of each row.", required=True, metavar="COLUMN"
    ),
    option(
        "--levels",
        "All the labels, in order from the safest to the most dangerous, such as 1,2,3.",
        callback=parsed_by(_split),
        metavar="LOW,...,HIGH",
    ),
    option(
        "--category",
        "The numbers in this column are categories, not measurements.",
        multiple=True,
        metavar="COLUMN",
    ),
    option(
        "--danger",
        "Say whether high or low values of a channel are dangerous. Needs --levels.",
        multiple=True,
        metavar="CHANNEL=high|low|none",
        callback=_pairs,
    ),
    option("--group", "Keep rows with the same value in this column in the same fold.", metavar="COLUMN"),
    option(
        "--split",
        "Make the folds from shuffled rows or from blocks of time. The default, auto, uses blocks for a log.",
    ),
)

_search_settings = _group(
    option("--population", "The population size of the search, such as the number of particles."),
    option("--budget", "The total number of trials in the search."),
    option("--patience", "Stop the search after N iterations with no improvement."),
    option("--gamma", "Use this gamma (C for a C-SVM), and do not search for it.", type=float),
    option("--sigma2", "Use this kernel width, and do not search for it.", type=float),
    option("--gamma-range", "The search range for gamma.", callback=parsed_by(_range), metavar="LOW,HIGH"),
    option("--sigma2-range", "The search range for sigma2.", callback=parsed_by(_range), metavar="LOW,HIGH"),
    option("--max-vectors", "Keep at most N support vectors. A smaller model runs faster."),
    option("--plain", "Use only min/max scaling, and the same kernel width for all channels.", is_flag=True),
)
_seed_option = option("--seed", f"The random seed of the search and the folds. Default: {Recipe.seed}.")
_tuning_options = _group(
    option("--pca", "Reduce the inputs to N principal components."),
    option("--degree", f"The degree of the poly kernel. Default: {Recipe.degree}."),
    _search_settings,
    # None would mean "none", so this one needs its default here.
    option(
        "--class-weight",
        "balanced, the default, gives each class the same total weight. none gives each row the same weight.",
        default=Recipe.class_weight,
    ),
    _seed_option,
)

search_options = _group(search_option, _search_settings, _seed_option)

method_options = _group(
    search_option,
    option("--machine", "The type of model: LS-SVM, the default, or the C-SVM of libsvm."),
    option(
        "--kernel",
        "The default, auto, uses monotone with --levels, and otherwise rbf or laplacian. "
        "sigmoid needs --machine svm.",
    ),
    option(
        "--multiclass",
        "How to handle more than two classes. The default, auto, uses regression with --levels, "
        "and otherwise ovo (one against one) or ovr (one against the rest).",
    ),
    option(
        "--solver",
        "How to find the multipliers. Default: exact. apso needs --machine lssvm, and firefly needs svm.",
    ),
    option("--select", "Select channels by mutual information (mi) or by the search (swarm). Default: all."),
    _tuning_options,
)


def _list_option(key: str) -> Decorator:
    help = f"The values to compare, from: {', '.join(CHOICES[key])}."
    return click.option(f"--{key}", help=help, multiple=True, metavar="A,B", callback=_split_each)


method_list_options = _group(
    *map(_list_option, CHOICES),
    option(
        "--coefficient",
        "The values of a search coefficient to compare, such as inertia=0.4,0.6.",
        multiple=True,
        metavar="NAME=NUMBERS",
        callback=_number_lists,
    ),
    _tuning_options,
)

worker_options = _group(
    option("--jobs", "The number of models to fit at the same time, or -1 to use all CPU cores."),
    option("--scheduler", "Fit the models on the Dask cluster at this address.", metavar="ADDRESS"),
    click.option("--quiet", help="Print no progress or summary.", is_flag=True),
)
