"""The report on a forecast."""

from dataclasses import replace

import numpy as np

from edge.durations import duration_text
from edge.model.card import Floats, Trigger
from edge.model.numpy_model import NumpyModel
from edge.model.trigger import trigger_text
from trainer.forecast.evaluation import ForecastScores
from trainer.forecast.examples import Examples
from trainer.report.chart import WHOLE_PAGE, Chart, Line, line_chart
from trainer.report.opening import how_to_accept
from trainer.report.page import render

SHOWN_MOMENTS = 240


def render_forecast(
    log_name: str,
    model: NumpyModel,
    scores: ForecastScores,
    after: Examples,
    expected: Floats,
    notices: list[str],
    command: str,
) -> str:
    """Return the page for a forecast. `after` is the test part of the log, and `expected` its forecasts."""
    _, unit = after.horizon.channels[0]
    assert model.card.trigger
    return render(
        "forecast.html",
        log_name=log_name,
        model=model,
        scores=scores,
        horizon=after.horizon,
        within=duration_text(after.horizon.horizon_s),
        history=duration_text(max(after.horizon.windows) * after.horizon.period_s),
        moments=len(after.times),
        scored_trigger=trigger_text(scores.trigger, unit),
        exported_trigger=trigger_text(model.card.trigger, unit),
        chart=_around_the_peak(after, expected, scores.trigger),
        how_to_accept=how_to_accept(model),
        notices=notices,
        command=command,
    )


def _around_the_peak(after: Examples, expected: Floats, trigger: Trigger) -> Chart:
    start = max(0, int(after.highest.argmax()) - SHOWN_MOMENTS // 2)
    shown = slice(start, start + SHOWN_MOMENTS)
    name, unit = after.horizon.channels[0]
    minutes = (after.times[shown] - after.times[start]) / 60
    lines = [
        Line("highest that followed", minutes, after.highest[shown]),
        Line("forecast", minutes, expected[shown]),
        Line("limit", minutes[[0, -1]], np.full(2, trigger.limit)),
        Line("trigger", minutes[[0, -1]], np.full(2, trigger.on)),
    ]
    chart = line_chart("Around the test part's peak", "Minutes", f"{name} {unit}", lines)
    return replace(chart, width=WHOLE_PAGE)
