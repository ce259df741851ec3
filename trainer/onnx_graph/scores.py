"""The part of the graph that turns raw values into scores.

An array that the proof reads is a constant with the name and shape that it has in a .lssvm file. Whatever
follows from it is computed by nodes, so that a load checks the proof on what the graph really uses.

A product with the features is a Gemm. If the scaling changes nothing, onnxruntime 1.19 drops it, and would then
fuse a MatMul with the input's Transpose into an operator that it lacks in float64.
"""

import math

import msgspec
import numpy as np

from edge.model.card import TIE_MARGIN, Floats
from edge.model.machine import FADING, Machine
from edge.model.numpy_model import NumpyModel
from edge.model.onnx_file import SCORES
from trainer.onnx_graph.graph import Graph, column

GAPS_AT_ONCE = 1024  # a row, above which they are computed a row at a time, or a batch would take gigabytes
NEAR_ORIGIN = 100  # the greatest |vector|²/σ² whose exponential may move from the kernel into α
MOST_ROUNDING = TIE_MARGIN / 1000  # that may be added to a score to save a node
MOST_DECADES = 100  # between 1 and the size of a raw value that is squared


def add_scores(graph: Graph, model: NumpyModel, x: str) -> str:
    """Add the scores [scores, rows] of the raw values [channels, rows]."""
    machine = model.machine
    held = _held(graph, model, x)
    offsets = graph.column(graph.constant(machine.bias, "bias"))
    if machine.kernel.name == "rbf":
        kernel, weights = _rbf(graph, model, held)
        return graph("Gemm", weights.T, kernel, offsets, output=SCORES)
    features = _features(graph, model, held)
    if machine.linear is not None:
        slopes = graph("Transpose", graph.constant(machine.linear, "linear"))
        offsets = graph("Gemm", slopes, features, offsets)
    alpha = graph("Transpose", graph.constant(machine.alpha, "alpha"))
    return graph("Gemm", alpha, _kernel(graph, machine, features), offsets, output=SCORES)


def _held(graph: Graph, model: NumpyModel, x: str) -> str:
    """Hold the inputs at their margins, but not on a side where each would be `outside`, whatever it scores."""
    envelope = model.envelope
    sides = ("Max", envelope.floor, envelope.danger_low), ("Min", envelope.ceiling, envelope.danger_high)
    for operator, margin, is_dangerous in sides:
        if model.card.forecast or not (is_dangerous | envelope.side_unknown).all():
            x = graph(operator, x, column(margin))
    return x


def _features(graph: Graph, model: NumpyModel, held: str) -> str:
    """Add the scaled and shaped inputs. Their factors are gathered, so that one node applies them all."""
    scaling = model.scaling
    shaping = model.machine.shaping
    if scaling.is_category.any():
        held = graph("Gather", held, scaling.source)
    features = graph("Sub", held, column(scaling.low))
    if scaling.is_category.any():
        one_hot = graph.as_floats(graph("Equal", held, column(scaling.code)))
        features = graph("Where", column(scaling.is_category), one_hot, features)
    factors = graph.constant(column(np.where(scaling.is_category, 1, 1 / scaling.span)))
    if shaping.warp is not None:
        warp = graph.constant(shaping.warp, "warp")
        middle, rate = (graph.column(graph("Gather", warp, row)) for row in (0, 1))
        centred = graph("Sub", features, graph("Div", middle, factors))
        features = _asinh(graph, graph("Mul", centred, graph("Mul", rate, factors)))
        factors = graph.constant(np.ones((len(scaling.span), 1)))
    if shaping.shift is not None:
        shift = graph.column(graph.constant(shaping.shift, "shift"))
        features = graph("Sub", features, graph("Div", shift, factors))
    if shaping.gains is not None:
        factors = graph("Mul", factors, graph.column(graph.constant(shaping.gains, "gains")))
    if shaping.components is None:
        return graph("Mul", features, factors)
    axes = graph("Mul", graph.constant(shaping.components, "components"), factors)
    return graph("Gemm", graph("Transpose", axes), features)


def _asinh(graph: Graph, values: str) -> str:
    """Add asinh, for which onnxruntime has no float64."""
    root = graph("Sqrt", graph("Add", graph("Mul", values, values), [1.0]))
    return graph("Mul", graph("Sign", values), graph("Log", graph("Add", graph("Abs", values), root)))


