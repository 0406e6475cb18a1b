"""Clutter for training with no real frame. Its things are lit as the object is, so that only shape tells them apart."""

import string
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from sixpose.geometry import Camera, Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.imaging.noise import blur
from sixpose.imaging.warps import resize
from sixpose.render.clutter import CANVAS, Clutter
from sixpose.render.finish import Finish, any_colour
from sixpose.render.room import Room
from sixpose.render.scene import Scene
from sixpose.render.shapes import knick_knack
from sixpose.render.views import random_up

Reader = Callable[[Path], np.ndarray]
THING = 128
"""The side of a thing's picture, px."""
PHOTO_SHARE = 0.6
LETTERS = np.array(list(string.ascii_letters + string.digits))


class Workshop(Clutter):
    """Tables with print and things on them, bare tables, and the user's photographs."""

    _largest_turn = 40

    def __init__(self, seed: int, photos: Sequence[Path] = (), read: Reader | None = None, stock: int = 256) -> None:
        """`read` gives each of the `photos` as (H, W, 3) uint8."""
        super().__init__(seed, stock)
        self._photos, self._read = photos, read

    def _paint(self, rng: np.random.Generator) -> np.ndarray:
        if self._photos and self._read and rng.random() < PHOTO_SHARE:
            photo = self._read(self._photos[int(rng.integers(len(self._photos)))])
            side = max(1, int(min(photo.shape[:2]) * rng.uniform(0.6, 1)))
            top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
            return resize(photo[top : top + side, left : left + side], CANVAS, CANVAS)
        if rng.random() < 0.1:
            return cv2.transform(super()._paint(rng), np.c_[rng.uniform(0, 0.15) * np.eye(3), 0.9 * any_colour(rng)])
        scene = Scene.on(super()._paint(rng))
        for _ in range(rng.integers(25)):
            scene.paste_around(_print(rng), rng.uniform(0, CANVAS, 2))
        for _ in range(rng.integers(40)):
            scene.paste_around(self.thing(rng, int(35 * np.exp(rng.uniform(0, 1.7)))), rng.uniform(0, CANVAS, 2))
        light = np.exp(rng.normal(-0.25, 0.3) + rng.normal(0, 0.35, (5, 5, 1)) + rng.normal(0, 0.04, 3))
        light = cv2.resize(light.astype(np.float32), (CANVAS, CANVAS), interpolation=cv2.INTER_CUBIC)
        return cv2.multiply(blur(scene.image, rng.uniform(-1, 1.5)), light, dtype=cv2.CV_8U)

    def _render(self, rng: np.random.Generator) -> np.ndarray:
        model = knick_knack(rng)
        distance, middle = 5 * model.diameter, (THING - 1) / 2
        camera = Camera(4.7 * THING, 4.7 * THING, middle, middle, THING, THING)
        pose = Pose.placing(model.centre, np.array([0, 0, distance]), random_rotation(rng))
        room = Room.random(rng, random_up(rng))
        picture = room.photograph(model, pose, camera, Finish.random(rng, model, recoloured=0.8))
        edge = np.sin(np.linspace(0, np.pi, THING)) ** 0.5
        shadow = (0.45 * np.outer(edge, edge) * room.shadow(model, pose, camera)).astype(np.uint8)
        picture[..., 3] += cv2.multiply(shadow, ~picture[..., 3], scale=1 / 255)
        return picture


def _print(rng: np.random.Generator) -> np.ndarray:
    """Lettering, stripes or squares in two colours, at any angle, as premultiplied RGBA."""
    side = int(rng.integers(30, 160))
    ink = np.zeros((side, side), np.uint8)
    if rng.random() < 0.6:
        pitch = int(rng.integers(7, side // 2))
        for y in range(pitch, side, pitch):
            text = "".join(rng.choice(LETTERS, 20))
            cv2.putText(ink, text, (0, y), cv2.FONT_HERSHEY_SIMPLEX, pitch / 32, 255, 1 + pitch // 14, cv2.LINE_AA)
    else:
        cells = (rng.random((rng.choice([1, 4, 8]), rng.integers(4, 16))) < 0.5) * np.uint8(255)
        ink = cv2.resize(cells, (side, side), interpolation=cv2.INTER_NEAREST)
    plain = rng.random() < 0.4
    paper, colour = (
        rng.permutation(rng.uniform([[0], [150]], [[50], [255]])) if plain else (any_colour(rng) for _ in "ab")
    )
    picture = np.full((side, side, 4), 255, np.uint8)
    picture[..., :3] = paper + (colour - paper) * (ink[..., None] / 255)
    squeeze = np.diag([0.7, 0.7 * rng.uniform(0.4, 1)])
    warp = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] @ squeeze
    return cv2.warpAffine(picture, np.c_[warp, side / 2 * (1 - warp.sum(axis=1))], (side, side))
