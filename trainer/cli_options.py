"""The options of the edge-train commands: their help, and how their text becomes the pipeline's plain values.

Choices, ranges and defaults are not written here. They come from options.py.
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
    return click.option(flag, help=help, **settings)


def output_option(help: str, *, required: bool = False) -> Decorator:
    """Declare -o, the start of the output files' paths."""
    callback = parsed_by(prefix)
    return click.option("-o", "--output", callback=callback, required=required, metavar="PREFIX", help=help)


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


folds_option = option("--folds", "How many outer folds.")
search_option = _group(
    option("--search", "How to search for gamma and sigma2."),
    option(
        "--coefficient",
        "Of the search, as in inertia=0.4.",
        multiple=True,
        metavar="NAME=NUMBER",
        callback=_numbers,
    ),
)

reading_options = _group(
    option("--unit", "A column's unit.", multiple=True, metavar="CHANNEL=UNIT", callback=_pairs),
    option("--lel", "The %vol that is 100 %LEL in the table.", metavar="VALUE"),
    option("--missing", "Means no reading, as in --missing=-200.", multiple=True, metavar="VALUE"),
    option(
        "--column",
        "The column of a channel, or of the time, tag, value or quality.",
        multiple=True,
        metavar="NAME=HEADER",
        callback=_pairs,
    ),
    option("--ignore", "Leave a column out.", multiple=True, metavar="COLUMN"),
    option("--good", "Means a good reading, in a quality column.", multiple=True, metavar="VALUE"),
    option(
        "--period", "Between rows, if there is no time column.", callback=parsed_by(duration), metavar="TIME"
    ),
    option("--derived", "Add this config's [derived] channels as columns.", type=FILE, metavar="CONFIG"),
    option("--encoding", "The text encoding, such as gbk or cp1252.", metavar="NAME"),
    option("--sheet", "The sheet of a workbook.", metavar="NAME"),
    option("--header-row", "The row with the names; 0 for none."),
    option("--decimal", "The decimal mark."),
    option("--date-order", "For dates like 01/02/2024."),
    option("--time-format", "As for strptime, such as '%d/%m/%Y %H:%M'.", metavar="FORMAT"),
)

role_options = _group(
    click.option("--label", help="The column to learn.", required=True, metavar="COLUMN"),
    option(
        "--levels",
        "The labels, from safest to most severe.",
        callback=parsed_by(_split),
        metavar="LOW,...,HIGH",
    ),
    option("--category", "Treat a column of numbers as a category.", multiple=True, metavar="COLUMN"),
    option("--danger", "A dangerous side.", multiple=True, metavar="CHANNEL=high|low|none", callback=_pairs),
    option("--group", "Rows that share this column's value stay in one fold.", metavar="COLUMN"),
    option("--split", "Hold out shuffled rows, or blocks. auto takes blocks if the table is a log."),
)

_search_settings = _group(
    option("--population", "Of the search."),
    option("--budget", "How many trials the search makes."),
    option("--patience", "Stop the search early, after N iterations with no gain."),
    option("--gamma", "Fix gamma, or the C-SVM's C.", type=float),
    option("--sigma2", "Fix the kernel's width.", type=float),
    option("--gamma-range", "Where to search.", callback=parsed_by(_range), metavar="LOW,HIGH"),
    option("--sigma2-range", "Where to search.", callback=parsed_by(_range), metavar="LOW,HIGH"),
    option("--max-vectors", "Cap the model's size, for a slow gateway."),
    option("--plain", "Min/max scaling alone, with no warp and one width.", is_flag=True),
)
_seed_option = option("--seed", "For the search and the folds.")
_tuning_options = _group(
    option("--pca", "Keep N principal components."),
    option("--degree", "Of the poly kernel."),
    _search_settings,
    # None would mean "none", so this one needs its default here.
    option("--class-weight", "Whether each class counts evenly.", default=Recipe.class_weight),
    _seed_option,
)

search_options = _group(search_option, _search_settings, _seed_option)

method_options = _group(
    search_option,
    option("--machine", "svm is the C-SVM, through libsvm."),
    option(
        "--kernel",
        "auto is monotone for --levels, and otherwise rbf or laplacian. sigmoid needs --machine svm.",
    ),
    option("--multiclass", "auto is a regression for --levels, and otherwise ovo or ovr by size."),
    option("--solver", "Search for the multipliers too: apso for lssvm, firefly for svm."),
    option("--select", "Keep fewer channels, by mutual information or by the search."),
    _tuning_options,
)


def _list_option(key: str) -> Decorator:
    help = f"Any of {', '.join(CHOICES[key])}."
    return click.option(f"--{key}", help=help, multiple=True, metavar="A,B", callback=_split_each)


method_list_options = _group(
    *map(_list_option, CHOICES),
    option(
        "--coefficient",
        "For each search that has it, as in inertia=0.4,0.6.",
        multiple=True,
        metavar="NAME=NUMBERS",
        callback=_number_lists,
    ),
    _tuning_options,
)

worker_options = _group(
    option("--jobs", "How many fits to run at once; -1 for every core."),
    option("--scheduler", "Run the fits on this Dask cluster.", metavar="ADDRESS"),
    click.option("--quiet", help="Print no progress or summary.", is_flag=True),
)
