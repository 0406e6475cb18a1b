"""Fewer triangles for the same shape, by merging the vertices in each cell of a grid (Lindstrom, 2000)."""

from dataclasses import replace

import numpy as np

from sixpose.geometry.object_model import ObjectModel

MOST_FACES = 40_000
UV_CELLS = 16
"""Vertices that lie in different ones of this many cells across a texture may be on two sides of a seam."""


def simplified(model: ObjectModel, most: int = MOST_FACES) -> ObjectModel:
    """The model with at most that many faces. Flat faces, edges and corners stay where they are."""
    if len(model.faces) <= most:
        return model
    points = model.vertices - model.centre
    a, b, c = points[model.faces.T]
    normals = np.cross(b - a, c - a)
    side = np.sqrt(np.linalg.norm(normals, axis=1).sum() / most) * 1.15
    while True:
        cell = _groups(np.floor(points / side + 0.137))  # Off the grid, since CAD faces like round numbers.
        corners = cell[model.faces]
        kept = (corners != np.roll(corners, 1, axis=1)).all(axis=1)
        if kept.sum() <= most:
            break
        side *= max(1.05, np.sqrt(kept.sum() / most))

    # Each cell's vertex is the point nearest to the planes of the faces that touch it, and then to their middle.
    middles = _means(points, cell)
    units = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-30)
    planes = np.einsum("fi,fj->fij", normals, np.column_stack([units, (units * a).sum(axis=1)])).reshape(-1, 12)
    sums = np.sum([_sums(planes, each, len(middles)) for each in corners.T], axis=0).reshape(-1, 3, 4)
    pull = 1e-3 * np.trace(sums[..., :3], axis1=1, axis2=2)[:, None] + 1e-30
    places = np.linalg.solve(sums[..., :3] + pull[..., None] * np.eye(3), (sums[..., 3] + pull * middles)[..., None])
    places = middles + (places[..., 0] - middles).clip(-side, side)

    merged = cell if model.uv is None else _groups(np.column_stack([cell, np.floor(model.uv * UV_CELLS)]))
    used, faces = np.unique(merged[model.faces[kept]], return_inverse=True)
    return replace(
        model,
        vertices=_means(places[cell], merged)[used] + model.centre,
        faces=faces.reshape(-1, 3),
        colors=None if model.colors is None else _means(model.colors, merged)[used].round().astype(np.uint8),
        uv=None if model.uv is None else _means(model.uv, merged)[used],
    )


def _groups(rows: np.ndarray) -> np.ndarray:
    """A number (N,) for each row (N, 3) of whole values, the same for equal rows."""
    rows = (rows - rows.min(axis=0)).astype(np.int64)
    return np.unique(np.ravel_multi_index(tuple(rows.T), rows.max(axis=0) + 1), return_inverse=True)[1]


def _sums(values: np.ndarray, groups: np.ndarray, count: int = 0) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column, count) for column in values.T])


def _means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return _sums(values, groups) / np.bincount(groups)[:, None]
