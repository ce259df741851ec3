"""Chooses the rows of a log to label: its peaks and its rare air first, and then typical rows."""

from collections.abc import Sequence

import numpy as np

from edge.config.naming import is_concentration
from edge.model import choosing
from edge.model.base import Model
from edge.model.card import OUTSIDE, Floats, Input, Ints
from edge.model.numpy_model import NumpyModel
from edge.model.proof import SIGNS
from edge.quantities import QUANTITIES, Side, quantity_in
from trainer.relabelling.ranges import FAR

RARE = 2.0  # from a channel's median, in widths of its middle 80 %
LEAST_WIDTH = 0.01  # of its range
SAMPLE = 20_000  # rows that a model grades
RARE_SAMPLE = 2000
CLUSTERED = 4000
DOUBT_WEIGHT = 2.0  # what a row on a boundary weighs more than one that is far from any

Picks = dict[int, str]  # why each row was chosen


def pick_without_model(rows: Floats, inputs: Sequence[Input], count: int) -> Picks:
    """Choose rows for a first model. Up to half are peaks and rare air, however little of that the log has."""
    sides = dangerous_sides(inputs)
    deviations = _deviations(rows)
    rarity = _towards_danger(deviations, sides)
    points = rows / np.where(np.ptp(rows, axis=0) > 0, np.ptp(rows, axis=0), 1)
    unusual = (count + 1) // 2
    picks = _peaks(rarity, (sides != 0) | (rarity.max(axis=0) > RARE), inputs, unusual)
    rare = _sample(np.flatnonzero(rarity.max(axis=1) > RARE), RARE_SAMPLE)
    picks |= _unlike(points, rare, rarity[rare].max(axis=1), picks, unusual - len(picks), "rare")
    sample = _sample(np.arange(len(rows)), CLUSTERED)
    picks = _typical(np.arcsinh(deviations[sample]), sample, np.ones(len(sample)), count - len(picks)) | picks
    return _filled(points, np.union1d(sample, rare), picks, count)


def pick_with_model(rows: Floats, model: Model, count: int) -> Picks:
    """Choose rows that will correct a model. Most stand for a cluster of the air as the model sees it."""
    inputs = model.card.inputs
    sides = dangerous_sides(inputs)
    rarity = _towards_danger(_deviations(rows), sides)
    points = rows / [each.high - each.low for each in inputs]
    picks = _peaks(rarity, (sides != 0) & (rarity.max(axis=0) > RARE), inputs, count // 4)
    outside = _sample(np.flatnonzero(model.envelope.is_outside(rows)), RARE_SAMPLE)
    picks |= _unlike(
        points, outside, choosing.spans_outside(model, rows[outside]), picks, count // 10, "outside"
    )

    rare = _sample(np.flatnonzero(rarity.max(axis=1) > RARE), RARE_SAMPLE)
    pool = np.union1d(_sample(np.arange(len(rows)), SAMPLE), rare)
    sample, weights = _by_class(pool, model.classify_rows(rows[pool])[0])
    classes, statuses = model.classify_rows(rows[sample])
    margins = choosing.boundary_margins(model, rows[sample], classes)
    weights *= 1 + DOUBT_WEIGHT * np.clip(1 - 2 * margins, 0, 1)
    typical = _typical(_features(model, rows[sample]), sample, weights, count - len(picks))
    for row in typical:
        at = np.searchsorted(sample, row)
        if statuses[at] == OUTSIDE:
            typical[row] = "outside"
        elif margins[at] < choosing.NEAR_BOUNDARY:
            typical[row] = "uncertain: near a boundary"
    return _filled(points, sample, typical | picks, count)


def dangerous_sides(inputs: Sequence[Input]) -> Floats:
    """Return 1 where high is dangerous, -1 where low is, and otherwise 0. A name may show it, as 'CH4 face' does."""
    return np.array([SIGNS[each.danger or _usual_side(each)] for each in inputs])


def _usual_side(channel: Input) -> Side | None:
    if quantity := QUANTITIES.get(quantity_in(channel.name) or ""):
        return quantity.danger
    return "high" if is_concentration(channel.unit) else None


def _deviations(rows: Floats) -> Floats:
    """Return each value's distance from its channel's median, in widths of that channel's middle 80 %."""
    low, middle, high = np.quantile(rows[_sample(np.arange(len(rows)), SAMPLE)], [0.1, 0.5, 0.9], axis=0)
    widths = np.where(high > low, high - low, LEAST_WIDTH * np.ptp(rows, axis=0))
    return (rows - middle) / np.where(widths > 0, widths, 1)


def _towards_danger(deviations: Floats, sides: Floats) -> Floats:
    return np.where(sides == 0, np.abs(deviations), deviations * sides)


def _sample(rows: Ints, most: int) -> Ints:
    """Return at most so many of the rows, in order. Even steps could keep time with the shifts of a mine."""
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def _peaks(rarity: Floats, is_wanted: np.ndarray, inputs: Sequence[Input], most: int) -> Picks:
    """Return the worst row of each wanted channel. Those with a dangerous side come first, and then the rarest."""
    heights = rarity.max(axis=0)
    picks: Picks = {}
    for index in np.lexsort((-heights, dangerous_sides(inputs) == 0)):
        if is_wanted[index] and heights[index] > 0 and len(picks) < most:
            picks.setdefault(int(rarity[:, index].argmax()), f"peak of {inputs[index].name}")
    return picks


def _unlike(points: Floats, among: Ints, priorities: Floats, taken: Picks, most: int, why: str) -> Picks:
    chosen = choosing.most_unlike(points[among], priorities, points[list(taken)], most)
    return dict.fromkeys(among[chosen].tolist(), why)


def _typical(features: Floats, rows: Ints, weights: Floats, most: int) -> Picks:
    if not most:
        return {}
    chosen = choosing.most_typical(features, weights, most)
    return dict.fromkeys(rows[chosen].tolist(), "typical")


def _by_class(rows: Ints, classes: Ints) -> tuple[Ints, Floats]:
    """Return a sample with every class in it, and weights by which a class counts as the root of its size."""
    found, sizes = np.unique(classes, return_counts=True)
    parts = [_sample(rows[classes == each], CLUSTERED // len(found)) for each in found]
    taken = np.array([len(part) for part in parts])
    sample, weights = np.concatenate(parts), np.repeat(np.sqrt(sizes) / taken, taken)
    order = np.argsort(sample)
    return sample[order], weights[order]


def _features(model: Model, rows: Floats) -> Floats:
    """Return rows as the model's kernel sees them. They may lie past its margins, since drift takes them there."""
    low, high = np.array([(each.low, each.high) for each in model.card.inputs]).T
    rows = rows.clip(low - FAR * (high - low), high + FAR * (high - low))
    if isinstance(model, NumpyModel):
        return model.machine.shaping(model.scaling(rows))
    return rows / (high - low)  # an ONNX graph does not show its features


def _filled(points: Floats, among: Ints, picks: Picks, count: int) -> Picks:
    """Return the picks in order, with more if a row was chosen twice. An exact copy is never added."""
    chosen = choosing.most_unlike(
        points[among], np.zeros(len(among)), points[list(picks)], count - len(picks), near_copy=0
    )
    return dict(sorted((dict.fromkeys(among[chosen].tolist(), "varied") | picks).items()))
