"""Trains a forecast on a log, and writes its files. This is all that `edge-train forecast` does."""

from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
from msgspec import structs

from edge import __version__
from edge.config.presets import preset_limits
from edge.errors import UserError, at
from edge.model import lssvm_file
from edge.model.card import Horizon
from edge.model.numpy_model import NumpyModel
from edge.quantities import quantity_in
from trainer.encoding import encode_forecast_checked
from trainer.fitting.threads import one_thread
from trainer.fitting.workers import NO_ROWS, Workers
from trainer.forecast.evaluation import ForecastScores, score_forecast
from trainer.forecast.examples import Examples, channels_that_know_the_future, examples
from trainer.forecast.log import read_log
from trainer.forecast.triggers import plain_threshold, trigger_for
from trainer.option_checks import duration, existing_paths, prefix, text
from trainer.options import (
    Duration,
    FilePath,
    FilePaths,
    ForecastOptions,
    check_one,
    checked,
    reading_from,
    recipe_from,
)
from trainer.pipeline import outputs
from trainer.pipeline.reader import TableReader
from trainer.report.forecast import render_forecast
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import OnNotice
from trainer.tables.options import Purpose
from trainer.tables.table import Table

DEFAULTS = {"max_vectors": 256, "kernel": "rbf"}


@dataclass(frozen=True)
class ExportedForecast(outputs.ModelFiles):
    """What `export_forecast` wrote and found."""

    model: NumpyModel = field(repr=False)  # as loaded from the .lssvm bytes
    horizon: Horizon  # the channels that it takes, with the target first, and how far it looks
    scores: ForecastScores  # on the last part of the log, beside two plain rivals
    notices: list[str]  # what was skipped, assumed or doubted in the log


def export_forecast(
    log: FilePaths,
    *,
    target: str,
    horizon: Duration,
    output: FilePath,
    progress: bool = False,
    on_notice: OnNotice | None = None,
    command: str | None = None,
    **options: Unpack[ForecastOptions],
) -> ExportedForecast:
    """Tune a forecast of a column's highest value, and write OUTPUT.lssvm, OUTPUT.onnx and OUTPUT.html.

    `horizon` and `period` are a text such as "3min", seconds, or a timedelta. The other keywords are the
    options of `edge-train forecast`, or are as for `export_model`.
    """
    paths = check_one("log", existing_paths, log)
    name = describe_paths(paths, short=True)
    target = check_one("target", text, target)
    horizon_s = check_one("horizon", duration, horizon)
    output = check_one("output", prefix, output)
    given = checked(ForecastOptions, options)
    recipe = recipe_from(DEFAULTS | given)
    workers = Workers(given.get("jobs"), given.get("scheduler"), progress)
    command = command or outputs.call_text(
        "export_forecast", paths, target=target, horizon=horizon_s, output=output, **given
    )
    outputs.refuse_other_kind_of_model(output, forecast=True)

    with TableReader(reading_from(given), on_notice, progress) as reader:
        with reader.open(paths, Purpose(as_log=True, names=(target,))) as table:
            found = _examples(table, target, horizon_s, progress)
            before, after = found.split()
            limit = given["limit"] if "limit" in given else _default_limit(table, before)
        del table  # its text is many times the size of its numbers
        outputs.make_folder(output)  # before the long work, in case it cannot be made

        with at(describe_paths(paths)), one_thread():
            data = found.dataset()
            later_rows = np.arange(len(before.times), len(found.times))
            (final, _), (trial, _) = workers.fit_all(data, [(recipe, NO_ROWS), (recipe, later_rows)])
            expected = after.forecast_by(trial.model, progress)
            trial_trigger = trigger_for(trial, recipe, before, limit, progress)
            scores = score_forecast(after, expected, trial_trigger, plain_threshold(before, limit))
            trigger = trigger_for(final, recipe, found, limit, progress)  # each model has its own
            origin = {
                "table": f"{name}, {len(found.times)} moments",
                **final.describe(recipe),
                "held-out warnings": " ".join(scores.summary()[:2]),
                "held-out RMSE": f"{scores.rmse:.4g}, against {scores.no_change_rmse:.4g} for 'nothing changes'",
                "firedamp": __version__,
            }
            card = structs.replace(
                final.card, forecast=found.horizon, trigger=trigger, distrust=scores.distrust, origin=origin
            )
            encoded = encode_forecast_checked(NumpyModel(card, final.machine), data.rows_for(card))
        model = lssvm_file.decode(encoded[".lssvm"])
        report = render_forecast(name, model, scores, after, expected, reader.notices, command)
        written = outputs.write_model(output, encoded, report)
    return ExportedForecast(*written, model, found.horizon, scores, reader.notices)


def _examples(table: Table, target: str, horizon_s: float, progress: bool) -> Examples:
    log = read_log(table, target)
    found = examples(log, horizon_s, progress)
    leaks = channels_that_know_the_future(found)
    if not leaks:
        return found
    for index in leaks:
        name, _ = log.channels[index]
        table.notify(f"'{name}' is the answer itself, made from later rows, so it is left out")
    kept = [index for index in range(len(log.channels)) if index not in leaks]
    return examples(log.with_channels(kept), horizon_s, progress)


def _default_limit(table: Table, before: Examples) -> float:
    """Return the target's first limit in the `us` preset, or else its 90th percentile."""
    name, unit = before.horizon.channels[0]
    try:
        limits = preset_limits("us", quantity_in(name) or "", unit, places=["face"], lel=table.options.lel)
    except UserError:
        limits = []
    if upper := [limit.value for limit in limits if limit.side == "high"]:
        return min(upper)
    percentile = float(np.quantile(before.level, 0.9, method="nearest"))
    table.notify(
        f"no limit is known for '{name}', so warnings are judged at {percentile:g}; give yours with --limit"
    )
    return percentile
