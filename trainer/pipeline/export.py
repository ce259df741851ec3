"""Trains a model on a labelled table, and writes its files. This is all that `edge-train export` does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from msgspec import structs

from edge import __version__
from edge.errors import at
from edge.model import lssvm_file
from edge.model.numpy_model import NumpyModel
from edge.model.trust import Distrust
from trainer.dataset import Dataset
from trainer.encoding import encode_checked
from trainer.evaluation.danger import Danger
from trainer.evaluation.held_out import Evaluation, outer_split, score_folds, score_table
from trainer.evaluation.rival import Rival, rival_on_folds, rival_on_table
from trainer.evaluation.scores import Scores
from trainer.evaluation.sides import contrary_sides
from trainer.evaluation.sizes import SizedModel, smaller_models
from trainer.evaluation.study import Study
from trainer.evaluation.verdict import distrust_of
from trainer.fitting import hazard
from trainer.fitting.pooling import rows_to_pool
from trainer.fitting.threads import one_thread
from trainer.fitting.training import Fitted
from trainer.fitting.tuning import Landscape, landscape
from trainer.fitting.workers import NO_ROWS, Workers
from trainer.option_checks import existing_paths, prefix, text
from trainer.options import (
    POOL_WEIGHT,
    ExportOptions,
    FilePath,
    FilePaths,
    check_one,
    checked,
    reading_from,
    recipe_from,
    roles_from,
)
from trainer.pipeline import outputs
from trainer.pipeline.reader import TableReader
from trainer.recipe import Recipe
from trainer.report.classifier import render_report, where_not_to_trust
from trainer.report.opening import hazard_facts, headline, rival_text
from trainer.tables.binding import matching_dataset
from trainer.tables.files.paths import describe_paths
from trainer.tables.labelled import labelled_dataset
from trainer.tables.notices import OnNotice
from trainer.tables.options import Roles
from trainer.words import with_interval

MOST_COPIES = 0.1  # of the training rows, as a share of a test table
FINE_LANDSCAPE_ROWS = 600  # up to so many, an LS-SVM is quick enough for a fine grid


@dataclass(frozen=True)
class ExportedModel(outputs.ModelFiles):
    """What `export_model` wrote and found."""

    model: NumpyModel = field(repr=False)  # as loaded from the .lssvm bytes
    scores: Scores = field(repr=False)  # on held-out rows
    notices: list[str]  # what was skipped, assumed or doubted in the tables
    study: Study = field(repr=False)  # all that the report is made from

    @property
    def cautions(self) -> list[str]:
        """Where not to trust the model, as its report says."""
        return where_not_to_trust(self.study)

    @property
    def distrust(self) -> Distrust | None:
        """Why not to rely on the model, as both files store it. It is None for a model that beats guessing."""
        return self.model.card.distrust

    @property
    def verdict(self) -> str:
        """Whether to rely on the model, in the words that open its report."""
        return headline(self.study)

    @property
    def danger(self) -> Danger | None:
        """The missed danger and the false alarms on held-out rows, or None with no `levels`."""
        return self.study.evaluation.danger

    @property
    def rival(self) -> Rival | None:
        """The model's scores beside the plain RBF's, or None unless the model is monotone."""
        return self.study.rival


@dataclass(frozen=True)
class Tables:
    """The rows of one export."""

    label_name: str
    own: Dataset
    training: Dataset  # the own rows, and then any pooled ones
    test: Dataset | None
    test_name: str
    origin: dict[str, str]  # where the rows came from, for the model's card


def export_model(
    table: FilePaths,
    *,
    label: str,
    output: FilePath,
    progress: bool = False,
    on_notice: OnNotice | None = None,
    command: str | None = None,
    **options: Unpack[ExportOptions],
) -> ExportedModel:
    """Tune a model on a labelled table, and write OUTPUT.lssvm, OUTPUT.onnx and the report OUTPUT.html.

    `table` is a file, a folder, or a list of them. The other keywords are the options of `edge-train export`,
    with plain values: `levels=[1, 2, 3]`, `max_vectors=256`, `unit={"co": "ppm"}`. `progress` shows a bar on
    standard error. `on_notice` is called with each notice about a table as it is found. The report says to
    rebuild it with `command`, or else with this call. A mistake raises a ValueError that names its cure, and no
    file is changed.
    """
    paths = check_one("table", existing_paths, table)
    name = describe_paths(paths, short=True)
    label = check_one("label", text, label)
    output = check_one("output", prefix, output)
    given = checked(ExportOptions, options)
    recipe = recipe_from(given)
    workers = Workers(given.get("jobs"), given.get("scheduler"), progress)
    command = command or outputs.call_text("export_model", paths, label=label, output=output, **given)
    outputs.refuse_other_kind_of_model(output, forecast=False)

    with TableReader(reading_from(given), on_notice, progress) as reader:
        tables = _read(reader, paths, roles_from(label, given), given)
        outputs.make_folder(output)  # before the long work, in case it cannot be made
        with at(describe_paths(paths)), one_thread():
            fitted, evaluation, rival, sizes = _fit_and_score(tables, recipe, given.get("folds"), workers)
            hazard.refuse_heavy_floors(fitted.model, tables.training)
            distrust = distrust_of(evaluation.scores) or _distrust_behind_test(tables, recipe, workers)
            fitted = replace(fitted, card=structs.replace(fitted.card, distrust=distrust))
            origin = tables.origin | _origin(recipe, fitted, evaluation, rival)
            encoded = encode_checked(fitted.model, tables.training.rows_for(fitted.card), origin)
            study = Study(
                table_name=name,
                label_name=tables.label_name,
                data=tables.own,
                notices=reader.notices,
                recipe=recipe,
                fitted=fitted,
                model=lssvm_file.decode(encoded[".lssvm"]),
                evaluation=evaluation,
                rival=rival,
                contrary_sides=contrary_sides(tables.own),
                limits=given.get("limits"),
                landscape=_landscape(tables.training, recipe, fitted),
                sizes=sizes,
                file_sizes={Path(output + suffix).name: len(content) for suffix, content in encoded.items()},
                command=command,
            )
            report = render_report(study)
        written = outputs.write_model(output, encoded, report)
    return ExportedModel(*written, study.model, evaluation.scores, reader.notices, study)


def _read(reader: TableReader, paths: Sequence[Path], roles: Roles, given: Mapping[str, Any]) -> Tables:
    with reader.open(paths, roles.purpose()) as table:
        own = labelled_dataset(table, roles)
        label_name = table.column(roles.label, "--label").header
        hazard.refuse_contrary_table(own)
    del table  # its text is many times the size of its numbers
    origin = {"table": f"{describe_paths(paths, short=True)}, {len(own.rows)} rows"}
    tables = Tables(label_name, own, training=own, test=None, test_name="", origin=origin)
    if test := given.get("test"):
        with reader.open(test, roles.purpose(), extra=True) as table:
            tables = replace(
                tables, test=matching_dataset(table, own, roles), test_name=describe_paths(test, short=True)
            )
    if pool := given.get("pool"):
        tables = _with_pool(tables, reader, pool, roles, given.get("pool_weight", POOL_WEIGHT))
    return tables


def _with_pool(
    tables: Tables, reader: TableReader, paths: Sequence[Path], roles: Roles, weight: float
) -> Tables:
    name = describe_paths(paths, short=True)
    with reader.open(paths, roles.purpose(), extra=True) as table:
        offered = matching_dataset(table, tables.own, roles, scored=False)
        kept, left_out = rows_to_pool(offered, tables.own, tables.test)
    origin = tables.origin | {"pooled": f"{name}, {len(kept.rows)} rows at weight {weight:g}"}
    reader.notices.append(f"{len(kept.rows):,} rows of {name} count {weight:g} each, and are not scored")
    if left_out:
        origin["not pooled"] = left_out
        reader.notices.append(f"{name}: left out {left_out}")
    return replace(tables, training=tables.own.pooled_with(kept, weight), origin=origin)


def _fit_and_score(
    tables: Tables, recipe: Recipe, folds: int | None, workers: Workers
) -> tuple[Fitted, Evaluation, Rival | None, list[SizedModel]]:
    """Return the model of all the rows, its held-out scores, the plain RBF's, and what smaller models score."""
    data = tables.training
    is_reduced = recipe.reduced_size(len(data.rows))
    sizes = []
    rival = None
    if tables.test:
        [(fitted, _)] = workers.fit_all(data, [(recipe, NO_ROWS)])
        if is_reduced:
            sizes = smaller_models(fitted, data, tables.test, recipe)
        evaluation = score_table(tables.test, fitted, tables.test_name)
        if fitted.card.monotone:
            rival = rival_on_table(data, tables.test, evaluation, recipe, workers)
        return fitted, evaluation, rival, sizes

    split = outer_split(tables.own, recipe.seed, folds)
    results = workers.fit_all(data, [(recipe, rows) for rows in [NO_ROWS, *split.held_out]])
    fitted, *fold_fits = (fit for fit, _ in results)
    if is_reduced:
        last_fold = split.held_out[-1]
        sizes = smaller_models(fold_fits[-1], data.without(last_fold), data.subset(last_fold), recipe)
    if fitted.card.monotone:
        rival = rival_on_folds(data, split, fold_fits, recipe, workers)
    return fitted, score_folds(tables.own, split, fold_fits), rival, sizes


