"""Cut-and-paste scenes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.imaging.warps import pad_to_multiple, resize
from sixpose.render.finish import Finish
from sixpose.render.room import Room
from sixpose.render.shading import Lighting, render


@dataclass(frozen=True, eq=False)
class Instance:
    """An object in a scene. Pasting moves the principal point, so each has a camera of its own."""

    model: ObjectModel
    pose: Pose
    camera: Camera

    @property
    def centre(self) -> np.ndarray:
        """The model's centre in the camera frame, (3,), mm."""
        return self.pose.apply(self.model.centre)

    @property
    def pixel(self) -> np.ndarray:
        """Where the model's centre projects, (2,), px."""
        return self.camera.project(self.centre)

    @property
    def span(self) -> float:
        """The apparent diameter, px."""
        return self.camera.focal * self.model.diameter / float(self.centre[2])

    @property
    def box(self) -> np.ndarray:
        """The whole outline's (left, top, right, bottom), px."""
        return self.model.box(self.pose, self.camera)

    def shifted(self, x: float, y: float) -> Instance:
        """The same picture of the object, that many pixels to the right and down."""
        return replace(self, camera=self.camera.window(-x, -y, self.camera.width, self.camera.height))


@dataclass(eq=False)
class Scene:
    """A picture, with the objects in it and the pixels at which each is visible."""

    image: np.ndarray
    """(H, W, 3) uint8."""
    labels: np.ndarray
    """(H, W) int16: 1 + the index of the instance seen, or 0."""
    instances: list[Instance] = field(default_factory=list)
    labelled: frozenset[int] | None = None
    """If part of the picture is a photograph: the ids that its labels cover. Others may be in view."""

    @classmethod
    def on(cls, background: np.ndarray) -> Scene:
        """An empty scene on a picture (H, W, 3) uint8."""
        return cls(background, np.zeros(background.shape[:2], np.int16))

    @classmethod
    def mosaic(cls, scenes: Sequence[Scene], columns: int) -> Scene:
        """Scenes of one size, side by side in rows."""
        height, width = scenes[0].labels.shape
        whole = cls.on(np.empty((height * (len(scenes) // columns), width * columns, 3), np.uint8))
        for i, scene in enumerate(scenes):
            top, left = i // columns * height, i % columns * width
            area = np.s_[top : top + height, left : left + width]
            whole.image[area] = scene.image
            whole.labels[area] = scene.labels + (scene.labels > 0) * np.int16(len(whole.instances))
            whole.instances += [instance.shifted(left, top) for instance in scene.instances]
        covered = [scene.labelled for scene in scenes if scene.labelled is not None]
        whole.labelled = frozenset.intersection(*covered) if covered else None
        return whole

    def padded(self, multiple: int) -> Scene:
        """The scene with black added to the right and below, up to sides that `multiple` divides."""
        image, labels = pad_to_multiple(self.image, multiple), pad_to_multiple(self.labels, multiple)
        return replace(self, image=image, labels=labels)

    def resized(self, camera: Camera) -> Scene:
        """A photograph, whose instances share one camera, at the size of that camera's resized twin."""
        size = camera.width, camera.height
        labels = cv2.resize(self.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        instances = [replace(instance, camera=camera) for instance in self.instances]
        return Scene(resize(self.image, *size), labels, instances, self.labelled)

    def knows(self, object_id: int) -> bool:
        """Whether every copy of the object in the picture is among the instances."""
        return self.labelled is None or object_id in self.labelled

    def paste(self, picture: np.ndarray, left: int, top: int, instance: Instance | None = None) -> None:
        """Put a premultiplied RGBA picture (h, w, 4) in front of everything, as an instance or as clutter."""
        if instance is not None:
            self.instances.append(instance)
        area, picture = self._overlap(picture, left, top)
        if picture.size:
            self.image[area] = over(picture, self.image[area])
            self.labels[area][picture[..., 3] > 127] = 0 if instance is None else len(self.instances)

    def paste_around(self, picture: np.ndarray, middle: np.ndarray) -> None:
        """Paste clutter with its middle at a pixel (x, y)."""
        self.paste(picture, int(middle[0] - picture.shape[1] / 2), int(middle[1] - picture.shape[0] / 2))

    def draw(self, instance: Instance, lighting: Lighting, shadow: np.ndarray | None = None) -> None:
        """Render an instance in front of everything. A `shadow` is its (x, y) offset in px and 0-1 depth."""
        margin = 1 if shadow is None else int(instance.span / 10) + 1
        left, top, camera = self._around(instance, margin)
        [picture] = render(instance.model, instance.pose, camera, lighting)
        if shadow is not None:
            dark = cv2.blur(picture[..., 3], (2 * margin - 1,) * 2) * np.float32(shadow[2])
            self._darken(dark.astype(np.uint8), left + round(shadow[0]), top + round(shadow[1]))
        self.paste(picture, left, top, instance)

    def stage(self, instance: Instance, room: Room, finish: Finish, rests: bool = True) -> None:
        """Render an instance in front of everything, as a room lights it. If it `rests`, it has a shadow beneath."""
        if rests:
            left, top, camera = self._around(instance, int(instance.span / 2))
            self._darken(room.shadow(instance.model, instance.pose, camera), left, top)
        left, top, camera = self._around(instance, 1)
        self.paste(room.photograph(instance.model, instance.pose, camera, finish), left, top, instance)

    def _around(self, instance: Instance, margin: int) -> tuple[int, int, Camera]:
        """The left, top and camera of the part of the picture that holds an instance and a margin."""
        height, width = self.labels.shape
        box = np.rint(instance.box) + np.array([-1, -1, 1, 1]) * margin
        left, top, right, bottom = (int(x) for x in np.clip(box, 0, [width - 1, height - 1] * 2))
        return left, top, instance.camera.window(left, top, right - left + 1, bottom - top + 1)

    def _darken(self, dark: np.ndarray, left: int, top: int) -> None:
        area, dark = self._overlap(dark, left, top)
        if dark.size:
            self.image[area] = cv2.multiply(self.image[area], cv2.cvtColor(~dark, cv2.COLOR_GRAY2RGB), scale=1 / 255)

    def _overlap(self, picture: np.ndarray, left: int, top: int) -> tuple[tuple[slice, slice], np.ndarray]:
        height, width = self.labels.shape
        picture = picture[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
        top, left = max(top, 0), max(left, 0)
        return np.s_[top : top + picture.shape[0], left : left + picture.shape[1]], picture


def over(picture: np.ndarray, background: np.ndarray) -> np.ndarray:
    """A premultiplied RGBA picture (H, W, 4) in front of a background (H, W, 3), all uint8."""
    clear = cv2.cvtColor(~picture[..., 3], cv2.COLOR_GRAY2RGB)
    return cv2.add(cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), cv2.multiply(background, clear, scale=1 / 255))
