"""The part of the graph that turns scores and raw values into the outputs."""

import math

import numpy as np
from onnx import TensorProto

from edge.model.card import Card
from edge.model.machine import Machine
from edge.model.rules import TIE_BREAK, pair_numbers, pair_sides
from edge.model.zones import Zones, ranked_answers, zones_of
from trainer.onnx_graph.graph import Graph, column


def add_value(graph: Graph, x: str, scores: str) -> None:
    """Add a forecast's output: its first input plus its rise."""
    zeros = graph("Sub", x, x)  # or NaN, for a value that is not finite
    terms = graph("Concat", graph("Gather", x, [0]), scores, zeros, axis=0)
    graph("ReduceSum", terms, [0], keepdims=0, output="value")


def add_class_and_status(graph: Graph, card: Card, machine: Machine, x: str, scores: str) -> None:
    """Add a classifier's outputs: the answer of the highest rank among the inputs and the machine's class."""
    grade, cuts = _grade(graph, machine, scores, len(card.labels))
    zones = [zones_of(card, channel) for channel in card.inputs]
    zones.append(Zones([math.nextafter(cut, math.inf) for cut in sorted(cuts)], list(range(len(cuts) + 1))))
    ranks = np.unique(np.concatenate([each.ranks for each in zones]))
    highest = _highest_rank(graph, graph("Concat", x, grade, axis=0), zones, ranks)
    classes, statuses = np.array(ranked_answers(card))[ranks].T
    graph("GatherElements", classes, highest, output="class")
    graph("GatherElements", statuses, highest, output="status")


def _grade(graph: Graph, machine: Machine, scores: str, classes: int) -> tuple[str, tuple[float, ...]]:
    """Add one number for each row, and return it with cuts. The machine's class is how many it exceeds."""
    if machine.rule.name == "cuts" and len(machine.bias) == 1:
        return scores, machine.rule.cuts
    return graph.as_floats(_classes(graph, machine, scores)), tuple(range(classes - 1))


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
        scores = graph("MatMul", pair_sides(pairs).T, graph("Add", votes, tie_break))
    return graph("ArgMax", scores, axis=0)


def _highest_rank(graph: Graph, values: str, zones: list[Zones], ranks: np.ndarray) -> str:
    """Add, for each column of values, the place in `ranks` of the highest rank that one of them has.

    One product finds it. Let a rank cost its own number, plus 2 for each step by which a value's rank is above
    it. Then the highest is the cheapest. A value's share of that cost changes only at its edges, so the cost is
    linear in the flags `value < edge`. It is a small whole number, and so is exact in float32.
    """
    shares = [2 * np.maximum(column(each.ranks) - ranks, 0) for each in zones]  # each is [zones, ranks]
    changes = np.vstack([share[:-1] - share[1:] for share in shares])
    unflagged = ranks + sum(share[-1] for share in shares)
    sources = [source for source, each in enumerate(zones) for _ in each.edges]
    edges = np.concatenate([each.edges for each in zones])
    flags = graph(
        "Cast", graph("Less", graph("Gather", values, sources), column(edges)), to=TensorProto.FLOAT
    )
    costs = graph("Gemm", changes.T.astype(np.float32), flags, column(unflagged).astype(np.float32))
    return graph("ArgMin", costs, axis=0, keepdims=0)
