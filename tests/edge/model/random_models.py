"""Seeded models of every kind, and rows that try their rules."""

import itertools
import math
from dataclasses import replace
from typing import get_args

import numpy as np

from edge.model.card import Card, Input
from edge.model.machine import Kernel, KernelName, Machine, Scaling, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.rules import Rule

# From the types, so that a new kernel or rule is tried on the compiled routine too.
KERNELS = get_args(KernelName)
RULES = ["one score", *(name for name in get_args(Rule.__annotations__["name"]) if name != "change")]
KINDS = list(itertools.product(KERNELS, RULES))


def random_input(random, name, classes):
    if random.random() < 0.15:
        numbered = random.random() < 0.5
        categories = ("1", "2.5", "7") if numbered else ("dry", "damp", "wet", "flooded")
        return Input(name, "", *((1, 7) if numbered else (0, 3)), categories=categories)
    low = float(random.choice([0, -3, 1e7])) + random.random()
    span = 10 ** random.uniform(-2, 3)
    danger = ["high", "low", None][random.integers(3)]
    floors = [(low + span * random.uniform(-0.3, 1.3), int(random.integers(classes))) for _ in range(2)]
    at_least = tuple(floors) if danger and random.random() < 0.15 else ()
    return Input(name, "", low, low + span, danger, at_least=at_least, ignored=random.random() < 0.1)


def random_rows(random, inputs, count):
    """Return rows inside the training range."""
    columns = [
        random.choice(each.codes(), count) if each.categories else random.uniform(each.low, each.high, count)
        for each in inputs
    ]
    return np.column_stack(columns)


def random_shaping(random, width):
    steps = {
        "warp": np.array([random.random(width), random.uniform(1, 30, width)]),
        "shift": random.random(width),
        "gains": random.uniform(0, 1, width),
        "components": random.normal(size=(width, random.integers(1, width + 1))) / math.sqrt(width),
    }
    return Shaping(**{name: step for name, step in steps.items() if random.random() < 0.4})


def random_model(kernel, rule, seed):
    """Return a model on numpy, whose classes all occur, and 100 rows inside its range."""
    random = np.random.default_rng([seed, KINDS.index((kernel, rule))])
    classes = int(random.integers(2, 7))
    channels = random.choice([1, 2, 6, 9, 17, 40])
    inputs = tuple(random_input(random, f"c{i}", classes) for i in range(channels))
    card = Card(inputs, tuple("abcdef"[:classes]), ordered=random.random() < 0.7)
    scaling = Scaling(inputs)
    shaping = random_shaping(random, len(scaling.source))
    vectors = shaping(scaling(random_rows(random, inputs, random.choice([1, 20, 31, 32, 33, 150]))))
    scores = {"one score": 1, "cuts": classes - 1, "highest": classes}.get(rule, math.comb(classes, 2))
    cuts = tuple(sorted(random.normal(0, 0.3, classes - 1).tolist()))
    width = vectors.shape[1] * 10 ** random.uniform(-1.5, 0.5)
    machine = Machine(
        Kernel(kernel, width, int(random.integers(1, 5)) if kernel == "poly" else 1),
        Rule("cuts", cuts) if rule in ("one score", "cuts") else Rule(rule),
        vectors,
        random.normal(size=(len(vectors), scores)),
        np.zeros(scores),
        shaping,
    )
    if kernel == "monotone":
        directions = random.integers(-1, 2, vectors.shape).astype(float)
        machine = replace(
            machine, directions=directions, linear=random.normal(size=(vectors.shape[1], scores))
        )
    rows = random_rows(random, inputs, 100)
    middle = NumpyModel(card, machine).scores(rows).mean(axis=0)
    return NumpyModel(card, replace(machine, bias=-middle)), rows


def with_extremes(model, rows):
    """Return the rows, and copies with some values at and past a margin or a level floor, or not finite."""
    random = np.random.default_rng(0)
    envelope = model.envelope
    thresholds = np.array(
        [each.at_least[0][0] if each.at_least else each.low + 0.1 for each in model.card.inputs]
    )
    edges = [envelope.floor, envelope.ceiling, thresholds]
    edges += [np.nextafter(edge, way) for edge in edges for way in (-np.inf, np.inf)]
    edges += [np.full(rows.shape[1], value) for value in (np.nan, np.inf, -np.inf, 1e300, -1e300)]
    picks = random.integers(len(edges), size=rows.shape)
    extremes = np.take_along_axis(np.array(edges), picks, axis=0)
    return np.vstack([rows[:30], np.where(random.random(rows.shape) < 1.5 / rows.shape[1], extremes, rows)])
