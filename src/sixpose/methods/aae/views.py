"""The rendered views that AAE trains on and looks up."""

from functools import lru_cache

import cv2
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.boxes import box_centres, box_sizes
from sixpose.imaging.colour import augment_colour
from sixpose.imaging.sensor import grey
from sixpose.methods.aae.settings import Settings
from sixpose.methods.aae.solver import PADDING, UNIT_CAMERA
from sixpose.render.clutter import Clutter
from sixpose.render.scene import Scene
from sixpose.render.shading import Lighting, render
from sixpose.render.views import Views, random_view

# The paper's lights are given in OpenGL's axes, whose y and z point the other way.
CLEAN_LIGHTING = Lighting(0.4, np.array([[400.0, -400, -400, 0.8, 0.3]]))


class ViewMaker:
    """Crops of one object on the optical axis, each 1.2 times the longer side of its box."""

    def __init__(self, model: ObjectModel, settings: Settings, views: Views, distance: float, seed: int) -> None:
        self.views, self.distance = views, distance
        self.model, self._settings, self._seed = model, settings, seed
        self._clutter = Clutter(seed)
        self.pair = lru_cache(settings.pairs)(self._render_pair)
        """From its number to a training view: lit at random, clean, and its size in px."""

    def render(self, R: np.ndarray, *lightings: Lighting) -> tuple[list[np.ndarray], np.ndarray]:
        """The view at rotation R (3, 3) as premultiplied RGBA, and its box (4,) at focal length 1."""
        pose = Pose.placing(self.model.centre, np.array([0, 0, self.distance]), R)
        box, size = self.model.box(pose, UNIT_CAMERA), self._settings.size
        focal = size / (PADDING * box_sizes(box).max())
        cx, cy = (size - 1) / 2 - focal * box_centres(box)
        camera = Camera(focal, focal, cx, cy, size, size)
        views = render(self.model, pose, camera, *lightings, supersample=self._settings.supersample)
        return [np.dstack([grey(each[..., :3]), each[..., 3]]) if self._settings.grey else each for each in views], box

    def training_pair(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """A randomised view, and the clean one that the decoder should give for it; (size, size, 3) uint8."""
        settings, size = self._settings, self._settings.size
        lit, clean, extent = self.pair(int(rng.integers(settings.pairs)))
        zoom = rng.uniform(min(settings.zoom), max(settings.zoom)) if rng.random() < 0.5 else 1
        offset = (1 - zoom) * (size - 1) / 2 + settings.shift * extent * rng.uniform(-1, 1, 2)
        scene = Scene.on(self._clutter.background(rng, size, size, zoom=size / 96))
        scene.paste(cv2.warpAffine(lit, np.c_[zoom * np.eye(2), offset], (size, size)), 0, 0)
        if rng.random() < settings.occlusion:
            side = int(size * rng.uniform(0.3, 0.8))
            scene.paste_around(self._clutter.occluder(rng, side), rng.uniform(0, size, 2))
        if rng.random() < settings.black_cells:
            cells = (rng.random((6, 6)) < 0.2).astype(np.uint8)
            scene.image[cv2.resize(cells, (size, size), interpolation=cv2.INTER_NEAREST) > 0] = 0
        randomised = augment_colour(scene.image, rng, settings.colour)
        return grey(randomised) if settings.grey else randomised, clean

    def _render_pair(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rng = np.random.default_rng([self._seed, self.model.id, index])
        light = rng.uniform((0, -1000, -1000, 0.7, 0.2), (1000, 0, 0, 0.9, 0.4))
        lighting = Lighting.random(rng) if self._settings.random_lights else Lighting(0.4, light[None])
        (lit, clean), box = self.render(random_view(rng, self.views, self.model.up), lighting, CLEAN_LIGHTING)
        extent = box_sizes(box) / box_sizes(box).max() * self._settings.size / PADDING
        return lit, np.ascontiguousarray(clean[..., :3]), extent