def _rbf(graph: Graph, model: NumpyModel, held: str) -> tuple[str, Floats]:
    """Add the RBF kernel, and return it with its weights. With σ as the unit, it is exp(2s·x - |x|² - |s|²)."""
    machine = model.machine
    unit = 1 / math.sqrt(machine.kernel.sigma2)
    if unscaled := _unscaled(model, unit):
        values, (factors, vectors) = held, unscaled
    else:
        values, vectors = _features(graph, model, held), machine.vectors * unit
        factors = np.full(vectors.shape[1], unit)
    length = graph("MatMul", np.square(factors)[None], graph("Mul", values, values))
    slopes = np.c_[2 * vectors * factors, -np.ones(len(vectors))]
    exponents = graph("MatMul", slopes, graph("Concat", values, length, axis=0))
    lengths = column(np.square(vectors).sum(axis=1))
    if lengths.max() <= NEAR_ORIGIN:
        return graph("Exp", exponents), machine.alpha * np.exp(-lengths)
    return graph("Exp", graph("Sub", exponents, lengths)), machine.alpha


def _unscaled(model: NumpyModel, unit: float) -> tuple[Floats, Floats] | None:
    """Return factors for the raw values, and vectors to compare their products to, if no node need scale them.

    A distance stays the same when both ends move. So the vectors move once, in place of every row, unless that
    takes them so far that digits would be lost.
    """
    machine, scaling = model.machine, model.scaling
    if scaling.is_category.any() or machine.arrays().keys() & {"warp", "shift", "components"}:
        return None
    if np.abs(np.log10(np.abs(scaling.low) + scaling.span)).max() > MOST_DECADES:
        return None
    factors = machine.shaping(unit / scaling.span)
    vectors = machine.vectors * unit + scaling.low * factors
    longest = np.square(vectors).sum(axis=1).max()
    rounding = np.finfo(float).eps * longest * np.abs(machine.alpha).sum(axis=0).max()
    return (factors, vectors) if longest <= NEAR_ORIGIN and rounding <= MOST_ROUNDING else None


def _kernel(graph: Graph, machine: Machine, features: str) -> str:
    """Add any other kernel [vectors, rows]."""
    name, sigma2, degree = msgspec.structs.astuple(machine.kernel)
    if name in FADING:
        return graph("Exp", _gap_exponents(graph, machine, features))
    slopes = machine.vectors / sigma2
    if name == "poly":
        return graph("Pow", graph("Gemm", slopes, features, 1.0), float(degree))
    if name == "sigmoid":
        return graph("Tanh", graph("Gemm", slopes, features))
    return graph("Gemm", slopes, features)


def _gap_exponents(graph: Graph, machine: Machine, features: str) -> str:
    """Add -distance/σ² for the laplacian or the monotone kernel, as [vectors, rows]."""
    at_once = machine.vectors.size <= GAPS_AT_ONCE

    def laid_out(array: str) -> str:
        """The gaps are [features, vectors, rows], or for one row at a time [features, vectors]."""
        by_feature = graph("Transpose", array)
        return graph("Unsqueeze", by_feature, [2]) if at_once else by_feature

    vectors = laid_out(graph.constant(machine.vectors))
    bounds = []
    if machine.directions is not None:
        directions = laid_out(graph.constant(machine.directions, "directions"))
        bounds.append(("Max", graph("Where", graph("Less", directions, 0.0), 0.0, -np.inf)))
        bounds.append(("Min", graph("Where", graph("Greater", directions, 0.0), 0.0, np.inf)))

    def exponents(graph: Graph, columns: str) -> str:
        gaps = graph("Sub", columns, vectors)
        for operator, bound in bounds:
            gaps = graph(operator, gaps, bound)
        sizes = graph("Mul", gaps, gaps) if bounds else graph("Abs", gaps)
        weights = np.full(machine.vectors.shape[1], -1 / machine.kernel.sigma2)
        return graph("MatMul", weights, graph("Flatten", sizes) if at_once else sizes)

    if not at_once:
        return graph.each_column(exponents, features)
    return graph("Reshape", exponents(graph, graph("Unsqueeze", features, [1])), [len(machine.vectors), -1])
