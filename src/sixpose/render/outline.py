"""An object's exact outline, without drawing its triangles.

Turn every projected triangle the same way round and add up their edges. Edges between two triangles that face the
same way cancel, and the few that remain bound the regions that 0, 1, 2, ... triangles cover. The outline is where
a scan line passes between 0 and more. This holds for open meshes and for any winding.
"""

import numba
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.object_model import NEAR

NARROWEST_GAP = 0.1
"""A crack in the mesh that looks narrower than this many px has no outline."""


def outline(model: ObjectModel, pose: Pose, camera: Camera) -> np.ndarray:
    """The model points (N, 3), mm, at which the outline crosses the camera's pixel rows and columns.

    Holes have an outline too. Points may lie beyond the picture along their row or column.
    """
    projection = camera.K @ np.column_stack([pose.R, pose.t])
    return _outline(model.vertices, model.faces, *model.edges, projection, camera.width, camera.height)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _outline(
    vertices: np.ndarray,
    faces: np.ndarray,
    edges: np.ndarray,
    sides: np.ndarray,
    P: np.ndarray,
    width: int,
    height: int,
) -> np.ndarray:
    seen = np.empty((len(vertices), 3))
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        seen[i, 2] = 1 / max(P[2, 0] * x + P[2, 1] * y + P[2, 2] * z + P[2, 3], NEAR)
        seen[i, 0] = (P[0, 0] * x + P[0, 1] * y + P[0, 2] * z + P[0, 3]) * seen[i, 2]
        seen[i, 1] = (P[1, 0] * x + P[1, 1] * y + P[1, 2] * z + P[1, 3]) * seen[i, 2]
    uses = np.zeros((len(edges), 2), np.int16)
    by_side = uses.ravel()
    for f in range(len(faces)):
        a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
        ux, uy = seen[b, 0] - seen[a, 0], seen[b, 1] - seen[a, 1]
        turn = 2 * np.int32(ux * (seen[c, 1] - seen[a, 1]) > uy * (seen[c, 0] - seen[a, 0])) - 1
        for k in range(3):
            by_side[np.uint32(sides[f, k])] += turn
    kept, count = np.empty((len(edges), 3), np.int32), 0
    for e in range(len(edges)):
        if uses[e, 0] != uses[e, 1]:
            kept[count, 0], kept[count, 1], kept[count, 2] = edges[e, 0], edges[e, 1], uses[e, 0] - uses[e, 1]
            count += 1
    kept = kept[:count]
    return np.concatenate((_scan(vertices, seen, kept, 1, height), _scan(vertices, seen, kept, 0, width)))


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _scan(vertices: np.ndarray, seen: np.ndarray, edges: np.ndarray, axis: int, lines: int) -> np.ndarray:
    """The outline's points on the lines where pixel coordinate `axis` is 0, 1, ... `lines` - 1.

    An edge is its two vertices, and by how many triangles the cover changes across it.
    """
    spans = np.zeros((len(edges), 2), np.int64)
    starts = np.zeros(lines + 1, np.int64)
    for e in range(len(edges)):
        p, q = seen[edges[e, 0], axis], seen[edges[e, 1], axis]
        if np.isfinite(p + q):
            spans[e, 0] = np.ceil(min(max(min(p, q), 0.0), lines))
            spans[e, 1] = np.ceil(min(max(max(p, q), 0.0), lines))
        for line in range(spans[e, 0], spans[e, 1]):
            starts[line + 1] += 1
    starts = np.cumsum(starts)

    # Each line's crossings, kept in order along it by insertion.
    ends = starts[:-1].copy()
    places, crossed = np.empty(starts[-1]), np.empty(starts[-1], np.int64)
    for e in range(len(edges)):
        a, b = edges[e, 0], edges[e, 1]
        for line in range(spans[e, 0], spans[e, 1]):
            share = (line - seen[a, axis]) / (seen[b, axis] - seen[a, axis])
            place = seen[a, 1 - axis] + share * (seen[b, 1 - axis] - seen[a, 1 - axis])
            i = ends[line]
            while i > starts[line] and places[i - 1] > place:
                places[i], crossed[i] = places[i - 1], crossed[i - 1]
                i -= 1
            places[i], crossed[i] = place, e
            ends[line] += 1

    points, count = np.empty((starts[-1], 3)), 0
    for line in range(lines):
        cover, was_outside = 0, True
        for i in range(starts[line], ends[line]):
            a, b, change = edges[crossed[i], 0], edges[crossed[i], 1], edges[crossed[i], 2]
            cover += change if seen[b, axis] > seen[a, axis] else -change
            outside = i + 1 == ends[line] or (cover == 0 and places[i + 1] - places[i] > NARROWEST_GAP)
            if outside != was_outside:
                near, far = (seen[b, axis] - line) * seen[a, 2], (line - seen[a, axis]) * seen[b, 2]
                for k in range(3):
                    points[count, k] = (near * vertices[a, k] + far * vertices[b, k]) / (near + far)
                count += 1
            was_outside = outside
    return points[:count]
