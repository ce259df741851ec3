"""Writing the nodes and constants of an ONNX graph."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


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

    def each_column(self, step: Callable[["Graph", str], str], matrix: str) -> str:
        """Add a loop over a matrix's columns. `step` adds the nodes from one, as [height, 1], to its new values."""
        body = Graph("each_")
        given, found = (
            helper.make_tensor_value_info(name, TensorProto.DOUBLE, shape)
            for name, shape in (("each", [None, 1]), (step(body, "each"), [None]))
        )
        loop = helper.make_graph(body.nodes, "each_column", [given], [found], body.constants)
        # onnxruntime cannot scan nothing, so an empty batch gets one column, which is cut off again.
        count = self("Shape", matrix, start=1)
        padded = self("Pad", matrix, self("Where", self("Equal", count, 0), [0, 0, 0, 1], 0))
        columns = self("Unsqueeze", self("Transpose", padded), [2])
        scanned = self("Scan", columns, body=loop, num_scan_inputs=1)
        return self("Transpose", self("Slice", scanned, [0], count))


def column(values: Any) -> np.ndarray:
    """Return numbers as a matrix of one column."""
    return np.reshape(values, (-1, 1))
