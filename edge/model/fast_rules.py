"""The rules again, for one row in plain Python. Each gives None where a score is too close to call."""

import math
from bisect import bisect
from collections.abc import Callable

from edge.model.base import Result
from edge.model.machine import Machine
from edge.model.rules import pair_numbers

# From kernel sums and their common factor. A score is sum * factor + bias.
Pick = Callable[[list[float], float], Result | None]


def make_picker(machine: Machine, results: list[Result], slack: float) -> Pick:
    """Return the machine's rule as a function. `slack` is the largest error that a score may have."""
    rule = machine.rule
    bias = machine.bias.tolist()
    if rule.name == "highest":
        return _highest(bias, results, slack)
    if rule.name != "cuts":
        return _wins_every_pair(bias, results, slack)
    if len(bias) > 1:
        cuts = [cut - offset for cut, offset in zip(rule.cuts, bias, strict=True)]
        return _cuts_exceeded(cuts, results, slack)
    return _between_cuts([cut - bias[0] for cut in rule.cuts], results, slack)


def _between_cuts(cuts: list[float], results: list[Result], slack: float) -> Pick:
    """Return the rule `cuts` for one score. Around each cut is a band that has no answer."""
    edges = [cut + side for cut in cuts for side in (-slack, slack)]
    if edges != sorted(edges):  # the bands overlap
        return lambda sums, factor: None
    between = [entry for result in results for entry in (result, None)]
    return lambda sums, factor: between[bisect(edges, sums[0] * factor)]


def _cuts_exceeded(cuts: list[float], results: list[Result], slack: float) -> Pick:
    """Return the rule `cuts` for a score for each cut."""

    def pick(sums: list[float], factor: float) -> Result | None:
        gaps = [sums[index] * factor - cut for index, cut in enumerate(cuts)]
        return results[sum(gap > 0 for gap in gaps)] if min(map(abs, gaps)) > slack else None

    return pick


def _highest(bias: list[float], results: list[Result], slack: float) -> Pick:
    offsets = tuple(enumerate(bias))
    lowest = -math.inf
    gap = 2 * slack

    def pick(sums: list[float], factor: float) -> Result | None:
        first = second = lowest
        for index, offset in offsets:
            score = sums[index] * factor + offset
            if score > first:
                second = first
                first = score
                best = index
            elif score > second:
                second = score
        return results[best] if first - second > gap else None

    return pick


def _wins_every_pair(bias: list[float], results: list[Result], slack: float) -> Pick:
    """Return a rule for both `votes` and `dag`. They agree on a class that wins all its pairs."""
    numbers = pair_numbers(len(bias)).tolist()
    # For each class, each of its pairs: the score's number, the sign with which it wins, and by how much.
    pairs: list[list[tuple[int, float, float]]] = [[] for _ in results]
    for later in range(len(results)):
        for earlier in range(later):
            number = numbers[earlier][later]
            pairs[earlier].append((number, -1.0, slack + bias[number]))
            pairs[later].append((number, 1.0, slack - bias[number]))
    contenders = tuple(zip(results, pairs, strict=True))

    def pick(sums: list[float], factor: float) -> Result | None:
        for result, its_pairs in contenders:
            for number, sign, needed in its_pairs:
                if sign * sums[number] * factor <= needed:
                    break
            else:
                return result
        return None

    return pick
