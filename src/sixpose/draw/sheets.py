"""Many small pictures on one. All are (H, W, 3) uint8 RGB."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from sixpose.draw.overlay import AXES, ESTIMATE, draw_outline, write_label
from sixpose.geometry import Camera, Estimate, ObjectModel, Pose
from sixpose.geometry.rotations import matrix_to_axis_angle
from sixpose.imaging.look import Look
from sixpose.imaging.warps import resize
from sixpose.render.scene import Instance, Scene
from sixpose.render.shading import Lighting
from sixpose.render.views import view_from

PAPER = 40
LAMP = Lighting(0.45, np.array([[-3e5, -6e5, -8e5, 0.75, 0.1]]), 20, 1)
VIEWS = [(azimuth, 30) for azimuth in range(30, 360, 90)] + [(0, 0), (90, 0), (0, 90), (0, -90)]
"""Azimuths and elevations, degrees."""
SYMMETRY = (255, 210, 0)


def fitted(picture: np.ndarray, side: int) -> np.ndarray:
    """A new picture with its longer side at that many px."""
    width, height = (max(1, round(length * side / max(picture.shape[:2]))) for length in picture.shape[1::-1])
    return resize(picture, width, height).copy()


def sheet(pictures: Sequence[np.ndarray], columns: int) -> np.ndarray:
    """Pictures in rows, each in a cell as large as the largest."""
    height, width = np.max([each.shape[:2] for each in pictures], axis=0) + 2
    page = np.full((height * -(-len(pictures) // columns), width * min(columns, len(pictures)), 3), PAPER, np.uint8)
    for index, picture in enumerate(pictures):
        top, left = 1 + index // columns * height, 1 + index % columns * width
        page[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return page


def contact_picture(
    image: np.ndarray, estimate: Estimate, models: Mapping[int, ObjectModel], camera: Camera, number: int
) -> np.ndarray:
    """A close look at one pose's outline, with its frame's number and its score."""
    model = models[estimate.object_id]
    look = Look.at(estimate.pose.apply(model.centre), 1.4 * model.diameter, 224)
    picture = look.picture(image, camera)
    draw_outline(picture, model, estimate.pose.turned(look.turn), look.camera, ESTIMATE, 1)
    write_label(picture, f"{number}: {model.name} {estimate.score:.2f}", (2, 14))
    return picture


def views_sheet(models: Sequence[ObjectModel], side: int = 256) -> np.ndarray:
    """Each object standing, from eight sides, with its axes (x red, y green, z blue) and those of its symmetries."""
    return sheet([_view(model, azimuth, elevation, side) for model in models for azimuth, elevation in VIEWS], 4)


def _view(model: ObjectModel, azimuth: float, elevation: float, side: int) -> np.ndarray:
    centre = np.array([0, 0, 5 * model.diameter])
    pose = Pose.placing(model.centre, centre, view_from(np.radians(azimuth), np.radians(elevation), 0, model.up))
    camera = Look.at(centre, 1.3 * model.diameter, side).camera
    scene = Scene.on(np.full((side, side, 3), 90, np.uint8))
    scene.draw(Instance(model, pose, camera), LAMP)
    for axis, point in _symmetry_axes(model):
        point = point + axis * (axis @ (model.centre - point))
        ends = camera.project(pose.apply(point + np.outer([-0.6, 0.6], axis) * model.diameter))
        cv2.line(scene.image, *np.rint(ends).astype(int).tolist(), SYMMETRY, 1, cv2.LINE_AA)
    corner = np.array([30, side - 30])
    for direction, colour in zip(pose.R.T, AXES, strict=True):
        cv2.line(
            scene.image, corner.tolist(), (corner + 24 * direction[:2]).astype(int).tolist(), colour, 2, cv2.LINE_AA
        )
    write_label(scene.image, f"{model.name}, {model.diameter:.4g} mm", (4, 16))
    return scene.image


def _symmetry_axes(model: ObjectModel) -> list[tuple[np.ndarray, np.ndarray]]:
    """Unit directions, each with a point on it."""
    axes = [(axis, offset) for axis, offset in model.symmetries_continuous]
    for each in model.symmetries_discrete:
        fixed = np.linalg.lstsq(np.eye(3) - each[:3, :3], each[:3, 3], rcond=1e-3)[0]
        axes.append((matrix_to_axis_angle(each[:3, :3]), fixed))
    return [(axis / np.linalg.norm(axis), point) for axis, point in axes if axis.any()]
