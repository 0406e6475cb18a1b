"""A trained model, ready to predict."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sixpose.errors import SixposeError, about_file, check_choice, describe, needs_extra
from sixpose.files import PathLike
from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.lens import straightened_box
from sixpose.imaging.warps import undistort
from sixpose.methods.base import MethodSettings, Parts, Solver
from sixpose.methods.registry import Method
from sixpose.runtime.hardware import describe_cpu
from sixpose.runtime.model_file import ModelFile, read_model, reading_model
from sixpose.runtime.network import Network, onnx_network, thread_count

Runtime = Literal["onnx", "torch", "cuda"]


class Estimator:
    """Finds the poses of the objects that a model knows."""

    def __init__(
        self, content: ModelFile, runtime: Runtime = "onnx", threads: int | None = None, min_score: float | None = None
    ) -> None:
        self.manifest = content.manifest
        self.models = {model.id: model for model in content.models}
        """The objects, by id."""
        self.threads = thread_count(threads)
        self.network_seconds = dict.fromkeys(content.graphs, 0.0)
        """All the time spent inside each network so far."""
        self.listener: Callable[[str, np.ndarray], object] | None = None
        """If set, it is given each network's name and images (N, H, W, 3) before the network is."""
        method = Method.named(content.manifest.method)
        self.settings: MethodSettings = method.module("settings").Settings(**content.manifest.settings)
        if min_score is not None and not 0 <= min_score <= 1:
            raise SixposeError(f"the lowest score must be from 0 to 1, not {min_score:g}")
        self.min_score = self.settings.lowest_score if min_score is None else min_score
        """Poses that score less are left out."""
        check_choice("runtime", runtime, Runtime)
        if runtime == "onnx":
            networks = {name: onnx_network(graph, self.threads) for name, graph in content.graphs.items()}
            self.hardware = f"{describe_cpu(self.threads)}, ONNX Runtime {self.manifest.graph_precision}"
            """What the networks run on."""
        else:
            with needs_extra("train"):
                networks = method.module("training").build(self.settings, content.models, pretrained=False)
                networks, self.hardware = _on_pytorch(networks, content, runtime == "cuda", threads)
        timed = {name: self._timed(name, network) for name, network in networks.items()}
        parts = Parts(self.settings, content.models, timed, content.arrays)
        self.solver: Solver = method.module("solver").Solver(parts)

    def predict(
        self,
        image: np.ndarray,
        camera: Camera,
        boxes: Mapping[Any, ArrayLike] | None = None,
        *,
        starts: Sequence[Estimate | tuple[int | str, Pose]] | None = None,
    ) -> list[Estimate]:
        """The objects in an image, RGB (H, W, 3) or grey (H, W) uint8, best first. A frame that it fails on has none.

        Either of two things stands in for the detector, in methods that can take it. `boxes` holds, by an object's
        name or id, each copy's whole outline as (left, top, right, bottom) in px. `starts` holds earlier estimates,
        or pairs of an object and a pose that has it within a quarter of its diameter of where it appears.
        """
        method, solver = self.manifest.method, self.solver
        if boxes is not None and not isinstance(boxes, Mapping):
            raise SixposeError("boxes go by object, as in {name: [(left, top, right, bottom)]}")
        if boxes is not None and not solver.takes_boxes:
            raise SixposeError(f"{method} finds objects by itself, and takes no boxes")
        if starts is not None and (boxes is not None or not solver.takes_starts):
            raise SixposeError("give boxes or starts, not both" if solver.takes_starts else f"{method} takes no starts")
        image, camera = _checked(image, camera)
        if starts is not None:
            poses = [self._start(*((s.object_id, s.pose) if isinstance(s, Estimate) else s)) for s in starts]
            return self._reported(partial(solver.refine, *self._for_solver(image, camera), poses))
        given = None if boxes is None else {self._object_id(key): _boxes(own) for key, own in boxes.items()}
        if camera.distortion and not solver.takes_distortion:
            given = given and {i: [straightened_box(camera, box) for box in own] for i, own in given.items()}
        return self._reported(partial(solver.solve, *self._for_solver(image, camera), given))

    def search(self, image: np.ndarray, camera: Camera, known: Sequence[Estimate]) -> list[Estimate]:
        """As `predict`, with no time spent on the poses known in this image. The method must take starts."""
        return self._reported(partial(self.solver.search, *self._for_solver(*_checked(image, camera)), known))

    def _for_solver(self, image: np.ndarray, camera: Camera) -> tuple[np.ndarray, Camera]:
        return (image, camera) if self.solver.takes_distortion else undistort(image, camera)

    def _reported(self, solve: Callable[[], list[Estimate]]) -> list[Estimate]:
        return [found for found in solve_or_miss(solve) if found.score >= self.min_score]

    def _object_id(self, key: int | str) -> int:
        for model in self.models.values():
            if str(key).casefold() in (str(model.id), model.name.casefold()):
                return model.id
        raise SixposeError(f"no object {key!r}; the model knows {', '.join(m.name for m in self.models.values())}")

    def _start(self, key: int | str, pose: Pose) -> tuple[int, Pose]:
        model = self.models[self._object_id(key)]
        if not is_in_front(model, pose):
            raise SixposeError(f"a start must put {model.name} in front of the camera, with t in mm")
        return model.id, pose

    def _timed(self, name: str, network: Network) -> Network:
        def run(images: np.ndarray) -> list[np.ndarray]:
            if self.listener:
                self.listener(name, images)
            began = time.perf_counter()
            outputs = list(network(images))
            self.network_seconds[name] += time.perf_counter() - began
            return outputs

        return run


