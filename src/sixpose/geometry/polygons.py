"""Cutting flat polygons into triangles."""

from collections.abc import Sequence

import numpy as np


def triangulated(
    vertices: np.ndarray, polygons: Sequence[Sequence[int] | np.ndarray]
) -> list[list[tuple[int, int, int]]]:
    """For each polygon of indices into vertices (V, 3), triangles that cover it, as places in that polygon."""
    sizes = np.array([len(polygon) for polygon in polygons])
    fans = {size: [(0, i, i + 1) for i in range(1, size - 1)] for size in set(sizes.tolist())}
    triangles = [fans[size] for size in sizes]
    for size in (size for size in fans if size > 3):
        chosen = np.flatnonzero(sizes == size).tolist()
        corners = vertices[np.array([polygons[i] for i in chosen])]
        arms = corners[:, 1:] - corners[:, :1]
        blades = np.cross(arms[:, :-1], arms[:, 1:])
        normals = blades.sum(axis=1)
        for i in np.flatnonzero(((blades * normals[:, None]).sum(axis=2) < 0).any(axis=1)):  # The fan folds back.
            triangles[chosen[i]] = _ears(corners[i], normals[i])
    return triangles


def _ears(corners: np.ndarray, normal: np.ndarray) -> list[tuple[int, int, int]]:
    """Cut off, one by one, a corner that sticks out and has no other inside it."""
    left, triangles = list(range(len(corners))), []
    while len(left) > 2:
        ring = corners[left]
        before, after = np.roll(ring, 1, axis=0), np.roll(ring, -1, axis=0)
        turns, ear = np.cross(ring - before, after - ring) @ normal, 0
        for ear in np.flatnonzero(turns > 0).tolist():
            ends = np.array([before[ear], ring[ear], after[ear]])
            others = ring[(turns <= 0) & (ring[:, None] != ends).any(axis=2).all(axis=1)]
            if not (np.cross(np.roll(ends, -1, axis=0) - ends, others[:, None] - ends) @ normal >= 0).all(axis=1).any():
                break
        triangles.append((left[ear - 1], left[ear], left[(ear + 1) % len(left)]))
        del left[ear]
    return triangles
