"""Whether a turn of a mesh about its centroid leaves its shape and colours as they were."""

import numpy as np
from scipy.spatial import cKDTree

from sixpose.geometry.normals import corner_normals
from sixpose.geometry.object_model import ObjectModel

SAMPLES = 30_000
TOLERANCE = 0.003
"""How far a turned surface may lie from the original, in diameters, beyond the error of its own facets."""
OTHER_COLOUR, MOST_RECOLOURED = 36, 0.002
"""Colours differ if a channel does by more than this, and surfaces do if more than this share of them does."""


class Surface:
    """Samples of a mesh. Points are in diameters from its centroid."""

    def __init__(self, model: ObjectModel) -> None:
        corners, normals = model.vertices[model.faces], corner_normals(model)
        areas = np.linalg.norm(model.face_vectors, axis=1)
        self.centroid = areas @ corners.mean(axis=1) / areas.sum()
        """(3,), mm."""
        corners = (corners - self.centroid) / model.diameter
        nodes = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
        self.spread = (nodes * areas[:, None, None]).reshape(-1, 3).T @ nodes.reshape(-1, 3) / (12 * areas.sum())
        """The surface's exact covariance, (3, 3)."""
        # Small faces, such as a pocket's, get a sample each.
        faces, weights = model.scatter(SAMPLES)
        every = np.flatnonzero(areas > 1e-10 * model.diameter**2)[:: 1 + len(areas) // SAMPLES]
        faces, weights = np.r_[faces, every], np.r_[weights, np.full((len(every), 3), 1 / 3)]
        self.points = np.einsum("nk,nkc->nc", weights, corners[faces])
        self.normals = normals[faces, 3].astype(np.float64)
        self._colours = None if model.is_plain else model.colours_at(faces, weights).astype(np.int16)
        self._reach = 2.5 * np.sqrt(areas.sum() / 2 / SAMPLES) / model.diameter
        # A facet cuts the curve that it stands for by an eighth of its length times the turn of its normals.
        bends = np.abs(((normals[:, :3] - normals[:, [1, 2, 0]]) * (corners - corners[:, [1, 2, 0]])).sum(axis=2))
        at_vertices, welded = np.zeros(len(model.vertices)), model.welded[model.faces]
        np.maximum.at(at_vertices, welded, bends.max(axis=1, keepdims=True) / 8)
        self._slack = np.minimum(1.3 * at_vertices[welded[faces]].max(axis=1), 0.02)
        self._tree = cKDTree(self.points, balanced_tree=False, compact_nodes=False)

    def misfits(self, turns: np.ndarray, probes: np.ndarray, neighbours: int = 8) -> np.ndarray:
        """(T, P): how badly each of some samples (P,) fits under each turn (T, 3, 3). It fits at 1 or less."""
        return np.maximum(*self._compare(turns, probes, neighbours))

    def telling(self, turn: np.ndarray, count: int) -> np.ndarray:
        """That many samples: some from anywhere, and some of those that fit worst under a turn (3, 3)."""
        probes = np.arange(0, len(self.points), 3)
        [misfits] = self.misfits(turn[None], probes, 4)
        worst = probes[np.argsort(-misfits)[: max(count, (misfits > 1).sum())]]
        return np.r_[worst[:: 2 * len(worst) // count], probes[:: 2 * len(probes) // count]]

    def is_kept_by(self, turn: np.ndarray) -> bool:
        """Whether a turn (3, 3) is a symmetry."""
        for step in (97, 1):  # Most turns fail on a few samples.
            probes = np.arange(0, len(self.points), step)
            for neighbours in (2, 16, 128):  # And most samples fit one of the nearest.
                if neighbours > 16 and len(probes) > 0.1 * len(self.points) / step:
                    return False
                [shape], [colour] = self._compare(turn[None], probes, neighbours)
                probes, moved = probes[np.maximum(shape, colour) > 1], (shape > 1).any()
            if moved or (probes < SAMPLES).sum() > MOST_RECOLOURED * SAMPLES:
                return False
        return True

    def _compare(self, turns: np.ndarray, probes: np.ndarray, neighbours: int) -> tuple[np.ndarray, np.ndarray]:
        """The misfits (T, P) of shape and of colour. Each sample stands for a small disc of its face."""
        turned = self.points[probes] @ turns.swapaxes(1, 2)
        distances, near = self._tree.query(turned, neighbours)
        heights = np.abs(((turned[:, :, None] - self.points[near]) * self.normals[near]).sum(axis=-1))
        allowed = TOLERANCE + np.maximum(self._slack[near], self._slack[probes, None])
        shape = (np.maximum(heights, distances - self._reach) / allowed).min(axis=-1)
        if self._colours is None:
            return shape, np.zeros_like(shape)
        changes = np.abs(self._colours[near[..., :16]] - self._colours[probes, None]).max(axis=-1)
        return shape, changes.min(axis=-1) / OTHER_COLOUR
