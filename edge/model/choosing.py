"""Choosing the few rows that are worth a label. `edge-train pick` and the console's `export moments` share it."""

import numpy as np

from edge.model.base import Model
from edge.model.card import Floats, Ints
from edge.model.machine import squared_distances
from edge.model.numpy_model import NumpyModel
from edge.model.rules import pair_sides

NEAR_BOUNDARY = 0.1  # of the distance between two classes' scores
NEAR_COPY = 0.05  # of the span, on every channel
STARTS = 8  # of k-means, whose result depends on luck
ROUNDS = 25
TRIES = 4  # for each first centre


def boundary_margins(model: Model, rows: Floats, classes: Ints) -> Floats:
    """Return how far each row is from another class, where neighbouring classes lie 1 apart."""
    if not isinstance(model, NumpyModel):
        return np.ones(len(rows))  # an ONNX graph gives no scores
    rule = model.machine.rule
    scores = model.scores(rows)
    if rule.name in ("votes", "dag"):  # a close call between two losers does not matter
        has_winner = pair_sides(scores.shape[1]).T[classes] != 0
        return np.where(has_winner, np.abs(scores), np.inf).min(axis=1) / 2
    steps = np.diff(rule.cuts) if scores.shape[1] == 1 else np.empty(0)
    return rule.margins(scores) / (float(steps.mean()) if steps.size else 2)


def spans_outside(model: Model, rows: Floats) -> Floats:
    """Return how far each row is past the model's margins on its furthest channel, in training spans."""
    spans = np.array([each.high - each.low for each in model.card.inputs])
    return (np.abs(rows - model.envelope.hold(rows)) / spans).max(axis=1)


def most_unlike(
    points: Floats, priorities: Floats, taken: Floats, most: int, near_copy: float = NEAR_COPY
) -> list[int]:
    """Choose the point of highest priority, and then each time the one furthest from all so far.

    Points are in spans. A near copy of a point that is chosen or `taken` is never chosen.
    """
    distances = np.full(len(points), np.inf)
    for point in taken:
        distances = np.minimum(distances, np.abs(points - point).max(axis=1))
    chosen: list[int] = []
    while len(chosen) < most:
        is_new = distances > near_copy
        if not is_new.any():
            break
        best = int(np.argmax(distances if chosen else np.where(is_new, priorities, -np.inf)))
        chosen.append(best)
        distances = np.minimum(distances, np.abs(points - points[best]).max(axis=1))
    return chosen


def most_typical(points: Floats, weights: Floats, most: int) -> list[int]:
    """Divide the points into clusters by weighted k-means, and choose the point nearest each centre.

    The choice is always the same for the same points. It has fewer than `most` if they are not that varied.
    """
    points = points - points.mean(axis=0)  # a large offset would cost the distances their digits
    random = np.random.default_rng(0)
    results = (
        _k_means(points, weights, _first_centres(points, weights, most, random)) for _ in range(STARTS)
    )
    _, centres = min(results, key=lambda result: result[0])
    return list(dict.fromkeys(squared_distances(centres, points).argmin(axis=1).tolist()))


def _first_centres(points: Floats, weights: Floats, most: int, random: np.random.Generator) -> Floats:
    """Return centres that lie well apart, by greedy k-means++."""
    chosen = [random.choice(len(points), p=weights / weights.sum())]
    distances = squared_distances(points[chosen], points)[0]
    while len(chosen) < most and distances.max() > 1e-12:
        odds = weights * distances
        tried = random.choice(len(points), TRIES, p=odds / odds.sum())
        outcomes = np.minimum(distances, squared_distances(points[tried], points))
        best = np.argmin(outcomes @ weights)
        chosen.append(tried[best])
        distances = outcomes[best]
    return points[chosen]


def _k_means(points: Floats, weights: Floats, centres: Floats) -> tuple[float, Floats]:
    """Move each centre to the mean of its points, again and again. Return the squared error, and the centres."""
    for _ in range(ROUNDS):
        distances = squared_distances(centres, points)
        members = (distances.argmin(axis=0) == np.arange(len(centres))[:, None]) * weights
        totals = members.sum(axis=1, keepdims=True)
        moved = np.divide(members @ points, totals, out=centres.copy(), where=totals > 0)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return float(distances.min(axis=0) @ weights), centres
