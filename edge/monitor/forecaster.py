"""The forecast on the gateway. It can add a warning, and nothing else."""

import math
from collections.abc import Mapping

import numpy as np

from edge.model.base import Model
from edge.model.trends import Trends, trend_names
from edge.monitor.alerts import Alert, Alerts
from edge.monitor.channel import Channel
from edge.monitor.grader import Feed, Grader
from edge.monitor.verdict import Forecast
from edge.text import amount, duration_text

FORECAST_KEYS = ("forecast:limit", "forecast:class")
RECKON_EVERY_S = 1.0


class Forecaster:
    def __init__(self, model: Model, feeds: list[Feed], target: Channel, grader: Grader | None) -> None:
        """`feeds` follow the model's channels, the first being `target`. `grader` grades the expected air."""
        assert model.card.forecast
        self.model, self.feeds, self.target, self._grader = model, feeds, target, grader
        self.horizon = model.card.forecast
        self.trends = Trends(self.horizon)
        names = [name for name, _ in trend_names(self.horizon)]
        self._used = [names.index(name) for name in model.channels]
        self._value, self._reckoned_at = 0.0, -math.inf

    def continues(self, other: "Forecaster") -> bool:
        """Whether the other's history holds for this one, after a reload."""
        return (self.horizon, self.feeds) == (other.horizon, other.feeds)

    def step(self, good: Mapping[str, float], now: float, alerts: Alerts) -> Forecast | None:
        values = [value for feed in self.feeds if (value := feed.value(good)) is not None]
        inputs = self.trends.add(now, values if len(values) == len(self.feeds) else None)
        forecast, raised = None, {}
        if inputs:
            if self.trends.sampled or now - self._reckoned_at >= RECKON_EVERY_S:
                [value] = self.model.forecast_rows(np.array([inputs])[:, self._used]).tolist()
                to_model = self.feeds[0].sources[self.target.name]
                self._value = float(f"{(value - to_model.offset) / to_model.scale:.6g}")
                self._reckoned_at = now
            forecast = Forecast(self.target.name, self._value, self.horizon.horizon_s)
            raised = self._reasons(forecast, good)
        for key in FORECAST_KEYS:
            if key in raised:
                alerts.present(Alert(key, "warning", raised[key], (self.target.name,)))
            elif forecast:
                alerts.gone(key, now, self.target.hold_s, now)  # a forecast moves on with the clock
            elif key in alerts.lives:
                alerts.lives[key].waits_for = "there is a forecast again"
        return forecast

    def _reasons(self, forecast: Forecast, good: Mapping[str, float]) -> dict[str, str]:
        target, reasons, within = self.target, {}, f"within {duration_text(forecast.horizon_s)}"
        for limit in target.limits:
            if (
                limit.side == "high"
                and limit.breached_by(forecast.value)
                and not limit.breached_by(good[target.name])
            ):
                expected = f"{target.name} is forecast to reach {amount(float(f'{forecast.value:.3g}'), target.unit)}"
                reasons["forecast:limit"] = (
                    f"{expected} {within}, past its {limit.level} limit of {limit.value:g}"
                )
        if grader := self._grader:
            forecast.label = grader.label_for({**good, target.name: forecast.value})
            if forecast.label in grader.warning | grader.alarm and forecast.label != grader.label_for(good):
                reasons["forecast:class"] = (
                    f"with {target.name} as forecast, the air would be class {forecast.label} {within}"
                )
        return reasons
