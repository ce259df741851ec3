"""The graph against the numpy code, on models of random parts."""

import dataclasses
import math
import sys

import msgspec
import numpy as np
import onnx
import onnxruntime
import pytest
from msgspec.structs import replace
from onnx import numpy_helper

from edge.model import onnx_file
from edge.model.card import TIE_MARGIN, Card, Confidence, Horizon, Input
from edge.model.loading import decode_model
from edge.model.machine import Kernel, Machine, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.rules import Rule
from tests.edge.model.random_models import KERNELS, KINDS, random_model, random_rows, with_extremes
from tests.edge.model.test_proof import simulated_model
from trainer import onnx_graph

EXTREMES = (math.nan, math.inf, -math.inf, sys.float_info.max, -sys.float_info.max)


def storable(part):
    """Return a card or a rule with Python's floats in place of numpy's."""
    return msgspec.convert(msgspec.to_builtins(part, enc_hook=float), type(part))


def graph_of(card, machine):
    """Return the loaded graph. It shows its scores, as it has probabilities."""
    card = replace(storable(card), confidence=Confidence(1, (0,) * len(card.labels)))
    machine = dataclasses.replace(machine, rule=storable(machine.rule))
    return decode_model(onnx_graph.encode(NumpyModel(card, machine)))


def assert_same_answers(model, rows):
    graph = graph_of(model.card, model.machine)
    rows = np.vstack([with_extremes(model, rows), np.outer(EXTREMES, np.ones(rows.shape[1]))])
    assert np.allclose(graph.scores(rows), model.scores(rows), rtol=1e-10, atol=TIE_MARGIN / 100)
    rows = rows[model.machine.rule.margins(model.scores(rows)) > TIE_MARGIN]
    assert np.array_equal(graph.classify_rows(rows), model.classify_rows(rows))
    for row in rows[::2]:
        assert graph.classify(row) == graph.classify(row.tolist()) == model.classify(row)
    assert [answers.shape for answers in graph.classify_rows(rows[:0])] == [(0,), (0,)]


@pytest.mark.parametrize(("kernel", "rule"), KINDS)
def test_a_classifier_answers_as_numpy_does(kernel, rule):
    assert_same_answers(*random_model(kernel, rule, 0))


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_forecast_answers_as_numpy_does(kernel):
    machine = random_model(kernel, "one score", 0)[0].machine
    inputs = (Input("ch4", "%vol", 0.1, 0.9), Input("mean", "", -3, 2), Input("still", "", 5, 5))
    card = Card(inputs, (), False, forecast=Horizon((("ch4", "%vol"),), 60, 1, (2, 4)))
    random = np.random.default_rng(0)
    shaping = Shaping(components=random.normal(0, 0.3, (3, machine.vectors.shape[1])))
    model = NumpyModel(card, dataclasses.replace(machine, rule=Rule("change"), shaping=shaping))
    graph = decode_model(onnx_graph.encode(model))
    hard = with_extremes(model, random_rows(random, inputs, onnx_file.ROWS_PER_BLOCK))
    for rows in (hard[:0], hard[:1], hard):
        found, expected = graph.forecast_rows(rows), model.forecast_rows(rows)
        assert found.shape == expected.shape and np.allclose(found, expected, equal_nan=True)
    with pytest.raises(ValueError, match="is a forecast"):
        graph.classify([0.5, 0, 5])


