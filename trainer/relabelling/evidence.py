"""Keeps an update from lowering an ordered model's level, unless a labelled row shows that it should.

- Air that is no worse than a labelled row on any channel, or nearly so, may fall to that row's label.
- Other air may fall only as far as the row itself fell, and never below the level that the old model gives to
  its worse channels alone. So rows from a drifted methane sensor are no evidence about carbon monoxide.

Simulated air from all over the model's range holds a correction to this, and then checks it.
"""

from collections.abc import Iterator

import numpy as np

from edge.model.card import NO_CLASS, Card, Floats, Input, Ints
from edge.model.machine import Machine
from edge.model.numpy_model import NumpyModel
from edge.model.proof import SIGNS
from edge.model.rules import pair_sides
from trainer.dataset import Dataset
from trainer.evaluation.danger import low_levels
from trainer.fitting.hazard import sweep
from trainer.relabelling.bands import Bands, is_one_level_score

NEARLY = 0.15  # of the span
CLEARANCE = 0.1  # how far above a boundary a held score stays, if it was that far before
PROBE_CELLS = 60_000
LEAST_PROBES = 2000
MOST_EVIDENCE_ROWS = 200  # of the labelled rows; those that the model graded furthest too high come first
HELD_WEIGHT = 100.0


def probes(model: NumpyModel, rows: Floats, seed: int) -> Floats:
    """Return simulated air within the model's margins.

    A third lies anywhere. The rest is a labelled row or clean air, with a few of its channels moved.
    """
    random = np.random.default_rng(seed)
    envelope = model.envelope
    count = max(LEAST_PROBES, PROBE_CELLS // max(6, rows.shape[1]))
    anywhere = random.uniform(envelope.floor, envelope.ceiling, (count, rows.shape[1]))
    for index, codes in envelope.codes.items():
        anywhere[:, index] = random.choice(codes, count)
    starts = envelope.hold(rows)[random.integers(len(rows), size=count)]
    kinds = random.integers(3, size=(count, 1))
    starts = np.where(
        kinds == 0, starts + random.random((count, 1)) * (cleaned(model, starts) - starts), starts
    )
    is_moved = (kinds == 1) | (random.random(starts.shape) < 1.5 / rows.shape[1])
    return np.where(is_moved, anywhere, starts)


def worse_by(card: Card, rows: Floats, other: Floats) -> Floats:
    """Return how much worse each row is than another on each channel, in spans.

    On a channel with no dangerous side, any difference counts.
    """
    signs = np.array([SIGNS[each.danger] for each in card.inputs])
    gaps = (rows - other) / [_span(each) for each in card.inputs]
    return np.where(signs == 0, np.abs(gaps), gaps * signs)


def _span(channel: Input) -> float:
    """Return the size of a channel's range. An ignored channel never differs, and another category always does."""
    if channel.ignored:
        return np.inf
    return 1e-9 if channel.categories else channel.high - channel.low


def least_levels(parent: NumpyModel, air: Floats, data: Dataset) -> Ints:
    """Return the level below which each row of air may not fall: the parent's, unless there is evidence."""
    before, _ = parent.classify_rows(air)
    levels = before.copy()
    falls = _held_levels(parent, data.rows) - data.classes
    for index in np.argsort(-falls, kind="stable")[:MOST_EVIDENCE_ROWS]:
        label = data.classes[index]
        at = np.flatnonzero(levels > label)
        is_worse = worse_by(parent.card, air[at], data.rows[index]) > NEARLY
        levels[at[~is_worse.any(axis=1)]] = label
        may_fall = levels[at] > np.maximum(label, before[at] - falls[index])
        at, is_worse = at[may_fall], is_worse[may_fall]
        alone = _held_levels(parent, np.where(is_worse, air[at], cleaned(parent, air[at])))
        levels[at] = np.minimum(levels[at], np.maximum(np.maximum(label, alone), before[at] - falls[index]))
    return levels


def _held_levels(model: NumpyModel, rows: Floats) -> Ints:
    """Return the model's levels. A row with none, which is outside on an unknown side, is held at the margin."""
    levels, _ = model.classify_rows(rows)
    unknown = levels == NO_CLASS
    levels[unknown], _ = model.classify_rows(model.envelope.hold(rows[unknown]))
    return levels


def cleaned(model: NumpyModel, rows: Floats) -> Floats:
    """Return the rows with each channel that has a dangerous side at the harmless end of its range."""
    low, high = np.array([(each.low, each.high) for each in model.card.inputs]).T
    return np.where(model.envelope.danger_high, low, np.where(model.envelope.danger_low, high, rows))


def holding_bands(parent: NumpyModel, air: Floats, features: Floats, data: Dataset) -> Bands:
    """Return the bands that keep each row of air from falling further than the evidence allows."""
    machine = parent.machine
    before = parent.scores(air)
    # What a floor or the margin added to the level stays with the floors.
    levels = np.minimum(least_levels(parent, air, data), machine.rule(before))
    rises, boundaries = _boundaries(machine, levels.clip(0))
    bounds = rises * np.minimum(rises * before, rises * boundaries + CLEARANCE)
    if machine.rule.name == "highest":  # which has no fixed boundary
        bounds = before
    low, high = np.where(rises > 0, bounds, -np.inf), np.where(rises < 0, bounds, np.inf)
    return Bands(features, low, high, np.full(len(air), HELD_WEIGHT))


def _boundaries(machine: Machine, levels: Ints) -> tuple[Floats, Floats]:
    """Return for each row and score the side of a boundary that keeps the row at its level, and that boundary."""
    levels = levels[:, None]
    scores = np.arange(len(machine.bias))
    if is_one_level_score(machine):
        return (levels > 0).astype(float), np.array(machine.rule.cuts)[levels - 1]
    if machine.rule.name == "cuts":
        rises = levels > scores
    elif machine.rule.name == "highest":
        rises = np.where(levels > 0, (levels == scores).astype(float) - (levels > scores), 0)
    else:
        rises = pair_sides(len(scores)).T[levels[:, 0]] > 0
    return rises.astype(float), np.zeros(rises.shape)


def unproven_safe(parent: NumpyModel, model: NumpyModel, data: Dataset) -> tuple[Floats, int]:
    """Return fresh simulated air that went from dangerous to safe with no evidence, and how much was at stake."""
    air = probes(model, data.rows, seed=1)
    middle = low_levels(parent.labels)
    air = air[least_levels(parent, air, data) >= middle]
    levels, _ = model.classify_rows(air)
    return air[(levels != NO_CLASS) & (levels < middle)], len(air)


def later_danger(parent: NumpyModel, model: NumpyModel) -> Iterator[tuple[Input, float, float]]:
    """Yield each channel that now makes clean air dangerous clearly later, with the old value and the new."""
    inputs = parent.card.inputs
    tested = parent.card.known_rows()
    clean = cleaned(parent, np.array(tested[0] if len(tested) else [each.low for each in inputs], float))
    for index, channel in enumerate(inputs):
        if channel.danger and not channel.ignored:
            was, now = (_first_danger(each, clean, index) for each in (parent, model))
            if SIGNS[channel.danger] * (now - was) > NEARLY * (channel.high - channel.low):
                yield channel, was, now


def _first_danger(model: NumpyModel, clean: Floats, index: int) -> float:
    """Return the value at which one channel first gives a dangerous level. Past its margin it always does."""
    swept = sweep(model, clean, index)
    is_dangerous = swept.classes >= low_levels(model.labels)
    return float(f"{swept.values[is_dangerous.argmax() if is_dangerous.any() else -1]:.3g}")
