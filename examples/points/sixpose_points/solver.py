"""The NumPy half: from the network's maps to poses. It must not import PyTorch."""

import cv2
import numpy as np

from sixpose import Camera, Estimate, Pose
from sixpose.imaging.warps import cell_centres, pad_to_multiple, refocus
from sixpose.methods import base
from sixpose_points.settings import Settings

STRIDE = 4
"""Image pixels to a cell of the maps."""
FEWEST_CELLS = 12


class Solver(base.Solver):
    """Finds one copy of each object."""

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._parts = parts

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """The score is the share of an object's cells that agree with its pose."""
        parts, found = self._parts, []
        for model in parts.models:
            name = base.object_network(model.id)
            picture, seen_by = refocus(image, camera, parts.camera(name))
            [[logits]], [codes] = parts.networks[name](pad_to_multiple(picture, 32)[None])
            mask = logits > 0
            if mask.sum() < FEWEST_CELLS:
                continue
            # About the centre, since the mesh's origin may be far away.
            points, pixels = codes[:, mask].T * model.radius, cell_centres(mask.shape, STRIDE)[mask]
            solved, turn, place, inliers = cv2.solvePnPRansac(
                points, pixels, seen_by.K, None, reprojectionError=parts.settings.inlier_px, flags=cv2.SOLVEPNP_SQPNP
            )
            if solved:
                pose = Pose.placing(model.centre, place.ravel(), cv2.Rodrigues(turn)[0])
                found.append(Estimate(model.name, model.id, len(inliers) / len(points), pose))
        return found
