"""Groups of options that several edge-train commands share. Each reaches the command as one object."""

from collections.abc import Callable
from functools import wraps
from itertools import product
from pathlib import Path
from typing import Any

import click

from edge.durations import parse_duration
from edge.errors import UserError
from edge.text import printable
from trainer.recipe import CHOICES, Recipe
from trainer.tables.options import ReadOptions, Roles

Command = Callable[..., None]
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(1, 1_000_000)
HELP = {
    "search": "How to search for gamma and sigma2.",
    "machine": "svm is the C-SVM, through libsvm.",
    "kernel": "sigmoid needs --machine svm.",
    "multiclass": "auto is a regression for --levels, and otherwise ovo or ovr by size.",
    "solver": "Search for the multipliers too: apso for lssvm, firefly for svm.",
    "select": "Keep fewer channels, by mutual information or by the search.",
}


def _group(
    keyword: str, build: Callable[..., object], *options: click.Option
) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        @wraps(command)
        def grouped(**given: Any) -> None:
            built = build(**{option.name or "": given.pop(option.name or "") for option in options})
            command(**given, **{keyword: built})

        vars(grouped)["__click_params__"] = [*getattr(command, "__click_params__", []), *reversed(options)]
        return grouped

    return decorate


def _option(flags: str, help: str, **settings: Any) -> click.Option:
    return click.Option(flags.split(), help=help, **settings)


def _pairs(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    found = {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in values)}
    allowed = (option.metavar or "").partition("=")[2]
    if not all(found.values()) or ("|" in allowed and not set(found.values()) <= set(allowed.split("|"))):
        raise click.BadParameter(f"write it as {option.metavar}")
    return found


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.replace("，", ",").split(","))))


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, _listed(text))
    except ValueError:
        raise ValueError("write it as LOW,HIGH") from None
    return low, high


def duration(text: str) -> float:
    """Return the seconds in an option's length of time."""
    seconds = parse_duration(text)
    if not seconds:
        raise UserError("the length of time is 0; give a longer one")
    return seconds


def _reading(decimal: str, **rest: Any) -> ReadOptions:
    return ReadOptions(decimal={"point": ".", "comma": ","}.get(decimal), **rest)


reading_options = _group(
    "reading",
    _reading,
    _option("--unit units", "A column's unit.", multiple=True, metavar="CHANNEL=UNIT", callback=_pairs),
    _option("--missing", "Means no reading, as in --missing=-200.", multiple=True, metavar="VALUE"),
    _option("--derived", "Add this config's [derived] channels as columns.", type=FILE, metavar="CONFIG"),
    _option("--encoding", "The text encoding, such as gbk or cp1252.", metavar="NAME"),
    _option("--sheet", "The sheet of a workbook.", metavar="NAME"),
    _option("--header-row", "The row with the names; 0 for none.", type=click.IntRange(0), metavar="N"),
    _option("--decimal", "The decimal mark.", type=click.Choice(["point", "comma"])),
    _option("--date-order", "For dates like 01/02/2024.", type=click.Choice(["dmy", "mdy", "ymd"])),
)

role_options = _group(
    "roles",
    lambda levels, **rest: Roles(levels=_listed(levels), **rest),
    _option("--label", "The column to learn.", required=True, metavar="COLUMN"),
    _option("--levels", "The labels, from safest to most severe.", default="", metavar="LOW,...,HIGH"),
    _option("--ignore", "Leave a column out.", multiple=True, metavar="COLUMN"),
    _option(
        "--category categories", "Treat a column of numbers as a category.", multiple=True, metavar="COLUMN"
    ),
    _option("--danger", "A dangerous side.", multiple=True, metavar="CHANNEL=high|low", callback=_pairs),
    _option("--group", "Rows that share this column's value stay in one fold.", metavar="COLUMN"),
    _option(
        "--split",
        "Hold out shuffled rows, or blocks. auto takes blocks if there is a time column.",
        type=click.Choice(["auto", "shuffle", "blocks"]),
        default="auto",
    ),
)

_TUNING = (
    _option("--pca", "Keep N principal components.", type=POSITIVE, metavar="N"),
    _option("--degree", "Of the poly kernel.", type=click.IntRange(1, 9), default=3, metavar="N"),
    _option("--population", "Of the search.", type=POSITIVE, metavar="N"),
    _option("--budget", "How many trials the search makes.", type=POSITIVE, metavar="N"),
    _option("--gamma", "Fix gamma, or the C-SVM's C.", type=float),
    _option("--sigma2", "Fix the kernel's width.", type=float),
    _option("--gamma-range", "Where to search.", type=_range, metavar="LOW,HIGH"),
    _option("--sigma2-range", "Where to search.", type=_range, metavar="LOW,HIGH"),
    _option("--max-vectors", "Cap the model's size, for a slow gateway.", type=POSITIVE, metavar="N"),
    _option("--plain", "Min/max scaling alone, with no warp and one width.", is_flag=True),
    _option(
        "--class-weight",
        "Whether each class counts evenly.",
        type=click.Choice(["balanced", "none"]),
        default="balanced",
    ),
    _option("--seed", "For the search and the folds.", type=click.IntRange(0, 2**31), default=0, metavar="N"),
)


def _recipe(class_weight: str, **rest: Any) -> Recipe:
    return Recipe(class_weight=None if class_weight == "none" else class_weight, **rest)


def _recipes(**given: Any) -> dict[str, Recipe]:
    """Every combination of the listed choices, by name. With nothing to compare, every search."""
    lists = {key: list(dict.fromkeys(_listed(",".join(given.pop(key))))) for key in CHOICES}
    if all(len(values) < 2 for values in lists.values()) and not lists["search"]:
        lists["search"] = list(CHOICES["search"])
    lists = {key: values for key, values in lists.items() if values}
    recipes = {}
    for values in product(*lists.values()):
        chosen = dict(zip(lists, values, strict=True))
        name = " ".join(value for key, value in chosen.items() if len(lists[key]) > 1) or " ".join(values)
        try:
            recipes[name] = _recipe(**given, **chosen)
        except UserError as error:
            click.echo(printable(f"left out {name}: {error}"), err=True)
    if not recipes:
        raise UserError("none of these combinations is valid; fix the options named above")
    return recipes


recipe_options = _group(
    "recipe",
    _recipe,
    *(
        _option(f"--{key}", HELP[key], type=click.Choice(CHOICES[key]), default=CHOICES[key][0])
        for key in CHOICES
    ),
    *_TUNING,
)

search_options = _group(
    "recipe",
    Recipe,
    _option("--search", HELP["search"], type=click.Choice(CHOICES["search"]), default="pso"),
    *(option for option in _TUNING if option.name not in ("pca", "degree", "class_weight")),
)

recipe_list_options = _group(
    "recipes",
    _recipes,
    *(
        _option(f"--{key}", f"Any of {', '.join(CHOICES[key])}.", multiple=True, metavar="A,B")
        for key in CHOICES
    ),
    *_TUNING,
)


def _workers(**given: Any) -> object:
    from trainer.fitting.workers import Workers

    return Workers(**given)


worker_options = _group(
    "workers",
    _workers,
    _option(
        "--jobs",
        "How many fits to run at once; -1 for every core.",
        type=click.IntRange(-1, 1024),
        metavar="N",
    ),
    _option("--scheduler", "Run the fits on this Dask cluster.", metavar="ADDRESS"),
    _option("--quiet", "Print no progress or summary.", is_flag=True),
)