@pytest.mark.parametrize("danger", [None, "high", "low"])
@pytest.mark.parametrize(
    ("low", "span", "sigma2", "size_of_alpha"),
    [
        (5, 1, 0.5, 1),
        (0, 1, 1e-3, 1),
        (0, 1e-200, 1, 1),
        (0, 1e200, 1, 1),
        (-1e12, 1, 1, 1),
        (98, 1, 100, 1e6),
    ],
)
def test_each_form_of_the_rbf_graph_keeps_its_digits(low, span, sigma2, size_of_alpha, danger):
    random = np.random.default_rng(0)
    card = Card((Input("c0", "", low, low + span, danger),), ("a", "b"), True)
    alpha = random.normal(0, size_of_alpha, (30, 1))
    vectors = random.random(alpha.shape)
    machine = Machine(Kernel("rbf", sigma2), Rule("cuts", (0,)), vectors, alpha - alpha.mean(), np.zeros(1))
    model = NumpyModel(card, machine)
    rows = random_rows(random, card.inputs, 50)
    assert_same_answers(model, rows)
    assert np.abs(graph_of(card, machine).scores(rows) - model.scores(rows)).max() < TIE_MARGIN / 100


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "linear", "poly", "sigmoid"])
@pytest.mark.parametrize("components", [None, np.full((1, 1), 0.7)])
def test_one_input_that_needs_no_scaling_survives_the_optimiser(kernel, components):
    card = Card((Input("c0", "", 0, 1),), ("a", "b"), False)
    vectors, shaping = np.array([[0.1], [0.8]]), Shaping(components=components)
    machine = Machine(Kernel(kernel, 0.3), Rule("cuts", (0,)), vectors, vectors - 0.4, np.zeros(1), shaping)
    assert_same_answers(NumpyModel(card, machine), random_rows(np.random.default_rng(0), card.inputs, 20))


def test_a_score_must_exceed_a_cut():
    card = Card((Input("c0", "", 0, 1),), ("a", "b", "c"), False)
    one = np.ones((1, 1))
    graph = graph_of(card, Machine(Kernel("linear", 1), Rule("cuts", (0.75, 0.5)), one, one, np.zeros(1)))
    values = 0.5, math.nextafter(0.5, 1), 0.75, math.nextafter(0.75, 1)
    assert [graph.classify([value]).label for value in values] == list("abbc")


@pytest.mark.parametrize("ordered", [True, False])
def test_the_most_labels_and_many_inputs_still_give_exact_answers(ordered):
    inputs = tuple(Input(f"c{index}", "", 0, 1, "high") for index in range(150))
    inputs = (replace(inputs[0], at_least=((0.9, 98),)), *inputs[1:])
    rule = Rule("cuts", tuple(np.linspace(0.4, 0.6, 99).tolist()))
    machine = Machine(Kernel("linear", 150), rule, np.ones((1, 150)), np.ones((1, 1)), np.zeros(1))
    model = NumpyModel(Card(inputs, tuple(map(str, range(100))), ordered), machine)
    assert_same_answers(model, random_rows(np.random.default_rng(0), inputs, 100))


def test_the_graph_has_one_input_and_two_outputs(gas_model):
    session = onnxruntime.InferenceSession(gas_model.with_suffix(".onnx"))
    found = [(each.name, each.type, each.shape) for each in session.get_inputs() + session.get_outputs()]
    assert found == [
        ("x", "tensor(double)", ["rows", 6]),
        ("class", "tensor(int64)", ["rows"]),
        ("status", "tensor(int64)", ["rows"]),
    ]


@pytest.mark.parametrize("vectors", [8, 300])  # a large graph takes a row at a time
@pytest.mark.parametrize("name", ["alpha", "directions", "linear", "warp", "gains"])
def test_the_proof_reads_the_constants_that_the_scores_come_from(name, vectors):
    model, rows = simulated_model("monotone", vectors, 5)
    proto = onnx.load_from_string(onnx_graph.encode(model))
    [constant] = (each for each in proto.graph.initializer if each.name == name)
    constant.CopyFrom(numpy_helper.from_array(-numpy_helper.to_array(constant), name))
    del proto.metadata_props[-1]  # the seal
    with pytest.raises(ValueError, match="says that its level cannot fall, but"):
        decode_model(onnx_file.seal(proto.SerializeToString()))
    proto.graph.output.add(name=onnx_file.SCORES)
    [scores] = onnxruntime.InferenceSession(proto.SerializeToString()).run([onnx_file.SCORES], {"x": rows})
    assert not np.allclose(scores.T, model.scores(rows))
