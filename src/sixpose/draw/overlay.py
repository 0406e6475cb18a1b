"""Poses drawn over images. Images are (H, W, 3) uint8 RGB, as the camera took them, and are drawn on in place."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.boxes import box_centres, box_sizes
from sixpose.geometry.lens import taken_pixels
from sixpose.geometry.object_model import NEAR
from sixpose.imaging.look import Look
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
    span = camera.focal * model.diameter / max(float(pose.apply(model.centre)[2]), NEAR)
    look = Look.around(model, pose, int(np.clip(2 * span, 32, 512)))
    mask = rasterise(model, pose.turned(look.turn), look.camera).mask.astype(np.uint8)
    for contour in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        rays = look.camera.rays(contour[:, 0]) @ look.turn
        if (rays[:, 2] > 0.01).any():
            cv2.polylines(
                image, [_pixels(camera, rays[rays[:, 2] > 0.01], 16)], True, colour, thickness, cv2.LINE_AA, 4
            )


def draw_estimates(
    image: np.ndarray, estimates: Sequence[Estimate], models: Mapping[int, ObjectModel], camera: Camera
) -> None:
    """Each estimate's outline, its axes (x red, y green, z blue), and its name, id and score."""
    thickness = max(1, round(min(image.shape[:2]) / 480))
    for estimate in reversed(estimates):
        model = models[estimate.object_id]
        draw_outline(image, model, estimate.pose, camera, ESTIMATE, thickness)
        points = estimate.pose.apply(model.centre + np.vstack([np.zeros(3), np.eye(3) * model.diameter / 2]))
        if (points[:, 2] > NEAR).all():
            origin, *tips = _pixels(camera, points).tolist()
            for tip, colour in zip(tips, AXES, strict=True):
                cv2.line(image, origin, tip, colour, thickness, cv2.LINE_AA)
            [corner] = _pixels(camera, points[:1] - np.array([0.4, 0.5, 0]) * model.diameter)
            name = estimate.object + f" #{estimate.track_id}" * (estimate.track_id is not None)
            place = corner.clip((0, 14 * thickness), (camera.width, camera.height)).tolist()
            write_label(image, f"{name} {estimate.score:.2f}", place, thickness)


def write_label(image: np.ndarray, text: str, place: Sequence[int], size: int = 1) -> None:
    """White text on black, with its bottom left corner at a pixel (x, y)."""
    (width, height), below = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * size, size)
    cv2.rectangle(image, (place[0], place[1] - height, width, height + below), (0, 0, 0), -1)
    cv2.putText(image, text, place, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * size, (255, 255, 255), size, cv2.LINE_AA)


def _pixels(camera: Camera, points: np.ndarray, parts: int = 1) -> np.ndarray:
    """Whole numbers of that many parts of a pixel, as OpenCV draws with."""
    return np.rint(parts * taken_pixels(camera, points).clip(-3e4, 3e4)).astype(np.int32)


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
