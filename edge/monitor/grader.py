"""Feeding the model from channels, and what its answer raises."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from edge.model.base import Model, Result
from edge.monitor.alerts import Alert, Alerts
from edge.monitor.limits import Level
from edge.units import Conversion

MODEL_KEYS = ("model:alarm", "model:warning", "model:outside")


@dataclass(frozen=True)
class Feed:
    """Where one input of the model comes from."""

    sources: dict[str, Conversion] = field(default_factory=dict)
    lowest_is_worst: bool = False
    constant: float | None = None

    def value(self, good: Mapping[str, float]) -> float | None:
        if self.constant is not None:
            return self.constant
        values = [good[name] * to.scale + to.offset for name, to in self.sources.items() if name in good]
        if not values:
            return None
        return min(values) if self.lowest_is_worst else max(values)


class Grader:
    def __init__(
        self,
        model: Model,
        feeds: list[Feed],
        warning: frozenset[str],
        alarm: frozenset[str],
        *,
        hold_s: float,
        latch: bool,
    ) -> None:
        self.hold_s, self.latch = hold_s, latch
        self.model, self.feeds, self.warning, self.alarm = model, feeds, warning, alarm
        self._sources = {name: tuple(feed.sources) for name, feed in zip(model.channels, feeds, strict=True)}
        self.channels = {name for feed in feeds for name in feed.sources}

    def grade(self, good: Mapping[str, float], now: float, heard_at: float, alerts: Alerts) -> Result:
        values = [feed.value(good) for feed in self.feeds]
        if None in values:
            return Result(None, "invalid")
        result = self.model.classify(values)
        raised = self._alerts(result, values)
        # The worst of the sensors that still work can raise an alarm, but cannot vouch for the air.
        complete = self.channels <= good.keys()
        for key in MODEL_KEYS:
            if key in raised:
                alerts.present(raised[key])
            elif complete and (result.status == "ok" or key != "model:alarm"):
                alerts.gone(key, now, self.hold_s, heard_at)
        return result if complete or raised else Result(None, "invalid")

    def label_for(self, good: Mapping[str, float]) -> str | None:
        values = [feed.value(good) for feed in self.feeds]
        return None if None in values else self.model.classify(values).label

    def _alerts(self, result: Result, values: list[Any]) -> dict[str, Alert]:
        found = []
        if result.status == "ok":
            if result.label in self.alarm or result.label in self.warning:
                level: Level = "alarm" if result.label in self.alarm else "warning"
                reason = f"the model grades the air as class {result.label}; look at {self._suspects(values)}"
                found.append(Alert(f"model:{level}", level, reason, latching=self.latch and level == "alarm"))
        else:
            channels = tuple(name for wanted in result.channels for name in self._sources[wanted])
            outside = f"{', '.join(channels)} {'are' if channels[1:] else 'is'} outside what the model was trained on"
            if result.label is not None:
                outside += ", so it gives its most severe class"
            found.append(Alert("model:outside", "warning", outside, channels))
            if result.margin_label in self.alarm:
                reason = f"the model already grades the air as class {result.margin_label} at its margin for "
                found.append(
                    Alert("model:alarm", "alarm", reason + ", ".join(channels), channels, self.latch)
                )
        return {alert.key: alert for alert in found}

    def _suspects(self, values: list[float]) -> str:
        """The channels nearest the dangerous ends of their training ranges."""
        shares = {}
        for wanted, value in zip(self.model.card.inputs, values, strict=True):
            share = (value - wanted.low) / (wanted.high - wanted.low)
            share = {"high": share, "low": 1 - share, None: abs(share - 0.5)}[wanted.danger]
            shares.update(dict.fromkeys(self._sources[wanted.name], share))
        return ", ".join(sorted(shares, key=shares.__getitem__, reverse=True)[:3])
