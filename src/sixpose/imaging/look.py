"""A virtual camera aimed at an object."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.boxes import box_centres, box_sizes
from sixpose.geometry.lens import source_pixels, taken_rays
from sixpose.geometry.rotations import about_axis, facing, spread_directions, toward
from sixpose.imaging.warps import resize, supersampling


@dataclass(frozen=True, eq=False)
class Look:
    """A square pinhole camera in the real one's place. Through it an object looks the same anywhere in a frame."""

    turn: np.ndarray
    """(3, 3), from the real camera's axes to this one's."""
    camera: Camera

    @classmethod
    def at(cls, point: np.ndarray, across: float, size: int, roll: float = 0.0) -> Look:
        """Aimed at a point (3,), where its `size` px take in `across`; both in mm. `roll` is radians."""
        focal, middle = size * float(np.linalg.norm(point)) / across, (size - 1) / 2
        return cls(about_axis(2, roll) @ toward(point).T, Camera(focal, focal, middle, middle, size, size))

    @classmethod
    def around(cls, model: ObjectModel, pose: Pose, size: int) -> Look:
        """Aimed at an object, all of which it takes in unless the camera is nearly inside it."""
        centre = pose.apply(model.centre)
        reach = 1 - min(model.radius**2 / max(centre @ centre, 1e-9), 0.9)
        return cls.at(centre, 2.1 * model.radius / np.sqrt(reach), size)

    def picture(self, image: np.ndarray, camera: Camera) -> np.ndarray:
        """What it sees of a camera's image, (size, size, C): without lens distortion, and black beyond the frame."""
        size = self.camera.width
        fine = size * supersampling(camera.focal / self.camera.focal)
        x, y = source_pixels(camera, self.turn, self.camera.resized(fine, fine))
        return resize(cv2.remap(image, x, y, cv2.INTER_CUBIC), size, size)


def point_under(camera: Camera, pixel: np.ndarray, span: float, diameter: float) -> np.ndarray:
    """The centre (3,), mm, of an object of `diameter` mm that appears `span` px across at a pixel (2,).

    The pixel and the span are those of the image as it was taken, with the camera's distortion.
    """
    if not camera.distortion:
        return camera.rays(pixel) * camera.focal * diameter / span
    # Through a lens, the angle that the object takes up gives its distance.
    rays = taken_rays(camera, pixel + span / 2 * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]]))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    flat = rays / (rays @ rays[0])[:, None]
    return rays[0] * diameter / np.sqrt(np.linalg.norm(flat[[2, 4]] - flat[[1, 3]], axis=1).prod())


def point_in_box(camera: Camera, box: np.ndarray, model: ObjectModel) -> np.ndarray:
    """Roughly the centre (3,), mm, of an object whose outline fills a box (4,) of the image as it was taken."""
    diagonal = float(np.linalg.norm(box_sizes(box)))
    return point_under(camera, box_centres(box), diagonal, _usual_diagonal(model))


@lru_cache(64)
def _usual_diagonal(model: ObjectModel) -> float:
    """Of the box around an object's outline, mm."""
    return float(
        np.median([np.hypot(*np.ptp(model.hull @ facing(each)[:2].T, axis=0)) for each in spread_directions(32)])
    )
