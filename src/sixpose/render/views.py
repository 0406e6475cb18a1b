"""The rotations that an object may be seen at, as it would lie on the optical axis."""

from typing import Literal

import numpy as np
import trimesh

from sixpose.geometry.rotations import about_axis, random_rotation

Views = Literal["any", "upright"]
"""`upright` is an object whose +z is up, seen from above the table by a camera that is held roughly level."""

LOWEST_ELEVATION = np.radians(-5)
LARGEST_ROLL = np.radians(55)
OVERHEAD = np.radians(80)
"""Above this elevation roll and azimuth are the same turn, so any roll is upright."""


def random_view(rng: np.random.Generator, views: Views) -> np.ndarray:
    """A rotation (3, 3) drawn evenly from the views."""
    if views == "any":
        return random_rotation(rng)
    elevation = np.arcsin(rng.uniform(np.sin(LOWEST_ELEVATION), 1))
    return _view(rng.uniform(0, 2 * np.pi), elevation, rng.uniform(-LARGEST_ROLL, LARGEST_ROLL))


def is_upright(R: np.ndarray) -> np.ndarray:
    """Which of the rotations (..., 3, 3) are upright views."""
    x, y, z = np.moveaxis(R[..., 2], -1, 0)
    elevation = np.arcsin(np.clip(-z, -1, 1))
    level = (np.abs(np.arctan2(x, -y)) <= LARGEST_ROLL + 1e-9) | (elevation > OVERHEAD)
    return level & (elevation >= LOWEST_ELEVATION - 1e-9)


def view_grid(subdivisions: int, rolls: int, views: Views) -> np.ndarray:
    """Rotations (N, 3, 3): every vertex of a subdivided icosahedron at even rolls, if among the views."""
    x, y, z = trimesh.creation.icosphere(subdivisions).vertices.T
    level = np.array([_view(*angles, 0) for angles in zip(np.arctan2(y, x), np.arcsin(z), strict=True)])
    turns = np.array([about_axis(2, 2 * np.pi * i / rolls) for i in range(rolls)])
    grid = (turns[None] @ level[:, None]).reshape(-1, 3, 3)
    return grid if views == "any" else grid[is_upright(grid)]


def _view(azimuth: float, elevation: float, roll: float) -> np.ndarray:
    return about_axis(2, roll) @ about_axis(0, np.pi / 2 + elevation) @ about_axis(2, azimuth)
