"""The rotations that an object may be seen at, as it would lie on the optical axis."""

from typing import Literal

import numpy as np
import trimesh

from sixpose.geometry.rotations import about_axis, facing, random_rotation

Views = Literal["any", "upright"]
"""`upright` is an object that stands, seen from above the table by a camera that is held roughly level."""

UP = np.array([0.0, 0, 1])
LOWEST_ELEVATION = np.radians(-5)
LARGEST_ROLL = np.radians(55)
OVERHEAD = np.radians(80)
"""Above this elevation roll and azimuth are the same turn, so any roll is upright."""


def random_view(rng: np.random.Generator, views: Views, up: np.ndarray = UP) -> np.ndarray:
    """A rotation (3, 3) drawn evenly from the views of an object with that way up (3,)."""
    if views == "any":
        return random_rotation(rng)
    elevation = np.arcsin(rng.uniform(np.sin(LOWEST_ELEVATION), 1))
    return view_from(rng.uniform(0, 2 * np.pi), elevation, rng.uniform(-LARGEST_ROLL, LARGEST_ROLL), up)


def random_up(rng: np.random.Generator) -> np.ndarray:
    """The way up (3,) in the frame of a camera that looks at a table."""
    return random_view(rng, "upright")[:, 2]


def lean(up: np.ndarray) -> float:
    """The turn about the optical axis, radians, that makes a camera-frame direction (3,) point up in the picture."""
    return float(np.arctan2(-up[0], -up[1]))


def is_upright(R: np.ndarray) -> np.ndarray:
    """Which of the rotations (..., 3, 3) are upright views."""
    x, y, z = np.moveaxis(R[..., 2], -1, 0)
    elevation = np.arcsin(np.clip(-z, -1, 1))
    level = (np.abs(np.arctan2(x, -y)) <= LARGEST_ROLL + 1e-9) | (elevation > OVERHEAD)
    return level & (elevation >= LOWEST_ELEVATION - 1e-9)


def view_grid(subdivisions: int, rolls: int, views: Views, up: np.ndarray = UP) -> np.ndarray:
    """Rotations (N, 3, 3): every vertex of a subdivided icosahedron at even rolls, if among the views."""
    x, y, z = trimesh.creation.icosphere(subdivisions).vertices.T
    level = np.array([view_from(*angles, 0) for angles in zip(np.arctan2(y, x), np.arcsin(z), strict=True)])
    turns = np.array([about_axis(2, 2 * np.pi * i / rolls) for i in range(rolls)])
    grid = (turns[None] @ level[:, None]).reshape(-1, 3, 3)
    return grid if views == "any" else grid[is_upright(grid)] @ facing(up)


def view_from(azimuth: float, elevation: float, roll: float, up: np.ndarray = UP) -> np.ndarray:
    """The rotation (3, 3) of an object that stands with that way up (3,), seen from those angles in radians."""
    return about_axis(2, roll) @ about_axis(0, np.pi / 2 + elevation) @ about_axis(2, azimuth) @ facing(up)
