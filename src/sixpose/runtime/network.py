"""Running a network on ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnxruntime

from sixpose.errors import SixposeError
from sixpose.runtime.graphs import names_a_file

Network = Callable[[np.ndarray], Sequence[np.ndarray]]
"""From RGB images (N, H, W, 3) uint8 to float32 outputs. A method's NumPy half needs no more than this."""


def thread_count(threads: int | None) -> int:
    """The threads asked for, or by default one for each core that this process may use."""
    if threads is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not 1 <= threads <= 1024:
        raise SixposeError(f"threads must be from 1 to 1024, not {threads}")
    return threads


def onnx_network(graph: bytes, threads: int) -> Network:
    """An ONNX graph as a network on the CPU."""
    session = _session(graph, threads)
    return lambda images: session.run(None, {"images": images})


def describe_graph(graph: bytes) -> list[list[dict[str, Any]]]:
    """The name, type and shape of each input, and of each output. A side that varies has a name for its length."""
    session = _session(graph, 1)
    return [
        [{"name": each.name, "type": each.type, "shape": each.shape} for each in ends]
        for ends in (session.get_inputs(), session.get_outputs())
    ]


def _session(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    if names_a_file(graph):
        raise ValueError("a graph refers to another file")
    onnxruntime.disable_telemetry_events()  # For a program that imported it before sixpose.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Idle threads would otherwise spin after each run, on the cores that the solver needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Bytes in ONNX Runtime's own format would get past that check.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
