"""Charts of the hazard sweep."""

from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from edge.model.card import NO_CLASS, OUTSIDE, Floats, Input
from edge.model.numpy_model import NumpyModel
from edge.quantities import known_quantity
from trainer.evaluation.study import Study
from trainer.fitting import hazard
from trainer.report.axes import linear_axis, named_axis
from trainer.report.chart import Box, Chart, Line, Marker
from trainer.report.statutes import Rule, Rules, low_levels
from trainer.words import short

MOST_CHARTS = 12


class Crossing(NamedTuple):
    marker: Marker
    rules: list[Rule]  # that share one value
    answer: str  # the model's, there
    too_mild: bool  # a low level, at an alarm limit


class ChannelSweep(NamedTuple):
    channel: Input
    start: float
    chart: Chart
    crossings: list[Crossing]
    stays_inside: bool  # even a reading of zero is not `outside`


class Sweeps(NamedTuple):
    shown: list[ChannelSweep]
    not_shown: int


def hazard_sweeps(study: Study, rules: Rules) -> Sweeps:
    model, inputs = study.model, study.model.card.inputs
    if not model.card.ordered:
        return Sweeps([], 0)

    def dullness(index: int) -> tuple[bool, ...]:
        channel = inputs[index]
        return channel.name not in rules.by_channel, not channel.at_least, not channel.danger

    start = hazard.safe_row(study.data.rows_for(model.card), study.data.classes, model.card)
    numeric = [
        index for index, channel in enumerate(inputs) if not (channel.categories or channel.derivation)
    ]
    chosen = sorted(sorted(numeric, key=dullness)[:MOST_CHARTS])
    shown = [_swept(model, start, index, rules.by_channel.get(inputs[index].name, [])) for index in chosen]
    return Sweeps(shown, len(numeric) - len(shown))


def _swept(model: NumpyModel, start: Floats, index: int, rules: list[Rule]) -> ChannelSweep:
    channel = model.card.inputs[index]
    floor = model.envelope.floor[index]
    ceiling = model.envelope.ceiling[index]
    falls = channel.danger == "low"
    rules = [rule for rule in rules if (rule.limit.side == "low") == falls]
    marked = np.array([floor if falls else ceiling, *(rule.limit.value for rule in rules)])
    end = 2 * (marked.min() if falls else marked.max()) - start[index]
    swept = hazard.sweep(model, start, index, end)
    least = 0 if _never_negative(channel) else -np.inf
    real = swept.values >= least

    extent = np.r_[channel.low, channel.high, marked, end].clip(least)
    x = linear_axis(short(channel.unit), extent.min(), extent.max())
    y = (
        named_axis("Level", ["no class", *model.labels], first=NO_CLASS)
        if np.any(swept.classes == NO_CLASS)
        else named_axis("Level", model.labels)
    )
    boxes = [
        Box((channel.low, channel.high), (y.low, y.high), "trained"),
        Box((x.low, floor) if falls else (ceiling, x.high), (y.low, y.high), "outside"),
    ]
    crossings = _crossings(model, start, index, rules)
    line = Line("", swept.values[real], swept.classes[real].astype(float))
    markers = [c.marker for c in crossings]
    chart = Chart(short(channel.name), x, y, [line], boxes, markers=markers, height=160)
    return ChannelSweep(channel, start[index], chart, crossings, not np.any(swept.statuses[real] == OUTSIDE))


def _never_negative(channel: Input) -> bool:
    quantity = known_quantity(channel.name)
    return quantity is not None and quantity.unit != "°C" and channel.low >= 0


def _crossings(model: NumpyModel, start: Floats, index: int, rules: list[Rule]) -> list[Crossing]:
    crossings, row = [], start.copy()
    for letter, value in zip(ascii_uppercase, sorted({rule.limit.value for rule in rules}), strict=False):
        here = [rule for rule in rules if rule.limit.value == value]
        style = "alarm" if any(rule.limit.level == "alarm" for rule in here) else "warning"
        row[index] = value
        result = model.classify(row)
        answer = "no class" if result.label is None else f"level {short(result.label)}"
        answer += ", outside" * (result.status == "outside")
        too_mild = style == "alarm" and result.label in model.labels[: low_levels(model.labels)]
        crossings.append(Crossing(Marker(value, letter, style), here, answer, too_mild))
    return crossings
