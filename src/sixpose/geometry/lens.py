"""Lens distortion: OpenCV's model of 4 to 14 coefficients, and its fisheye model."""

import cv2
import numpy as np

from sixpose.geometry.boxes import box_centres
from sixpose.geometry.camera import Camera

_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)


def taken_pixels(camera: Camera, points: np.ndarray) -> np.ndarray:
    """Where camera-frame points (N, 3) appear in the image as it is taken, (N, 2), px."""
    if not camera.distortion:
        return camera.project(points)
    project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
    points = np.array(points, np.float64)[:, None]
    return project(points, np.zeros((3, 1)), np.zeros((3, 1)), camera.K, np.array(camera.distortion))[0].reshape(-1, 2)


def taken_rays(camera: Camera, pixels: np.ndarray) -> np.ndarray:
    """The points at depth 1 (N, 3) under pixels (N, 2) of the image as it is taken."""
    if not camera.distortion:
        return camera.rays(pixels)
    # OpenCV 5 renamed the function that takes a stopping rule.
    undistort = (
        cv2.fisheye.undistortPoints if camera.fisheye else getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
    )
    pixels, same = np.array(pixels, np.float64)[:, None], np.eye(3)
    flat = undistort(pixels, camera.K, np.array(camera.distortion), R=same, P=same, criteria=_EXACT)
    return np.column_stack([flat.reshape(-1, 2), np.ones(len(pixels))])


def source_pixels(camera: Camera, turn: np.ndarray, target: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The x and y maps with which `cv2.remap` makes a pinhole camera's picture from an image as it is taken.

    `turn` (3, 3) takes the real camera's axes to the target's.
    """
    make = cv2.fisheye.initUndistortRectifyMap if camera.fisheye else cv2.initUndistortRectifyMap
    lens = np.array(camera.distortion or (0, 0, 0, 0), np.float64)
    return make(camera.K, lens, np.ascontiguousarray(turn), target.K, (target.width, target.height), cv2.CV_32FC1)


def straightened_box(camera: Camera, box: np.ndarray) -> np.ndarray:
    """A box (4,) of the image as it is taken, in px of the undistorted image. The middles of its sides are kept."""
    (left, top, right, bottom), (x, y) = box, box_centres(box)
    sides = camera.project(taken_rays(camera, np.array([(left, y), (x, top), (right, y), (x, bottom)])))
    return sides[range(4), [0, 1, 0, 1]]
