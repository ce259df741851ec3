"""Charts of a search: its losses trial by trial, and where it looked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from edge.model.card import Floats
from trainer.evaluation.study import Study
from trainer.fitting.tuning import Landscape
from trainer.report.axes import Axis, fitting_axis, log_axis
from trainer.report.chart import LINE_STYLES, Box, Chart, Dot, Line, line_chart, thinned

if TYPE_CHECKING:
    from trainer.evaluation.comparison import Standing

MOST_DOTS = 300
HELD_OUT_LOSS, MINUS_DUAL = "Held-out loss", "Minus the dual"


class Curves(NamedTuple):
    best: Chart
    mean: Chart
    not_shown: int


def fitness_chart(study: Study) -> Chart | None:
    losses = np.concatenate([[], *(losses for _, losses in study.fitted.rounds)])
    finite = np.isfinite(losses)
    if not finite.any():
        return None
    mean = np.where(finite, losses, 0).cumsum() / np.maximum(1, finite.cumsum())
    best = np.minimum.accumulate(losses)
    lines = [_by_trial("best so far", best, best), _by_trial("mean so far", mean, best)]
    loss = MINUS_DUAL if study.recipe.solver == "firefly" else HELD_OUT_LOSS
    return line_chart("Fitness", "Trials", loss, lines)


def compared_curves(standings: "list[Standing]") -> list[Curves]:
    """Losses below zero are the firefly solver's. They get their own charts, or they would flatten the rest."""
    searched = [standing for standing in standings if np.isfinite(standing.best_loss).any()]
    curves = []
    for loss, negative in (("Loss", False), (MINUS_DUAL, True)):
        if alike := [standing for standing in searched if (standing.best_loss[-1] < 0) == negative]:
            shown = alike[:LINE_STYLES]
            best = [_by_trial(s.name, s.best_loss, s.best_loss) for s in shown]
            mean = [_by_trial(s.name, s.mean_loss, s.best_loss) for s in shown]
            curves.append(
                Curves(
                    line_chart("Best so far", "Trials", loss, best),
                    line_chart("Mean so far", "Trials", loss, mean),
                    len(alike) - len(shown),
                )
            )
    return curves


def landscape_chart(study: Study) -> Chart | None:
    """A map where two parameters were searched, and a curve where one was."""
    surface, rounds = study.landscape, study.fitted.rounds
    if surface is None or not rounds:
        return None
    points, losses = (np.concatenate(part) for part in zip(*rounds, strict=True))
    names = "C" if study.recipe.machine == "svm" else "γ", "σ²"
    grids = surface.log_gamma, surface.log_sigma2
    if min(surface.losses.shape) > 1:
        x, y = map(_parameter_axis, names, grids)
        return Chart("Where it searched", x, y, boxes=_cells(surface), dots=_dots(10**points, losses))
    free = int(len(surface.log_sigma2) > 1)
    curve = Line("", 10 ** grids[free], surface.losses.ravel())
    x, y = _parameter_axis(names[free], grids[free]), fitting_axis(HELD_OUT_LOSS, np.r_[curve.y, losses])
    chart = Chart("Where it searched", x, y, [curve])
    return replace(chart, dots=_dots(np.column_stack([10 ** points[:, free], losses]), losses))


def _by_trial(name: str, losses: Floats, best: Floats) -> Line:
    """It starts at the first trial that could be solved."""
    return Line(name, np.arange(1.0, len(losses) + 1), np.where(np.isfinite(best), losses, np.nan))


def _edges(logs: Floats) -> Floats:
    half = (logs[1] - logs[0]) / 2
    return 10 ** np.r_[logs - half, logs[-1] + half]


def _parameter_axis(name: str, logs: Floats) -> Axis:
    return log_axis(name, *_edges(logs)[[0, -1]].tolist())


def _cells(surface: Landscape) -> list[Box]:
    """Shaded by rank, so that one huge or infinite loss does not wash out the rest."""
    x, y, losses = _edges(surface.log_gamma), _edges(surface.log_sigma2), surface.losses
    merit = 1 - np.searchsorted(np.sort(losses, axis=None), losses) / losses.size
    return [
        Box((x[column], x[column + 1]), (y[row], y[row + 1]), "cell", round(merit[row, column] ** 2, 2))
        for row, column in np.argwhere(np.isfinite(losses))
    ]


def _dots(places: Floats, losses: Floats) -> Sequence[Dot]:
    shown = thinned(np.arange(len(losses)), MOST_DOTS)
    styles = [(trial, "early" if trial < len(losses) / 2 else "late") for trial in shown]
    return [
        Dot(places[trial, 0], places[trial, 1], style)
        for trial, style in [*styles, (losses.argmin(), "chosen")]
    ]
