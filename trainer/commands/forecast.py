"""edge-train forecast."""

import textwrap
from pathlib import Path
from typing import Any

from edge.durations import duration_text
from edge.model.card import Horizon
from edge.text import amount, columns
from trainer.commands.printing import WIDTH, print_lines, print_notice, written_lines
from trainer.forecast.evaluation import ForecastScores, WarningScores
from trainer.pipeline.forecast import export_forecast


def forecast(log: tuple[Path, ...], *, quiet: bool, **options: Any) -> None:
    """Export a forecast, and print how it compares with its rivals, and its files."""
    result = export_forecast(log, progress=not quiet, on_notice=print_notice, **options)
    if not quiet:
        print_lines([*_summary(result.scores, result.horizon), *written_lines(result.paths)])


def _summary(scores: ForecastScores, horizon: Horizon) -> list[str]:
    name, unit = horizon.channels[0]
    opening = textwrap.wrap(" ".join(scores.summary()), WIDTH)
    within = duration_text(horizon.horizon_s)
    heading = f"The highest {name} within {within}, against {amount(scores.limit, unit)}:"
    rows = [
        ["", "RMSE", "AUC", "crossings caught", "minutes of warning", "false warnings a day"],
        _row(scores.forecast, scores.rmse, scores.auc),
        _row(scores.no_change, scores.no_change_rmse, scores.no_change_auc),
        _row(scores.threshold, None, None),
    ]
    return [*opening, "", heading, *columns(rows), ""]


def _row(warnings: WarningScores, rmse: float | None, auc: float | None) -> list[str]:
    return [
        warnings.name,
        "-" if rmse is None else f"{rmse:.4g}",
        "-" if auc is None else f"{auc:.2f}",
        f"{warnings.caught} of {warnings.crossings}",
        f"{warnings.minutes:.1f}",
        f"{warnings.false_a_day:.1f}",
    ]
