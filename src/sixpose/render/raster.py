"""A z-buffer rasteriser that needs no display."""

from dataclasses import dataclass

import numba
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.normals import corner_normals
from sixpose.geometry.object_model import NEAR


@dataclass(frozen=True, eq=False)
class Raster:
    """What each pixel centre of a camera sees of one object."""

    model: ObjectModel
    pose: Pose
    camera: Camera
    depth: np.ndarray
    """(H, W) float32, mm along the optical axis; 0 where nothing is seen."""
    face: np.ndarray
    """(H, W) int32, the triangle seen; -1 where there is none."""
    weights: np.ndarray
    """(H, W, 3) float32, the barycentric weights of that triangle's corners."""

    @property
    def mask(self) -> np.ndarray:
        """(H, W) bool."""
        return self.face >= 0

    @property
    def coordinates(self) -> np.ndarray:
        """The model point under each pixel, (H, W, 3) float32, mm; 0 where nothing is seen."""
        return self.interpolate(self.model.vertices)

    @property
    def normals(self) -> np.ndarray:
        """The normal under each pixel in the model's frame, (H, W, 3) float32: facing the camera, about 1 long."""
        model, eye = self.model, self.pose.inverse().t
        return _facing(self.face, self.weights, model.vertices, model.faces, corner_normals(model), eye)

    def interpolate(self, values: np.ndarray) -> np.ndarray:
        """Values at the vertices (V, C) as a map (H, W, C) float32, correct in perspective."""
        return _interpolate(self.face, self.weights, self.model.faces, values)


def rasterise(model: ObjectModel, pose: Pose, camera: Camera) -> Raster:
    """Draw both sides of every triangle, clipped at the near plane, at the camera's size."""
    maps = _rasterise(model.vertices, model.faces, pose.R, pose.t, camera.intrinsics, camera.width, camera.height)
    return Raster(model, pose, camera, *maps)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _rasterise(
    vertices: np.ndarray,
    faces: np.ndarray,
    R: np.ndarray,
    t: np.ndarray,
    intrinsics: tuple[float, float, float, float],
    width: int,
    height: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Vertices stay homogeneous, (u·z, v·z, z), and a pixel is inside a triangle when it is a positive mix of
    # them. That holds for corners behind the camera too, so clipping is only a test of each pixel's depth.
    # Neighbours compute a shared edge with exactly opposite signs, which leaves no cracks: hence no fastmath.
    fx, fy, cx, cy = intrinsics
    points = np.empty((len(vertices), 3))
    spans = np.empty((len(vertices), 4), np.int32)
    for i in range(len(vertices)):
        x, y, z = vertices[i, 0], vertices[i, 1], vertices[i, 2]
        Z = R[2, 0] * x + R[2, 1] * y + R[2, 2] * z + t[2]
        U = fx * (R[0, 0] * x + R[0, 1] * y + R[0, 2] * z + t[0]) + cx * Z
        V = fy * (R[1, 0] * x + R[1, 1] * y + R[1, 2] * z + t[1]) + cy * Z
        points[i, 0], points[i, 1], points[i, 2] = U, V, Z
        if Z >= NEAR:
            u, v = min(max(U / Z, -1.0), width), min(max(V / Z, -1.0), height)
            spans[i, 0], spans[i, 1] = np.ceil(u - 1e-9), np.floor(u + 1e-9)
            spans[i, 2], spans[i, 3] = np.ceil(v - 1e-9), np.floor(v + 1e-9)
        else:
            spans[i, 0], spans[i, 1], spans[i, 2], spans[i, 3] = 0, width, 0, height

    # Most triangles of a dense mesh hold no pixel centre. Listing the others without a branch is faster
    # than skipping as we go, because the processor cannot predict which they are.
    boxes = np.empty((len(faces) + 1, 5), np.int32)
    count = 0
    for f in range(len(faces)):
        a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
        left = max(min(spans[a, 0], spans[b, 0], spans[c, 0]), 0)
        right = min(max(spans[a, 1], spans[b, 1], spans[c, 1]), width - 1)
        top = max(min(spans[a, 2], spans[b, 2], spans[c, 2]), 0)
        bottom = min(max(spans[a, 3], spans[b, 3], spans[c, 3]), height - 1)
        boxes[count, 0], boxes[count, 1], boxes[count, 2] = f, left, right
        boxes[count, 3], boxes[count, 4] = top, bottom
        count += (left <= right) & (top <= bottom) & (max(points[a, 2], points[b, 2], points[c, 2]) >= NEAR)

    depth = np.zeros((height, width), np.float32)
    face = np.full((height, width), -1, np.int32)
    weights = np.zeros((height, width, 3), np.float32)
    for k in range(count):
        f = boxes[k, 0]
        a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
        ea, eb, ec = _cross(points, b, c), _cross(points, c, a), _cross(points, a, b)
        volume = ea[0] * points[a, 0] + ea[1] * points[a, 1] + ea[2] * points[a, 2]
        side = 1.0 if volume > 0 else -1.0
        for row in range(boxes[k, 3], boxes[k, 4] + 1):
            for column in range(boxes[k, 1], boxes[k, 2] + 1):
                wa = side * (ea[0] * column + (ea[1] * row + ea[2]))
                wb = side * (eb[0] * column + (eb[1] * row + eb[2]))
                wc = side * (ec[0] * column + (ec[1] * row + ec[2]))
                if min(wa, wb, wc) >= 0:
                    scale = 1 / (wa + wb + wc)
                    z = (wa * points[a, 2] + wb * points[b, 2] + wc * points[c, 2]) * scale
                    if z >= NEAR and (face[row, column] < 0 or z < depth[row, column]):
                        depth[row, column], face[row, column] = z, f
                        weights[row, column, 0] = wa * scale
                        weights[row, column, 1] = wb * scale
                        weights[row, column, 2] = wc * scale
    return depth, face, weights


@numba.njit(inline="always")
def _cross(p: np.ndarray, a: np.uint32, b: np.uint32) -> tuple[float, float, float]:
    return (
        p[a, 1] * p[b, 2] - p[a, 2] * p[b, 1],
        p[a, 2] * p[b, 0] - p[a, 0] * p[b, 2],
        p[a, 0] * p[b, 1] - p[a, 1] * p[b, 0],
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _interpolate(face: np.ndarray, weights: np.ndarray, faces: np.ndarray, values: np.ndarray) -> np.ndarray:
    height, width = face.shape
    out = np.zeros((height, width, values.shape[1]), np.float32)
    for row in range(height):
        for column in range(width):
            f = face[row, column]
            if f >= 0:
                a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
                wa, wb, wc = weights[row, column, 0], weights[row, column, 1], weights[row, column, 2]
                for k in range(values.shape[1]):
                    out[row, column, k] = wa * values[a, k] + wb * values[b, k] + wc * values[c, k]
    return out


@numba.njit(cache=True, nogil=True, fastmath=True)
def _facing(
    face: np.ndarray, weights: np.ndarray, vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray, eye: np.ndarray
) -> np.ndarray:
    out = np.zeros((face.shape[0], face.shape[1], 3), np.float32)
    for row in range(face.shape[0]):
        for column in range(face.shape[1]):
            f = face[row, column]
            if f >= 0:
                toward = 0.0
                for k in range(3):
                    toward += normals[f, 3, k] * (eye[k] - vertices[faces[f, 0], k])
                for corner in range(3):
                    weight = weights[row, column, corner] if toward > 0 else -weights[row, column, corner]
                    for k in range(3):
                        out[row, column, k] += weight * normals[f, corner, k]
    return out
