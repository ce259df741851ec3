"""The forecast on the gateway. It can add a warning, and nothing else."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Self

import numpy as np
from msgspec import structs

from edge.digits import reading_text
from edge.durations import duration_text
from edge.model.card import TIE_MARGIN, Floats
from edge.model.trends import Trends, highest_forecast, trend_names
from edge.model.trigger import is_far_below, triggered
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, Unsure
from edge.monitor.inputs import Plan
from edge.monitor.plan.grades import grade_rows
from edge.monitor.plan.limits import Limit
from edge.monitor.plan.models import Forecaster, Grader, feed_rows, feed_values
from edge.monitor.stretch import Flags, Stretch, alike, leading
from edge.monitor.verdict import Forecast

PAST_LIMIT = Cause(Source.FORECAST, "limit")
WORSE_CLASS = Cause(Source.FORECAST, "class")
COMPUTE_EVERY_S = 1.0
ROUNDING = 1e-5  # the most that a forecast's six digits can move it, as a share of its value


class ForecastCheck(Check):
    name = "forecast"
    quick = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        forecaster = plan.forecaster
        self._forecaster: Forecaster | None = forecaster
        self.runs_in_calm = forecaster is not None
        if not forecaster:
            return
        self.causes = PAST_LIMIT, WORSE_CLASS
        self._trends: Trends = Trends(forecaster.horizon)
        self._trigger = forecaster.model.card.trigger
        self._triggered: bool = False
        if before and before._has_same_history_as(forecaster):
            self._trends = before._trends
            self._triggered = before._triggered and self._trigger is not None
        self._served = _served_limits(forecaster)
        names = [name for name, _ in trend_names(forecaster.horizon)]
        self._model_columns = [names.index(name) for name in forecaster.model.channels]
        self._value = 0.0
        self._computed_at = -math.inf
        self._has_forecast = False  # in the last verdict

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        forecaster = self._forecaster
        if not forecaster:
            return
        was_triggered = bool(self._triggered_limits())
        forecast = self._forecast(forecaster, snapshot)
        self._has_forecast = forecast is not None
        if not forecast:
            if self._trigger and self._computed_at == -math.inf:  # a warning from before a restart stays on
                self._triggered |= snapshot.persists(PAST_LIMIT)
            for cause in self.causes:
                yield Unsure(cause, "there is a forecast again")
            return
        target = forecaster.target
        reasons = _reasons(forecaster, forecast, snapshot.good, self._triggered_limits())
        yield structs.replace(forecast, warns=True) if reasons else forecast
        # The trigger stays off for a whole period. A shorter hold time would see nothing new, and only delay.
        has_no_hold = was_triggered and not self._triggered and target.hold_s < forecaster.horizon.period_s
        for cause in self.causes:
            if cause in reasons:
                yield Present(Alert(cause, "warning", reasons[cause], (target.name,)))
            elif cause not in snapshot.raised:
                continue
            elif self._trends.follows_gap:  # time with no reading is no part of the hold time
                yield Unsure(cause, "the next reading")
            else:
                hold_s = 0.0 if has_no_hold and cause == PAST_LIMIT else target.hold_s
                yield Gone(cause, hold_s, snapshot.now)  # a forecast moves on with the clock

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        forecaster = self._forecaster
        if not forecaster:
            return stretch
        values = feed_rows(forecaster.feeds, stretch.good(), stretch.rows)
        is_whole = ~np.isnan(values.sum(axis=1))
        stretch = stretch.first(alike(is_whole))
        if not is_whole[0]:
            return stretch
        if not self._has_forecast or not self._trends.is_regular():
            return stretch.first(0)

        inputs, sampled = self._trends.look_ahead(stretch.now[1:], values[1 : stretch.rows])
        stretch = stretch.first(1 + len(inputs))
        computed = self._computed_rows(stretch.now[1:], sampled)
        found = forecaster.model.forecast_rows(inputs[computed][:, self._model_columns])
        forecasts = np.append(self._value, forecaster.in_target_unit(found))
        forecasts = forecasts[np.append(0, np.cumsum(computed))]
        rows = _rows_with_same_reasons(forecaster, forecasts, stretch, self._triggered_limits())
        return stretch.first(min(rows, self._rows_with_same_trigger(found, computed, sampled)))

    def pass_over(self, stretch: Stretch) -> Iterable[Present]:
        forecaster = self._forecaster
        if not forecaster or not self._has_forecast:
            return ()
        now = stretch.now[1:]
        values = feed_rows(forecaster.feeds, stretch.good(), stretch.rows)[1:]
        computed = np.flatnonzero(self._computed_rows(now, self._trends.sampled_rows(now)))
        if computed.size:  # the last forecast stands for a moment, so it is computed as it would have been
            last = int(computed[-1])
            self._trends.pass_over(now[:last], values[:last])
            inputs = self._trends.add(float(now[last]), values[last].tolist())
            assert inputs
            self._compute(forecaster, float(now[last]), inputs)
            now, values = now[last + 1 :], values[last + 1 :]
        self._trends.pass_over(now, values)
        return ()

    def _triggered_limits(self) -> Collection[Limit]:
        return self._served if self._triggered else ()

    def _rows_with_same_trigger(self, forecasts: Floats, computed: Flags, sampled: Flags) -> int:
        """Return in how many rows the trigger stays as it is, however the computed rows' forecasts round."""
        stays = np.ones(len(sampled), bool)
        if self._trigger:
            slack = ROUNDING * np.abs(forecasts) + TIE_MARGIN
            nearest = forecasts - slack if self._triggered else forecasts + slack
            if self._triggered:
                stays[computed] = ~is_far_below(self._trigger, nearest)
            stays[sampled] = (
                triggered(self._trigger, nearest[sampled[computed]], self._triggered) == self._triggered
            )
        return 1 + leading(stays)

    def _computed_rows(self, now: Floats, sampled: Flags) -> Flags:
        """Return the rows in which the forecast would be computed afresh."""
        if (np.diff(now, prepend=self._computed_at) >= COMPUTE_EVERY_S).all():
            return np.ones(len(now), bool)
        computed = sampled.tolist()
        computed_at = self._computed_at
        for row, moment in enumerate(now.tolist()):
            if computed[row] or moment - computed_at >= COMPUTE_EVERY_S:
                computed[row] = True
                computed_at = moment
        return np.array(computed, bool)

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
            self._compute(forecaster, snapshot.now, inputs)
        label = None
        if forecaster.grader:
            label = forecaster.grader.label_for({**snapshot.good, name: self._value})
        return Forecast(name, self._value, forecaster.horizon.horizon_s, warns=False, label=label)

    def _compute(self, forecaster: Forecaster, now: float, inputs: list[float]) -> None:
        row, doubt = self._model_row(inputs), self._trends.doubt
        if any(doubt):
            highest = highest_forecast(forecaster.model.forecast_rows, row, self._model_row(doubt))
        else:
            highest = forecaster.model.forecast_rows(row)
        self._value = float(f"{forecaster.in_target_unit(highest.item()):.6g}")
        self._computed_at = now
        if not self._trigger:
            return
        if self._trends.sampled or not self._has_forecast:  # it was tuned on samples
            if self._triggered or highest.item() >= self._trigger.on:  # or else it stays off
                self._triggered = triggered(self._trigger, highest, self._triggered).item()
        elif self._triggered and is_far_below(self._trigger, highest).item():
            self._triggered = False

    def _model_row(self, trends: list[float]) -> Floats:
        """Return the trends that the model takes, as a matrix of one row."""
        return np.array([[trends[column] for column in self._model_columns]])


