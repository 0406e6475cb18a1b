"""From the maps of one crop to a pose: PnP on the points, then Gauss-Newton on the outline and the points.

The constants were chosen on frames held out of training, with and without pasted occluders.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.pnp import pnp_start
from sixpose.geometry.pose import shifted_covariance
from sixpose.geometry.rotations import angle_between
from sixpose.methods.snap.maps import OUTLINE_STRIDE, POINT_STRIDE, Maps
from sixpose.methods.snap.residuals import RESIDUAL, SPREAD, add_rows, outline_rows, point_rows
from sixpose.methods.snap.settings import Settings
from sixpose.render.outline import outline
from sixpose.render.raster import rasterise

FEWEST_POINTS, MOST_POINTS = 8, 128
FLAT = 0.12
"""Points that are thinner than this share of their length may be on one face."""
STEPS = 2
"""Of Gauss-Newton on the points alone, and then for each time that the mesh's outline is found."""
SETTLED = np.radians(1)
"""A pose that turned less than this since its outline was found needs no new one."""
POINTS_WORTH, OUTLINE_WORTH = 1.7, 7.0
"""How many independent measurements each stands for. Neighbouring cells share most of their error."""
POINTS_GUESS = 1.6
"""The spread in px above which the network is guessing a point."""
FIRST_FLOOR, FLOOR = 0.5, 0.1
"""The least that a spread counts as, px: while the pose is still rough, and after."""
LEAST_TURN, LEAST_SHIFT = 0.008, 0.001
"""What no picture settles, because meshes and calibrations are inexact: radians, and mm for each mm of distance."""
ELSEWHERE = 0.1
"""Radians."""
Start = tuple[np.ndarray, np.ndarray]
"""A rotation (3, 3), and the place of the model's centre (3,), mm."""
_DISTANCE = np.array([1, 0], np.float32)[:, None, None]


class _Points(NamedTuple):
    """Predicted points (N, 3) from the model's centre, mm; their pixels (N, 2); and their expected errors, mm."""

    places: np.ndarray
    pixels: np.ndarray
    spreads: np.ndarray


def fit_pose(
    model: ObjectModel, maps: Maps, camera: Camera, settings: Settings, prior: Start | None = None
) -> Estimate | None:
    """The pose in a crop's own camera, whose principal point is its middle; None if the maps show none.

    A `prior` is snapped onto the outline too, if the points lead elsewhere: on a flat or edge-on part they mislead.
    """
    cells = np.argwhere(maps.points[4] > 0)
    if len(cells) < FEWEST_POINTS or not all(np.isfinite(each).all() for each in maps):
        return None
    maps = Maps(maps.points, maps.outline - np.float32(settings.shortfall) * _DISTANCE)
    rows, columns = cells[np.linspace(0, len(cells) - 1, min(len(cells), MOST_POINTS)).astype(int)].T
    said = maps.points[:, rows, columns].astype(np.float64)
    pixels = np.column_stack([columns, rows]) * POINT_STRIDE + (POINT_STRIDE - 1) / 2
    points = _Points(said[:3].T * (model.diameter / 2), pixels, np.exp(said[3]) * model.diameter / 2)
    descend = partial(_descend, model, maps, camera, settings, points)
    fits = [fit for start in _starts(points, camera) if (fit := descend(*start))]
    if prior is not None and (not fits or any(angle_between(each.pose.R, prior[0]) > ELSEWHERE for each in fits)):
        fits += filter(None, [descend(*prior, first=1)])
    if len(fits) > 1:
        fits.sort(key=lambda each: -each.score * _explained(model, each.pose, maps, camera) ** 4)
    if not fits:
        return None
    whole = (maps.outline[0] < 0).sum() * (OUTLINE_STRIDE / POINT_STRIDE) ** 2
    visible = len(cells) / max(float(whole), len(cells))
    return replace(fits[0], score=fits[0].score * visible**0.5, visible_fraction=visible)


