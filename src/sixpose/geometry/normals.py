"""Normals that are smooth across a curved surface and sharp at its creases."""

from functools import lru_cache

import numba
import numpy as np

from sixpose.geometry.object_model import ObjectModel

CREASE = np.radians(40)
"""Faces that meet at more than this keep their own normals."""
MOST_NEIGHBOURS = 64
"""Of the faces around one vertex, about this many are looked at."""


@lru_cache(32)
def corner_normals(model: ObjectModel) -> np.ndarray:
    """(F, 4, 3) float32: the unit normals at each face's corners, then its own. Winding need not be consistent."""
    corners = model.welded[model.faces].ravel()
    order = np.argsort(corners, kind="stable")
    return _smoothed(model.face_vectors, corners[order], order, np.cos(CREASE))


@numba.njit(cache=True, nogil=True)
def _smoothed(areas: np.ndarray, vertices: np.ndarray, corners: np.ndarray, least: float) -> np.ndarray:
    """Faces' normals come scaled by their areas. Corners (3F,) come in the order of their vertices."""
    units = areas / np.maximum(np.sqrt((areas**2).sum(axis=1)), 1e-30)[:, None]
    out = np.zeros((len(areas), 4, 3), np.float32)
    out[:, 3] = units
    start = 0
    for end in range(1, len(corners) + 1):
        if end < len(corners) and vertices[end] == vertices[start]:
            continue
        for corner in corners[start:end]:
            face = corner // 3
            x, y, z = 1e-20 * units[face, 0], 1e-20 * units[face, 1], 1e-20 * units[face, 2]
            for i in range(start, end, 1 + (end - start) // MOST_NEIGHBOURS):
                other = corners[i] // 3
                cosine = units[face, 0] * units[other, 0] + units[face, 1] * units[other, 1]
                cosine += units[face, 2] * units[other, 2]
                side = np.sign(cosine) * (abs(cosine) > least)
                x, y, z = x + side * areas[other, 0], y + side * areas[other, 1], z + side * areas[other, 2]
            length = max(np.sqrt(x * x + y * y + z * z), 1e-30)
            out[face, corner % 3] = x / length, y / length, z / length
        start = end
    return out
