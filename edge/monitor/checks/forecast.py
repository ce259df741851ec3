"""The forecast on the gateway. It can add a warning, and nothing else."""

import math
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from edge.durations import duration_text
from edge.model.trends import Trends, trend_names
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Snapshot, Check, Finding, Gone, Present, Unsure
from edge.monitor.forecaster import Forecaster
from edge.monitor.inputs import Plan
from edge.monitor.verdict import Forecast
from edge.text import amount

PAST_LIMIT, WORSE_CLASS = Cause(Source.FORECAST, "limit"), Cause(Source.FORECAST, "class")
COMPUTE_EVERY_S = 1.0


class ForecastCheck(Check):
    name = "forecast"
    quick = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._forecaster: Forecaster | None = plan.forecaster
        if not (forecaster := plan.forecaster):
            return
        self.causes = PAST_LIMIT, WORSE_CLASS
        self._trends: Trends = Trends(forecaster.horizon)
        old = before._forecaster if before else None
        if before and old and (old.horizon, old.feeds) == (forecaster.horizon, forecaster.feeds):
            self._trends = before._trends
        names = [name for name, _ in trend_names(forecaster.horizon)]
        self._used = [names.index(name) for name in forecaster.model.channels]
        self._value, self._computed_at = 0.0, -math.inf

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        if not (forecaster := self._forecaster):
            return
        if not (forecast := self._forecast(forecaster, snapshot)):
            yield from (Unsure(cause, "there is a forecast again") for cause in self.causes)
            return
        yield forecast
        target, reasons = forecaster.target, _reasons(forecaster, forecast, snapshot.good)
        for cause in self.causes:
            if cause in reasons:
                yield Present(Alert(cause, "warning", reasons[cause], (target.name,)))
            else:
                yield Gone(cause, target.hold_s, snapshot.now)  # a forecast moves on with the clock

    def _forecast(self, forecaster: Forecaster, snapshot: Snapshot) -> Forecast | None:
        name, feeds, grader = forecaster.target.name, forecaster.feeds, forecaster.grader
        values = [value for feed in feeds if (value := feed.value(snapshot.good)) is not None]
        inputs = self._trends.add(snapshot.now, values if len(values) == len(feeds) else None)
        if not inputs:
            return None
        if self._trends.sampled or snapshot.now - self._computed_at >= COMPUTE_EVERY_S:
            [value] = forecaster.model.forecast_rows(np.array([inputs])[:, self._used]).tolist()
            to_model = feeds[0].sources[name]
            self._value = float(f"{(value - to_model.offset) / to_model.scale:.6g}")
            self._computed_at = snapshot.now
        label = grader.label_for({**snapshot.good, name: self._value}) if grader else None
        return Forecast(name, self._value, forecaster.horizon.horizon_s, label)


def _reasons(forecaster: Forecaster, forecast: Forecast, good: Mapping[str, float]) -> dict[Cause, str]:
    target, grader = forecaster.target, forecaster.grader
    reasons, within = {}, f"within {duration_text(forecast.horizon_s)}"
    for limit in target.limits:
        if (
            limit.side == "high"
            and limit.breached_by(forecast.value)
            and not limit.breached_by(good[target.name])
        ):
            expected = amount(float(f"{forecast.value:.3g}"), target.unit)
            reasons[PAST_LIMIT] = (
                f"{target.name} is forecast to reach {expected} {within}, "
                f"past its {limit.level} limit of {limit.value:g}"
            )
    if (
        grader
        and forecast.label in grader.warning | grader.alarm
        and forecast.label != grader.label_for(good)
    ):
        reasons[WORSE_CLASS] = (
            f"with {target.name} as forecast, the air would be class {forecast.label} {within}"
        )
    return reasons