def _distrust_behind_test(tables: Tables, recipe: Recipe, workers: Workers) -> Distrust | None:
    """Judge the model by folds if its test table repeats its training rows, since any model can pass that."""
    if not tables.test or tables.own.has_rows(tables.test.rows).mean() <= MOST_COPIES:
        return None
    split = outer_split(tables.own, recipe.seed)
    results = workers.fit_all(tables.training, [(recipe, rows) for rows in split.held_out])
    return distrust_of(score_folds(tables.own, split, [fitted for fitted, _ in results]).scores)


def _origin(recipe: Recipe, fitted: Fitted, evaluation: Evaluation, rival: Rival | None) -> dict[str, str]:
    """Return what the model's card says of its hazard, its score and its method, in that order."""
    scores = evaluation.scores
    facts = hazard_facts(evaluation.danger) if evaluation.danger else {}
    facts["held-out accuracy"] = with_interval(scores.accuracy, scores.interval)
    facts["scored by"] = f"{evaluation.method}: {scores.right} of {len(scores.truth)} right"
    if rival:
        facts["plain RBF"] = rival_text(rival)
    return facts | fitted.describe(recipe) | {"firedamp": __version__}


def _landscape(data: Dataset, recipe: Recipe, fitted: Fitted) -> Landscape | None:
    if not fitted.rounds or recipe.solver == "firefly":
        return None
    quick = len(data.rows) <= FINE_LANDSCAPE_ROWS and recipe.machine == "lssvm"
    return landscape(fitted.problem(data, recipe), steps=15 if quick else 4)
