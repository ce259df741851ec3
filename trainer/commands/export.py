"""edge-train export."""

import textwrap
from pathlib import Path

import click
import numpy as np

from edge import __version__
from edge.errors import at
from edge.files import write_atomically
from edge.model import lssvm_file
from edge.text import columns, printable
from trainer.dataset import Dataset
from trainer.evaluation.held_out import Evaluation, outer_split, score_folds, score_table
from trainer.evaluation.sizes import smaller_models
from trainer.evaluation.study import Study
from trainer.export import encode_checked
from trainer.fitting import hazard
from trainer.fitting.pooling import fit_to_pool
from trainer.fitting.threads import one_thread
from trainer.fitting.training import Fitted
from trainer.fitting.tuning import Landscape, landscape
from trainer.fitting.workers import Workers
from trainer.pipeline.outputs import refuse_other_kind_of_model
from trainer.recipe import Recipe
from trainer.report import render_report, where_not_to_trust
from trainer.tables.binding import matching_dataset
from trainer.tables.labelled import labelled_dataset
from trainer.tables.options import ReadOptions, Roles
from trainer.tables.table import open_table

NO_ROWS = np.empty(0, dtype=np.int64)


def export(
    path: Path,
    *,
    prefix: str,
    test: Path | None,
    pool: Path | None,
    pool_weight: float,
    folds: int | None,
    roles: Roles,
    recipe: Recipe,
    reading: ReadOptions,
    workers: Workers,
    command: str,
) -> None:
    refuse_other_kind_of_model(prefix, forecast=False)
    with open_table(path, reading) as table:
        data, label_name = labelled_dataset(table, roles), table.column(roles.label, "--label").header
        hazard.refuse_contrary_table(data)
        notices = table.notices
    del table  # its text is many times the size of its numbers

    def another(other: Path, *, scored: bool = True) -> Dataset:
        with open_table(other, reading) as table:
            found = matching_dataset(table, own, roles, scored=scored)
        notices.extend(f"{other.name}: {notice}" for notice in table.notices)
        return found

    own = data
    test_data = another(test) if test else None
    sources = {"table": f"{path.name}, {len(own.rows)} rows"}
    if pool:
        offered = another(pool, scored=False)
        with at(pool):
            kept, left_out = fit_to_pool(offered, own, test_data)
        data = own.pooled_with(kept, pool_weight)
        sources["pooled"] = f"{pool.name}, {len(kept.rows)} rows at weight {pool_weight:g}"
        notices.append(
            f"{len(kept.rows):,} rows of {pool.name} count {pool_weight:g} each, and are not scored"
        )
        if left_out:
            sources["not pooled"] = left_out
            notices.append(f"{pool.name}: left out {left_out}")
    Path(prefix + ".lssvm").parent.mkdir(parents=True, exist_ok=True)

    with at(path), one_thread():
        if test and test_data:
            [(fitted, _)] = workers.fit_all(data, [(recipe, NO_ROWS)])
            evaluation = score_table(test_data, fitted, test.name)
            trial = fitted, data, test_data
        else:
            split = outer_split(own, recipe.seed, folds)
            fitted, *fits = (
                f for f, _ in workers.fit_all(data, [(recipe, r) for r in [NO_ROWS, *split.held_out]])
            )
            evaluation = score_folds(own, split, fits)
            trial = fits[-1], data.without(split.held_out[-1]), data.subset(split.held_out[-1])
        smaller = smaller_models(*trial, recipe) if recipe.reduced_size(len(data.rows)) else []
        hazard.refuse_heavy_mends(fitted.model(), data)
        origin = sources | _origin(recipe, fitted, evaluation)
        encoded = encode_checked(fitted.model(), data.rows_for(fitted.card), origin)
        sizes = {Path(prefix + suffix).name: len(content) for suffix, content in encoded.items()}
        model, surface = lssvm_file.decode(encoded[".lssvm"]), _landscape(data, recipe, fitted)
        study = Study(
            path.name,
            label_name,
            own,
            notices,
            recipe,
            fitted,
            model,
            evaluation,
            surface,
            smaller,
            sizes,
            command,
        )
        encoded[".html"] = render_report(study).encode()

    files = {Path(prefix + suffix): content for suffix, content in encoded.items()}
    write_atomically(files)
    if not workers.quiet:
        written = [f"wrote {file} ({len(content):,} bytes)" for file, content in files.items()]
        click.echo("\n".join(map(printable, [*_summary(study), *_cautions(study), *written])))


def _origin(recipe: Recipe, fitted: Fitted, evaluation: Evaluation) -> dict[str, str]:
    scores = evaluation.scores
    low, high = scores.interval
    return {
        "method": f"{recipe.describe()}, seed {recipe.seed}",
        "tuned": f"gamma {fitted.gamma:.4g}, sigma2 {fitted.machine.kernel.sigma2:.4g}",
        "held-out accuracy": f"{scores.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
        "scored by": f"{evaluation.method}: {scores.right} of {len(scores.truth)} right",
        "firedamp": __version__,
    }


def _landscape(data: Dataset, recipe: Recipe, fitted: Fitted) -> Landscape | None:
    if not fitted.rounds or recipe.solver == "firefly":
        return None
    quick = len(data.rows) <= 600 and recipe.machine == "lssvm"
    return landscape(fitted.problem(data, recipe), steps=15 if quick else 4)


def _summary(study: Study) -> list[str]:
    scores, card = study.evaluation.scores, study.model.card
    facts = {key: value for key, value in card.origin.items() if key != "firedamp"}
    facts["commonest class"] = f"{scores.commonest_share:.1%} by always guessing it"
    facts["balanced accuracy"] = f"{scores.balanced_accuracy:.1%}"
    f_measure, youden = scores.mean(scores.f_measure), scores.mean(scores.youden)
    facts["also"] = f"MCC {scores.mcc:.2f}, F-measure {f_measure:.2f}, Youden's index {youden:.2f}"
    if card.ordered:
        facts["graded too low"] = f"{scores.too_low.sum()} of {len(scores.truth)} rows"
    if unanswered := scores.confusion[:, -1].sum():
        facts["given no class"] = f"{unanswered} of {len(scores.truth)} rows, counted as wrong"
    if (vectors := len(study.model.machine.vectors)) != len(study.data.rows):
        facts["support vectors"] = f"{vectors:,}"
    if dropped := [channel.name for channel in study.data.inputs if channel.name not in study.model.channels]:
        facts["channels dropped"] = ", ".join(dropped)
    if mended := [channel.name for channel in card.inputs if channel.at_least]:
        facts["mended"] = f"the level fell as {', '.join(mended)} worsened, and now cannot"
    return columns([[key + ":", value] for key, value in facts.items()])


def _cautions(study: Study) -> list[str]:
    wrapped = (
        textwrap.wrap(text, 100, initial_indent="- ", subsequent_indent="  ")
        for text in where_not_to_trust(study)
    )
    return [line for lines in wrapped for line in lines]
