"""Generated datasets of the built-in object, for the demo."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sixpose.data.bop_writer import LabelledImage, write_dataset
from sixpose.geometry import Annotation, Camera, ObjectModel, Pose
from sixpose.geometry.rotations import toward
from sixpose.imaging.noise import blur, gaussian_noise
from sixpose.render.clutter import Clutter
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.shapes import toy
from sixpose.render.views import random_view

CAMERA = Camera(540, 540, 239.5, 179.5, 480, 360)
SEED = 2**32
"""Past the seeds that training takes, so these backgrounds are not among its own."""


def write_toy_datasets(folder: Path, train: int = 100, test: int = 50) -> tuple[Path, Path]:
    """Write a dataset with that many frames, and a test set in which the object is partly hidden; return both."""
    model, rng, clutter = toy(), np.random.default_rng(SEED), Clutter(SEED, stock=24)
    plain, hidden = folder / "toy", folder / "toy-occluded"
    splits = {
        "train": _frames(model, rng, clutter, train, False),
        "test": _frames(model, rng, clutter, test, False),
    }
    write_dataset(plain, [model], splits)
    write_dataset(hidden, [model], {"test": _frames(model, rng, clutter, test, True)})
    return plain, hidden


def _frames(
    model: ObjectModel, rng: np.random.Generator, clutter: Clutter, count: int, occluded: bool
) -> Iterator[LabelledImage]:
    size = np.array([CAMERA.width, CAMERA.height])
    for _ in range(count):
        scene = Scene.on(clutter.background(rng, CAMERA.width, CAMERA.height))
        for _ in range(5):
            scene.paste_around(clutter.occluder(rng, int(rng.integers(50, 110))), rng.uniform(0, size))
        centre = CAMERA.rays(rng.uniform(0.2, 0.8, 2) * size) * rng.uniform(750, 1050)
        pose = Pose.placing(model.centre, centre, toward(centre) @ random_view(rng, "upright"))
        instance = Instance(model, pose, CAMERA)
        scene.draw(instance, Lighting.random(rng), shadow=np.array([2, 4, 0.5]))
        if occluded:
            angle = rng.uniform(0, 2 * np.pi)
            beside = instance.pixel + 0.35 * instance.span * np.array([np.cos(angle), np.sin(angle)])
            scene.paste_around(clutter.occluder(rng, int(0.9 * instance.span)), beside)
        yield LabelledImage(gaussian_noise(blur(scene.image, 0.5), rng, 2), CAMERA, [Annotation(model.id, pose)])
