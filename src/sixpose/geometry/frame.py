"""Images with their cameras, true poses and estimated poses."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sixpose.geometry.camera import Camera
from sixpose.geometry.pose import Pose


@dataclass(frozen=True, eq=False)
class Annotation:
    """The true pose of one object in one frame."""

    object_id: int
    pose: Pose
    visible_fraction: float | None = None
    """0 to 1, if the dataset states it."""
    box: np.ndarray | None = None
    """The whole outline's (left, top, right, bottom) in px, if the dataset states it."""
    mask: Path | None = None
    """An image that is not 0 where it is visible, if a layout other than BOP's has one."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One image of a dataset, not yet read, with its camera and labels. Unlabelled objects may be in view."""

    scene_id: int
    image_id: int
    path: Path
    camera: Camera
    annotations: tuple[Annotation, ...] = ()
    depth_path: Path | None = None
    depth_scale: float = 1.0
    """From the depth image's values to mm."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """An object that a method found."""

    object: str
    """The object's name."""
    object_id: int
    score: float
    """Higher is surer; 0 to 1 for this package's methods."""
    pose: Pose
    covariance: np.ndarray | None = None
    """(6, 6), if the method gives one: of the error (w, d) in `true R = exp(w) @ R` and `true t = t + d`.

    w is a rotation vector in radians and d is in mm, both along the camera's axes.
    """
    visible_fraction: float | None = None
    """From 0 to 1, if the method sees it: the share of the object's whole outline that nothing hides."""
    track_id: int | None = None
    """In video: the same number for one copy in every frame, from 1."""
