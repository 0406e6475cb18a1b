"""Time snap beside EfficientPose φ0 (`paper` recipe), both in float32 on ONNX Runtime.

    python benchmarks/snap_speed.py MODEL.sixpose DATASET

The model is snap's, of one of the dataset's objects. EfficientPose's time does not depend on its weights, so it is
trained for one step. Frames are timed in alternating blocks, so that both see the same machine. Run it on idle cores.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import sixpose
from sixpose.data.images import read_image, write_image
from sixpose.data.layouts import open_dataset
from sixpose.geometry import Frame, ObjectModel
from sixpose.methods.estimator import Estimator
from sixpose.render.scene import Instance
from sixpose.runtime.hardware import describe_cpu
from sixpose.study.evaluation import Exam

FRAMES, BLOCK = 200, 20


def milliseconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def times(estimator: Estimator, frames: Sequence[Frame]) -> list[float]:
    return [milliseconds(partial(estimator.predict, read_image(frame.path), frame.camera)) for frame in frames]


def crowded(frames: Sequence[Frame], model: ObjectModel) -> np.ndarray:
    """A picture of the first frame's size, tiled with the object from eight frames."""
    camera, tiles = frames[0].camera, []
    size = np.array([camera.width // 4, camera.height // 2])
    for frame in frames:
        pose = next(each.pose for each in frame.annotations if each.object_id == model.id)
        corner = Instance(model, pose, frame.camera).pixel - size / 2
        left, top = corner.clip(0, (camera.width, camera.height) - size).astype(int)
        tiles.append(read_image(frame.path)[top : top + size[1], left : left + size[0]])
    return np.vstack([np.hstack(tiles[:4]), np.hstack(tiles[4:])])


def command_ms(model: Path, frames: Sequence[Frame], folder: Path) -> tuple[float, float]:
    """Milliseconds until `sixpose predict` prints its first frame, and the mean for each further JPEG."""
    for index, frame in enumerate(frames):
        write_image(folder / f"{index}.jpg", read_image(frame.path))
    np.savetxt(folder / "camera.txt", frames[0].camera.K)
    command = [sys.executable, "-m", "sixpose", "predict", model, folder, "--camera", folder / "camera.txt", "--json"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = [1000 * (time.perf_counter() - began) for _ in process.stdout]
    return printed[0], np.diff(printed).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("dataset", type=Path)
    arguments = parser.parse_args()
    snap = sixpose.load(arguments.model)
    [model] = snap.models.values()
    frames = Exam.of(open_dataset(arguments.dataset), [model], FRAMES).frames
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paper = {"method": "efficientpose", "recipe": "paper", "steps": 1, "out": folder / "peer.sixpose"}
        sixpose.train(dataset=arguments.dataset, objects=model.id, **paper)
        peer, ours, theirs = sixpose.load(paper["out"]), [], []
        times(snap, frames[:3]), times(peer, frames[:3])
        for first in range(0, len(frames), BLOCK):
            ours += times(snap, frames[first : first + BLOCK])
            theirs += times(peer, frames[first : first + BLOCK])
        start, each = command_ms(arguments.model, frames, folder)
    pictures = [crowded(frames[i :: len(frames) // 8][:8], model) for i in range(len(frames) // 8)]
    eight = np.median([milliseconds(partial(snap.predict, picture, frames[0].camera)) for picture in pictures])
    found = np.mean([len(snap.predict(picture, frames[0].camera)) for picture in pictures])

    print(f"{model.name}, {len(frames)} frames; {describe_cpu(snap.threads)}")
    print(f"snap: median {np.median(ours):.1f} ms, mean {np.mean(ours):.1f}, slowest {max(ours):.1f}")
    print(f"EfficientPose: median {np.median(theirs):.1f} ms, {np.median(theirs) / np.median(ours):.1f} times as long")
    print(f"predict on JPEGs: mean {each:.1f} ms a frame, after {start / 1000:.1f} s for the first")
    print(f"Eight copies in a frame: median {eight:.1f} ms, {found:.1f} poses")


if __name__ == "__main__":
    main()
