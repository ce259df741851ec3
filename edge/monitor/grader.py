"""A model, bound to the channels that feed it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from edge.model.base import Model
from edge.units import Conversion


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
        self.sources = {name: tuple(feed.sources) for name, feed in zip(model.channels, feeds, strict=True)}
        self.channels = {name for feed in feeds for name in feed.sources}

    def label_for(self, good: Mapping[str, float]) -> str | None:
        values = [feed.value(good) for feed in self.feeds]
        return None if None in values else self.model.classify(values).label

    def suspects(self, values: list[float]) -> list[str]:
        """The channels nearest the dangerous ends of their training ranges."""
        shares = {}
        for wanted, value in zip(self.model.card.inputs, values, strict=True):
            share = (value - wanted.low) / (wanted.high - wanted.low)
            share = {"high": share, "low": 1 - share, None: abs(share - 0.5)}[wanted.danger]
            shares.update(dict.fromkeys(self.sources[wanted.name], share))
        return sorted(shares, key=shares.__getitem__, reverse=True)[:3]
