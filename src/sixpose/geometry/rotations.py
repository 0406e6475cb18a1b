"""Rotation matrices and their other forms. Angles are in radians."""

import numpy as np


def axis_angle_to_matrix(vectors: np.ndarray) -> np.ndarray:
    """Rotations (..., 3, 3) from axes scaled by their angles (..., 3)."""
    vectors = np.asarray(vectors, np.float64)
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    cross = np.cross(np.eye(3), vectors[..., None, :])
    # sinc has the right limit at zero, so small angles need no branch.
    return np.eye(3) + np.sinc(angle / np.pi) * cross + np.sinc(angle / (2 * np.pi)) ** 2 / 2 * cross @ cross


def matrix_to_axis_angle(R: np.ndarray) -> np.ndarray:
    """Axes scaled by their angles (..., 3) from rotations (..., 3, 3)."""
    from scipy.spatial.transform import Rotation  # Slow to import, and predicting does without it.

    return Rotation.from_matrix(R).as_rotvec()


def columns_to_matrix(columns: np.ndarray) -> np.ndarray:
    """Rotations (..., 3, 3) from their first two columns (..., 6), which need not be orthonormal."""
    x = _unit(columns[..., :3])
    z = _unit(np.cross(x, columns[..., 3:]))
    return np.stack([x, np.cross(z, x), z], axis=-1)


def about_axis(axis: int, angle: float) -> np.ndarray:
    """The rotation (3, 3) about x, y or z (0, 1 or 2)."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    R = np.eye(3)
    R[i, i] = R[j, j] = np.cos(angle)
    R[j, i] = np.sin(angle)
    R[i, j] = -R[j, i]
    return R


def toward(ray: np.ndarray) -> np.ndarray:
    """The smallest rotation (3, 3) that takes the optical axis onto a ray (3,) in front of the camera.

    An object at rotation `toward(ray) @ R` on that ray looks as it does at rotation R on the axis.
    """
    x, y, z = _unit(ray)
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


def are_rotations(R: np.ndarray) -> bool:
    """Whether matrices (..., 3, 3) may all be meant as rotations. Some datasets' are off by 1%."""
    return bool((np.abs(np.linalg.det(R) - 1) <= 0.1).all())


def facing(direction: np.ndarray) -> np.ndarray:
    """A rotation (3, 3) that takes a direction (3,) onto +z."""
    flip = np.diag([1.0, -1, -1]) if direction[2] < 0 else np.eye(3)
    return toward(flip @ direction).T @ flip


def spread_directions(count: int) -> np.ndarray:
    """Unit vectors (count, 3), spread evenly over the sphere."""
    z, angle = 1 - (2 * np.arange(count) + 1) / count, np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z])


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The rotation (3, 3) closest to a matrix (3, 3)."""
    u, _, vt = np.linalg.svd(matrix)
    return u @ np.diag([1, 1, np.linalg.det(u @ vt)]) @ vt


def angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The angles (...) between orthonormal rotations (..., 3, 3)."""
    return np.arccos(np.clip(((a * b).sum(axis=(-2, -1)) - 1) / 2, -1, 1))


def random_rotation(rng: np.random.Generator) -> np.ndarray:
    """A rotation (3, 3) drawn uniformly."""
    return columns_to_matrix(rng.standard_normal(6))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
