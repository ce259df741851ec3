"""A forecast's model, bound to the channels that feed it."""

from typing import NamedTuple

from edge.model.base import Model
from edge.model.card import Horizon
from edge.monitor.channel import Channel
from edge.monitor.grader import Feed, Grader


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
