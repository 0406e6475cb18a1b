"""What int8 and OpenVINO gain and cost, beside float32 on ONNX Runtime, and eager PyTorch.

    python benchmarks/runtimes.py MODEL.sixpose QUANTISED.sixpose DATASET [--limit N]

All four are timed on 10 frames, OpenVINO only if it is installed; run it on idle cores. The first two are then scored
on every frame, or on N. The others compute what float32 does.
"""

import argparse
import importlib.util
from pathlib import Path
from unittest.mock import patch

import sixpose
from sixpose.data.layouts import open_dataset
from sixpose.metrics.scores import differences
from sixpose.runtime.network import Network
from sixpose.study.conditions import Condition
from sixpose.study.evaluation import Exam, run_exam


def openvino_network(graph: bytes, threads: int) -> Network:
    import openvino

    core = openvino.Core()
    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = core.compile_model(core.read_model(graph), "CPU", options)
    return lambda images: compiled(images).to_tuple()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("model", "quantised", "dataset"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--limit", type=int)
    arguments = parser.parse_args()
    exact, rough = sixpose.load(arguments.model), sixpose.load(arguments.quantised)
    estimators = {"float32": exact, "int8": rough, "eager PyTorch": sixpose.load(arguments.model, runtime="torch")}
    if importlib.util.find_spec("openvino"):
        with patch("sixpose.methods.estimator.onnx_network", openvino_network):
            estimators["OpenVINO"] = sixpose.load(arguments.model)
    exam = Exam.of(open_dataset(arguments.dataset), list(exact.models.values()), arguments.limit)
    for name, estimator in estimators.items():
        done = run_exam(estimator, exam.thinned(10), Condition(), "detector", 0)
        print(f"{name}: {done.ms_per_frame:.1f} ms a frame", flush=True)
    scores = [run_exam(each, exam, Condition(), "detector", 0).scores for each in (rough, exact)]
    for key, change in differences(*scores).items():
        after, before = (100 * getattr(each, key) for each in scores)
        low, high = (100 * end for end in change.interval)
        print(f"{key}: {before:.2f} in float32, {after:.2f} in int8 ({low:+.2f} to {high:+.2f})")


if __name__ == "__main__":
    main()
