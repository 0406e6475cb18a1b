"""Rigid transforms."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Pose:
    """A map from the model frame to the camera frame, x ↦ Rx + t.

    R is not required to be orthonormal: Occlusion LineMOD's true rotations are off by up to 1%.
    """

    R: np.ndarray
    """Rotation, (3, 3)."""
    t: np.ndarray
    """Translation, (3,), mm."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "R", np.array(self.R, np.float64, order="C").reshape(3, 3))
        object.__setattr__(self, "t", np.array(self.t, np.float64).reshape(3))

    @classmethod
    def placing(cls, point: np.ndarray, at: np.ndarray, R: np.ndarray) -> Pose:
        """The pose of rotation R (3, 3) that takes a model point (3,) to a camera point (3,), in mm."""
        return cls(R, at - R @ point)

    @property
    def matrix(self) -> np.ndarray:
        """The homogeneous form, (4, 4), translation in mm."""
        return np.block([[self.R, self.t[:, None]], [np.zeros(3), 1.0]])

    @property
    def is_finite(self) -> bool:
        """Whether no entry is NaN or infinite."""
        return bool(np.isfinite(self.R).all() and np.isfinite(self.t).all())

    def apply(self, points: np.ndarray) -> np.ndarray:
        """Model points (..., 3) in the camera frame, mm."""
        return points @ self.R.T + self.t

    def turned(self, rotation: np.ndarray) -> Pose:
        """The same placement, seen by a camera whose frame is `rotation` (3, 3) times this one's."""
        return Pose(rotation @ self.R, rotation @ self.t)

    def inverse(self) -> Pose:
        """The map from the camera frame to the model frame."""
        R = np.linalg.inv(self.R)
        return Pose(R, -R @ self.t)

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.R @ other.R, self.apply(other.t))


def shifted_covariance(covariance: np.ndarray, arm: np.ndarray) -> np.ndarray:
    """The covariance (6, 6) of a turn and of a point's place, for the point `arm` (3,) away from that one."""
    lever = np.eye(6)
    x, y, z = arm
    lever[3:, :3] = (0, z, -y), (-z, 0, x), (y, -x, 0)
    covariance = lever @ covariance @ lever.T
    return (covariance + covariance.T) / 2
