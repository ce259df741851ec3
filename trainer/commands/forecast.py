"""edge-train forecast."""

import textwrap
from pathlib import Path
from typing import Any

from edge.durations import duration_text
from edge.model.trigger import trigger_text
from edge.model.trust import distrust_text
from edge.text import amount, columns
from trainer.commands.imports import keep_pandas_unloaded
from trainer.commands.printing import WIDTH, print_lines, print_notice, written_lines
from trainer.forecast.judge import WarningScores
from trainer.pipeline.forecast import ExportedForecast, export_forecast
from trainer.report.opening import how_to_accept


def forecast(log: tuple[Path, ...], *, quiet: bool, **options: Any) -> None:
    """Export a forecast, and print how it compares with its rivals, and its files."""
    keep_pandas_unloaded()
    result = export_forecast(log, progress=not quiet, on_notice=print_notice, **options)
    if not quiet:
        print_lines([*_summary(result), *written_lines(result.paths)])
    elif distrust := result.scores.distrust:
        print_notice(distrust_text(distrust))
        print_notice(how_to_accept(result.model))


def _summary(result: ExportedForecast) -> list[str]:
    scores, trigger = result.scores, result.model.card.trigger
    assert trigger
    name, unit = result.horizon.channels[0]
    opening = textwrap.wrap(" ".join(scores.summary()), WIDTH)
    if scores.distrust:
        opening.append(how_to_accept(result.model))
    within = duration_text(result.horizon.horizon_s)
    heading = f"The highest {name} within {within}, against {amount(scores.limit, unit)}:"
    rows = [
        ["", "", "", "crossings", "after 10", "minutes of", "false minutes", "false warnings"],
        ["", "RMSE", "AUC", "caught", "quiet min", "warning", "a day", "a day"],
        _row(scores.forecast, scores.rmse, scores.auc),
        _row(scores.no_change, scores.no_change_rmse, scores.no_change_auc),
        *(_row(threshold, None, None) for threshold in scores.thresholds()),
    ]
    closing = f"The exported forecast's trigger is {trigger_text(trigger, unit)}."
    return [*opening, "", heading, *columns(rows), "", *textwrap.wrap(closing, WIDTH), ""]


def _row(warnings: WarningScores, rmse: float | None, auc: float | None) -> list[str]:
    return [
        warnings.name,
        "-" if rmse is None else f"{rmse:.4g}",
        "-" if auc is None else f"{auc:.2f}",
        f"{warnings.caught} of {warnings.crossings}",
        f"{warnings.fresh_caught} of {warnings.fresh_crossings}",
        f"{warnings.minutes:.1f}",
        f"{warnings.false_minutes_a_day:.1f}",
        f"{warnings.false_a_day:.1f}",
    ]
