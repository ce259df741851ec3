"""The fast path against maths written the slow way."""

import numpy as np
import pytest
from msgspec.structs import replace

from edge.model.base import Model
from edge.model.card import Card, Input
from edge.model.lssvm_file import NumpyModel
from edge.model.machine import Kernel, Machine, Shaping
from edge.model.rules import Rule
from trainer.export import trial_rows
from trainer.solvers import lssvm


def simulated_model(vectors, channels, rule, gamma, width, offset):
    random = np.random.default_rng(0)
    features = random.random((vectors, channels))
    rows, shaping = offset + 2 * features, Shaping()
    if channels % 4 == 0:
        warp = np.array([random.random(channels), np.full(channels, 9)])
        shaping = Shaping(warp, random.random(channels), 0.05 + 0.3 * random.random(channels))
    features = shaping(features)
    kernel = Kernel("rbf", width * channels / 6)
    classes = random.integers(3, size=vectors)
    targets = (
        classes[:, None] * 1.0
        if rule.cuts == (0.5, 1.5)
        else 2 * np.eye(3)[classes, : len(rule.cuts) or 3] - 1
    )
    solution = lssvm.solve(kernel(features, features), targets, gamma)
    inputs = tuple(
        Input(f"c{i}", "", offset, offset + 2, ["high", "low", None][i % 3]) for i in range(channels)
    )
    inputs = (replace(inputs[0], at_least=((offset + 1.8, 1),)), *inputs[1:])
    machine = Machine(kernel, rule, features, solution.alpha, solution.bias, shaping)
    return NumpyModel(Card(inputs, ("a", "b", "c"), True), machine), rows


def slow_scores(model, row):
    scaled = [(value - i.low) / (i.high - i.low) for value, i in zip(row, model.card.inputs, strict=True)]
    machine = model.machine
    if (warp := machine.shaping.warp) is not None:
        scaled = (np.arcsinh((scaled - warp[0]) * warp[1]) - machine.shaping.shift) * machine.shaping.gains
    return (
        np.exp(-np.square(machine.vectors - scaled).sum(axis=1) / machine.kernel.sigma2) @ machine.alpha
        + machine.bias
    )


def near_a_boundary(model, first, second):
    """Rows that close in on the place between two rows where the class changes."""
    start = Model.classify(model, first)
    for _ in range(22):
        middle = (first + second) / 2
        first, second = (middle, second) if Model.classify(model, middle) == start else (first, middle)
        yield middle


@pytest.mark.parametrize(
    "rule",
    [Rule("cuts", (0.5, 1.5)), Rule("cuts", (0, 0)), *map(Rule, ["highest", "votes", "dag"])],
    ids=lambda rule: rule.name,
)
@pytest.mark.parametrize(("vectors", "channels"), [(20, 1), (20, 6), (200, 16), (60, 41), (200, 128)])
@pytest.mark.parametrize(
    ("gamma", "width", "offset"), [(1, 1, 0), (1e6, 30, -1), (100, 0.01, 5), (100, 1, 1e7)]
)
def test_one_row_agrees_with_the_plain_code(vectors, channels, rule, gamma, width, offset):
    model, rows = simulated_model(vectors, channels, rule, gamma, width, offset)
    assert np.allclose(
        model.scores(rows[:5]), [slow_scores(model, row) for row in rows[:5]], rtol=0, atol=1e-6
    )
    close = [row for pair in zip(rows[:5], rows[5:10], strict=True) for row in near_a_boundary(model, *pair)]
    for row in [*trial_rows(model, rows)[::12], *close]:
        assert model.classify(row) == model.classify(row.tolist()) == Model.classify(model, row)


@pytest.mark.parametrize(("vectors", "channels"), [(20, 6), (200, 128)])
def test_ordinary_rows_take_the_shortcut(vectors, channels):
    model, rows = simulated_model(vectors, channels, Rule("cuts", (0.5, 1.5)), 10, 1, 0)
    plain_calls, plain = [], model.classify_rows
    model.classify_rows = lambda rows: plain_calls.append(rows) or plain(rows)
    for row in rows:
        model.classify(row)
    assert len(plain_calls) < len(rows) / 20
