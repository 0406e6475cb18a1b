"""The errors of one estimated pose, as BOP defines them. All are taken over every vertex of the model.

Neither rotation is assumed to be orthonormal: Occlusion LineMOD's true ones are not.
"""

import math
from functools import lru_cache

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.rotations import angle_between, nearest_rotation
from sixpose.geometry.twins import nearest_twin, symmetry_transforms
from sixpose.metrics import kernels

TAUS = np.arange(1, 11) / 20
"""How far two surfaces may be apart and still agree in VSD, in diameters."""


def distances(estimate: Pose, truth: Pose, model: ObjectModel, camera: Camera | None = None) -> tuple[float, float]:
    """ADD and MSSD in mm; or with a camera, the projection error and MSPD in px."""
    points, twins = _prepared(model)
    estimated, true = _affine(estimate), _affine(truth)
    if camera is not None:
        K = camera.K
        estimated, true = K @ estimated, K @ true
    return kernels.distances(points, estimated, true @ twins, camera is not None)


def add(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """The mean distance between a vertex's two positions, mm."""
    return distances(estimate, truth, model)[0]


def add_s(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """The mean distance from a true vertex to the nearest estimated one, mm. BOP calls it ADI."""
    # Boxes are tightest along the axes by which the points were grouped, so turn the estimate back onto those.
    back = nearest_rotation(estimate.R).T if estimate.is_finite else np.eye(3)
    maps = back @ np.array([_affine(truth), _affine(estimate)])
    maps[:, :, 3] -= back @ truth.apply(model.centre)
    return kernels.mean_nearest(_grouped(model), len(model.vertices), *maps)


def add_or_s(estimate: Pose, truth: Pose, model: ObjectModel) -> float:
    """ADD(-S), mm: ADD-S for a symmetric object, and ADD for the others."""
    return (add_s if model.symmetric else add)(estimate, truth, model)


def rotation_error(estimate: Pose, truth: Pose) -> float:
    """The angle between the rotations, degrees. Symmetries are not considered."""
    cosine = (np.trace(estimate.R @ np.linalg.inv(truth.R)) - 1) / 2
    return math.degrees(math.acos(min(max(cosine, -1), 1)))


def translation_error(estimate: Pose, truth: Pose) -> float:
    """The distance between the two positions of the model's origin, mm."""
    return math.dist(estimate.t, truth.t)


def twin_errors(estimate: Pose, truth: Pose, model: ObjectModel) -> tuple[Pose, np.ndarray, float]:
    """The estimate's twin that is nearest to the truth, its centre's error (3,) in mm, and its angle in degrees."""
    twin = nearest_twin(model, estimate, truth.R)
    angle = angle_between(nearest_rotation(twin.R), nearest_rotation(truth.R))
    return twin, twin.apply(model.centre) - truth.apply(model.centre), math.degrees(angle)


def _affine(pose: Pose) -> np.ndarray:
    matrix = np.empty((3, 4))
    matrix[:, :3], matrix[:, 3] = pose.R, pose.t
    return matrix


@lru_cache(64)
def _prepared(model: ObjectModel) -> tuple[np.ndarray, np.ndarray]:
    return np.ascontiguousarray(model.vertices.T), symmetry_transforms(model)


@lru_cache(64)
def _grouped(model: ObjectModel) -> np.ndarray:
    """The vertices (3, N), halved again and again along their longest side. The last fills up its group."""
    parts, waiting = [], [model.vertices]
    while waiting:
        points = waiting.pop()
        if len(points) <= kernels.GROUP:
            parts.append(points)
            continue
        half = kernels.GROUP * math.ceil(len(points) / kernels.GROUP / 2)
        points = points[points[:, (points.max(axis=0) - points.min(axis=0)).argmax()].argpartition(half)]
        waiting += [points[half:], points[:half]]
    return np.ascontiguousarray(
        np.pad(np.concatenate(parts), ((0, -len(model.vertices) % kernels.GROUP), (0, 0)), "edge").T
    )
