"""A model as an ONNX graph of standard operators, with the scaling and the envelope inside it.

Two costs shape the graph. For one row, onnxruntime pays for each node, so there are few nodes. A node whose
inputs are all constants is free, since it is computed once, at the load. For a batch, onnxruntime pays for
each run along the last axis, so inside the graph each of the caller's rows is a column.
"""

from trainer.onnx_graph.encoding import encode
from trainer.onnx_graph.graph import Graph

__all__ = ["Graph", "encode"]
