"""EfficientPose's anchors, and boxes and poses as the numbers that its heads give.

Poses are coded about the model's centre, as the working camera would see them. Training zooms the camera, so
coding it back to the working focal length divides the depth by the zoom: that is the paper's 6D augmentation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry import rotations as rot
from sixpose.geometry.boxes import box_centres, box_sizes, boxes_around
from sixpose.imaging.warps import cell_centres
from sixpose.methods.efficientpose.settings import Settings

UNIT_SPAN = 80.0
"""The apparent diameter whose `log-size` code is 0, px."""
LOG_GAIN = 4.0


@dataclass(frozen=True, eq=False)
class Anchors:
    """Some of a picture's anchors."""

    boxes: np.ndarray
    """(A, 4), px."""
    strides: np.ndarray
    """(A, 1), px."""

    def __getitem__(self, chosen: np.ndarray) -> "Anchors":
        return Anchors(self.boxes[chosen], self.strides[chosen])

    def encode_box(self, box: np.ndarray) -> np.ndarray:
        """(A, 4): the centre's offset over the anchor's size, and the logarithm of the sizes' ratio."""
        sizes = box_sizes(self.boxes)
        return np.c_[(box_centres(box) - box_centres(self.boxes)) / sizes, np.log(box_sizes(box) / sizes)]

    def decode_boxes(self, codes: np.ndarray) -> np.ndarray:
        """Boxes (A, 4) from their codes."""
        sizes = box_sizes(self.boxes)
        return boxes_around(box_centres(self.boxes) + codes[:, :2] * sizes, np.exp(codes[:, 2:]) * sizes)

    def encode_pixel(self, pixel: np.ndarray) -> np.ndarray:
        """(A, 2): the offset from each anchor's centre, in strides."""
        return (pixel - box_centres(self.boxes)) / self.strides

    def decode_pixels(self, codes: np.ndarray) -> np.ndarray:
        """Pixels (A, 2) from their codes."""
        return box_centres(self.boxes) + codes * self.strides


@lru_cache(8)
def make_anchors(height: int, width: int, settings: Settings) -> Anchors:
    """All anchors of a picture, in the order of the network's outputs."""
    shapes = np.array([(s / r**0.5, s * r**0.5) for r in settings.anchor_ratios for s in settings.anchor_scales])
    boxes, strides = [], []
    for stride in settings.strides:
        centres = cell_centres((height // stride, width // stride), stride)[:, :, None]
        boxes.append(boxes_around(centres, stride * shapes).reshape(-1, 4))
        strides.append(np.full((len(boxes[-1]), 1), stride))
    return Anchors(np.concatenate(boxes), np.concatenate(strides))


def rotation_frame(ray: np.ndarray, settings: Settings) -> np.ndarray:
    """The rotation (3, 3) from the frame that rotations are coded in to the camera's, for an object on a ray."""
    return np.eye(3) if settings.rotation == "axis-angle" else rot.toward(ray)


def decode_rotations(codes: np.ndarray, settings: Settings) -> np.ndarray:
    """Rotations (A, 3, 3) in their frame."""
    if settings.rotation == "axis-angle":
        return rot.axis_angle_to_matrix(np.pi * codes)
    return rot.columns_to_matrix(codes.astype(np.float64))


def encode_depth(depth: float, ray: np.ndarray, model: ObjectModel, working: Camera, settings: Settings) -> float:
    """The code of a depth in mm, at the working focal length, on a ray (3,) with z = 1."""
    if settings.depth == "metres":
        return depth / 1000
    return float(LOG_GAIN * np.log(depth / _unit_depth(ray, model, working)))


def decode_pose(
    R: np.ndarray,
    pixel: np.ndarray,
    code: float,
    model: ObjectModel,
    camera: Camera,
    working: Camera,
    settings: Settings,
) -> Pose:
    """The pose of a rotation (3, 3) in its frame, the pixel (2,) of the model's centre, and a depth's code."""
    ray = camera.rays(pixel)
    depth = 1000 * code if settings.depth == "metres" else np.exp(code / LOG_GAIN) * _unit_depth(ray, model, working)
    centre = ray * depth * camera.focal / working.focal
    return Pose.placing(model.centre, centre, rotation_frame(ray, settings) @ R)


def _unit_depth(ray: np.ndarray, model: ObjectModel, working: Camera) -> float:
    # Off the axis a picture is stretched outward by the ray's length, and so its mean size by the root.
    return float(working.focal * model.diameter / UNIT_SPAN * np.linalg.norm(ray) ** 0.5)