def _served_limits(forecaster: Forecaster) -> list[Limit]:
    """Return the limits that the trigger warns of: the one that it was tuned for, and each that is stricter.

    Gas that reaches the one passes the others. The trigger says nothing about a higher limit.
    """
    trigger = forecaster.model.card.trigger
    if not trigger:
        return []
    tuned_for = forecaster.in_target_unit(trigger.limit)
    highest = tuned_for + ROUNDING * abs(tuned_for)
    return [limit for limit in forecaster.target.limits if limit.side == "high" and limit.value <= highest]


def _reasons(
    forecaster: Forecaster, forecast: Forecast, good: Mapping[str, float], triggered_limits: Collection[Limit]
) -> dict[Cause, str]:
    """Return the reason for each warning that the forecast gives. What has already happened gives none."""
    target = forecaster.target
    reasons = {}
    for limit in target.limits:
        will_be_past = limit.breached_by(forecast.value) and limit.side == "high"
        if (will_be_past or limit in triggered_limits) and not limit.breached_by(good[target.name]):
            expected = reading_text(forecast.value, None, target.limits, target.unit)
            relation = "past" if will_be_past else "and may pass"
            reasons[PAST_LIMIT] = (
                f"{target.name} is forecast to reach {expected} {_within(forecast)}, "
                f"{relation} its {limit.level} limit of {limit.value:g}"
            )
    if grader := forecaster.grader:
        will_be_raised = forecast.label in grader.warning or forecast.label in grader.alarm
        if will_be_raised and forecast.label != grader.label_for(good):
            reasons[WORSE_CLASS] = (
                f"with {target.name} as forecast, the air would be class {forecast.label} {_within(forecast)}"
            )
    return reasons


def _within(forecast: Forecast) -> str:
    return f"within {duration_text(forecast.horizon_s)}"


def _rows_with_same_reasons(
    forecaster: Forecaster, forecasts: Floats, stretch: Stretch, triggered_limits: Collection[Limit]
) -> int:
    """Return in how many rows `_reasons` finds the causes that it found in row 0, however a forecast rounds."""
    target, good = forecaster.target, stretch.good()
    slack = ROUNDING * np.abs(forecasts) + abs(TIE_MARGIN / forecaster.feeds[0].sources[target.name].scale)
    bounds = forecasts - slack, forecasts + slack
    rows = leading(np.isfinite(forecasts))
    for limit in target.limits:
        if limit.side == "high":
            is_past = limit.breaches(good[target.name])
            is_triggered = limit in triggered_limits
            lower, upper = ((limit.breaches(bound) | is_triggered) & ~is_past for bound in bounds)
            rows = min(rows, alike(lower), leading(lower == upper))
    if grader := forecaster.grader:
        for name in grader.channels & good.keys():
            rows = min(rows, alike(np.isnan(good[name])))
        present, *expected = (
            feed_rows(grader.feeds, {**good, target.name: level}, stretch.rows)
            for level in (good[target.name], *bounds)
        )
        if not np.isnan(present[0]).any():
            rows = min(rows, _rows_with_same_class_reason(grader, present, *expected))
    return rows


def _rows_with_same_class_reason(grader: Grader, present: Floats, lowest: Floats, highest: Floats) -> int:
    """Return in how many rows the expected air is, or is not, of a raised class other than the present one."""
    lower, upper = grade_rows(grader.model, lowest), grade_rows(grader.model, highest)
    raised = grader.warning | grader.alarm
    is_raised = np.array([label in raised for label in (*grader.model.labels, None)])
    warns = is_raised[lower.classes]
    sure = (
        lower.sure & upper.sure & np.where(warns, lower.classes == upper.classes, ~is_raised[upper.classes])
    )
    if warns.any():
        now = grade_rows(grader.model, present)
        sure &= now.sure | ~warns
        warns &= lower.classes != now.classes
    return min(leading(sure), alike(warns))
