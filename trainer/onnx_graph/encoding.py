"""Encodes the whole graph, with its metadata, as the bytes of a file."""

import json

import msgspec
import onnx
from onnx import TensorProto, helper

from edge.model import onnx_file
from edge.model.numpy_model import NumpyModel
from trainer.onnx_graph.answers import add_class_and_status, add_value
from trainer.onnx_graph.graph import Graph
from trainer.onnx_graph.scores import add_scores

# Set here, since onnx would stamp its own newest, which a gateway's older runtime refuses.
IR_VERSION = 8
OPSET = 17


def encode(model: NumpyModel) -> bytes:
    """Return the bytes of a model's .onnx file."""
    graph = Graph()
    x = graph("Transpose", "x")
    scores = add_scores(graph, model, x)
    if model.card.forecast:
        add_value(graph, x, scores)
        kinds = {"value": TensorProto.DOUBLE}
    else:
        add_class_and_status(graph, model.card, model.machine, x, scores)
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
        arrays = [each.name for each in graph.constants if each.name in model.machine.arrays()]
        parts = onnx_file.Parts(model.machine.rule, tuple(arrays) if model.card.monotone else ())
        metadata[onnx_file.PARTS_KEY] = msgspec.json.encode(parts).decode()
    helper.set_model_props(proto, metadata)
    data = onnx_file.seal(proto.SerializeToString())
    onnx.checker.check_model(data, full_check=True)
    return data
