"""Turning a graph's convolutions into 8-bit ones."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
from onnxruntime import quantization


def quantised(graph: bytes, inputs: Sequence[np.ndarray]) -> bytes:
    """The graph in int8, for the ranges that it meets on those images (N, H, W, 3) uint8."""
    model, feed = onnx.load_from_string(graph), iter({"images": each} for each in inputs)
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # Its advice to fold constants, which the export has done.
        try:
            quantization.quantize_static(
                model,
                Path(folder, "graph.onnx"),
                SimpleNamespace(get_next=lambda: next(feed, None)),
                op_types_to_quantize=["Conv", "Relu", "Clip", "Add", "MaxPool"],
                nodes_to_exclude=_output_layers(model.graph),
                per_channel=True,
                reduce_range=True,  # AVX2 has no instruction that sums 8-bit products without overflow.
                activation_type=quantization.QuantType.QUInt8,
            )
        finally:
            logging.disable(logging.NOTSET)
        return Path(folder, "graph.onnx").read_bytes()


def _output_layers(graph: onnx.GraphProto) -> list[str]:
    """The nodes from each output back to its last convolution. They stay in float32: depth needs finer steps."""
    names, needed = [], {each.name for each in graph.output}
    for node in reversed(graph.node):
        if needed & set(node.output) and node.op_type != "Shape":
            names.append(node.name)
            needed |= set() if node.op_type in ("Conv", "Gemm") else set(node.input)
    return names
