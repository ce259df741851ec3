"""The classifier and the forecast, each bound to the channels that feed it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from edge.model.base import Model
from edge.model.card import Floats, Horizon
from edge.model.novelty import Novelty
from edge.model.trends import Value
from edge.monitor.plan.channel import Channel
from edge.units import Conversion

SUSPECTS = 3  # channels that a model's alert names


@dataclass
class Feed:
    """Where one input of a model comes from: a constant, or the worst of some channels."""

    sources: dict[str, Conversion] = field(default_factory=dict)  # to the model's unit, by channel
    lowest_is_worst: bool = False
    constant: float | None = None  # then it has no sources

    def __post_init__(self) -> None:
        self._terms = [(name, to.scale, to.offset) for name, to in self.sources.items()]

    def value(self, good: Mapping[str, float]) -> float | None:
        """Return the input in the model's unit, or None if none of its channels is good."""
        worst = self.constant
        for name, scale, offset in self._terms:
            if name in good:
                value = good[name] * scale + offset
                if worst is None or (value < worst if self.lowest_is_worst else value > worst):
                    worst = value
        return worst

    def column(self, good: Mapping[str, Floats], rows: int) -> Floats:
        """Return `value` for many rows, with NaN in place of None."""
        if self.constant is not None:
            return np.full(rows, self.constant)
        columns = [good[name] * to.scale + to.offset for name, to in self.sources.items() if name in good]
        if not columns:
            return np.full(rows, np.nan)
        return reduce(np.fmin if self.lowest_is_worst else np.fmax, columns)


def feed_values(feeds: Iterable[Feed], good: Mapping[str, float]) -> list[float] | None:
    """Return the value of each feed, or None if any has none."""
    values = []
    for feed in feeds:
        value = feed.value(good)
        if value is None:
            return None
        values.append(value)
    return values


def feed_rows(feeds: Iterable[Feed], good: Mapping[str, Floats], rows: int) -> Floats:
    """Return the matrix [rows, feeds], with NaN where a feed has no value."""
    return np.array([feed.column(good, rows) for feed in feeds]).T


class Grader:
    """A classifier with its feeds, and the labels that raise a warning or an alarm."""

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
        self.model = model
        self.feeds = feeds
        self.warning = warning
        self.alarm = alarm
        self.hold_s = hold_s
        self.latch = latch
        # The gateway's channels behind each input of the model, and behind all of them.
        self.sources = {name: tuple(feed.sources) for name, feed in zip(model.channels, feeds, strict=True)}
        self.channels = {name for feed in feeds for name in feed.sources}
        self._possible_suspects = _first_channels(feeds, SUSPECTS)

    @cached_property
    def novelty(self) -> Novelty:
        """Finds air that the model has not seen. It is slow to make, and only the live model needs it."""
        return Novelty(self.model)

    def label_for(self, good: Mapping[str, float]) -> str | None:
        """Return the class of these values, or None if there is none."""
        values = feed_values(self.feeds, good)
        return None if values is None else self.model.classify(values).label

    def suspects(self, values: list[float]) -> list[str]:
        """Return the three channels that are nearest the dangerous ends of their training ranges."""
        shares = []
        for model_input, value in zip(self.model.card.inputs, values, strict=True):
            share = (value - model_input.low) / (model_input.high - model_input.low)
            if model_input.danger == "low":
                share = 1 - share
            elif model_input.danger is None:
                share = abs(share - 0.5)
            shares.append(share)
        by_channel = {name: shares[index] for name, index in self._possible_suspects.items()}
        return sorted(by_channel, key=by_channel.__getitem__, reverse=True)[:SUSPECTS]


def _first_channels(feeds: list[Feed], count: int) -> dict[str, int]:
    """Return the first few channels of each feed, with its index. A channel of several feeds counts for the last."""
    indices = {name: index for index, feed in enumerate(feeds) for name in feed.sources}
    taken = [0] * len(feeds)
    first = {}
    for name, index in indices.items():
        taken[index] += 1
        if taken[index] <= count:
            first[name] = index
    return first


class Forecaster(NamedTuple):
    """A forecast's model, with its feeds and the channel that it forecasts."""

    model: Model
    feeds: list[Feed]  # they follow the model's channels, and the first is `target`
    target: Channel
    grader: Grader | None  # grades the expected air

    @property
    def horizon(self) -> Horizon:
        assert self.model.card.forecast
        return self.model.card.forecast

    def in_target_unit(self, value: Value) -> Value:
        """Convert a value from the model's unit to that of the channel that it forecasts."""
        to_model = self.feeds[0].sources[self.target.name]
        return (value - to_model.offset) / to_model.scale
