"""Procedural backgrounds and occluders, so that training needs no photographs."""

from functools import lru_cache

import cv2
import numpy as np

from sixpose.geometry import Camera, Pose
from sixpose.geometry.rotations import random_rotation
from sixpose.render.shading import Lighting, render
from sixpose.render.shapes import decoy

CANVAS = 512
DECOY = 96


class Clutter:
    """An endless supply of backgrounds and occluders, cut from a seeded stock that is drawn as needed."""

    _largest_turn = 180

    def __init__(self, seed: int, stock: int = 128) -> None:
        self._stock = stock
        self._canvas = lru_cache(stock)(lambda i: self._paint(np.random.default_rng([seed, 0, i])))
        self._decoy = lru_cache(stock)(lambda i: self._render(np.random.default_rng([seed, 1, i])))

    def background(self, rng: np.random.Generator, width: int, height: int, zoom: float = 1.0) -> np.ndarray:
        """A cluttered picture, (height, width, 3) uint8."""
        centre = rng.uniform(0.25, 0.75, 2) * CANVAS
        scale = zoom * np.exp(rng.uniform(-0.5, 0.9))
        warp = cv2.getRotationMatrix2D(tuple(centre), rng.uniform(0, 360), scale)
        warp[:, 2] += np.array([width, height]) / 2 - centre
        canvas = self._canvas(int(rng.integers(self._stock)))
        return cv2.warpAffine(canvas, warp, (width, height), borderMode=cv2.BORDER_REFLECT)

    def occluder(self, rng: np.random.Generator, size: int, pattern: np.ndarray | None = None) -> np.ndarray:
        """A shaded lump or a flat patterned shape, (size, size, 4) uint8 premultiplied RGBA.

        A `pattern` (size, size, 3) uint8 fills either shape.
        """
        if rng.random() < 0.7:
            picture = self.thing(rng, size)
            if pattern is None:
                return picture
            alpha = picture[..., 3]
        else:
            alpha = np.zeros((size, size), np.uint8)
            corners = cv2.convexHull(rng.integers(0, size, (rng.integers(4, 12), 2), np.int32))
            cv2.fillConvexPoly(alpha, corners, 255, cv2.LINE_AA)
        picture = np.dstack([self.background(rng, size, size, zoom=3) if pattern is None else pattern, alpha])
        return cv2.cvtColor(picture, cv2.COLOR_RGBA2mRGBA)

    def thing(self, rng: np.random.Generator, size: int) -> np.ndarray:
        """A shaded lump, (size, size, 4) uint8 premultiplied RGBA."""
        angle = rng.uniform(-self._largest_turn, self._largest_turn)
        picture = self._decoy(int(rng.integers(self._stock)))
        while len(picture) > 1.5 * size:
            picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        turn = cv2.getRotationMatrix2D((len(picture) / 2,) * 2, angle, size / len(picture))
        turn[:, 2] += (size - len(picture)) / 2
        return cv2.warpAffine(picture, turn, (size, size)).take([*rng.permutation(3), 3], axis=2)

    def _paint(self, rng: np.random.Generator) -> np.ndarray:
        return _dead_leaves(rng)

    def _render(self, rng: np.random.Generator) -> np.ndarray:
        model, distance = decoy(rng), 1000.0
        focal = DECOY * distance / model.diameter
        camera = Camera(focal, focal, DECOY / 2, DECOY / 2, DECOY, DECOY)
        pose = Pose(random_rotation(rng), np.array([0, 0, distance]))
        return render(model, pose, camera, Lighting.random(rng))[0]


def tinted(picture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """A premultiplied RGBA picture (H, W, 4) uint8 with its shading kept, and `colour` (3,) as its mean."""
    *sums, alpha = cv2.sumElems(picture)
    mix = np.diag([0, 0, 0, 1.0])
    mix[:3, :3] = colour[:, None] * alpha / (255 * sum(sums) + 1)
    return cv2.transform(picture, mix)


def _dead_leaves(rng: np.random.Generator, shapes: int = 600) -> np.ndarray:
    """Overlapping shapes whose sizes follow a power law, as things in photographs do, under uneven light."""
    radii = np.sort(np.minimum(3 / rng.uniform(0, 1, shapes) ** 0.9, CANVAS / 2))[::-1]
    saturation = rng.choice([5, 22, 80], (shapes + 1, 1), p=[0.45, 0.35, 0.2])
    colours = rng.uniform(0, 255, (shapes + 1, 1)) + saturation * rng.standard_normal((shapes + 1, 3))
    colours = np.clip(colours, 0, 255)
    image = np.full((CANVAS, CANVAS, 3), colours[-1], np.uint8)
    places, kinds = rng.uniform(0, CANVAS, (shapes, 2)), rng.random(shapes)
    for radius, colour, place, kind in zip(radii, colours.tolist(), places, kinds, strict=False):
        outline = (tuple(place), tuple(radius * rng.uniform(0.8, 3, 2)), rng.uniform(0, 180))
        if kind < 0.3:
            cv2.ellipse(image, outline, colour, -1, cv2.LINE_AA)
        elif kind < 0.8:
            cv2.fillConvexPoly(image, cv2.boxPoints(outline).astype(np.int32), colour, cv2.LINE_AA)
        else:
            path = place + np.cumsum(rng.normal(0, 2 * radius, (3, 2)), axis=0)
            cv2.polylines(image, [path.astype(np.int32)], False, colour, int(rng.integers(1, 5)), cv2.LINE_AA)
    light = np.ones((CANVAS, CANVAS), np.float32)
    for cells, strength in ((8, 0.15), (40, 0.06), (200, 0.04)):
        grain = rng.standard_normal((cells, cells), np.float32) * np.float32(rng.uniform(0, 2 * strength))
        light += cv2.resize(grain, light.shape, interpolation=cv2.INTER_CUBIC)
    return np.clip(image * light[..., None], 0, 255).astype(np.uint8)
