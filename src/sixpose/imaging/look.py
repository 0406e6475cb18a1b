"""A virtual camera aimed at an object."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from sixpose.geometry import Camera
from sixpose.geometry.rotations import toward
from sixpose.imaging.warps import resize, supersampling


@dataclass(frozen=True, eq=False)
class Look:
    """A square pinhole camera in the real one's place. Through it an object looks the same anywhere in a frame."""

    turn: np.ndarray
    """(3, 3), from the real camera's axes to this one's."""
    camera: Camera

    @classmethod
    def at(cls, point: np.ndarray, across: float, size: int) -> Look:
        """Aimed at a camera-frame point (3,), where its `size` px take in `across`; both in mm."""
        focal, middle = size * float(np.linalg.norm(point)) / across, (size - 1) / 2
        return cls(toward(point).T, Camera(focal, focal, middle, middle, size, size))

    def picture(self, image: np.ndarray, camera: Camera) -> np.ndarray:
        """What it sees of a camera's image, (size, size, C): without lens distortion, and black beyond the frame."""
        size = self.camera.width
        fine = size * supersampling(camera.focal / self.camera.focal)
        lens = np.array(camera.distortion or (0, 0, 0, 0), np.float64)
        K = self.camera.resized(fine, fine).K
        x, y = cv2.initUndistortRectifyMap(camera.K, lens, self.turn, K, (fine, fine), cv2.CV_32FC1)
        return resize(cv2.remap(image, x, y, cv2.INTER_CUBIC), size, size)


def point_under(camera: Camera, pixel: np.ndarray, span: float, diameter: float) -> np.ndarray:
    """The centre (3,), mm, of an object of `diameter` mm that appears `span` px across at a pixel (2,).

    The pixel and the span are those of the image as it was taken, with the camera's distortion.
    """
    if camera.distortion:
        cross = pixel + span / 2 * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
        cross = cv2.undistortPoints(cross[:, None], camera.K, np.array(camera.distortion), P=camera.K)[:, 0]
        pixel, span = cross[0], float(np.sqrt(abs(np.linalg.det(cross[[2, 4]] - cross[[1, 3]]))))
    return camera.rays(pixel) * camera.focal * diameter / span
