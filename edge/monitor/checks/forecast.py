"""The forecast on the gateway. It can add a warning, and nothing else."""

import math
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from edge.durations import duration_text
from edge.model.trends import Trends, highest_forecast, trend_names
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, Unsure
from edge.monitor.inputs import Plan
from edge.monitor.plan.models import Forecaster, feed_values
from edge.monitor.verdict import Forecast
from edge.text import amount

PAST_LIMIT = Cause(Source.FORECAST, "limit")
WORSE_CLASS = Cause(Source.FORECAST, "class")
COMPUTE_EVERY_S = 1.0


class ForecastCheck(Check):
    name = "forecast"
    quick = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        forecaster = plan.forecaster
        self._forecaster: Forecaster | None = forecaster
        if not forecaster:
            return
        self.causes = PAST_LIMIT, WORSE_CLASS
        self._trends: Trends = Trends(forecaster.horizon)
        if before and before._has_same_history_as(forecaster):
            self._trends = before._trends
        names = [name for name, _ in trend_names(forecaster.horizon)]
        self._model_columns = [names.index(name) for name in forecaster.model.channels]
        self._value = 0.0
        self._computed_at = -math.inf

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        forecaster = self._forecaster
        if not forecaster:
            return
        forecast = self._forecast(forecaster, snapshot)
        if not forecast:
            for cause in self.causes:
                yield Unsure(cause, "there is a forecast again")
            return
        yield forecast
        target = forecaster.target
        reasons = _reasons(forecaster, forecast, snapshot.good)
        for cause in self.causes:
            if cause in reasons:
                yield Present(Alert(cause, "warning", reasons[cause], (target.name,)))
            elif self._trends.follows_gap:  # time with no reading is no part of the hold time
                yield Unsure(cause, "the next reading")
            else:
                yield Gone(cause, target.hold_s, snapshot.now)  # a forecast moves on with the clock

    def _has_same_history_as(self, other: Forecaster) -> bool:
        own = self._forecaster
        return own is not None and own.horizon == other.horizon and own.feeds == other.feeds

    def _forecast(self, forecaster: Forecaster, snapshot: Snapshot) -> Forecast | None:
        """Add this moment to the history, and return the forecast if there is enough of it."""
        name = forecaster.target.name
        inputs = self._trends.add(snapshot.now, feed_values(forecaster.feeds, snapshot.good))
        if not inputs:
            return None
        if self._trends.sampled or snapshot.now - self._computed_at >= COMPUTE_EVERY_S:
            row = np.array([inputs])[:, self._model_columns]
            doubt = np.array([self._trends.doubt])[:, self._model_columns]
            [value] = highest_forecast(forecaster.model.forecast_rows, row, doubt).tolist()
            to_model = forecaster.feeds[0].sources[name]
            in_channel_unit = (value - to_model.offset) / to_model.scale
            self._value = float(f"{in_channel_unit:.6g}")
            self._computed_at = snapshot.now
        label = None
        if forecaster.grader:
            label = forecaster.grader.label_for({**snapshot.good, name: self._value})
        return Forecast(name, self._value, forecaster.horizon.horizon_s, label)


def _reasons(forecaster: Forecaster, forecast: Forecast, good: Mapping[str, float]) -> dict[Cause, str]:
    """Return the reason for each warning that the forecast gives. What has already happened gives none."""
    target = forecaster.target
    within = f"within {duration_text(forecast.horizon_s)}"
    reasons = {}
    for limit in target.limits:
        will_be_past = limit.side == "high" and limit.breached_by(forecast.value)
        if will_be_past and not limit.breached_by(good[target.name]):
            expected = amount(float(f"{forecast.value:.3g}"), target.unit)
            reasons[PAST_LIMIT] = (
                f"{target.name} is forecast to reach {expected} {within}, "
                f"past its {limit.level} limit of {limit.value:g}"
            )
    if grader := forecaster.grader:
        will_be_raised = forecast.label in grader.warning or forecast.label in grader.alarm
        if will_be_raised and forecast.label != grader.label_for(good):
            reasons[WORSE_CLASS] = (
                f"with {target.name} as forecast, the air would be class {forecast.label} {within}"
            )
    return reasons
