"""Known objects."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sixpose.geometry.camera import Camera
from sixpose.geometry.pose import Pose

NEAR = 1.0
"""The near plane, mm. What lies closer to the camera is not seen."""


@dataclass(frozen=True, eq=False)
class ObjectModel:
    """A triangle mesh in millimetres, in the user's own model frame, with its identity and symmetries."""

    id: int
    name: str
    vertices: np.ndarray
    """(V, 3) float64, mm."""
    faces: np.ndarray
    """(F, 3) int32."""
    diameter: float
    """The largest distance between two vertices, mm."""
    colors: np.ndarray | None = None
    """(V, 3) uint8 RGB."""
    uv: np.ndarray | None = None
    """(V, 2) texture coordinates; (0, 0) is the texture's bottom left corner."""
    texture: np.ndarray | None = None
    """(H, W, 3) uint8 RGB."""
    symmetric: bool = False
    """Whether ADD(-S) means ADD-S for this object."""
    symmetries_discrete: np.ndarray = field(default_factory=lambda: np.zeros((0, 4, 4)))
    """(S, 4, 4), the identity left out."""
    symmetries_continuous: np.ndarray = field(default_factory=lambda: np.zeros((0, 2, 3)))
    """(S, 2, 3): an axis, and a point on it in mm."""

    def __post_init__(self) -> None:
        # The compiled kernels are cached for exactly these types.
        object.__setattr__(self, "vertices", np.array(self.vertices, np.float64, order="C"))
        object.__setattr__(self, "faces", np.array(self.faces, np.int32, order="C"))

    @cached_property
    def centre(self) -> np.ndarray:
        """The centre of the bounding box, (3,), mm."""
        return (self.vertices.min(axis=0) + self.vertices.max(axis=0)) / 2

    @cached_property
    def normals(self) -> np.ndarray:
        """Unit vertex normals weighted by face area, (V, 3)."""
        a, b, c = self.vertices[self.faces.T]
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.faces, np.cross(b - a, c - a)[:, None])
        return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)

    @cached_property
    def mean_colour(self) -> np.ndarray | None:
        """Of the texture or the vertices, (3,) RGB from 0 to 255; None for a bare mesh."""
        colours = self.colors if self.texture is None else self.texture
        return None if colours is None else colours.reshape(-1, 3).mean(axis=0)

    @cached_property
    def hull(self) -> np.ndarray:
        """The vertices of the convex hull, (N, 3), mm."""
        return convex_hull(self.vertices)

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's two vertices (E, 2), and each face's sides (F, 3), int32. Coincident vertices count as one.

        A side is twice its edge's index, plus one if it runs against the edge.
        """
        rows = (self.vertices + 0.0).view("V24").ravel()  # Adding zero makes -0 and 0 the same bytes.
        _, first, same = np.unique(rows, return_index=True, return_inverse=True)
        start = first[same][self.faces]
        end = np.roll(start, -1, axis=1)
        keys, index = np.unique(np.minimum(start, end) * len(rows) + np.maximum(start, end), return_inverse=True)
        sides = 2 * index.reshape(-1, 3) + (start > end)
        return np.column_stack(np.divmod(keys, len(rows))).astype(np.int32), sides.astype(np.int32)

    def box(self, pose: Pose, camera: Camera) -> np.ndarray:
        """The whole outline's box, hidden parts included: (left, top, right, bottom) in px, not rounded."""
        points = pose.apply(self.hull)
        points[:, 2] = np.maximum(points[:, 2], NEAR)
        pixels = np.ascontiguousarray(camera.project(points).T)
        return np.concatenate([pixels.min(axis=1), pixels.max(axis=1)])


def convex_hull(points: np.ndarray) -> np.ndarray:
    """Those of the points (N, 3) that are vertices of their convex hull. Flat sets are fine."""
    from scipy.spatial import ConvexHull  # Slow to import, and scoring does without it.

    return points if len(points) < 5 else points[ConvexHull(points, qhull_options="QJ").vertices]


def diameter_of(points: np.ndarray) -> float:
    """The largest distance between two of the points (N, 3)."""
    from scipy.spatial.distance import cdist

    hull = convex_hull(points)
    return max(float(cdist(hull[i : i + 512], hull[i:]).max()) for i in range(0, len(hull), 512))
