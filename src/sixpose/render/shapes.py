"""Procedural objects: the built-in toy, and decoys that a method must learn to ignore."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import trimesh

from sixpose.geometry import ObjectModel
from sixpose.geometry.object_model import diameter_of
from sixpose.geometry.rotations import about_axis, random_rotation

Part = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Vertices (V, 3) in mm, faces (F, 3) and one RGB colour."""


def toy() -> ObjectModel:
    """The built-in object: a toy engine about 140 mm across, with no symmetry, standing on -z."""
    red, yellow, blue, dark = (205, 60, 45), (240, 200, 60), (50, 105, 200), (45, 45, 55)
    on_its_side = about_axis(0, np.pi / 2)
    parts = [
        _part((55, 24, 8), (0, 0, -22), blue, 0.3, 0.3),
        _part((19, 19, 36), (18, 0, 2), red, 1, 0.3, about_axis(1, np.pi / 2)),
        _part((20, 24, 27), (-34, 0, 10), yellow, 0.3, 0.3),
        _part((25, 29, 4), (-34, 0, 39), red, 0.3, 0.3),
        _part((8, 8, 15), (38, 0, 31), dark, 1, 0.3),
        _part((8, 8, 8), (56, 0, 4), (240, 240, 230), 1, 1),
        _part((11, 3, 9), (-34, 24, 18), (60, 170, 90), 0.3, 0.3),
    ]
    for x, radius in ((-32, 19), (6, 12), (37, 12)):
        parts += [_part((radius, radius, 4), (x, y, radius - 43), dark, 1, 0.3, on_its_side) for y in (-27, 27)]
    return _assemble(1, "toy", parts)


def decoy(rng: np.random.Generator) -> ObjectModel:
    """A random lump of a few rounded parts, mostly of one colour, about 100 mm across."""
    colour = rng.uniform(20, 240) + rng.normal(0, rng.choice([8, 70]), 3)
    parts = [
        _part(
            rng.uniform(8, 40, 3),
            rng.normal(0, 16, 3),
            np.clip(colour + rng.normal(0, rng.choice([4, 60], p=[0.8, 0.2]), 3), 0, 255),
            rng.uniform(0.3, 1.1),
            rng.uniform(0.3, 1.1),
            random_rotation(rng),
        )
        for _ in range(rng.integers(1, 6))
    ]
    return _assemble(0, "decoy", parts)


def knick_knack(rng: np.random.Generator) -> ObjectModel:
    """A random thing: a body, boxy or round, with limbs, plates or rods stuck to it. About 100 mm across."""
    roundness = rng.choice([0.08, 0.4, 1.0], 2, p=[0.35, 0.15, 0.5])
    R, colour, parts = np.eye(3), rng.uniform(30, 230, 3), []
    for index in range(rng.integers(1, 8)):
        radii = rng.uniform(12, 40, 3) if index == 0 else np.exp(rng.uniform(1.1, 3.3, 3))
        R = random_rotation(rng) if rng.random() < roundness.mean() else R
        shade = colour * (rng.uniform(0.2, 1.1, 3) if rng.random() < 0.12 else 1)
        parts.append(_part(radii, rng.normal(0, 18, 3) * (index > 0), shade, roundness[0], roundness[1], R))
    return _assemble(0, "thing", parts)


def _part(
    radii: Sequence[float] | np.ndarray,
    centre: Sequence[float] | np.ndarray,
    colour: Sequence[float] | np.ndarray,
    round_across: float,
    round_along: float,
    R: np.ndarray | None = None,
) -> Part:
    """A superellipsoid. Roundness is 1 for a circle and near 0 for a square, across z and along it."""
    sphere = _sphere()
    x, y, z = np.abs(sphere.vertices.T)
    across = (x ** (2 / round_across) + y ** (2 / round_across)) ** (round_across / round_along)
    reach = (across + z ** (2 / round_along)) ** (-round_along / 2)
    vertices = np.asarray(sphere.vertices) * reach[:, None] * radii
    return (vertices if R is None else vertices @ R.T) + centre, sphere.faces, np.asarray(colour)


@cache
def _sphere() -> trimesh.Trimesh:
    return trimesh.creation.icosphere(3)


def _assemble(object_id: int, name: str, parts: Sequence[Part]) -> ObjectModel:
    vertices, faces = trimesh.util.append_faces([p[0] for p in parts], [p[1] for p in parts])
    vertices -= (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    colors = np.concatenate([np.tile(colour, (len(points), 1)) for points, _, colour in parts])
    return ObjectModel(object_id, name, vertices, faces, diameter_of(vertices), colors.astype(np.uint8))
