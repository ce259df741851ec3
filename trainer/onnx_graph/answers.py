"""The part of the graph that turns scores and raw values into the outputs."""

import math

import numpy as np
from onnx import TensorProto

from edge.model.card import Card, Ints
from edge.model.machine import Machine
from edge.model.rules import LATER_WINS, TIE_BREAK, pair_numbers, pair_sides
from edge.model.zones import Zones, ranked_answers, zones_of
from trainer.onnx_graph.graph import Graph, column

Zoned = dict[str, list[Zones]]  # tensors, by name, with the zones of each of their rows


def add_value(graph: Graph, x: str, scores: str) -> None:
    """Add a forecast's output: its first input plus its rise."""
    zeros = graph("Sub", x, x)  # or NaN, for a value that is not finite
    terms = graph("Concat", graph("Gather", x, [0]), scores, zeros, axis=0)
    graph("ReduceSum", terms, [0], keepdims=0, output="value")


def add_class_and_status(graph: Graph, card: Card, machine: Machine, x: str, scores: str) -> None:
    """Add a classifier's outputs: the answer of the highest rank among the inputs and the machine's class."""
    zoned = _zoned_inputs(graph, card, x) | _zoned_class(graph, machine, scores, len(card.labels))
    ranks = np.unique([rank for zones in zoned.values() for each in zones for rank in each.ranks])
    highest = _highest_rank(graph, zoned, ranks)
    classes, statuses = np.array(ranked_answers(card))[ranks].T
    graph("GatherElements", classes, highest, output="class")
    graph("GatherElements", statuses, highest, output="status")


def _zoned_inputs(graph: Graph, card: Card, x: str) -> Zoned:
    """Return the inputs with their zones. The first and last of those are invalid, and one test does for all."""
    zones = [zones_of(card, channel) for channel in card.inputs]
    # Half the mean cannot overflow, so it is finite just when every input is.
    half_mean = graph("Gemm", np.full((1, len(zones)), 0.5 / len(zones)), x)
    (lowest, *_, highest), (invalid, *_) = zones[0]
    return {
        x: [Zones(edges[1:-1], ranks[1:-1]) for edges, ranks in zones],
        half_mean: [Zones([lowest, highest], [invalid, 0, invalid])],
    }


def _zoned_class(graph: Graph, machine: Machine, scores: str, classes: int) -> Zoned:
    """Return a number whose rank is the machine's class: its one score, or else that class itself."""
    if machine.rule.name == "cuts" and len(machine.bias) == 1:
        number, edges = scores, [math.nextafter(cut, math.inf) for cut in sorted(machine.rule.cuts)]
    else:
        number, edges = graph.as_floats(_classes(graph, machine, scores)), list(range(1, classes))
    return {number: [Zones(edges, list(range(classes)))]}


def _classes(graph: Graph, machine: Machine, scores: str) -> str:
    """Add the classes [1, rows] that the rule gives to several scores."""
    rule = machine.rule
    pairs = len(machine.bias)
    if rule.name == "cuts":
        exceeded = graph.as_floats(graph("Greater", scores, column(rule.cuts)))
        return graph("ReduceSum", exceeded, [0])
    if rule.name == "dag":
        numbers = pair_numbers(pairs)
        later_wins = graph.as_ints(graph("Greater", scores, 0.0))
        first = graph("Gather", later_wins, [numbers[0, -1]])
        for gap in range(len(numbers) - 2, 0, -1):
            pair = graph("Gather", np.diagonal(numbers, gap), first)
            first = graph("Add", first, graph("GatherElements", later_wins, pair))
        return first
    if rule.name == "votes":
        votes = graph("Sub", graph.as_floats(graph("Greater", scores, 0.0)), 0.5)
        tie_break = graph("Mul", graph("Clip", scores, -1.0, 1.0), TIE_BREAK)
        sides = pair_sides(pairs).T
        head_starts = column(LATER_WINS * np.arange(len(sides)))
        scores = graph("Gemm", sides, graph("Add", votes, tie_break), head_starts)
    return graph("ArgMax", scores, axis=0)


def _highest_rank(graph: Graph, zoned: Zoned, ranks: Ints) -> str:
    """Add, for each column, the place in `ranks` of the highest rank that one of its values has.

    One product finds it. Let a rank cost its own number, plus 2 for each step by which a value's rank is above
    it. Then the highest is the cheapest. A value's share of that cost changes only at its edges, so the cost is
    linear in the flags `value < edge`. It is a small whole number, and so is exact in float32.
    """
    unflagged = ranks.copy()
    copies, edges, changes = [], [], []
    for values, zones in zoned.items():
        shares = [2 * np.maximum(column(each.ranks) - ranks, 0) for each in zones]  # each is [zones, ranks]
        unflagged += sum(share[-1] for share in shares)
        tensors, places = _once_for_each_edge(graph, values, [len(each.edges) for each in zones])
        copies += tensors
        edges += [zones[row].edges[at] for row, at in places]
        changes += [shares[row][at] - shares[row][at + 1] for row, at in places]
    below = graph("Less", graph("Concat", *copies, axis=0), column(edges))
    flags = graph("Cast", below, to=TensorProto.FLOAT)
    costs = graph("Gemm", np.array(changes, np.float32).T, flags, column(unflagged).astype(np.float32))
    return graph("ArgMin", costs, axis=0, keepdims=0)


def _once_for_each_edge(
    graph: Graph, values: str, counts: list[int]
) -> tuple[list[str], list[tuple[int, int]]]:
    """Return tensors that together repeat each row as often as it has edges, and the row and edge of each repeat."""
    least = min(counts)
    common = [(row, at) for at in range(least) for row in range(len(counts))]
    further = [(row, at) for row, count in enumerate(counts) for at in range(least, count)]
    gathered = [graph("Gather", values, [row for row, _ in further])] if further else []
    return [values] * least + gathered, common + further
