"""A pose from model points and their pixels."""

import cv2
import numpy as np

from sixpose.geometry.camera import Camera
from sixpose.geometry.pose import Pose


def solve_pnp(
    points: np.ndarray, pixels: np.ndarray, camera: Camera, covariances: np.ndarray | None = None
) -> Pose | None:
    """The pose that projects points (N, 3) in mm nearest to pixels (N, 2), or None if there is none.

    With `covariances` (N, 2, 2) in px², near means the Mahalanobis distance. Levenberg-Marquardt starts from
    the better of P3P on the four surest points and SQPnP on them all.
    """
    if len(points) < 4 or not np.isfinite(pixels).all():
        return None
    if covariances is None:
        covariances = np.tile(np.eye(2), (len(points), 1, 1))
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances))
    # Turning about the points' own middle keeps rotation and translation apart, wherever the origin is.
    middle = points.mean(axis=0)
    points, pixels = np.asarray(points - middle, np.float64), np.asarray(pixels, np.float64)
    K = camera.K

    def linearise(vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        projected, jacobian = cv2.projectPoints(points, vector[:3], vector[3:], K, None)
        residuals = whiteners @ (projected.reshape(-1, 2) - pixels)[..., None]
        return residuals.ravel(), (whiteners @ jacobian[:, :6].reshape(-1, 2, 6)).reshape(-1, 6)

    surest = np.argsort(np.trace(covariances, axis1=1, axis2=2))[:4]
    starts = pnp_start(points[surest], pixels[surest], K, cv2.SOLVEPNP_AP3P)
    starts += pnp_start(points, pixels, K, cv2.SOLVEPNP_SQPNP)
    if not starts:
        return None
    vector = min(starts, key=lambda start: float(np.square(linearise(start)[0]).sum()))
    residuals, jacobian = linearise(vector)
    damping = 1e-4
    for _ in range(30):
        curvature = jacobian.T @ jacobian
        damped = curvature + np.diag(damping * np.diag(curvature) + 1e-12)
        moved = vector - np.linalg.solve(damped, jacobian.T @ residuals)
        trial = linearise(moved)
        gain = 1 - trial[0] @ trial[0] / max(residuals @ residuals, 1e-30)
        if gain > 0:
            vector, (residuals, jacobian) = moved, trial
        damping *= 0.2 if gain > 0 else 10
        if abs(gain) < 1e-8:
            break
    return Pose.placing(middle, vector[3:], cv2.Rodrigues(vector[:3])[0]) if vector[5] > 0 else None


def pnp_start(points: np.ndarray, pixels: np.ndarray, K: np.ndarray, solver: int) -> list[np.ndarray]:
    """One of OpenCV's closed forms as a list of one vector (6,), axis-angle and then mm; empty if it fails."""
    try:
        found, turn, shift = cv2.solvePnP(points, pixels, K, None, flags=solver)
    except cv2.error:  # OpenCV asserts on degenerate points.
        return []
    usable = found and np.isfinite([turn, shift]).all() and shift[2, 0] > 0
    return [np.concatenate([turn, shift]).ravel()] if usable else []
