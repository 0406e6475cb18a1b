"""The errors of one estimated pose, as BOP defines them. All are taken over every vertex of the model.

Neither rotation is assumed to be orthonormal: Occlusion LineMOD's true ones are not.
"""

import math
from collections.abc import Callable

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.rotations import axis_angle_to_matrix

CONTINUOUS_STEPS = math.ceil(math.pi / 0.01)
"""The turns that stand for a continuous symmetry, between which no vertex moves more than 0.01 d."""

_PROBES = 64
"""How many vertices give a lower bound on the error under each symmetry."""


def add(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """The mean distance between a vertex's two positions, mm."""
    return float(_distances(estimate.apply(model.vertices), truth.apply(model.vertices)).mean())


def add_s(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """The mean distance from a true vertex to the nearest estimated one, mm. BOP calls it ADI."""
    from scipy.spatial import KDTree  # Slow to import, and only symmetric objects need it.

    # The tree serves one query, so it is built the quick way.
    tree = KDTree(estimate.apply(model.vertices), leafsize=32, balanced_tree=False, compact_nodes=False)
    return float(tree.query(truth.apply(model.vertices))[0].mean())


def add_or_s(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """ADD(-S), mm: ADD-S for a symmetric object, and ADD for the others."""
    return (add_s if model.symmetric else add)(estimate, truth, model)


def projection_error(estimate: Pose, truth: Pose, model: ObjectModel, camera: Camera) -> float:
    """The mean distance between a vertex's two projections, px. Symmetries are not considered."""
    estimated, true = (camera.project(pose.apply(model.vertices)) for pose in (estimate, truth))
    return float(_distances(estimated, true).mean())


def rotation_error(estimate: Pose, truth: Pose) -> float:
    """The angle between the rotations, degrees. Symmetries are not considered."""
    cosine = (np.trace(estimate.R @ np.linalg.inv(truth.R)) - 1) / 2
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def translation_error(estimate: Pose, truth: Pose) -> float:
    """The distance between the two positions of the model's origin, mm."""
    return float(np.linalg.norm(estimate.t - truth.t))


def mssd(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """The largest distance between a vertex's two positions, under the symmetry that makes it least, mm."""
    return _least_largest_distance(estimate, truth, model, lambda points: points)


def mspd(estimate: Pose, truth: Pose, model: ObjectModel, camera: Camera) -> float:
    """The largest distance between a vertex's two projections, under the symmetry that makes it least, px."""
    return _least_largest_distance(estimate, truth, model, camera.project)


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


def _least_largest_distance(
    estimate: Pose, truth: Pose, model: ObjectModel, view: Callable[[np.ndarray], np.ndarray]
) -> float:
    estimated = view(estimate.apply(model.vertices))
    twins = truth.matrix[:3] @ symmetry_transforms(model)

    def largest(twins: np.ndarray, step: int) -> np.ndarray:
        true = model.vertices[::step] @ twins[..., :3].swapaxes(-1, -2) + twins[..., None, :, 3]
        return _distances(estimated[::step], view(true)).max(axis=-1)

    # A few vertices bound each symmetry's error from below, which rules out nearly all of a continuous one.
    bounds = largest(twins, max(len(estimated) // _PROBES, 1))
    least = math.inf
    for index in np.argsort(bounds):
        if bounds[index] >= least:
            break
        least = min(least, float(largest(twins[index], 1)))
    return least


def _distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    difference = a - b
    return np.sqrt(np.einsum("...i,...i", difference, difference))