def _starts(points: _Points, camera: Camera) -> list[Start]:
    """Rotations and centres. Points on one flat face have two: the face may lean toward the camera, or away."""
    surest = np.argsort(points.spreads)[: max(FEWEST_POINTS, 3 * len(points.places) // 4)]
    places = points.places[surest]
    found = pnp_start(places, points.pixels[surest], camera.K, cv2.SOLVEPNP_SQPNP)
    if not found:
        return []
    R, centre, middle = cv2.Rodrigues(found[0][:3])[0], found[0][3:], places.mean(axis=0)
    spreads, axes = np.linalg.eigh((places - middle).T @ (places - middle))
    if spreads[0] > FLAT**2 * spreads[2]:
        return [(R, centre)]
    twin = np.diag([1, 1, -1]) @ R @ (np.eye(3) - 2 * np.outer(axes[:, 0], axes[:, 0]))
    return [(R, centre), (twin, centre + (R - twin) @ middle)]


def _descend(
    model: ObjectModel,
    maps: Maps,
    camera: Camera,
    settings: Settings,
    points: _Points,
    R: np.ndarray,
    centre: np.ndarray,
    first: int = 0,
) -> Estimate | None:
    """Round 0 is on the points alone."""
    pixels, spreads = points.pixels - camera.cx, points.spreads * camera.fx / centre[2]
    scan = camera.resized(camera.width // OUTLINE_STRIDE, camera.height // OUTLINE_STRIDE)
    rim = np.zeros((0, 3))
    for snap in range(first, max(first, settings.snaps) + 1):
        before = R
        if snap:
            rim = outline(model, Pose.placing(model.centre, centre, R), scan) - model.centre
        for _ in range(STEPS):
            inner = point_rows(points.places @ R.T, centre, camera.fx, pixels, spreads)
            edge = outline_rows(rim @ R.T, centre, camera.fx, maps.outline)
            system = 1e-9 * np.eye(6, 7)
            add_rows(system, inner, POINTS_WORTH, FIRST_FLOOR, POINTS_GUESS)
            add_rows(system, edge, OUTLINE_WORTH, FIRST_FLOOR if snap == 1 else FLOOR, settings.guess)
            solved, step = cv2.solve(system[:, :6], -system[:, 6:], flags=cv2.DECOMP_CHOLESKY)
            R, centre = cv2.Rodrigues(step[:3])[0] @ R, centre + step[3:, 0]
            if not (solved and model.diameter / 4 < centre[2] < np.inf):
                return None
        if snap > 1 and (R * before).sum() > 1 + 2 * np.cos(SETTLED):
            break
    score = _agreement(inner, len(inner), camera.width / 32) * _agreement(edge, len(rim), camera.width / 64)
    pose = Pose.placing(model.centre, centre, R)
    return Estimate(model.name, model.id, float(score), pose, _covariance(system[:, :6], centre, pose))


def _explained(model: ObjectModel, pose: Pose, maps: Maps, camera: Camera) -> float:
    """The overlap of a pose's whole outline and the predicted one, over their union."""
    said = maps.outline[0] < 0
    drawn = rasterise(model, pose, camera.resized(*said.shape)).mask
    return float((drawn & said).sum() / max((drawn | said).sum(), 1))


def _agreement(rows: np.ndarray, count: int, tolerance: float) -> float:
    """From 0 to 1: the share of `count` measurements that are both sure and met, to within about `tolerance` px."""
    return np.sum(1 / (1 + (rows[:, RESIDUAL] ** 2 + rows[:, SPREAD] ** 2) / tolerance**2)) / count if count else 1


def _covariance(curvature: np.ndarray, centre: np.ndarray, pose: Pose) -> np.ndarray:
    """As `Estimate` defines it. The fit turns the model about its centre, and a pose about its origin."""
    about_centre = np.linalg.inv(curvature) + np.diag(np.repeat([LEAST_TURN, LEAST_SHIFT * centre[2]], 3) ** 2)
    return shifted_covariance(about_centre, pose.t - centre)
