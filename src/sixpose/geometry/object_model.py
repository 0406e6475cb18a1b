"""Known objects."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sixpose.geometry.camera import Camera
from sixpose.geometry.pose import Pose

NEAR = 1.0
"""The near plane, mm. What lies closer to the camera is not seen."""
MOST_PAIRED = 12_000
"""Points of which every pair is measured."""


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
    up: np.ndarray = field(default_factory=lambda: np.array([0.0, 0, 1]))
    """(3,): the direction that is up when the object stands."""

    def __post_init__(self) -> None:
        # The compiled kernels are cached for exactly these types.
        object.__setattr__(self, "vertices", np.array(self.vertices, np.float64, order="C"))
        object.__setattr__(self, "faces", np.array(self.faces, np.int32, order="C"))

    @cached_property
    def centre(self) -> np.ndarray:
        """The centre of the bounding box, (3,), mm."""
        return (self.vertices.min(axis=0) + self.vertices.max(axis=0)) / 2

    @cached_property
    def radius(self) -> float:
        """The distance from the centre to the farthest vertex, mm."""
        return float(np.linalg.norm(self.vertices - self.centre, axis=1).max())

    @property
    def face_vectors(self) -> np.ndarray:
        """Each face's normal times twice its area, (F, 3), mm²."""
        a, b, c = self.vertices[self.faces.T]
        return np.cross(b - a, c - a)

    @cached_property
    def normals(self) -> np.ndarray:
        """Unit vertex normals weighted by face area, (V, 3)."""
        normals = np.zeros_like(self.vertices)
        np.add.at(normals, self.faces, self.face_vectors[:, None])
        return normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)

    @cached_property
    def mean_colour(self) -> np.ndarray | None:
        """Over the surface, (3,) RGB from 0 to 255; None for a bare mesh."""
        bare = self.colors is None and self.texture is None
        return None if bare else self.colours_at(*self.scatter(2048)).mean(axis=0)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is bare, or all of one colour."""
        colours = self.colors if self.texture is None else self.texture.reshape(-1, 3)
        return colours is None or bool((colours == colours[0]).all())

    @cached_property
    def surface_points(self) -> np.ndarray:
        """Some points spread over the surface, (256, 3), mm."""
        faces, weights = self.scatter(256)
        return np.einsum("nk,nkc->nc", weights, self.vertices[self.faces[faces]])

    def scatter(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Places spread evenly by area, always the same: their faces (count,), and barycentric weights (count, 3)."""
        areas = np.cumsum(np.linalg.norm(self.face_vectors, axis=1))
        faces = np.searchsorted(areas, (np.arange(count) + 0.5) / count * areas[-1])
        return faces, np.random.default_rng(0).dirichlet(np.ones(3), count)

    def colours_at(self, faces: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """RGB (N, 3) from 0 to 255 at places on a mesh that has colours, given as `scatter` gives them."""
        if self.texture is None or self.uv is None:
            assert self.colors is not None
            return np.einsum("nk,nkc->nc", weights, self.colors[self.faces[faces]])
        u, v = np.einsum("nk,nkc->cn", weights, self.uv[self.faces[faces]])
        height, width = self.texture.shape[:2]
        return self.texture[np.floor((1 - v) * height).astype(int) % height, np.floor(u * width).astype(int) % width]

    @cached_property
    def welded(self) -> np.ndarray:
        """For each vertex, the index (V,) of the first one at the same place."""
        rows = (self.vertices + 0.0).view("V24").ravel()  # Adding zero makes -0 and 0 the same bytes.
        _, first, same = np.unique(rows, return_index=True, return_inverse=True)
        return first[same]

    @cached_property
    def hull(self) -> np.ndarray:
        """The vertices of the convex hull, (N, 3), mm."""
        return convex_hull(self.vertices)

    @cached_property
    def edges(self) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's two vertices (E, 2), and each face's sides (F, 3), int32. Coincident vertices count as one.

        A side is twice its edge's index, plus one if it runs against the edge.
        """
        start, count = self.welded[self.faces], len(self.vertices)
        end = np.roll(start, -1, axis=1)
        keys, index = np.unique(np.minimum(start, end) * count + np.maximum(start, end), return_inverse=True)
        sides = 2 * index.reshape(-1, 3) + (start > end)
        return np.column_stack(np.divmod(keys, count)).astype(np.int32), sides.astype(np.int32)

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
    """The largest distance between two of the points (N, 3). For a dense, lumpy ball it may be a little short."""
    from scipy.spatial.distance import cdist

    def far_pair(start: np.ndarray) -> np.ndarray:
        ends = [start]
        for _ in range(4):
            ends.append(points[cdist(ends[-1][None], points).argmax()])
        return np.array(ends[-2:])

    pair = far_pair(points[0])
    radii = np.linalg.norm(points - pair.mean(axis=0), axis=1)
    # Only a point that is far enough from this pair's middle can be an end of a longer one.
    ends = np.unique(points[radii + radii.max() >= np.linalg.norm(pair[0] - pair[1]) * (1 - 1e-12)], axis=0)
    if len(ends) > MOST_PAIRED:
        ends = ends[np.argsort(-np.linalg.norm(ends - pair.mean(axis=0), axis=1))]
        ends = ends[np.unique(np.rint((ends - pair[0]) * (24 / radii.max())), axis=0, return_index=True)[1]]
    reaches = np.concatenate([cdist(ends[i : i + 512], ends[i:]).max(axis=1) for i in range(0, len(ends), 512)])
    return float(np.linalg.norm(np.diff(far_pair(ends[reaches.argmax()]), axis=0)))
