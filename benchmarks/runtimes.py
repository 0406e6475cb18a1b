"""What int8 and OpenVINO would gain and cost, beside float32 on ONNX Runtime, and eager PyTorch.

    python benchmarks/runtimes.py MODEL.sixpose DATASET [--limit N]

int8 quantises all but the last convolutions, by channel, with ranges from 16 training frames. OpenVINO is tried if it
is installed. Run it on idle cores.
"""

import argparse
import importlib.util
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import onnx
from onnxruntime import quantization

from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.methods.estimator import Estimator
from sixpose.runtime.model_file import ModelFile, read_model
from sixpose.runtime.network import Network, onnx_network
from sixpose.study.conditions import Condition
from sixpose.study.evaluation import Exam, run_exam
from sixpose.training.data import frames_showing

MAKER = "sixpose.methods.estimator.onnx_network"


def inputs_by_graph(content: ModelFile, frames: list) -> dict[bytes, list[np.ndarray]]:
    seen = defaultdict(list)

    def recording(graph: bytes, threads: int) -> Network:
        network = onnx_network(graph, threads)
        return lambda images: seen[graph].append(images[:1]) or network(images)

    with patch(MAKER, recording):
        estimator = Estimator(content)
    for frame in frames:
        estimator.predict(read_image(frame.path), frame.camera)
    return seen


def quantised(graph: bytes, inputs: list[np.ndarray]) -> bytes:
    model, feed = onnx.load_from_string(graph), iter({"images": each} for each in inputs[:: 1 + len(inputs) // 24])
    last, needed = [], {each.name for each in model.graph.output}
    for node in model.graph.node[::-1]:
        if needed & set(node.output) and node.op_type != "Shape":
            last.append(node.name)
            needed |= set() if node.op_type in ("Conv", "Gemm") else set(node.input)
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            Path(folder, "graph.onnx"),
            SimpleNamespace(get_next=lambda: next(feed, None)),
            op_types_to_quantize=["Conv", "Relu", "Clip", "Add", "MaxPool"],
            nodes_to_exclude=last,
            per_channel=True,
            reduce_range=True,  # AVX2 has no instruction that sums 8-bit products without overflow.
            activation_type=quantization.QuantType.QUInt8,
        )
        return Path(folder, "graph.onnx").read_bytes()


def openvino_network(graph: bytes, threads: int) -> Network:
    import openvino

    core = openvino.Core()
    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = core.compile_model(core.read_model(graph), "CPU", options)
    return lambda images: compiled(images).to_tuple()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    content, dataset = read_model(arguments.model), open_dataset(arguments.dataset)
    frames = frames_showing(dataset.frames("train"), content.models[0].id)
    seen = inputs_by_graph(content, frames[:: 1 + len(frames) // 16])
    small = replace(content, graphs={name: quantised(graph, seen[graph]) for name, graph in content.graphs.items()})
    estimators = {"float32": Estimator(content), "int8": Estimator(small)}
    if importlib.util.find_spec("openvino"):
        with patch(MAKER, openvino_network):
            estimators["OpenVINO"] = Estimator(content)
    estimators["eager PyTorch"] = Estimator(content, "torch")
    exam = Exam.of(dataset, content.models, arguments.limit)
    for name, estimator in estimators.items():
        frames = exam if name in ("float32", "int8") else exam.thinned(30)  # The others compute what float32 does.
        done = run_exam(estimator, frames, Condition(), "detector", 0)
        errors = [pair.add_or_s / pair.model.diameter for pair in done.scores.errors]
        print(
            f"{content.manifest.method}, {name}: {done.ms_per_frame:.1f} ms a frame; on {done.frames} frames, "
            f"ADD {100 * done.scores.add_recall:.1f} and a median of {np.median(errors):.4f} d",
            flush=True,
        )


if __name__ == "__main__":
    main()
