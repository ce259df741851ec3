"""Choosing the air that a first config simulates: it breaks no limit, and the model grades it as harmless."""

import numpy as np

from edge.config.gateway import Config
from edge.model.card import OK, Floats
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.deriver import Deriver
from edge.monitor.plan.models import Grader, feed_rows
from edge.units import to_digits
from trainer.first_config.channels import Sensor

TRIES = 2000
CLEAR_SHARE = 0.02  # of the calm range, kept free at each end


def quiet_air(config: Config, grader: Grader | None, sensors: list[Sensor]) -> tuple[dict[str, float], bool]:
    """Return a value for each sensor, and whether a gateway is `ok` in that air.

    It tries fresh air, then the model's test vectors, and then air that is further and further from fresh.
    """
    random = np.random.default_rng(0)
    tries = {}
    for sensor in sensors:
        channel = config.channels[sensor.name]
        low, high = _calm_range(channel)
        usual = np.clip(_usual_value(sensor, channel), low, high)
        if seen := _model_values(channel, grader):
            tested, (least, most) = seen
            start = np.clip(usual, least, most)
            others = random.uniform(least, most, TRIES)
        else:  # it may still feed a formula, which can need a small change or a large one
            start = usual
            tested = np.full(len(grader.model.card.tests) if grader else 0, usual)
            others = usual + (random.uniform(low, high, TRIES) - usual) * 10 ** random.uniform(-3, 0, TRIES)
        drawn = start + (others - start) * np.linspace(0, 1, TRIES)
        values = np.concatenate([[usual, start], tested, drawn])
        # A simulated sensor sends no more digits than these.
        tries[sensor.name] = to_digits(values.clip(low, high), 4).round(6)
    troubles = _troubles(config, grader, tries)
    best = int(np.argmin(troubles))
    return {name: float(values[best]) for name, values in tries.items()}, not troubles[best]


def _calm_range(channel: Channel) -> tuple[float, float]:
    low, high = channel.calm_range()
    low = max(low, channel.low)
    clear = CLEAR_SHARE * (high - low)
    return low + clear * any(limit.side == "low" for limit in channel.limits), high - clear


def _usual_value(sensor: Sensor, channel: Channel) -> float:
    """Return fresh air's value, or else the one that the log has most, or else the middle of what is known."""
    survey = sensor.survey
    if sensor.known or sensor.is_gas:
        return channel.normal
    if survey and survey.total_s:
        return max(survey.total_s, key=survey.total_s.__getitem__)
    if survey and survey.has_numbers:
        return (survey.low + survey.high) / 2
    return (channel.low + channel.high) / 4


def _model_values(channel: Channel, grader: Grader | None) -> tuple[Floats, Floats] | None:
    """Return a channel's value in each of the model's test vectors, and its training range."""
    if not grader:
        return None
    card = grader.model.card
    for index, feed in enumerate(grader.feeds):
        if convert := feed.sources.get(channel.name):
            tested = np.nan_to_num(np.array([test.values[index] for test in card.tests], float))
            trained = np.array([card.inputs[index].low, card.inputs[index].high])
            return (tested - convert.offset) / convert.scale, (trained - convert.offset) / convert.scale
    return None


def _troubles(config: Config, grader: Grader | None, tries: dict[str, Floats]) -> Floats:
    """Return for each try how far it is from `ok`: 1 for each warning, and 2 for each alarm."""
    count = len(next(iter(tries.values())))
    troubles = np.zeros(count)
    values = dict(tries)
    for name, channel in config.channels.items():
        if channel.derivation:
            is_rate = channel.derivation.formula == "rate"  # of steady air
            deriver = Deriver(channel.derivation)
            values[name] = np.zeros(count) if is_rate else deriver.look_ahead(np.zeros(count), tries)
            low, high = channel.calm_range()
            troubles += 2 * ((values[name] <= low) | (values[name] >= high))
    if grader:
        classes, statuses = grader.model.classify_rows(feed_rows(grader.feeds, values, count))
        raised = [2 * (label in grader.alarm) + (label in grader.warning) for label in grader.model.labels]
        # Air that the model has seen shows more than air that it has not, even if it is an alarm.
        troubles += np.where(statuses == OK, np.take(raised, classes), 3)
    return troubles
