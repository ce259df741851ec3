"""The options that the pipeline's functions take as keywords, each with its type and its check.

The command line and the estimator use the same checks. A keyword is the name of a command's option, with
underscores. One that is left out, or None, has its default, which is in `Recipe`, `Roles` or the function.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import timedelta
from functools import cache
from typing import Annotated, Any, TypedDict, get_type_hints

from edge.errors import at, choices
from edge.quantities import channel_name
from trainer.option_checks import (
    Check,
    Number,
    OneOf,
    WholeNumber,
    bounds,
    by_channel,
    duration,
    existing_file,
    existing_paths,
    flag,
    number,
    number_lists_by_name,
    numbers_by_name,
    ordered_texts,
    sides,
    text,
    texts,
)
from trainer.recipe import CHOICES, Recipe
from trainer.tables.options import ReadOptions, Roles

FilePath = str | os.PathLike[str]
FilePaths = FilePath | Sequence[FilePath]  # files or folders
Duration = str | float | timedelta  # such as "3min", or seconds


POOL_WEIGHT = 0.3
SEEDS = 5
PICKED_ROWS = 20
DECIMAL_MARKS = {"point": ".", "comma": ","}


COUNT = WholeNumber(1, 1_000_000)
FOLD_COUNT = WholeNumber(2, 1000)
PICK_COUNT = WholeNumber(1, 500)


class ReadingOptions(TypedDict, total=False):
    """How to read a table."""

    unit: Annotated[Mapping[str, str], by_channel]
    missing: Annotated[Sequence[str | float], texts]
    column: Annotated[Mapping[str, str], by_channel]
    good: Annotated[Sequence[str | float], texts]
    ignore: Annotated[Sequence[str], texts]
    lel: Annotated[float | None, Number(0.1, 20)]
    period: Annotated[Duration | None, duration]
    derived: Annotated[FilePath | None, existing_file]
    encoding: Annotated[str | None, text]
    sheet: Annotated[str | None, text]
    header_row: Annotated[int | None, WholeNumber(0)]
    decimal: Annotated[str | None, OneOf(tuple(DECIMAL_MARKS))]
    date_order: Annotated[str | None, OneOf(("dmy", "mdy", "ymd"))]
    time_format: Annotated[str | None, text]


class RoleOptions(TypedDict, total=False):
    """What the columns of a labelled table mean."""

    levels: Annotated[Sequence[str | float] | None, ordered_texts]
    category: Annotated[Sequence[str], texts]
    danger: Annotated[Mapping[str, str], sides]
    group: Annotated[str | None, text]
    split: Annotated[str, OneOf(("auto", "shuffle", "blocks"))]


class WorkerOptions(TypedDict, total=False):
    """Where the fits run."""

    jobs: Annotated[int | None, WholeNumber(-1, 1024)]
    scheduler: Annotated[str | None, text]


class SearchOptions(TypedDict, total=False):
    """The settings of a method that a forecast has too."""

    population: Annotated[int | None, COUNT]
    budget: Annotated[int | None, COUNT]
    patience: Annotated[int | None, COUNT]
    gamma: Annotated[float | None, number]
    sigma2: Annotated[float | None, number]
    gamma_range: Annotated[Sequence[float] | None, bounds]
    sigma2_range: Annotated[Sequence[float] | None, bounds]
    max_vectors: Annotated[int | None, COUNT]
    plain: Annotated[bool, flag]
    seed: Annotated[int, WholeNumber(0, 2**31)]


class TuningOptions(SearchOptions, total=False):
    """The settings that all the methods in a comparison share."""

    pca: Annotated[int | None, COUNT]
    degree: Annotated[int, WholeNumber(1, 9)]
    class_weight: Annotated[str | None, OneOf(("balanced", "none"))]


class OneSearchOptions(TypedDict, total=False):
    """One search, where a comparison has a list."""

    search: Annotated[str, OneOf(CHOICES["search"])]
    coefficient: Annotated[Mapping[str, float] | None, numbers_by_name]


class MethodOptions(OneSearchOptions, TuningOptions, total=False):
    """One method for a classifier."""

    machine: Annotated[str, OneOf(CHOICES["machine"])]
    kernel: Annotated[str, OneOf(CHOICES["kernel"])]
    multiclass: Annotated[str, OneOf(CHOICES["multiclass"])]
    solver: Annotated[str, OneOf(CHOICES["solver"])]
    select: Annotated[str, OneOf(CHOICES["select"])]


class ExportOptions(RoleOptions, MethodOptions, ReadingOptions, WorkerOptions, total=False):
    """The keywords of `export_model`."""

    test: Annotated[FilePaths | None, existing_paths]
    pool: Annotated[FilePaths | None, existing_paths]
    pool_weight: Annotated[float, Number(0.001, 1)]
    limits: Annotated[str | None, OneOf(("us", "cn"))]
    folds: Annotated[int | None, FOLD_COUNT]


class ForecastOptions(OneSearchOptions, SearchOptions, ReadingOptions, WorkerOptions, total=False):
    """The keywords of `export_forecast`."""

    limit: Annotated[float | None, Number(-1e12, 1e12)]


class CompareOptions(RoleOptions, TuningOptions, ReadingOptions, WorkerOptions, total=False):
    """The keywords of `compare_methods`."""

    seeds: Annotated[int, WholeNumber(1, 1000)]
    folds: Annotated[int | None, FOLD_COUNT]
    search: Annotated[Sequence[str], texts]
    coefficient: Annotated[Mapping[str, float | Sequence[float]] | None, number_lists_by_name]
    machine: Annotated[Sequence[str], texts]
    kernel: Annotated[Sequence[str], texts]
    multiclass: Annotated[Sequence[str], texts]
    solver: Annotated[Sequence[str], texts]
    select: Annotated[Sequence[str], texts]


@cache
def checks_of(group: type) -> dict[str, Check]:
    """Return the check of each option in a group, by keyword."""
    return {name: hint.__metadata__[0] for name, hint in get_type_hints(group, include_extras=True).items()}


def checked(group: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the given options of a group, and return those that are not None, each in its usual form."""
    checks = checks_of(group)
    found = {}
    for name, value in given.items():
        if name not in checks:
            raise TypeError(f"there is no keyword '{name}'; {choices(name, checks)}")
        if name == "class_weight" and value is None:  # as in scikit-learn
            value = "none"
        if value is not None:
            found[name] = check_one(name, checks[name], value)
    return found


def check_one(name: str, check: Check, value: object) -> Any:
    """Return a value in its usual form, or raise a UserError that starts with its keyword."""
    with at(name):
        return check(value)


def recipe_from(options: Mapping[str, Any]) -> Recipe:
    """Return the method that checked options ask for."""
    values = _fields_of(Recipe, options)
    if values.get("class_weight") == "none":
        values["class_weight"] = None
    return Recipe(**values)


def roles_from(label: str, options: Mapping[str, Any]) -> Roles:
    """Return what checked options say about the columns."""
    return Roles(label, categories=options.get("category", ()), **_fields_of(Roles, options))


def reading_from(options: Mapping[str, Any]) -> ReadOptions:
    """Return what checked options say about how to read a table."""
    values = _fields_of(ReadOptions, options)
    if "decimal" in values:
        values["decimal"] = DECIMAL_MARKS[values["decimal"]]
    columns = {channel_name(name): header for name, header in options.get("column", {}).items()}
    return ReadOptions(units=options.get("unit", {}), columns=columns, **values)


def _fields_of(kind: type, options: Mapping[str, Any]) -> dict[str, Any]:
    return {field.name: options[field.name] for field in fields(kind) if field.name in options}
