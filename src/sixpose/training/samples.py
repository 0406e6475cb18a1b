"""The one sample pipeline: real, rendered and fused training scenes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from sixpose.data.images import read_image
from sixpose.data.masks import visible_labels
from sixpose.errors import SixposeError
from sixpose.geometry import Camera, Frame, ObjectModel, Pose
from sixpose.geometry.rotations import about_axis, toward
from sixpose.imaging.colour import augment_colour
from sixpose.imaging.warps import refocus, warp_between
from sixpose.render.clutter import Clutter
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.views import random_view
from sixpose.training.data import TrainingData, frames_showing, is_seen
from sixpose.training.settings import SampleSettings

CACHED_PIXELS = 400_000_000
"""How much of the real frames is kept decoded: about 2 GB."""


class SceneMaker:
    """Makes training scenes of some objects. A scene depends on the generator alone; threads may share one.

    Every warp is exact. A turn is a turn of the camera, a zoom changes its focal length and a shift moves its
    principal point, so an instance's pose and camera always project the mesh onto its pixels.
    """

    def __init__(
        self,
        data: TrainingData,
        models: Sequence[ObjectModel],
        settings: SampleSettings,
        seed: int,
        camera: Camera | None = None,
    ) -> None:
        spans = np.array([data.span(model) for model in models])
        typical = float(np.exp(np.log(spans).mean()))
        zoom = min(1, settings.object_px / typical) if settings.object_px else 1
        native = data.camera
        self.camera = camera or native.resized(round(zoom * native.width), round(zoom * native.height))
        """The working camera: frames are resized to its focal length, in training and in use."""
        side = 32 * round(settings.window * spans.max() / typical / 32)
        self._size = (side, side) if side else (self.camera.width, self.camera.height)
        self._span = typical * self.camera.focal / native.focal
        self._data, self._models, self._settings = data, models, settings
        self._clutter = Clutter(seed)
        self._positions = {model.id: data.positions(model) for model in models}
        self._frames = {i: seen for i in data.dataset.object_ids if (seen := frames_showing(data.frames, i))}
        self._photo = lru_cache(CACHED_PIXELS // (self.camera.width * self.camera.height))(self._load)

    def scene(self, rng: np.random.Generator, size: tuple[int, int] | None = None) -> Scene:
        """One training picture: a window or frame of `size` (width, height), or a mosaic of them."""
        model = self._models[int(rng.integers(len(self._models)))]
        tiles = self._settings.tiles
        return Scene.mosaic([self._tile(rng, model, size or self._size) for _ in range(tiles**2)], tiles)

    def _tile(self, rng: np.random.Generator, model: ObjectModel, size: tuple[int, int]) -> Scene:
        s = self._settings
        shares = np.array([s.real, s.rendered, s.fused, s.empty])
        kind = ("real", "rendered", "fused", "empty")[rng.choice(4, p=shares / shares.sum())]
        if kind == "real":
            if rng.random() < s.untouched:
                return self._real(rng, model.id, size, moved=False)[0]
            scene = self._real(rng, model.id, size)[0]
            if not scene.labels.any():
                scene = self._real(rng, model.id, size, moved=False)[0]
        else:
            scene = self._background(rng, model, size)
        if kind == "rendered":
            self._render(rng, scene, self._models[int(rng.integers(len(self._models)))])
        if kind == "fused":
            others = [i for i in rng.permutation(list(self._frames)) if i != model.id][: s.cutouts]
            for object_id in rng.permutation([model.id, *others]):
                self._paste_cutout(rng, scene, int(object_id), aimed=object_id == model.id)
        if scene.instances and rng.random() < s.occlusion:
            hidden = min(scene.instances, key=lambda each: np.abs(2 * each.pixel - size).max())
            angle = rng.uniform(0, 2 * np.pi)
            reach = hidden.span * rng.uniform(0.25, 0.6) * np.array([np.cos(angle), np.sin(angle)])
            self._paste_clutter(rng, scene, hidden.pixel + reach)
        if rng.random() < s.colour_chance:
            scene.image = augment_colour(scene.image, rng, s.colour)
        return scene

    def _background(self, rng: np.random.Generator, model: ObjectModel, size: tuple[int, int]) -> Scene:
        if rng.random() < self._settings.real_backgrounds:
            photo = self._photo(self._pick(rng, model.id))
            middle = rng.uniform(0.1, 0.9, 2) * photo.labels.shape[::-1]
            scene = self._warp(photo, self._roll(rng), self._zoom(rng), middle, np.array(size) / 2, size)
        else:
            scene = Scene.on(self._clutter.background(rng, *size, zoom=min(1, self._span / 90)))
        for _ in range(rng.poisson(self._settings.decoys)):
            self._paste_clutter(rng, scene, rng.uniform(0, size))
        return scene

    def _real(
        self, rng: np.random.Generator, object_id: int, size: tuple[int, int], moved: bool = True
    ) -> tuple[Scene, int]:
        """A view of a real frame of an object, and the index of the instance that it is aimed at."""
        frame = self._pick(rng, object_id)
        photo, copies = self._photo(frame), [i for i, each in enumerate(frame.annotations) if is_seen(each, object_id)]
        index = copies[rng.integers(len(copies))]
        aim = photo.instances[index]
        if self._settings.jitter is None:
            source, target = (
                np.array([aim.camera.cx, aim.camera.cy]),
                np.array([self.camera.cx, self.camera.cy]),
            )
        else:
            source, target = aim.pixel, self._place(rng, size)
        roll, zoom = (self._roll(rng), self._zoom(rng)) if moved else (0.0, 1.0)
        return self._warp(photo, roll, zoom, source, target, size), index

    def _paste_cutout(self, rng: np.random.Generator, scene: Scene, object_id: int, aimed: bool) -> None:
        size = scene.labels.shape[::-1]
        view, index = self._real(rng, object_id, size)
        instance = view.instances[index]
        alpha = cv2.GaussianBlur((view.labels == index + 1) * np.uint8(255), (3, 3), 0.6)
        picture = cv2.cvtColor(np.dstack([view.image, alpha]), cv2.COLOR_RGBA2mRGBA)
        x, y = (0, 0) if aimed else (int(v) for v in rng.uniform(0, size) - instance.pixel)
        scene.paste(picture, x, y, instance.shifted(x, y))

    def _render(self, rng: np.random.Generator, scene: Scene, model: ObjectModel) -> None:
        size, positions = scene.labels.shape[::-1], self._positions[model.id]
        centre = positions[rng.integers(len(positions))] + rng.normal(0, 0.03 * positions[:, 2].min(), 3)
        pose = Pose.placing(model.centre, centre, toward(centre) @ random_view(rng, self._data.views))
        camera = _zoomed(self.camera, self._zoom(rng), size)
        instance = Instance(model, pose, camera)
        if self._settings.jitter is not None:
            instance = instance.shifted(*(self._place(rng, size) - instance.pixel))
        shadow = np.array([*rng.normal(0, 0.05 * instance.span, 2), rng.uniform(0.2, 0.7)])
        scene.draw(instance, Lighting.random(rng), shadow if rng.random() < self._settings.shadows else None)

    def _paste_clutter(self, rng: np.random.Generator, scene: Scene, middle: np.ndarray) -> None:
        side = max(4, int(self._span * rng.uniform(0.5, 1.3)))
        scene.paste_around(self._clutter.occluder(rng, side), middle)

    def _warp(
        self,
        photo: Scene,
        roll: float,
        zoom: float,
        source: np.ndarray,
        target: np.ndarray,
        size: tuple[int, int],
    ) -> Scene:
        """A photo turned and zoomed, with its pixel `source` landing on `target`."""
        turn, before = about_axis(2, roll), photo.instances[0].camera
        after = _zoomed(before, zoom, size)
        left, top = after.project(turn @ before.rays(source)) - target
        after = after.window(left, top, *size)
        warp = warp_between(before, after, turn)[:2]
        return Scene(
            cv2.warpAffine(photo.image, warp, size, flags=cv2.INTER_CUBIC),
            cv2.warpAffine(photo.labels, warp, size, flags=cv2.INTER_NEAREST),
            [Instance(instance.model, instance.pose.turned(turn), after) for instance in photo.instances],
            photo.labelled,
        )

    def _load(self, frame: Frame) -> Scene:
        dataset, image = self._data.dataset, read_image(frame.path)
        if image.shape[:2] != (frame.camera.height, frame.camera.width):
            raise SixposeError(f"{frame.path}: not the size of the other images of its scene")
        image, camera = refocus(image, frame.camera, self.camera)
        labels = visible_labels(dataset, frame)
        labels = cv2.resize(labels, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)
        instances = [Instance(dataset.model(a.object_id), a.pose, camera) for a in frame.annotations]
        return Scene(image, labels, instances, frozenset(a.object_id for a in frame.annotations))

    def _pick(self, rng: np.random.Generator, object_id: int) -> Frame:
        return self._frames[object_id][rng.integers(len(self._frames[object_id]))]

    def _place(self, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
        return (0.5 + (self._settings.jitter or 0) * rng.uniform(-1, 1, 2)) * size

    def _roll(self, rng: np.random.Generator) -> float:
        return float(np.radians(self._settings.roll) * rng.uniform(-1, 1))

    def _zoom(self, rng: np.random.Generator) -> float:
        return float(rng.uniform(min(self._settings.scale), max(self._settings.scale)))


def _zoomed(camera: Camera, zoom: float, size: tuple[int, int]) -> Camera:
    return replace(camera, fx=zoom * camera.fx, fy=zoom * camera.fy, width=size[0], height=size[1])
