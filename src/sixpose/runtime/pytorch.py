"""PyTorch modules: running them as networks, exporting them, and saving their weights."""

import io
import warnings
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import safetensors.torch
import torch
from torch import nn

from sixpose.errors import SixposeError
from sixpose.runtime.network import Network

MOST_GRAPHS = 64
"""Sizes of input for which a network on a GPU keeps its recording."""


class Module(nn.Module):
    """A network from RGB images (N, H, W, 3) uint8 to a tuple of tensors."""

    input_size: int | None = None
    """The side of the only square that it takes, px, or None if it takes pictures of any size."""
    trace_size: int = 128
    """The side of a square that it takes otherwise, px."""
    output_names: tuple[str, ...] = ()


def torch_network(module: nn.Module) -> Network:
    """A module as a network, in float32 on the device where its weights are. It is left in eval mode."""

    def run(images: np.ndarray) -> list[np.ndarray]:
        device = next(module.parameters()).device
        with torch.no_grad():
            return [output.cpu().numpy() for output in module.eval()(torch.tensor(images, device=device))]

    return run


def cuda_network(module: nn.Module) -> Network:
    """A module as a network on the GPU, as a CUDA graph for each size of input. A call waits for the device."""
    module = module.eval().to("cuda", memory_format=torch.channels_last)  # type: ignore[call-overload]
    pool = torch.cuda.graph_pool_handle()

    @lru_cache(MOST_GRAPHS)
    def recorded(shape: tuple[int, ...]) -> tuple[torch.cuda.CUDAGraph, torch.Tensor, tuple[torch.Tensor, ...]]:
        graph, given = torch.cuda.CUDAGraph(), torch.zeros(shape, dtype=torch.uint8, device="cuda")
        with torch.no_grad():
            module(given)  # Libraries start up, which cannot be recorded.
            with torch.cuda.graph(graph, pool):
                return graph, given, module(given)

    def run(images: np.ndarray) -> list[np.ndarray]:
        graph, given, outputs = recorded(images.shape)
        given.copy_(torch.tensor(images))
        graph.replay()
        return [output.contiguous().cpu().numpy() for output in outputs]

    return run


def describe_gpu() -> str:
    """Such as `NVIDIA H100`."""
    if not torch.cuda.is_available():
        raise SixposeError("the cuda runtime needs an NVIDIA GPU and PyTorch's CUDA build, and one is missing")
    return torch.cuda.get_device_name()


def export_onnx(module: Module) -> bytes:
    """The module's ONNX graph. Its input is named `images`."""
    side = module.input_size or module.trace_size
    free = {0: "batch"} if module.input_size else {0: "batch", 1: "height", 2: "width"}
    graph = io.BytesIO()
    # Tracing is deprecated, but five times as fast as torch.export here, and the time comes out of training.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.cpu().eval(),
            (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
            graph,  # type: ignore[arg-type]
            input_names=["images"],
            output_names=list(module.output_names),
            dynamic_axes={"images": free},
            opset_version=17,
            dynamo=False,
        )
    return graph.getvalue()


def to_safetensors(tensors: Mapping[str, torch.Tensor], metadata: dict[str, str] | None = None) -> bytes:
    """Named tensors, from any device and memory format, as a safetensors file."""
    return safetensors.torch.save({k: v.detach().cpu().contiguous() for k, v in tensors.items()}, metadata)


def load_weights(module: nn.Module, weights: bytes) -> None:
    """Fill a module from a safetensors file."""
    module.load_state_dict(safetensors.torch.load(weights))
