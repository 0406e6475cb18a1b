"""How models of single parts do on rendered clips, on copies, on a distant part, and on a still scene.

    python tests/part_samples.py parts
    sixpose train --mesh parts/bracket.stl --camera parts/camera.json --out bracket.sixpose
    python benchmarks/own_object.py bracket.sixpose --camera parts/camera.json [--photos DIR]

Training never sees such pictures: these have Phong shading, and behind them a grained table of any colour, or
the photographs in `--photos`. A copy is found if a pose has its centre within a quarter of its diameter in the image.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import sixpose
from sixpose.data.images import list_images, read_image
from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.rotations import axis_angle_to_matrix, random_rotation
from sixpose.imaging.noise import blur, gaussian_noise
from sixpose.imaging.warps import resize
from sixpose.methods.validation import pose_errors
from sixpose.render.clutter import Clutter
from sixpose.render.finish import any_colour
from sixpose.render.frames import Studio
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting

CLIPS, CLIP_FRAMES, SCENES = 8, 30, 20


class Shoot:
    """One background, one light and one paint."""

    def __init__(self, rng: np.random.Generator, model: ObjectModel, camera: Camera, photos: Sequence[Path]) -> None:
        self.rng, self.camera, self.lighting = rng, camera, Lighting.random(rng)
        table = np.clip(any_colour(rng) * np.exp(rng.normal(0, 0.12, (9, 90, 1))), 0, 255).astype(np.uint8)
        picture = read_image(photos[rng.integers(len(photos))]) if photos else table
        self.background = resize(picture, camera.width, camera.height)
        paint = np.tile(40 + 0.8 * any_colour(rng), (len(model.vertices), 1)).astype(np.uint8)
        self.model = model if model.mean_colour is not None else replace(model, colors=paint)

    def picture(self, poses: Sequence[Pose], noise: float = 3) -> np.ndarray:
        scene = Scene.on(self.background.copy())
        for pose in poses:
            scene.draw(Instance(self.model, pose, self.camera), self.lighting)
        return gaussian_noise(blur(scene.image, 0.5), self.rng, noise)

    def placed(self, count: int, spans: tuple[float, float]) -> list[Pose]:
        depths = sorted(self.camera.focal * self.model.diameter / span for span in spans)
        studio = Studio(self.camera, "any", Clutter(0), (depths[0], depths[1]))
        return [each.pose for each in studio.arrange(self.rng, [self.model] * count, 1.1)]

    def tumbling(self) -> Iterator[Pose]:
        """Along a line between two places, turning by 3° a frame."""
        ends = np.array([self.placed(1, (80, 160))[0].apply(self.model.centre) for _ in range(2)])
        R, axis = random_rotation(self.rng), random_rotation(self.rng)[0]
        for i, centre in enumerate(np.linspace(*ends, CLIP_FRAMES)):
            yield Pose.placing(self.model.centre, centre, axis_angle_to_matrix(np.radians(3 * i) * axis) @ R)


def is_right(model: ObjectModel, found: Sequence[Estimate], truth: Pose) -> bool:
    return bool(found) and pose_errors(model, found[0].pose, truth)[0] < 0.1


def gap(model: ObjectModel, camera: Camera, found: Estimate, truth: Pose) -> float:
    return float(np.linalg.norm(Instance(model, found.pose, camera).pixel - Instance(model, truth, camera).pixel))


def check(path: Path, camera: Camera, photos: Sequence[Path], threads: int | None) -> None:
    estimator = sixpose.load(path, threads=threads)
    [model] = estimator.models.values()
    shoots = (Shoot(np.random.default_rng([7, i]), model, camera, photos) for i in range(10**6))
    right, seconds, extra = {"tracked": [], "detected": []}, {"tracked": [], "detected": []}, 0
    for shoot in (next(shoots) for _ in range(CLIPS)):
        ways = {
            "tracked": sixpose.Tracker(estimator, camera).update,
            "detected": lambda x: estimator.predict(x, camera),
        }
        for truth in shoot.tumbling():
            image = shoot.picture([truth])
            for way, find in ways.items():
                began = time.perf_counter()
                found = find(image)
                seconds[way].append(time.perf_counter() - began)
                right[way].append(is_right(model, found, truth))
                extra += way == "tracked" and len(found) > 1
    for way, hits in right.items():
        mean = 1000 * np.mean(seconds[way][1:])
        print(f"{model.name}, {way}: {np.mean(hits):.1%} of {len(hits)} poses within 0.1 d; {mean:.1f} ms a frame")
    print(f"{model.name}: a second pose in {extra} tracked frames")

    whole = near = 0
    for shoot in (next(shoots) for _ in range(SCENES)):
        truths = shoot.placed(5, (70, 110))
        found = estimator.predict(shoot.picture(truths), camera)
        hits = [
            sum(gap(model, camera, each, truth) < Instance(model, truth, camera).span / 4 for each in found)
            for truth in truths
        ]
        whole += len(found) == len(truths) and set(hits) == {1}
        [truth] = shoot.placed(1, (30, 30))
        near += any(
            gap(model, camera, each, truth) < 5 for each in estimator.predict(shoot.picture([truth]), camera)[:1]
        )
    print(f"{model.name}: all five copies, once each, in {whole} of {SCENES} frames; 30 px across, in {near}")

    jitter = {"tracked": [], "detected": []}
    for shoot in (next(shoots) for _ in range(3)):
        still, tracker = shoot.placed(1, (80, 160)), sixpose.Tracker(estimator, camera)
        images = [shoot.picture(still, noise=6) for _ in range(20)]
        for way, find in {"tracked": tracker.update, "detected": lambda x: estimator.predict(x, camera)}.items():
            centres = [found[0].pose.apply(model.centre) for found in map(find, images) if found]
            jitter[way] += list(np.linalg.norm(np.diff(np.reshape(centres, (-1, 3)), axis=0), axis=1))
    print(
        f"{model.name}: a still part moves",
        ", ".join(f"{np.mean(v):.2f} mm {k}" for k, v in jitter.items()),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--camera", type=Camera.read, required=True)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    for path in arguments.models:
        check(path, arguments.camera, list_images(arguments.photos) if arguments.photos else [], arguments.threads)


if __name__ == "__main__":
    main()
