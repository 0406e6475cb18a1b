"""A trained model, ready to predict."""

import logging
import time
from importlib import import_module
from pathlib import Path
from typing import Literal

import numpy as np

from sixpose.errors import SixposeError, describe, needs_extra
from sixpose.files import PathLike
from sixpose.geometry import Camera, Estimate
from sixpose.imaging.warps import undistort
from sixpose.methods.base import Boxes, MethodSettings, Parts, Solver
from sixpose.methods.registry import Method
from sixpose.runtime.model_file import ModelFile, read_model, reading_model
from sixpose.runtime.network import Network, onnx_network, thread_count

Runtime = Literal["onnx", "torch"]


class Estimator:
    """Finds the poses of the objects that a model knows."""

    def __init__(
        self, content: ModelFile, runtime: Runtime = "onnx", threads: int | None = None, min_score: float | None = None
    ) -> None:
        self.manifest = content.manifest
        self.models = {model.id: model for model in content.models}
        """The objects, by id."""
        self.threads = thread_count(threads)
        self.network_seconds = 0.0
        """All the time spent inside the networks so far."""
        method = Method.named(content.manifest.method)
        self.settings: MethodSettings = method.module("settings").Settings(**content.manifest.settings)
        if min_score is not None and not 0 <= min_score <= 1:
            raise SixposeError(f"the lowest score must be from 0 to 1, not {min_score:g}")
        self.min_score = self.settings.lowest_score if min_score is None else min_score
        """Poses that score less are left out."""
        if runtime == "onnx":
            networks = {name: onnx_network(graph, self.threads) for name, graph in content.graphs.items()}
        elif runtime == "torch":
            with needs_extra("train"):
                networks = method.module("training").build(self.settings, content.models, pretrained=False)
                networks = _on_pytorch(networks, content)
        else:
            raise SixposeError(f"unknown runtime {runtime!r}; choose from onnx, torch")
        timed = {name: self._timed(network) for name, network in networks.items()}
        parts = Parts(self.settings, content.models, timed, content.arrays)
        self.solver: Solver = method.module("solver").Solver(parts)

    def predict(self, image: np.ndarray, camera: Camera, boxes: Boxes | None = None) -> list[Estimate]:
        """The objects in an RGB image (H, W, 3) uint8, best first. A frame that the method fails on has none.

        `boxes` stand in for the detector, in methods that have one: by object id, each copy's whole outline
        as (left, top, right, bottom) in px of the undistorted image.
        """
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.shape[2:] != (3,) or not image.size:
            raise SixposeError("the image must be an RGB array of shape (height, width, 3) and type uint8")
        if boxes is not None and not self.solver.takes_boxes:
            raise SixposeError(f"{self.manifest.method} finds objects by itself, and takes no boxes")
        image, camera = np.ascontiguousarray(image), camera.for_image(image)
        if not self.solver.takes_distortion:
            image, camera = undistort(image, camera)
        return [found for found in solve_or_miss(self.solver, image, camera, boxes) if found.score >= self.min_score]

    def _timed(self, network: Network) -> Network:
        def run(images: np.ndarray) -> list[np.ndarray]:
            began = time.perf_counter()
            outputs = list(network(images))
            self.network_seconds += time.perf_counter() - began
            return outputs

        return run


def solve_or_miss(solver: Solver, image: np.ndarray, camera: Camera, boxes: Boxes | None = None) -> list[Estimate]:
    """A solver's finite poses, best first. Its failure is logged and counts as finding nothing."""
    try:
        with np.errstate(all="ignore"):
            found = solver.solve(image, camera, boxes)
    except SixposeError:
        raise
    except Exception as error:
        logging.getLogger("sixpose").warning("no pose for this frame: %s", describe(error))
        return []
    return sorted((e for e in found if e.pose.is_finite and np.isfinite(e.score)), key=lambda e: -e.score)


def load(
    path: PathLike, *, runtime: Runtime = "onnx", threads: int | None = None, min_score: float | None = None
) -> Estimator:
    """Open a `.sixpose` file. The `torch` runtime gives the same poses, and needs the `train` extra.

    `min_score` replaces the model's own lowest score of a reported pose.
    """
    content = read_model(Path(path))
    with reading_model(Path(path)):
        return Estimator(content, runtime, threads, min_score)


def _on_pytorch(modules: dict, content: ModelFile) -> dict[str, Network]:
    # By name, so that nothing imports PyTorch on the way to a prediction unless it is asked for.
    pytorch = import_module("sixpose.runtime.pytorch")
    for name, module in modules.items():
        pytorch.load_weights(module, content.weights[name])
    return {name: pytorch.torch_network(module) for name, module in modules.items()}
