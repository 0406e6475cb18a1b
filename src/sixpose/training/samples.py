"""The one sample pipeline: real, rendered and fused training scenes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from sixpose.data.images import read_image
from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.rotations import about_axis, toward
from sixpose.imaging.colour import augment_colour
from sixpose.imaging.noise import sensor_fault
from sixpose.imaging.sensor import develop, grey
from sixpose.imaging.warps import warp_between
from sixpose.render.clutter import Clutter, tinted
from sixpose.render.finish import Finish
from sixpose.render.room import Room
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.views import random_up, random_view
from sixpose.render.workshop import Workshop
from sixpose.training.data import TrainingData
from sixpose.training.photos import Photos
from sixpose.training.settings import SampleSettings

Setting = tuple[Room, Finish]
"""What copies that lie together have in common."""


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
        zoom = 0.5 if 0.45 < zoom < 0.58 else zoom  # Halving a frame is several times as fast as any other resize.
        native = data.camera
        self.camera = camera or native.resized(round(zoom * native.width), round(zoom * native.height))
        """The working camera: frames are resized to its focal length, in training and in use."""
        side = settings.window if settings.spans else 32 * round(settings.window * spans.max() / typical / 32)
        self._size = (side, side) if side else (self.camera.width, self.camera.height)
        self._span = float(np.sqrt(np.prod(settings.spans))) if settings.spans else typical * zoom
        self._data, self._models, self._settings = data, models, settings
        self._clutter = training_clutter(seed, settings.staged, tuple(data.backgrounds))
        self._positions = {model.id: data.positions(model) for model in models}
        self._photos = Photos(data, self.camera)

    def scene(self, rng: np.random.Generator, size: tuple[int, int] | None = None) -> Scene:
        """One training picture: a window or frame of `size` (width, height), or a mosaic of them."""
        model, tiles = self._models[int(rng.integers(len(self._models)))], self._settings.tiles
        return Scene.mosaic([self._tile(rng, model, size or self._size)[0] for _ in range(tiles**2)], tiles)

    def _tile(self, rng: np.random.Generator, model: ObjectModel, size: tuple[int, int]) -> tuple[Scene, int | None]:
        """A window, and the index of the instance that it is aimed at, if any."""
        s, index, setting = self._settings, None, None
        shares = np.array([s.real, s.rendered, s.fused, s.empty])
        kind = ("real", "rendered", "fused", "empty")[rng.choice(4, p=shares / shares.sum())]
        if kind in ("real", "fused") and model.id not in self._photos.object_ids:
            kind = "rendered"
        if kind == "real":
            if rng.random() < s.untouched:
                return self._real(rng, model.id, size, moved=False)
            scene, index = self._real(rng, model.id, size)
            if not scene.labels.any():
                scene, index = self._real(rng, model.id, size, moved=False)
        else:
            scene = self._background(rng, model, size, s.lookalikes * (1 if kind == "empty" else 0.3))
            if kind == "empty" or s.company:
                self._mislead(rng, scene, model)
        for _ in range(rng.poisson(s.company) if kind in ("rendered", "fused") else 0):
            self._render(rng, scene, self._models[int(rng.integers(len(self._models)))], rng.uniform(0, size))
            if rng.random() < s.occlusion:
                self._paste_clutter(rng, scene, scene.instances[-1].pixel + rng.normal(0, 0.5 * self._span, 2))
        if kind == "rendered":
            setting = self._render(rng, scene, model)
            index = len(scene.instances) - 1
        if kind == "fused":
            others = [i for i in rng.permutation(self._photos.object_ids) if i != model.id][: s.cutouts]
            for object_id in rng.permutation([model.id, *others]):
                index = len(scene.instances) if object_id == model.id else index
                self._paste_cutout(rng, scene, int(object_id), None if object_id == model.id else rng.uniform(0, size))
        if index is not None:
            self._hide(rng, scene, scene.instances[index], model, setting)
        if rng.random() < s.colour_chance:
            scene.image = augment_colour(scene.image, rng, s.colour)
        if s.developed and rng.random() < s.developed:
            scene.image = develop(scene.image, rng)
        if rng.random() < s.faults:
            scene.image = sensor_fault(scene.image, rng)
        if s.grey and rng.random() < s.grey:
            scene.image = grey(scene.image)
        return scene, index

    def _hide(
        self, rng: np.random.Generator, scene: Scene, hidden: Instance, model: ObjectModel, setting: Setting | None
    ) -> None:
        s, size, pixel, span = self._settings, scene.labels.shape[::-1], hidden.pixel, hidden.span
        for _ in range(rng.integers(s.occluders) + 1 if rng.random() < s.occlusion else 0):
            angle = rng.uniform(0, 2 * np.pi)
            outward = span * np.array([np.cos(angle), np.sin(angle)])
            if rng.random() < s.crowding:
                other = self._models[int(rng.integers(len(self._models)))]
                self._render(
                    rng, scene, other, pixel + outward * rng.uniform(0.4, 0.8), setting if other is model else None
                )
            elif rng.random() < s.real_occluders:
                side = max(4, int(span * rng.uniform(0.6, 1.5)))
                picture = self._clutter.occluder(rng, side, self._patch(rng, model, (side, side), 1.5, False).image)
                scene.paste_around(picture, pixel + outward * rng.uniform(0.25, 0.65))
            else:
                self._paste_clutter(rng, scene, pixel + outward * rng.uniform(0.25, 0.6))
        if rng.random() < s.truncation:
            axis, side = rng.integers(2), int(rng.choice([-1, 1]))
            edge = np.zeros(2)
            edge[axis] = pixel[axis] + side * span * rng.uniform(0.05, 0.5) - (side < 0) * size[axis]
            scene.paste(np.full((size[1], size[0], 4), (0, 0, 0, 255), np.uint8), *edge.astype(int))

    def _background(
        self, rng: np.random.Generator, model: ObjectModel, size: tuple[int, int], lookalikes: float
    ) -> Scene:
        s = self._settings
        if rng.random() < s.real_backgrounds:
            scene = self._patch(rng, model, size, 1, rng.random() < lookalikes)
        else:
            scene = Scene.on(self._clutter.background(rng, *size, zoom=min(1, self._typical_span(size) / 90)))
        for _ in range(rng.poisson(s.decoys)):
            colour = model.mean_colour if rng.random() < lookalikes else None
            self._paste_clutter(rng, scene, rng.uniform(0, size), colour)
        return scene

    def _mislead(self, rng: np.random.Generator, scene: Scene, model: ObjectModel) -> None:
        """Add what a network might take for the object, as clutter."""
        s, size = self._settings, scene.labels.shape[::-1]
        span, place = self._typical_span(size), self._place(rng, size)
        if s.giants and rng.random() < s.giants:
            giant = self._posed(rng, model, size, None)
            giant = replace(giant, camera=_zoomed(giant.camera, span / giant.span * rng.uniform(1.9, 3.6), size))
            giant = giant.shifted(*(place + rng.normal(0, 0.15 * giant.span, 2) - giant.pixel))
            Scene.on(scene.image).stage(giant, Room.random(rng, random_up(rng)), Finish.random(rng, model), rests=False)
        elif s.stand_ins and rng.random() < s.stand_ins:
            picture = self._clutter.occluder(rng, max(4, int(span * rng.uniform(0.8, 1.2))))
            if model.mean_colour is not None and rng.random() < s.lookalikes:
                picture = tinted(picture, model.mean_colour * rng.uniform(0.6, 1.2))
            scene.paste_around(picture, place)

    def _patch(
        self, rng: np.random.Generator, model: ObjectModel, size: tuple[int, int], zoom: float, lookalike: bool
    ) -> Scene:
        """A part of a real frame of an object."""
        photo, pixel = self._photos.place(rng, model.id, lookalike)
        return _moved(photo, self._roll(rng), zoom * self._zoom(rng), pixel, self._place(rng, size), size)

    def _real(
        self, rng: np.random.Generator, object_id: int, size: tuple[int, int], moved: bool = True
    ) -> tuple[Scene, int]:
        """A view of a real frame of an object, and the index of the instance that it is aimed at."""
        photo, index = self._photos.showing(rng, object_id)
        return self._view(rng, photo, photo.instances[index], size, moved), index

    def _view(self, rng: np.random.Generator, photo: Scene, aim: Instance, size: tuple[int, int], moved: bool) -> Scene:
        if self._settings.jitter is None:
            source, target = np.array([aim.camera.cx, aim.camera.cy]), np.array([self.camera.cx, self.camera.cy])
        else:
            source, target = aim.pixel, self._place(rng, size)
        roll, zoom = (self._roll(rng), self._zoom(rng, aim)) if moved else (0.0, 1.0)
        return _moved(photo, roll, zoom, source, target, size)

    def _paste_cutout(self, rng: np.random.Generator, scene: Scene, object_id: int, at: np.ndarray | None) -> None:
        view, index = self._real(rng, object_id, scene.labels.shape[::-1])
        instance = view.instances[index]
        alpha = cv2.GaussianBlur((view.labels == index + 1) * np.uint8(255), (3, 3), 0.6)
        picture = cv2.cvtColor(np.dstack([view.image, alpha]), cv2.COLOR_RGBA2mRGBA)
        x, y = (0, 0) if at is None else (int(v) for v in at - instance.pixel)
        scene.paste(picture, x, y, instance.shifted(x, y))

    def _render(
        self,
        rng: np.random.Generator,
        scene: Scene,
        model: ObjectModel,
        at: np.ndarray | None = None,
        setting: Setting | None = None,
    ) -> Setting | None:
        """Draw an object in front of everything, and return its setting if it was staged."""
        s, size = self._settings, scene.labels.shape[::-1]
        repainted = rng.random() < s.repainted
        model = self._photos.repainted(model) if repainted else model
        instance = self._posed(rng, model, size, at)
        if not s.staged:
            lighting = Lighting.random(rng).softer() if repainted else Lighting.random(rng)
            shadow = np.array([*rng.normal(0, 0.05 * instance.span, 2), rng.uniform(0.2, 0.7)])
            scene.draw(instance, lighting, shadow if rng.random() < s.shadows else None)
            return None
        if setting is None:
            stands = self._data.views == "upright" and rng.random() < 0.8
            room = Room.random(rng, instance.pose.R @ model.up if stands else random_up(rng))
            setting = room, Finish.random(rng, model, s.recoloured)
        for _ in range(rng.integers(2, 6) if at is None and rng.random() < s.heaps else 0):
            angle = rng.uniform(0, 2 * np.pi)
            beside = instance.pixel + instance.span * rng.uniform(0.45, 0.9) * np.array([np.cos(angle), np.sin(angle)])
            centre = instance.centre * rng.uniform(1, 1.1)
            pose = Pose.placing(model.centre, centre, toward(centre) @ random_view(rng, self._data.views, model.up))
            copy = replace(instance, pose=pose)
            scene.stage(copy.shifted(*(beside - copy.pixel)), *setting)
        scene.stage(instance, *setting, rests=rng.random() < s.shadows)
        return setting

    def _posed(
        self, rng: np.random.Generator, model: ObjectModel, size: tuple[int, int], at: np.ndarray | None
    ) -> Instance:
        """The object in any of its views, framed as the settings say, or with its centre at a pixel."""
        positions = self._positions[model.id]
        centre = positions[rng.integers(len(positions))] + rng.normal(0, 0.03 * positions[:, 2].min(), 3)
        pose = Pose.placing(model.centre, centre, toward(centre) @ random_view(rng, self._data.views, model.up))
        instance = self._framed(rng, Instance(model, pose, self.camera), size)
        return instance if at is None else instance.shifted(*(at - instance.pixel))

    def _framed(self, rng: np.random.Generator, instance: Instance, size: tuple[int, int]) -> Instance:
        """An instance of the working camera, as a window shows it."""
        instance = replace(instance, camera=_zoomed(self.camera, self._zoom(rng, instance), size))
        if self._settings.jitter is None:
            return instance
        return instance.shifted(*(self._place(rng, size) - instance.pixel))

    def _paste_clutter(
        self, rng: np.random.Generator, scene: Scene, middle: np.ndarray, colour: np.ndarray | None = None
    ) -> None:
        side = max(4, int(self._typical_span(scene.labels.shape[::-1]) * rng.uniform(0.5, 1.3)))
        picture = self._clutter.occluder(rng, side)
        scene.paste_around(picture if colour is None else tinted(picture, colour * rng.uniform(0.6, 1.2)), middle)

    def _typical_span(self, size: tuple[int, int]) -> float:
        return self._span

    def _place(self, rng: np.random.Generator, size: tuple[int, int]) -> np.ndarray:
        return (0.5 + (self._settings.jitter or 0) * rng.uniform(-1, 1, 2)) * size

    def _roll(self, rng: np.random.Generator) -> float:
        return float(np.radians(self._settings.roll) * rng.uniform(-1, 1))

    def _random_span(self, rng: np.random.Generator) -> float:
        return float(np.exp(rng.uniform(*np.sort(np.log(self._settings.spans or ())))))

    def _zoom(self, rng: np.random.Generator, aim: Instance | None = None) -> float:
        if aim is not None and self._settings.spans:
            return self._random_span(rng) / aim.span
        return float(rng.uniform(min(self._settings.scale), max(self._settings.scale)))


@lru_cache(1)
def training_clutter(seed: int, staged: bool, photos: tuple[Path, ...]) -> Clutter:
    """The backgrounds and occluders of a run. Its networks share them, since a stock takes seconds to draw."""
    return Workshop(seed, photos, read_image) if staged or photos else Clutter(seed)


def warp_scene(photo: Scene, turn: np.ndarray, camera: Camera) -> Scene:
    """What another camera in the same place sees of a photograph; `turn` (3, 3) takes the old axes to the new."""
    warp, size = warp_between(photo.instances[0].camera, camera, turn), (camera.width, camera.height)
    return Scene(
        cv2.warpPerspective(photo.image, warp, size, flags=cv2.INTER_CUBIC),
        cv2.warpPerspective(photo.labels, warp, size, flags=cv2.INTER_NEAREST),
        [Instance(instance.model, instance.pose.turned(turn), camera) for instance in photo.instances],
        photo.labelled,
    )


def _moved(
    photo: Scene, roll: float, zoom: float, source: np.ndarray, target: np.ndarray, size: tuple[int, int]
) -> Scene:
    """A photograph turned and zoomed, with its pixel `source` landing on `target`."""
    turn, before = about_axis(2, roll), photo.instances[0].camera
    after = _zoomed(before, zoom, size)
    left, top = after.project(turn @ before.rays(source)) - target
    return warp_scene(photo, turn, after.window(left, top, *size))


def _zoomed(camera: Camera, zoom: float, size: tuple[int, int]) -> Camera:
    return replace(camera, fx=zoom * camera.fx, fy=zoom * camera.fy, width=size[0], height=size[1])
