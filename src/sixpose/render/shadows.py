"""Shadow maps: how far distant light gets into an object's frame, from each of some fixed directions."""

from functools import lru_cache

import numba
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.rotations import facing, spread_directions
from sixpose.render.raster import rasterise

SIDE = 64
TEXELS = 0.85 * SIDE
"""Across one diameter."""
DIRECTIONS = spread_directions(256)
FAR = 1000
"""The lights' distance, in diameters."""

Vector = tuple[float, float, float]


def shadow_maps(model: ObjectModel, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For lights near the model-frame directions (L, 3): maps (L, SIDE, SIDE), and their frames (L, 3, 4).

    A frame takes a model point to a map's column, row and depth, all in texels. Its last row points from the light.
    """
    maps, frames = zip(*(_map(model, index) for index in (directions @ DIRECTIONS.T).argmax(axis=1)), strict=True)
    return np.array(maps), np.array(frames)


@lru_cache(8192)
def _map(model: ObjectModel, index: int) -> tuple[np.ndarray, np.ndarray]:
    R, scale, middle = facing(-DIRECTIONS[index]), TEXELS / model.diameter, (SIDE - 1) / 2
    pose = Pose.placing(model.centre, np.array([0, 0, FAR * model.diameter]), R)
    raster = rasterise(model, pose, Camera(FAR * TEXELS, FAR * TEXELS, middle, middle, SIDE, SIDE))
    depths = np.where(raster.mask, raster.depth * np.float32(scale) - np.float32(FAR * TEXELS), np.float32(1e9))
    return depths, np.column_stack([scale * R, np.array([middle, middle, 0]) - scale * R @ model.centre])


@numba.njit(inline="always")
def lit_share(maps: np.ndarray, frames: np.ndarray, i: int, point: Vector) -> float:
    """From 0 to 1: how much of light number i reaches a model point."""
    x = frames[i, 0, 0] * point[0] + frames[i, 0, 1] * point[1] + frames[i, 0, 2] * point[2] + frames[i, 0, 3]
    y = frames[i, 1, 0] * point[0] + frames[i, 1, 1] * point[1] + frames[i, 1, 2] * point[2] + frames[i, 1, 3]
    if not (0 <= x < SIDE - 1 and 0 <= y < SIDE - 1):
        return 1.0
    z = frames[i, 2, 0] * point[0] + frames[i, 2, 1] * point[1] + frames[i, 2, 2] * point[2] + frames[i, 2, 3] - 0.5
    column, row = np.uint32(x), np.uint32(y)
    x, y = x - column, y - row
    top = (1 - x) * (maps[i, row, column] > z) + x * (maps[i, row, column + 1] > z)
    bottom = (1 - x) * (maps[i, row + 1, column] > z) + x * (maps[i, row + 1, column + 1] > z)
    return top + y * (bottom - top)
