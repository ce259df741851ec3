"""Charts of a search: its losses trial by trial, and where it looked."""

from typing import NamedTuple

import numpy as np

from edge.model.card import Floats
from trainer.evaluation.comparison import Standing, running_mean
from trainer.evaluation.study import Study
from trainer.fitting.tuning import Landscape
from trainer.report.chart import MOST_LINES, Axis, Chart, Dot, Heatmap, Line, axis_around, line_chart, thinned

MOST_DOTS = 300
HELD_OUT_LOSS = "Held-out loss"
SQUARED_HINGE = "Squared hinge"
LANDSCAPE_TITLE = "Where it searched"


class Curves(NamedTuple):
    """Two charts of the same methods."""

    best: Chart
    mean: Chart
    not_shown: int  # methods


def fitness_chart(study: Study) -> Chart | None:
    """Return a chart of the best and the mean loss so far, or None if no trial had a finite loss."""
    losses = study.fitted.trial_losses()
    if not np.isfinite(losses).any():
        return None
    mean = running_mean(losses)
    best = np.minimum.accumulate(losses)
    lines = [_by_trial("best so far", best, best), _by_trial("mean so far", mean, best)]
    loss_title = SQUARED_HINGE if study.recipe.solver == "firefly" else HELD_OUT_LOSS
    return line_chart("Fitness", "Trials", loss_title, lines)


def compared_curves(standings: list[Standing]) -> list[Curves]:
    """Return the fitness curves of the leading methods, or nothing if no trial had a finite loss."""
    searched = [standing for standing in standings if np.isfinite(standing.best_loss).any()]
    if not searched:
        return []
    shown = searched[:MOST_LINES]
    best = [_by_trial(each.name, each.best_loss, each.best_loss) for each in shown]
    mean = [_by_trial(each.name, each.mean_loss, each.best_loss) for each in shown]
    best_chart = line_chart("Best so far", "Trials", "Loss", best)
    mean_chart = line_chart("Mean so far", "Trials", "Loss", mean)
    return [Curves(best_chart, mean_chart, len(searched) - len(shown))]


def landscape_chart(study: Study) -> Chart | None:
    """Return a chart of the trials: over a map if two parameters were searched, or a curve if one was."""
    landscape, rounds = study.landscape, study.fitted.rounds
    if landscape is None or not rounds:
        return None
    points = 10 ** np.concatenate([log_points for log_points, _ in rounds])
    losses = study.fitted.trial_losses()
    names = "C" if study.recipe.machine == "svm" else "γ", "σ²"
    grids = landscape.log_gamma, landscape.log_sigma2
    if min(landscape.losses.shape) > 1:
        x, y = map(_parameter_axis, names, grids)
        dots = _trial_dots(points[:, 0], points[:, 1], losses)
        return Chart(LANDSCAPE_TITLE, x, y, dots=dots, heatmap=_heatmap(landscape))
    free = int(len(landscape.log_sigma2) > 1)
    curve = Line("", 10 ** grids[free], landscape.losses.ravel())
    x = _parameter_axis(names[free], grids[free])
    y = axis_around(HELD_OUT_LOSS, np.r_[curve.y, losses])
    return Chart(LANDSCAPE_TITLE, x, y, [curve], dots=_trial_dots(points[:, free], losses, losses))


def _by_trial(name: str, losses: Floats, best: Floats) -> Line:
    """Return the losses as a line that starts at the first trial that could be solved."""
    return Line(name, np.arange(1.0, len(losses) + 1), np.where(np.isfinite(best), losses, np.nan))


def _cell_edges(logs: Floats) -> Floats:
    half = (logs[1] - logs[0]) / 2
    return 10 ** np.r_[logs - half, logs[-1] + half]


def _parameter_axis(name: str, logs: Floats) -> Axis:
    edges = _cell_edges(logs)
    return Axis(name, edges[0], edges[-1], log=True)


def _heatmap(landscape: Landscape) -> Heatmap:
    """Shade the losses by rank, so that one huge or infinite loss does not wash out the rest."""
    losses = landscape.losses
    merit = 1 - np.searchsorted(np.sort(losses, axis=None), losses) / losses.size
    shades = np.where(np.isfinite(losses), merit**2, 0)
    return Heatmap(_cell_edges(landscape.log_gamma), _cell_edges(landscape.log_sigma2), shades)


def _trial_dots(x: Floats, y: Floats, losses: Floats) -> list[Dot]:
    shown = thinned(np.arange(len(losses)), MOST_DOTS).tolist()
    dots = [Dot(x[trial], y[trial], "early" if trial < len(losses) / 2 else "late") for trial in shown]
    chosen = int(losses.argmin())
    return [*dots, Dot(x[chosen], y[chosen], "chosen")]
