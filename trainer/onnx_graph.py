"""A model as an ONNX graph of standard operators, with the scaling and the envelope inside it.

Inside, each of the caller's rows is a column. onnxruntime pays for each run along the last axis,
so a batch of narrow rows is several times quicker that way round.
"""

import json
from typing import Any

import msgspec
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from edge.model import onnx_file
from edge.model.card import INVALID, NO_CLASS, OK, OUTSIDE
from edge.model.envelope import Envelope
from edge.model.lssvm_file import NumpyModel
from edge.model.machine import FADING, Machine
from edge.model.rules import TIE_BREAK, pair_numbers, pair_sides

# Set here, since onnx would stamp its own newest, which a gateway's older runtime refuses.
IR_VERSION = 8
OPSET = 17
GAPS_AT_ONCE = 1024  # a row, above which they are computed a row at a time, or a batch would take gigabytes


class Graph:
    """Adds nodes in order. An argument that is not a node's name becomes a constant."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix  # of its names, which must differ from those of a graph around it
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *arguments: Any, output: str = "", **attributes: Any) -> str:
        output = output or f"{self.prefix}{operator.lower()}{len(self.nodes)}"
        inputs = [a if isinstance(a, str) else self.constant(a) for a in arguments]
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, value: Any, name: str = "") -> str:
        name = name or f"{self.prefix}c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def column(self, values: str) -> str:
        return self("Reshape", values, [-1, 1])

    def as_floats(self, flags: str) -> str:
        return self("Cast", flags, to=TensorProto.DOUBLE)

    def as_ints(self, flags: str) -> str:
        return self("Cast", flags, to=TensorProto.INT64)

    def count(self, flags: str, height: int) -> str:
        """Add nodes that count the true flags in each column, which has `height` of them."""
        floats = self("Cast", flags, to=TensorProto.FLOAT)
        return self.as_ints(self("MatMul", np.ones(height, np.float32), floats))

    def any_of(self, flags: str) -> str:
        """Add nodes that say whether each column has a true flag."""
        return self("Greater", self("ReduceSum", self.as_floats(flags), [0], keepdims=0), 0.0)


def _column(values: Any) -> np.ndarray:
    return np.reshape(values, (-1, 1))


def encode(model: NumpyModel) -> bytes:
    """Return the bytes of a model's .onnx file."""
    graph = Graph()
    envelope = model.envelope
    # These keep their own names and shapes, so that a load can check the proof on what the graph really uses.
    arrays = {name: array for name, array in model.machine.arrays().items() if name != "vectors"}
    for name, array in arrays.items():
        graph.constant(array, name)
    x = graph("Transpose", "x")
    # NaN and infinity both fail this test.
    broken = graph("Not", graph("Less", graph("Abs", x), np.inf))
    held = graph("Min", graph("Max", x, _column(envelope.floor)), _column(envelope.ceiling))
    scores = _scores(graph, model.machine, _features(graph, model, held))
    if model.card.forecast:
        value = graph("Add", graph("Gather", x, 0), graph("Gather", scores, 0))
        graph("Where", graph.any_of(broken), np.nan, value, output="value")
        kinds = {"value": TensorProto.DOUBLE}
    else:
        classes = _with_level_floors(graph, envelope, x, _classes(graph, model.machine, scores))
        _apply_envelope(graph, envelope, x, broken, classes)
        kinds = {"class": TensorProto.INT64, "status": TensorProto.INT64}

    inputs = [helper.make_tensor_value_info("x", TensorProto.DOUBLE, ["rows", len(model.channels)])]
    outputs = [helper.make_tensor_value_info(name, kind, ["rows"]) for name, kind in kinds.items()]
    proto = helper.make_model(
        helper.make_graph(graph.nodes, "firedamp", inputs, outputs, graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="firedamp",
    )
    metadata = {
        "labels": json.dumps(model.labels, ensure_ascii=False),
        "channels": json.dumps(model.channels, ensure_ascii=False),
        "units": json.dumps([i.unit for i in model.card.inputs], ensure_ascii=False),
        onnx_file.CARD_KEY: msgspec.json.encode(model.card).decode(),
    }
    if not model.card.forecast:
        parts = onnx_file.Parts(model.machine.rule, tuple(arrays) if model.card.monotone else ())
        metadata[onnx_file.PARTS_KEY] = msgspec.json.encode(parts).decode()
    helper.set_model_props(proto, metadata)
    data = onnx_file.seal(proto.SerializeToString())
    onnx.checker.check_model(data, full_check=True)
    return data


def _features(graph: Graph, model: NumpyModel, held: str) -> str:
    scaling = model.scaling
    shaping = model.machine.shaping
    if scaling.is_category.any():
        held = graph("Gather", held, scaling.source)
    features = graph("Div", graph("Sub", held, _column(scaling.low)), _column(scaling.span))
    if scaling.is_category.any():
        one_hot = graph.as_floats(graph("Equal", held, _column(scaling.code)))
        features = graph("Where", _column(scaling.is_category), one_hot, features)
    if shaping.warp is not None:
        # onnxruntime has no float64 Asinh.
        middle, rate = (graph.column(graph("Gather", "warp", row)) for row in (0, 1))
        t = graph("Mul", graph("Sub", features, middle), rate)
        root = graph("Sqrt", graph("Add", graph("Mul", t, t), [1.0]))
        features = graph("Mul", graph("Sign", t), graph("Log", graph("Add", graph("Abs", t), root)))
    if shaping.shift is not None:
        features = graph("Sub", features, graph.column("shift"))
    if shaping.gains is not None:
        features = graph("Mul", features, graph.column("gains"))
    if shaping.components is not None:
        features = graph("MatMul", graph("Transpose", "components"), features)
    return features


def _scores(graph: Graph, machine: Machine, features: str) -> str:
    sums = graph("MatMul", graph("Transpose", "alpha"), _kernel(graph, machine, features))
    if machine.linear is not None:
        sums = graph("Add", sums, graph("MatMul", graph("Transpose", "linear"), features))
    return graph("Add", sums, graph.column("bias"), output=onnx_file.SCORES)


def _kernel(graph: Graph, machine: Machine, features: str) -> str:
    vectors = machine.vectors
    name, sigma2, degree = msgspec.structs.astuple(machine.kernel)
    if name == "rbf":
        # -|x - s|²/σ² as one product: [2s, -1, -|s|²] against [x, |x|², 1], all over σ².
        adders = np.outer([1.0, 0.0], np.ones(vectors.shape[1]))
        tail = graph("Add", graph("MatMul", adders, graph("Mul", features, features)), _column([0.0, 1.0]))
        slopes = np.c_[2 * vectors, -np.ones(len(vectors)), -np.square(vectors).sum(axis=1)] / sigma2
        return graph("Exp", graph("MatMul", slopes, graph("Concat", features, tail, axis=0)))
    if name in FADING:
        return graph("Exp", graph("Mul", _summed_gaps(graph, machine, features), -1 / sigma2))
    kernel = graph("MatMul", vectors / sigma2, features)
    if name == "poly":
        kernel = graph("Pow", graph("Add", kernel, 1.0), float(degree))
    if name == "sigmoid":  # tanh, for which older runtimes have no float64
        exponential = graph("Exp", graph("Add", kernel, kernel))
        kernel = graph("Sub", 1.0, graph("Div", 2.0, graph("Add", exponential, 1.0)))
    return kernel


def _summed_gaps(graph: Graph, machine: Machine, features: str) -> str:
    """Add the distances [vectors, rows] of the laplacian or the monotone kernel."""
    vectors = graph.constant(machine.vectors.T[:, :, None])
    bounds = []
    if machine.directions is not None:
        directions = graph("Unsqueeze", graph("Transpose", "directions"), [2])
        bounds.append(("Max", graph("Where", graph("Less", directions, 0.0), 0.0, -np.inf)))
        bounds.append(("Min", graph("Where", graph("Greater", directions, 0.0), 0.0, np.inf)))

    def summed(graph: Graph, columns: str) -> str:
        gaps = graph("Sub", graph("Unsqueeze", columns, [1]), vectors)  # [features, vectors, rows]
        for operator, bound in bounds:
            gaps = graph(operator, gaps, bound)
        sizes = graph("Mul", gaps, gaps) if bounds else graph("Abs", gaps)
        return graph("ReduceSum", sizes, [0], keepdims=0)

    if machine.vectors.size <= GAPS_AT_ONCE:
        return summed(graph, features)
    body = Graph("row_")
    distances = body("Squeeze", summed(body, body.column("row")), [1])
    given, found = (
        helper.make_tensor_value_info(name, TensorProto.DOUBLE, [None]) for name in ("row", distances)
    )
    each_row = helper.make_graph(body.nodes, "each_row", [given], [found], body.constants)
    # onnxruntime cannot scan no rows, so an empty batch gets one, which is cut off again.
    count = graph("Shape", features, start=1)
    pads = graph("Mul", graph.as_ints(graph("Equal", count, 0)), [0, 0, 1, 0])
    rows = graph("Pad", graph("Transpose", features), pads)
    scanned = graph("Scan", rows, body=each_row, num_scan_inputs=1)
    return graph("Transpose", graph("Slice", scanned, [0], count))


def _classes(graph: Graph, machine: Machine, scores: str) -> str:
    rule = machine.rule
    pairs = len(machine.bias)
    if rule.name == "cuts":
        return graph.count(graph("Greater", scores, _column(rule.cuts)), len(rule.cuts))
    if rule.name == "dag":
        numbers = pair_numbers(pairs)
        later_wins = graph.as_ints(graph("Greater", scores, 0.0))
        first = graph("Gather", later_wins, [numbers[0, -1]])
        for gap in range(len(numbers) - 2, 0, -1):
            pair = graph("Gather", np.diagonal(numbers, gap), first)
            first = graph("Add", first, graph("GatherElements", later_wins, pair))
        return graph("Squeeze", first, [0])
    if rule.name == "votes":
        votes = graph("Sub", graph.as_floats(graph("Greater", scores, 0.0)), 0.5)
        tie_break = graph("Mul", graph("Min", graph("Max", scores, -1.0), 1.0), TIE_BREAK)
        scores = graph("MatMul", pair_sides(pairs).T, graph("Add", votes, tie_break))
    return graph("ArgMax", scores, axis=0, keepdims=0)


def _with_level_floors(graph: Graph, envelope: Envelope, x: str, classes: str) -> str:
    if not envelope.floors:
        return classes
    inputs, signs, thresholds, levels = zip(*envelope.floors, strict=True)
    short = graph("Less", graph("Mul", graph("Gather", x, inputs), _column(signs)), _column(thresholds))
    reached = graph("Mul", graph.as_floats(graph("Not", short)), _column(levels).astype(float))
    least = graph("ReduceMax", reached, axes=[0], keepdims=0)
    return graph.as_ints(graph("Max", graph.as_floats(classes), least))


def _apply_envelope(graph: Graph, envelope: Envelope, x: str, broken: str, classes: str) -> None:
    below = graph("Less", x, _column(envelope.floor))
    above = graph("Greater", x, _column(envelope.ceiling))
    flags = [below, above, broken]
    for index, codes in envelope.codes.items():
        seen = graph.any_of(graph("Equal", graph("Gather", x, [index]), _column(codes)))
        flags.append(graph("Unsqueeze", graph("Not", seen), [0]))

    # One product counts the flags, as it is far quicker than Or, And and Where. Each kind of breach
    # includes the graver ones, so the number of kinds found is 0, 1 unknown, 2 dangerous or 3 invalid.
    unknown = envelope.side_unknown
    channels = len(envelope.floor)
    unseen = len(envelope.codes)
    invalid = np.r_[np.zeros(2 * channels), np.ones(channels), np.zeros(unseen)]
    dangerous = invalid + np.r_[envelope.danger_low, envelope.danger_high, np.zeros(channels + unseen)]
    outside = dangerous + np.r_[unknown, unknown, np.zeros(channels), np.ones(unseen)]
    flagged = graph("Cast", graph("Concat", *flags, axis=0), to=TensorProto.FLOAT)
    counts = graph("MatMul", np.array([outside, dangerous, invalid], np.float32), flagged)
    breach = graph.count(graph("Greater", counts, np.float32(0)), 3)

    graph("GatherElements", [OK, OUTSIDE, OUTSIDE, INVALID], breach, output="status")
    # For each class, its answer under each breach.
    answers = [[held, NO_CLASS, envelope.worst, NO_CLASS] for held in range(envelope.worst + 1)]
    place = graph("Add", graph("Mul", classes, len(answers[0])), breach)
    graph("GatherElements", np.ravel(answers), place, output="class")
