"""The poses of a symmetric object that look the same."""

import math

import numpy as np

from sixpose.geometry.object_model import ObjectModel
from sixpose.geometry.pose import Pose
from sixpose.geometry.rotations import axis_angle_to_matrix

CONTINUOUS_STEPS = math.ceil(math.pi / 0.01)
"""The turns that stand for a continuous symmetry, between which no vertex moves more than 0.01 d."""


def symmetry_transforms(model: ObjectModel) -> np.ndarray:
    """The transforms (S, 4, 4) that leave an object looking the same, the identity first; mm."""
    discrete = np.concatenate([np.eye(4)[None], model.symmetries_discrete])
    if not len(model.symmetries_continuous):
        return discrete
    angles = np.linspace(0, 2 * np.pi, CONTINUOUS_STEPS, endpoint=False)
    turns = np.tile(np.eye(4), (len(model.symmetries_continuous), CONTINUOUS_STEPS, 1, 1))
    for turn, (axis, offset) in zip(turns, model.symmetries_continuous, strict=True):
        turn[:, :3, :3] = axis_angle_to_matrix(angles[:, None] * axis / np.linalg.norm(axis))
        turn[:, :3, 3] = offset - turn[:, :3, :3] @ offset
    return (turns.reshape(-1, 1, 4, 4) @ discrete).reshape(-1, 4, 4)


def nearest_twin(model: ObjectModel, pose: Pose, R: np.ndarray) -> Pose:
    """Of the poses that look as this one does, that whose rotation is nearest to R (3, 3)."""
    twins = [pose, *(pose @ Pose(each[:3, :3], each[:3, 3]) for each in model.symmetries_discrete)]
    axes = list(model.symmetries_continuous)
    for axis, offset in axes * (8 if len(axes) > 1 else 1):  # A ball's axes take turns.
        twins = [twin @ _spin(axis / np.linalg.norm(axis), offset, R.T @ twin.R) for twin in twins]
    return max(twins, key=lambda twin: (twin.R * R).sum())


def _spin(axis: np.ndarray, offset: np.ndarray, M: np.ndarray) -> Pose:
    """The turn about an axis through a point that gives `M @ turn` its largest trace."""
    sine = axis @ (M[1, 2] - M[2, 1], M[2, 0] - M[0, 2], M[0, 1] - M[1, 0])
    return Pose.placing(offset, offset, axis_angle_to_matrix(axis * np.arctan2(sine, np.trace(M) - axis @ M @ axis)))
