"""edge-train forecast."""

import textwrap
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from msgspec import structs

from edge import __version__
from edge.config.presets import preset_limits
from edge.durations import duration_text
from edge.errors import UserError, at
from edge.files import write_atomically
from edge.model.card import Floats
from edge.model.numpy_model import NumpyModel
from edge.quantities import quantity_name
from edge.text import amount, columns, printable
from trainer.export import encode_forecast_checked
from trainer.fitting.threads import one_thread
from trainer.fitting.training import Fitted
from trainer.fitting.workers import Workers
from trainer.forecast.evaluation import Judgement, judge
from trainer.forecast.examples import Examples, channels_that_know_the_future, examples
from trainer.forecast.log import read_log
from trainer.pipeline.outputs import refuse_other_kind_of_model
from trainer.recipe import Recipe
from trainer.report.forecast import render_forecast
from trainer.tables.options import ReadOptions
from trainer.tables.table import Table, open_table

VECTORS = 256


def forecast(
    path: Path,
    *,
    target: str,
    horizon: float,
    period: float | None,
    limit: float | None,
    ignore: tuple[str, ...],
    prefix: str,
    recipe: Recipe,
    reading: ReadOptions,
    workers: Workers,
    command: str,
) -> None:
    refuse_other_kind_of_model(prefix, forecast=True)
    recipe = replace(recipe, max_vectors=recipe.max_vectors or VECTORS)
    with open_table(path, reading) as table:
        found = _examples(table, target, ignore, period, horizon)
        before, after = found.split()
        limit, notices = _limit(table, before) if limit is None else limit, table.notices
    del table
    Path(prefix + ".lssvm").parent.mkdir(parents=True, exist_ok=True)

    with at(path), one_thread():
        unseen = np.arange(len(before.times), len(found.times))
        (final, _), (trial, _) = workers.fit_all(found.dataset(), [(recipe, unseen[:0]), (recipe, unseen)])
        expected = values(trial, after)
        judgement = judge(before, values(trial, before), after, expected, limit)
        origin = {
            "table": f"{path.name}, {len(found.times)} moments",
            "method": f"{recipe.describe()}, seed {recipe.seed}",
            "tuned": f"gamma {final.gamma:.4g}, sigma2 {final.machine.kernel.sigma2:.4g}",
            "held-out RMSE": f"{judgement.rmse:.4g}, against {judgement.still_rmse:.4g} for 'nothing changes'",
            "firedamp": __version__,
        }
        model = NumpyModel(structs.replace(final.card, forecast=found.horizon, origin=origin), final.machine)
        encoded = encode_forecast_checked(model, found.dataset().rows_for(final.card))
    encoded[".html"] = render_forecast(
        path.name, model, judgement, after, expected, notices, command
    ).encode()
    files = {Path(prefix + suffix): content for suffix, content in encoded.items()}
    write_atomically(files)
    if not workers.quiet:
        written = [f"wrote {file} ({len(content):,} bytes)" for file, content in files.items()]
        click.echo("\n".join(map(printable, [*_summary(judgement, after), *written])))


def values(fitted: Fitted, part: Examples) -> Floats:
    return fitted.model().forecast_rows(part.dataset().rows_for(fitted.card))


def _examples(
    table: Table, target: str, ignore: tuple[str, ...], period_s: float | None, horizon_s: float
) -> Examples:
    log = read_log(table, target, ignore, period_s)
    found = examples(log, horizon_s)
    if not (leaks := channels_that_know_the_future(found)):
        return found
    for index in leaks:
        table.notify(
            f"'{log.channels[index][0]}' is the answer itself, made from later rows, so it is left out"
        )
    return examples(
        log.with_channels([index for index in range(len(log.channels)) if index not in leaks]), horizon_s
    )


def _limit(table: Table, before: Examples) -> float:
    name, unit = before.horizon.channels[0]
    try:
        return min(
            limit.value
            for limit in preset_limits("us", quantity_name(name), unit, places=["face"])
            if limit.side == "high"
        )
    except (UserError, ValueError):
        limit = float(f"{np.quantile(before.level, 0.9):.2g}")
        table.notify(
            f"no limit is known for '{name}', so warnings are judged at {limit:g}; give yours with --limit"
        )
        return limit


def _summary(judgement: Judgement, after: Examples) -> list[str]:
    (name, unit), j = after.horizon.channels[0], judgement
    rows = [["", "RMSE", "AUC", "crossings caught", "minutes of warning", "false warnings a day"]]
    for w, error, area in (
        (j.forecast, j.rmse, j.auc),
        (j.still, j.still_rmse, j.still_auc),
        (j.threshold, None, None),
    ):
        scores = "-" if error is None else f"{error:.4g}", "-" if area is None else f"{area:.2f}"
        rows.append(
            [w.name, *scores, f"{w.caught} of {w.crossings}", f"{w.minutes:.1f}", f"{w.false_a_day:.1f}"]
        )
    heading = f"The highest {name} within {duration_text(after.horizon.horizon_s)}, against {amount(j.limit, unit)}:"
    return [*textwrap.wrap(" ".join(j.opening()), 100), "", heading, *columns(rows), ""]
