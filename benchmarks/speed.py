"""Time the hot paths, each beside a baseline in the same run.

    python benchmarks/speed.py DATASET OBJECT [MODEL.sixpose ...]

Rendering is set against OpenCV filling the same triangles, which gives a mask and nothing else. Voting is set
against the same votes in NumPy. Each model is set against itself in eager PyTorch, PVNet with those votes; the other
two solvers are plain NumPy already. Run it on idle cores.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

import sixpose
from sixpose.data.images import read_image
from sixpose.data.layouts import open_dataset
from sixpose.geometry import Camera, Pose
from sixpose.geometry.pnp import solve_pnp
from sixpose.geometry.rotations import random_rotation
from sixpose.imaging.warps import cell_centres, pad_to_multiple, refocus
from sixpose.methods.estimator import Estimator
from sixpose.methods.pvnet.settings import Settings, recipe
from sixpose.methods.pvnet.targets import choose_keypoints, field_targets
from sixpose.methods.pvnet.voting import vote
from sixpose.render.raster import rasterise
from sixpose.render.shading import Lighting, shade
from sixpose.runtime.hardware import describe_cpu
from sixpose.runtime.network import thread_count
from sixpose.training.data import TrainingData
from sixpose.training.samples import SceneMaker

T = TypeVar("T")


def race(label: str, ours: Callable[[T], object], baseline: Callable[[T], object], inputs: Sequence[T]) -> None:
    medians = []
    for function in (ours, baseline):
        function(inputs[0])
        times = []
        for each in inputs:
            began = time.perf_counter()
            function(each)
            times.append(1000 * (time.perf_counter() - began))
        medians.append(np.median(times))
    print(f"| {label} | {medians[0]:.2f} | {medians[1]:.2f} | {medians[1] / medians[0]:.1f} |")


def time_rendering(data: TrainingData, size: int) -> None:
    [model], rng = data.models, np.random.default_rng(0)
    focal, lighting = size * 1000 / (1.15 * model.diameter), Lighting.random(rng)
    camera = Camera(focal, focal, (size - 1) / 2, (size - 1) / 2, size, size)

    def ours(pose: Pose) -> object:
        raster = rasterise(model, pose, camera)
        return raster.depth, raster.mask, raster.coordinates, shade(raster, lighting)

    def baseline(pose: Pose) -> object:
        mask = np.zeros((size, size), np.uint8)
        for triangle in np.rint(16 * camera.project(pose.apply(model.vertices))).astype(np.int32)[model.faces]:
            cv2.fillConvexPoly(mask, triangle, 1, shift=4)
        return mask

    poses = [Pose.placing(model.centre, np.array([0, 0, 1000]), random_rotation(rng)) for _ in range(100)]
    race(f"Render {size}², all maps, {len(model.faces):,} triangles", ours, baseline, poses)


def plain_votes(pixels: np.ndarray, vectors: np.ndarray, settings: Settings) -> np.ndarray:
    rng, winners = np.random.default_rng(0), []
    for x, y in vectors / np.linalg.norm(vectors, axis=1, keepdims=True):
        a, b = rng.integers(len(x), size=(2, settings.hypotheses + settings.covariance_hypotheses))
        gap = pixels[:, b] - pixels[:, a]
        reach = (gap[0] * y[b] - gap[1] * x[b]) / (x[a] * y[b] - y[a] * x[b] + 1e-9)
        hypotheses = pixels[:, a] + reach * np.array([x[a], y[a]])
        dx, dy = hypotheses[..., None] - pixels[:, None]
        winners.append(hypotheses[:, (dx * x + dy * y > settings.inlier_cosine * np.hypot(dx, dy)).sum(1).argmax()])
    return np.array(winners)


def time_voting(data: TrainingData, name: str, count: int) -> None:
    [model], settings, rng = data.models, recipe(name, ""), np.random.default_rng(0)
    whole_frames = {"window": 0, "tiles": 1, "jitter": None, "untouched": 1, "rendered": 0, "fused": 0, "empty": 0}
    maker = SceneMaker(data, [model], settings.samples.changed(whole_frames), 0)
    keypoints, fields = choose_keypoints(model, settings.keypoints), []
    for _ in range(count):
        scene = maker.scene(rng)
        mask, vectors = field_targets(scene, model.id, keypoints, settings.stride)
        vectors += 0.03 * rng.standard_normal(vectors.shape, np.float32)
        fields.append((cell_centres(mask.shape, settings.stride)[mask].T, vectors.T.reshape(len(keypoints), 2, -1)))

    def ours(field: tuple[np.ndarray, np.ndarray]) -> object:
        means, covariances, _ = vote(*field, settings)
        return solve_pnp(keypoints, means, maker.camera, covariances)

    def baseline(field: tuple[np.ndarray, np.ndarray]) -> object:
        return cv2.solvePnP(keypoints, plain_votes(*field, settings).astype(float), maker.camera.K, None)

    race(f"Voting and PnP, `{name}` recipe", ours, baseline, fields)


def plain_pvnet(eager: Estimator, frame: tuple[np.ndarray, Camera]) -> object:
    """One copy, by votes in NumPy and OpenCV's PnP."""
    [(_, network, working, keypoints)], settings = eager.solver._objects, eager.settings
    picture, camera = refocus(*frame, working)
    [logits], [field] = network(pad_to_multiple(picture, 32)[None])
    mask = logits[1] > logits[0]
    pixels = cell_centres(mask.shape, settings.stride)[mask].T
    votes = plain_votes(pixels, field[:, mask].reshape(len(keypoints), 2, -1), settings)
    return cv2.solvePnP(keypoints, votes.astype(float), camera.K, None)


def time_model(data: TrainingData, path: Path) -> None:
    ours, eager = sixpose.load(path), sixpose.load(path, runtime="torch")
    frames = [(read_image(frame.path), frame.camera) for frame in data.own_frames[:40]]
    plain = partial(plain_pvnet, eager) if ours.manifest.method == "pvnet" else lambda frame: eager.predict(*frame)
    race(f"Frame to poses, {path.stem}", lambda frame: ours.predict(*frame), plain, frames)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("object")
    parser.add_argument("models", type=Path, nargs="*")
    arguments = parser.parse_args()
    dataset = open_dataset(arguments.dataset)
    data = TrainingData.split(dataset, dataset.find_objects([arguments.object]))
    print(describe_cpu(thread_count(None)))
    print("| | Median, ms | Baseline, ms | Times as fast |\n|---|---|---|---|")
    for size in (128, 512):
        time_rendering(data, size)
    for name, count in (("budget", 50), ("paper", 5)):
        time_voting(data, name, count)
    for path in arguments.models:
        time_model(data, path)


if __name__ == "__main__":
    main()
