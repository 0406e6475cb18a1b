"""Whole frames of objects lying in a cluttered room."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.rotations import toward
from sixpose.imaging.noise import blur, gaussian_noise
from sixpose.render.clutter import Clutter
from sixpose.render.finish import Finish
from sixpose.render.room import Room
from sixpose.render.scene import Instance, Scene
from sixpose.render.views import Views, random_up, random_view

USUAL_SPANS = (0.11, 0.37)
"""An object's apparent diameter over the frame's shorter side, where nothing says how far away it is."""
TRIES = 30


def working_range(model: ObjectModel, camera: Camera, spans: tuple[float, float] = USUAL_SPANS) -> tuple[float, float]:
    """The nearest and farthest depths, mm, at which an object takes up those shares of the frame's shorter side."""
    far, near = camera.focal * model.diameter / (np.array(spans) * min(camera.width, camera.height))
    return max(float(near), model.diameter), max(float(far), 2 * model.diameter)


@dataclass(frozen=True, eq=False)
class Studio:
    """Makes frames of a pinhole camera. A frame depends on the generator alone."""

    camera: Camera
    views: Views
    clutter: Clutter
    distances: tuple[float, float] | None = None
    """The nearest and farthest depth, mm; by default each object's `working_range`."""

    def arrange(self, rng: np.random.Generator, models: Sequence[ObjectModel], gap: float = 1.0) -> list[Instance]:
        """Each model that there is room for, somewhere in view, with centres that appear `gap` diameters apart."""
        camera, placed = self.camera, list[Instance]()
        size = np.array([camera.width, camera.height])
        for model in models:
            for _ in range(TRIES):
                depth = np.exp(rng.uniform(*np.log(self.distances or working_range(model, camera))))
                margin = np.minimum(camera.focal * model.diameter / depth, size) / 2
                centre = camera.rays(rng.uniform(margin, size - margin)) * depth
                R = toward(centre) @ random_view(rng, self.views, model.up)
                new = Instance(model, Pose.placing(model.centre, centre, R), camera)
                if all(_is_clear(new, other, gap) for other in placed):
                    placed.append(new)
                    break
        return placed

    def frame(self, rng: np.random.Generator, instances: Sequence[Instance], occluded: float = 0) -> Scene:
        """The instances on clutter, farthest first. Each has the chance `occluded` of something in front of it."""
        size = np.array([self.camera.width, self.camera.height])
        scene = Scene.on(self.clutter.background(rng, self.camera.width, self.camera.height, zoom=size.min() / 400))
        for _ in range(rng.integers(3, 10)):
            scene.paste_around(
                self.clutter.thing(rng, 4 + int(size.min() * rng.uniform(0.1, 0.35))), rng.uniform(0, size)
            )
        room = Room.random(rng, random_up(rng))
        finishes = {model: Finish.random(rng, model) for model in dict.fromkeys(each.model for each in instances)}
        for each in sorted(instances, key=lambda instance: -instance.centre[2]):
            scene.stage(each, room, finishes[each.model])
            angle = rng.uniform(0, 2 * np.pi)
            if rng.random() < occluded:
                beside = each.pixel + 0.45 * each.span * np.array([np.cos(angle), np.sin(angle)])
                scene.paste_around(self.clutter.thing(rng, 4 + int(min(each.span, size.min()))), beside)
        scene.image = gaussian_noise(blur(scene.image, rng.uniform(0.3, 0.7)), rng, rng.uniform(0.5, 3))
        return scene


def _is_clear(a: Instance, b: Instance, gap: float) -> bool:
    apart = np.linalg.norm(a.centre - b.centre) >= (a.model.diameter + b.model.diameter) / 2
    return bool(apart and np.linalg.norm(a.pixel - b.pixel) >= gap * (a.span + b.span) / 2)
