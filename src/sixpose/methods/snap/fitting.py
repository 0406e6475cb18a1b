"""From the maps of one crop to a pose: PnP on the points, then Gauss-Newton on the outline and the points.

The constants were chosen on frames held out of training, with and without pasted occluders.
"""

import cv2
import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.pnp import pnp_start
from sixpose.geometry.pose import shifted_covariance
from sixpose.methods.snap.maps import OUTLINE_STRIDE, POINT_STRIDE, Maps
from sixpose.methods.snap.residuals import RESIDUAL, SPREAD, add_rows, outline_rows, point_rows
from sixpose.render.outline import outline

FEWEST_POINTS, MOST_POINTS = 8, 128
STEPS = 2
"""Of Gauss-Newton on the points alone, and then for each time that the mesh's outline is found."""
SETTLED = np.radians(1)
"""A pose that turned less than this since its outline was found needs no new one."""
POINTS_WORTH, OUTLINE_WORTH = 1.7, 7.0
"""How many independent measurements each stands for. Neighbouring cells share most of their error."""
POINTS_GUESS, OUTLINE_GUESS = 1.6, 0.4
"""The spread in px above which the network is guessing."""
FIRST_FLOOR, FLOOR = 0.5, 0.1
"""The least that a spread counts as, px: while the pose is still rough, and after."""
LEAST_TURN, LEAST_SHIFT = 0.008, 0.001
"""What no picture settles, because meshes and calibrations are inexact: radians, and mm for each mm of distance."""


def fit_pose(model: ObjectModel, maps: Maps, camera: Camera, snaps: int) -> Estimate | None:
    """The pose in a crop's own camera, whose principal point is its middle; None if the maps show none."""
    cells = np.argwhere(maps.points[4] > 0)
    if len(cells) < FEWEST_POINTS or not all(np.isfinite(each).all() for each in maps):
        return None
    rows, columns = cells[np.linspace(0, len(cells) - 1, min(len(cells), MOST_POINTS)).astype(int)].T
    said = maps.points[:, rows, columns].astype(np.float64)
    points = said[:3].T * (model.diameter / 2)
    pixels = np.column_stack([columns, rows]) * POINT_STRIDE + (POINT_STRIDE - 1) / 2
    surest = np.argsort(said[3])[: max(FEWEST_POINTS, 3 * len(points) // 4)]
    starts = pnp_start(points[surest], pixels[surest], camera.K, cv2.SOLVEPNP_SQPNP)
    if not starts:
        return None

    R, centre = cv2.Rodrigues(starts[0][:3])[0], starts[0][3:]
    pixels, spreads = pixels - camera.cx, np.exp(said[3]) * camera.fx * model.diameter / 2 / centre[2]
    scan = camera.resized(camera.width // OUTLINE_STRIDE, camera.height // OUTLINE_STRIDE)
    rim = np.zeros((0, 3))
    for snap in range(snaps + 1):
        before = R
        if snap:
            rim = outline(model, Pose.placing(model.centre, centre, R), scan) - model.centre
        for _ in range(STEPS):
            inner = point_rows(points @ R.T, centre, camera.fx, pixels, spreads)
            edge = outline_rows(rim @ R.T, centre, camera.fx, maps.outline)
            system = 1e-9 * np.eye(6, 7)
            add_rows(system, inner, POINTS_WORTH, FIRST_FLOOR, POINTS_GUESS)
            add_rows(system, edge, OUTLINE_WORTH, FIRST_FLOOR if snap == 1 else FLOOR, OUTLINE_GUESS)
            solved, step = cv2.solve(system[:, :6], -system[:, 6:], flags=cv2.DECOMP_CHOLESKY)
            R, centre = cv2.Rodrigues(step[:3])[0] @ R, centre + step[3:, 0]
            if not (solved and model.diameter / 4 < centre[2] < np.inf):
                return None
        if snap > 1 and (R * before).sum() > 1 + 2 * np.cos(SETTLED):
            break

    whole = (maps.outline[0] < 0).sum() * (OUTLINE_STRIDE / POINT_STRIDE) ** 2
    score = _agreement(inner, len(inner), camera.width / 32) * _agreement(edge, len(rim), camera.width / 64)
    visible = len(cells) / max(float(whole), len(cells))
    pose = Pose.placing(model.centre, centre, R)
    covariance = _covariance(system[:, :6], centre, pose)
    return Estimate(model.name, model.id, float(score * visible**0.5), pose, covariance, visible)


def _agreement(rows: np.ndarray, count: int, tolerance: float) -> float:
    """From 0 to 1: the share of `count` measurements that are both sure and met, to within about `tolerance` px."""
    return np.sum(1 / (1 + (rows[:, RESIDUAL] ** 2 + rows[:, SPREAD] ** 2) / tolerance**2)) / count if count else 1


def _covariance(curvature: np.ndarray, centre: np.ndarray, pose: Pose) -> np.ndarray:
    """As `Estimate` defines it. The fit turns the model about its centre, and a pose about its origin."""
    about_centre = np.linalg.inv(curvature) + np.diag(np.repeat([LEAST_TURN, LEAST_SHIFT * centre[2]], 3) ** 2)
    return shifted_covariance(about_centre, pose.t - centre)
