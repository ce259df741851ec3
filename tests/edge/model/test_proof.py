"""A monotone model's level never falls, and a load refuses one whose signs do not prove it."""

from dataclasses import replace

import numpy as np
import pytest
from msgspec import structs

from edge import load_model
from edge.model import lssvm_file
from edge.model.card import Card, Confidence, Input
from edge.model.loading import decode_model
from edge.model.machine import Kernel, Machine, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.rules import Rule, pair_sides
from tests.support import worsened
from trainer.encoding import trial_rows


def simulated_model(kernel, vectors, channels, offset=0.0):
    """Return a model of random parts, whose signs are right if it is monotone."""
    random = np.random.default_rng(0)
    inputs = tuple(
        Input(f"c{i}", "", offset, offset + 2, ["high", "low", None][i % 3]) for i in range(channels)
    )
    sides = np.resize([1.0, -1.0, 0.0], channels)
    signs = random.choice([-1.0, 1.0], (vectors, 1))
    warp = np.array([random.random(channels), np.full(channels, 3)])
    machine = Machine(
        Kernel(kernel, channels / 6),
        Rule("cuts", (-0.5, 0.5)),
        random.random((vectors, channels)),
        signs * random.random((vectors, 1)),
        np.zeros(1),
        Shaping(warp, np.full(channels, -1.5), np.full(channels, 0.3)) if channels % 2 else Shaping(),
    )
    if kernel == "monotone":
        machine = replace(machine, directions=signs * sides, linear=(sides + 0.5 * (sides == 0))[:, None])
    rows = offset + 2 * random.random((300, channels))
    card = Card(
        inputs, tuple("abc"), True, monotone=kernel == "monotone", confidence=Confidence(3, (0, 1, 0))
    )
    middle = np.median(NumpyModel(card, machine).scores(rows), axis=0)
    return NumpyModel(card, replace(machine, bias=-middle)), rows


def encoded(card, machine, suffix):
    if suffix == ".lssvm":
        return lssvm_file.encode(card, machine)
    pytest.importorskip("onnx")
    from trainer import onnx_graph

    return onnx_graph.encode(NumpyModel(card, machine))


@pytest.mark.parametrize("kernel", ["monotone", "laplacian"])
@pytest.mark.parametrize("vectors", [10, 300])  # a large graph takes a row at a time
@pytest.mark.parametrize("count", [0, 1, 2100])
def test_the_onnx_graph_agrees_with_numpy(kernel, vectors, count):
    model, rows = simulated_model(kernel, vectors, 7)
    rows = np.resize(trial_rows(model, rows), (count, 7))
    graph = decode_model(encoded(model.card, model.machine, ".onnx"))
    assert np.array_equal(graph.classify_rows(rows), model.classify_rows(rows))
    assert np.allclose(graph.probabilities(rows), model.probabilities(rows), equal_nan=True)


def test_worse_air_never_gets_a_lower_level_or_a_safer_probability(either_format):
    model = load_model(either_format)
    before, after = worsened(model.card, 20_000, seed=0)
    (first, _), (second, _) = model.classify_rows(before), model.classify_rows(after)
    assert (second >= first).all() and (second > first).mean() > 0.1
    at_most = [np.cumsum(model.probabilities(rows), axis=1) for rows in (before, after)]
    assert (at_most[1] <= at_most[0] + 1e-8).all()


def flipped(array, *place):
    array = array.copy()
    array[place] *= -1
    return array


FLAWS = {
    "alpha": lambda m: replace(m, alpha=flipped(m.alpha, 3, 0)),
    "direction": lambda m: replace(m, directions=flipped(m.directions, 3, 1)),
    "two-sided": lambda m: replace(m, directions=m.directions * [1, 1, 1, 0, 1]),
    "linear": lambda m: replace(m, linear=flipped(m.linear, 1, 0)),
    "gain": lambda m: replace(m, shaping=replace(m.shaping, gains=flipped(m.shaping.gains, 0))),
    "warp": lambda m: replace(m, shaping=replace(m.shaping, warp=flipped(m.shaping.warp, 1, 0))),
    "not finite": lambda m: replace(m, alpha=m.alpha * np.nan),
    "components": lambda m: replace(m, shaping=replace(m.shaping, components=-np.eye(5))),
    "rbf": lambda m: replace(m, kernel=Kernel("rbf", 1), directions=None, linear=None),
}


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
@pytest.mark.parametrize("flaw", FLAWS)
def test_a_false_proof_is_refused_behind_a_right_checksum(suffix, flaw):
    model, _ = simulated_model("monotone", 8, 5)
    assert decode_model(encoded(model.card, model.machine, suffix)).card.monotone
    with pytest.raises(ValueError, match="says that its level cannot fall, but"):
        decode_model(encoded(model.card, FLAWS[flaw](model.machine), suffix))


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
def test_a_proof_for_the_other_side_is_refused_by_channel(suffix):
    model, _ = simulated_model("monotone", 8, 5)
    first, second, *others = model.card.inputs
    card = structs.replace(model.card, inputs=(first, structs.replace(second, danger="high"), *others))
    with pytest.raises(ValueError, match="do not prove that for c1"):
        decode_model(encoded(card, model.machine, suffix))


@pytest.mark.parametrize("suffix", [".lssvm", ".onnx"])
@pytest.mark.parametrize("classes", [3, 5, 6, 11])
def test_a_full_tie_of_votes_goes_to_the_most_severe(suffix, classes):
    sides = pair_sides(classes * (classes - 1) // 2)
    card = Card((Input("x", "", 0, 1),), tuple(map(str, range(classes))), True)
    ties = 0
    for scores in np.random.default_rng(0).choice([-2.0, 2.0], (25, len(sides))):
        machine = Machine(Kernel("rbf", 1), Rule("votes"), np.ones((1, 1)), np.zeros((1, len(sides))), scores)
        wins = scores @ sides
        winners = np.flatnonzero(wins == wins.max())
        ties += len(winners) > 1
        for model in (NumpyModel(card, machine), decode_model(encoded(card, machine, suffix))):
            assert model.classify([0.5]).label == str(winners[-1])
            assert set(model.classify_rows(np.full((9, 1), 0.5))[0]) == {winners[-1]}
    assert ties
