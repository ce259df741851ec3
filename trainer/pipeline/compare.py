"""Ranks training methods on a labelled table. This is all that `edge-train compare` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from edge.errors import UserError, choices
from trainer.evaluation.comparison import Standing, compare
from trainer.fitting import hazard
from trainer.fitting.threads import one_thread
from trainer.fitting.workers import Workers
from trainer.option_checks import existing_paths, prefix, text
from trainer.options import (
    SEEDS,
    CompareOptions,
    FilePath,
    FilePaths,
    MethodOptions,
    check_one,
    checked,
    reading_from,
    recipe_from,
    roles_from,
)
from trainer.pipeline import outputs
from trainer.pipeline.reader import TableReader
from trainer.recipe import CHOICES, Recipe
from trainer.report.comparison import render_comparison
from trainer.searches import coefficients_of
from trainer.tables.files.paths import describe_paths
from trainer.tables.labelled import labelled_dataset
from trainer.tables.notices import OnNotice


@dataclass(frozen=True)
class Comparison:
    """What `compare_methods` found."""

    standings: list[Standing]  # the best mean accuracy first
    seeds: range
    report_path: Path | None
    notices: list[str]


def compare_methods(
    table: FilePaths,
    *,
    label: str,
    output: FilePath | None = None,
    progress: bool = False,
    on_notice: OnNotice | None = None,
    command: str | None = None,
    **options: Unpack[CompareOptions],
) -> Comparison:
    """Score every valid combination of the listed choices on the same folds, and write OUTPUT.html if asked.

    The other keywords are the options of `edge-train compare`, or are as for `export_model`.
    """
    paths = check_one("table", existing_paths, table)
    name = describe_paths(paths, short=True)
    label = check_one("label", text, label)
    start: str | None = None if output is None else check_one("output", prefix, output)
    given = checked(CompareOptions, options)
    first_seed = given.get("seed", Recipe.seed)
    seeds = range(first_seed, first_seed + given.get("seeds", SEEDS))
    workers = Workers(given.get("jobs"), given.get("scheduler"), progress)
    command = command or outputs.call_text("compare_methods", paths, label=label, output=start, **given)

    with TableReader(reading_from(given), on_notice, progress) as reader:
        recipes = _recipes(given, reader.notify)
        outputs.refuse_models_report(start)
        roles = roles_from(label, given)
        with reader.open(paths, roles.purpose()) as opened, one_thread():
            data = labelled_dataset(opened, roles)
            hazard.refuse_contrary_table(data)
            standings = compare(data, recipes, seeds, given.get("folds"), workers)
        report_path = None
        if start:
            report_path = outputs.write_page(start, render_comparison(name, standings, command))
    return Comparison(standings, seeds, report_path, reader.notices)


def _recipes(given: Mapping[str, Any], notify: OnNotice) -> dict[str, Recipe]:
    """Return each valid combination of the listed choices, by name. With nothing to compare, list every search."""
    lists = {key: list(dict.fromkeys(given.get(key, ()))) for key in CHOICES}
    coefficients = given.get("coefficient", {})
    if not lists["search"] and all(len(values) < 2 for values in [*lists.values(), *coefficients.values()]):
        lists["search"] = list(CHOICES["search"])
    lists = {key: values for key, values in lists.items() if values}
    naming_keys = [key for key, values in lists.items() if len(values) > 1] or list(lists)
    shared = {key: value for key, value in given.items() if key not in (*CHOICES, "coefficient")}
    recipes = {}
    for values in product(*lists.values()):
        chosen = dict(zip(lists, values, strict=True))
        name = " ".join(chosen[key] for key in naming_keys) or Recipe.search
        try:
            recipes[name] = recipe_from(shared | checked(MethodOptions, chosen))
        except UserError as error:
            notify(f"left out {name}: {error}")
    if not recipes:
        raise UserError("none of these combinations is valid; fix the options named above")
    return _with_coefficients(recipes, coefficients)


def _with_coefficients(recipes: dict[str, Recipe], lists: Mapping[str, Sequence[float]]) -> dict[str, Recipe]:
    """Return each recipe once for every combination of the listed coefficients that its search has."""
    known = dict.fromkeys(key for recipe in recipes.values() for key in coefficients_of(recipe.search))
    for key in lists:
        if key not in known:
            cure = choices(key, known) if known else "they have none, so leave out --coefficient"
            raise UserError(f"none of the compared searches has a coefficient '{key}'; {cure}")
    varied = {}
    for name, recipe in recipes.items():
        own = {key: values for key, values in lists.items() if key in coefficients_of(recipe.search)}
        for values in product(*own.values()):
            chosen = dict(zip(own, values, strict=True))
            settings = [f"{key}={value:g}" for key, value in chosen.items()]
            varied[" ".join([name, *settings])] = replace(recipe, coefficient=chosen)
    return varied