def is_in_front(model: ObjectModel, pose: Pose) -> bool:
    """Whether a pose is far enough in front of the camera to be a start."""
    return pose.is_finite and bool(pose.apply(model.centre)[2] > model.diameter / 4)


def _checked(image: np.ndarray, camera: Camera) -> tuple[np.ndarray, Camera]:
    """An image in three channels, and the camera at its size."""
    shaped = isinstance(image, np.ndarray) and image.ndim > 1 and image.shape[2:] in ((), (1,), (3,))
    if not shaped or image.dtype != np.uint8 or not image.size:
        raise SixposeError("the image must be an RGB array of shape (height, width, 3), or a grey one, of type uint8")
    if camera.focal < 0.02 * max(camera.width, camera.height):
        raise SixposeError(f"a focal length of {camera.focal:g} is too short; the camera must give it in pixels")
    rgb = image if image.shape[2:] == (3,) else np.dstack([image] * 3)
    return np.ascontiguousarray(rgb), camera.for_image(rgb)


def _boxes(given: ArrayLike) -> list[np.ndarray]:
    boxes = np.asarray(given, np.float64)
    if (boxes.size and boxes.shape[-1:] != (4,)) or not np.isfinite(boxes).all():
        raise SixposeError("a box must be four numbers: left, top, right and bottom")
    return list(boxes.reshape(-1, 4))


def solve_or_miss(solve: Callable[[], list[Estimate]]) -> list[Estimate]:
    """A solver's finite poses, best first. Its failure is logged and counts as finding nothing."""
    try:
        with np.errstate(all="ignore"):
            found = solve()
    except SixposeError:
        raise
    except Exception as error:
        logging.getLogger("sixpose").warning("no pose for this frame: %s", describe(error))
        return []
    return sorted((e for e in found if e.pose.is_finite and np.isfinite(e.score)), key=lambda e: -e.score)


def load(
    path: PathLike, *, runtime: Runtime = "onnx", threads: int | None = None, min_score: float | None = None
) -> Estimator:
    """Open a `.sixpose` file. The runtimes `torch`, and `cuda` on a GPU, give the same poses with the `train` extra.

    `min_score` replaces the model's own lowest score of a reported pose.
    """
    content = read_model(Path(path))
    with reading_model(Path(path)):
        with about_file(path):
            Method.named(content.manifest.method)
        return Estimator(content, runtime, threads, min_score)


def _on_pytorch(modules: dict, content: ModelFile, on_gpu: bool, threads: int | None) -> tuple[dict[str, Network], str]:
    # By name, so that nothing imports PyTorch on the way to a prediction unless it is asked for.
    torch, pytorch = import_module("torch"), import_module("sixpose.runtime.pytorch")
    if threads is not None:  # PyTorch has one setting for the whole process, which may be another program's.
        torch.set_num_threads(threads)
    hardware = f"{pytorch.describe_gpu() if on_gpu else describe_cpu(torch.get_num_threads())}, PyTorch float32"
    for name, module in modules.items():
        pytorch.load_weights(module, content.weights[name])
    wrap = pytorch.cuda_network if on_gpu else pytorch.torch_network
    return {name: wrap(module) for name, module in modules.items()}, hardware
