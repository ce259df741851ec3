"""Charts of the hazard sweep: the model's level as one channel at a time moves towards danger."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from edge.model.card import NO_CLASS, OUTSIDE, Floats, Input, Ints
from edge.model.numpy_model import NumpyModel
from edge.quantities import known_quantity
from trainer.evaluation.danger import low_levels
from trainer.evaluation.study import Study
from trainer.fitting import hazard
from trainer.report.chart import Axis, Box, Chart, Line, VerticalLine
from trainer.report.statutes import Rule, Rules
from trainer.words import short, shown_scale, shown_unit

MOST_CHARTS = 12


class Crossing(NamedTuple):
    """A value at which a sweep meets statutory limits."""

    line: VerticalLine
    rules: list[Rule]
    answer: str  # the model's, there
    too_mild: bool  # a low level, at an alarm limit


class ChannelSweep(NamedTuple):
    """The hazard sweep of one channel, from the value that the safe row has."""

    channel: Input
    start: float
    chart: Chart
    crossings: list[Crossing]
    stays_inside: bool  # even a reading of zero is not `outside`


class Sweeps(NamedTuple):
    """The sweeps that a report shows, and how many it leaves out."""

    shown: list[ChannelSweep]
    not_shown: int


def hazard_sweeps(study: Study, rules: Rules) -> Sweeps:
    """Sweep the channels of an ordered model. If there are too many, take those that matter most."""
    model = study.model
    inputs = model.card.inputs
    if not model.card.ordered:
        return Sweeps([], 0)

    def importance(index: int) -> tuple[bool, ...]:
        channel = inputs[index]
        return channel.name in rules.by_channel, bool(channel.at_least), bool(channel.danger)

    start = hazard.safe_row(study.data.rows_for(model.card), study.data.classes, model.card)
    numeric = [
        index for index, channel in enumerate(inputs) if not (channel.categories or channel.derivation)
    ]
    chosen = sorted(numeric, key=importance, reverse=True)[:MOST_CHARTS]
    shown = [
        _sweep(model, start, index, rules.by_channel.get(inputs[index].name, [])) for index in sorted(chosen)
    ]
    return Sweeps(shown, len(numeric) - len(shown))


def _sweep(model: NumpyModel, start: Floats, index: int, rules: list[Rule]) -> ChannelSweep:
    channel = model.card.inputs[index]
    falls = channel.danger == "low"
    margin = model.envelope.floor[index] if falls else model.envelope.ceiling[index]
    rules = [rule for rule in rules if (rule.limit.side == "low") == falls]
    marked = np.array([margin, *(rule.limit.value for rule in rules)])
    furthest = marked.min() if falls else marked.max()
    end = 2 * furthest - start[index]
    swept = hazard.sweep(model, start, index, end)
    least = 0 if _never_negative(channel) else -np.inf
    possible = swept.values >= least
    crossings = _crossings(model, start, index, rules)

    scale = shown_scale(channel)
    extent = scale * np.r_[channel.low, channel.high, marked, end].clip(least)
    x = Axis(shown_unit(channel), extent.min(), extent.max())
    y = _level_axis(model.labels, swept.classes)
    outside = (x.low, max(scale * margin, x.low)) if falls else (scale * margin, x.high)
    chart = Chart(
        short(channel.name),
        x,
        y,
        lines=[Line("", scale * swept.values[possible], swept.classes[possible].astype(float))],
        boxes=[
            Box((scale * channel.low, scale * channel.high), (y.low, y.high), "trained"),
            Box(outside, (y.low, y.high), "outside"),
        ],
        verticals=[crossing.line for crossing in crossings],
        height=160,
    )
    stays_inside = not np.any(swept.statuses[possible] == OUTSIDE)
    return ChannelSweep(channel, start[index], chart, crossings, stays_inside)


def _never_negative(channel: Input) -> bool:
    quantity = known_quantity(channel.name)
    return quantity is not None and quantity.unit != "°C" and channel.low >= 0


def _level_axis(labels: Sequence[str], classes: Ints) -> Axis:
    names = dict(enumerate(labels))
    if np.any(classes == NO_CLASS):
        names[NO_CLASS] = "no class"
    margin = max(0.4, len(names) / 20)
    return Axis("Level", min(names) - margin, max(names) + margin, names=names)


def _crossings(model: NumpyModel, start: Floats, index: int, rules: list[Rule]) -> list[Crossing]:
    crossings = []
    row = start.copy()
    scale = shown_scale(model.card.inputs[index])
    values = sorted({rule.limit.value for rule in rules})
    for letter, value in zip(ascii_uppercase, values, strict=False):
        here = [rule for rule in rules if rule.limit.value == value]
        alarms = any(rule.limit.raises == "alarm" for rule in here)
        row[index] = value
        result = model.classify(row)
        answer = "no class" if result.label is None else f"level {short(result.label)}"
        if result.status == "outside":
            answer += ", outside"
        too_mild = alarms and result.label in model.labels[: low_levels(model.labels)]
        line = VerticalLine(scale * value, letter, "alarm" if alarms else "warning")
        crossings.append(Crossing(line, here, answer, too_mild))
    return crossings
