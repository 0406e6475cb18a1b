"""Poses drawn over images. Images are (H, W, 3) uint8 RGB, with no lens distortion, and are drawn on in place."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.boxes import box_centres, box_sizes
from sixpose.geometry.object_model import NEAR
from sixpose.imaging.warps import crop_square
from sixpose.render.raster import rasterise

Colour = tuple[int, int, int]
TRUTH: Colour = (0, 230, 60)
ESTIMATE: Colour = (255, 0, 220)
AXES: tuple[Colour, ...] = ((255, 50, 50), (50, 220, 50), (60, 110, 255))


def draw_outline(
    image: np.ndarray, model: ObjectModel, pose: Pose, camera: Camera, colour: Colour, thickness: int
) -> None:
    """The object's whole outline."""
    mask = rasterise(model, pose, camera).mask.astype(np.uint8)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)[0]
    cv2.drawContours(image, outlines, -1, colour, thickness, cv2.LINE_AA)


def draw_estimates(
    image: np.ndarray, estimates: Sequence[Estimate], models: Mapping[int, ObjectModel], camera: Camera
) -> None:
    """Each estimate's outline, its axes (x red, y green, z blue), and its name and score."""
    thickness = max(1, round(min(image.shape[:2]) / 480))
    for estimate in reversed(estimates):
        model = models[estimate.object_id]
        draw_outline(image, model, estimate.pose, camera, ESTIMATE, thickness)
        points = estimate.pose.apply(model.centre + np.vstack([np.zeros(3), np.eye(3) * model.diameter / 2]))
        if (points[:, 2] > NEAR).all():
            origin, *tips = np.rint(camera.project(points).clip(-1e6, 1e6)).astype(int).tolist()
            for tip, colour in zip(tips, AXES, strict=True):
                cv2.line(image, origin, tip, colour, thickness, cv2.LINE_AA)
        corner = model.box(estimate.pose, camera)[:2] - (0, 4 * thickness)
        place = corner.clip((0, 14 * thickness), (camera.width, camera.height)).astype(int).tolist()
        text, font = f"{estimate.object} {estimate.score:.2f}", cv2.FONT_HERSHEY_SIMPLEX
        (width, height), below = cv2.getTextSize(text, font, 0.45 * thickness, thickness)
        cv2.rectangle(image, (place[0], place[1] - height, width, height + below), (0, 0, 0), -1)
        cv2.putText(image, text, place, font, 0.45 * thickness, (255, 255, 255), thickness, cv2.LINE_AA)


def close_up(
    image: np.ndarray, model: ObjectModel, truth: Pose, estimate: Pose, camera: Camera, size: int = 256
) -> np.ndarray:
    """A new picture (size, size, 3) that frames the outlines of a true and an estimated pose."""
    boxes = np.array([model.box(truth, camera), model.box(estimate, camera)])
    boxes[1] = boxes[1].clip(0, [camera.width, camera.height] * 2)
    both = np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
    centre, side = box_centres(both), 1.3 * float(box_sizes(both).max())
    picture, zoom = crop_square(image, centre, side, size), size / side
    cx, cy = (np.array([camera.cx, camera.cy]) - centre) * zoom + (size - 1) / 2
    near = Camera(camera.fx * zoom, camera.fy * zoom, cx, cy, size, size)
    draw_outline(picture, model, truth, near, TRUTH, 3)
    draw_outline(picture, model, estimate, near, ESTIMATE, 2)
    return picture
