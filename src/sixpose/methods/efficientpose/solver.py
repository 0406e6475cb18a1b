"""From EfficientPose's anchors to poses."""

import numpy as np

from sixpose.geometry import Camera, Estimate
from sixpose.geometry.boxes import suppress
from sixpose.geometry.rotations import angle_between, nearest_rotation
from sixpose.imaging.warps import pad_to_multiple, refocus, reproject
from sixpose.methods import base
from sixpose.methods.efficientpose import coding
from sixpose.methods.efficientpose.settings import Settings

NETWORK = "network"
NMS_IOU = 0.5
MOST_DETECTIONS = 100
SAME_ROTATION = np.radians(20)
"""Anchors further than this from the best one are not averaged with it: they chose another symmetry."""


class Solver(base.Solver):
    """Finds any number of copies of each object."""

    def __init__(self, parts: base.Parts[Settings]) -> None:
        self._parts, self._network, self._working = parts, parts.networks[NETWORK], parts.camera(NETWORK)

    def solve(self, image: np.ndarray, camera: Camera, boxes: base.Boxes | None = None) -> list[Estimate]:
        """The score is the class head's."""
        settings, working = self._parts.settings, self._working
        if settings.input_size or settings.rotation == "axis-angle":
            # Such a network has learned where the principal point is.
            picture, camera = reproject(image, camera, working), working
        else:
            picture, camera = refocus(image, camera, working)
        picture = pad_to_multiple(picture, settings.multiple)
        [logits], [box_codes], [rotations], [translations] = self._network(picture[None])
        every_anchor, found = coding.make_anchors(*picture.shape[:2], settings), []
        for model, scores in zip(self._parts.models, 1 / (1 + np.exp(-logits.T)), strict=True):
            chosen = np.flatnonzero(scores > settings.score_threshold)
            detections = every_anchor[chosen].decode_boxes(box_codes[chosen])
            for group in suppress(detections, scores[chosen], NMS_IOU, MOST_DETECTIONS):
                members = chosen[group if settings.merge else group[:1]]
                turns = coding.decode_rotations(rotations[members], settings)
                weights = scores[members] ** 2 * (angle_between(turns, turns[0]) < SAME_ROTATION)
                if not weights[0]:  # Its rotation is not a number, or no rotation.
                    continue
                weights = weights / weights.sum()
                R = nearest_rotation(np.tensordot(weights, turns, 1))
                pixel = weights @ every_anchor[members].decode_pixels(translations[members, :2])
                depth = float(weights @ translations[members, 2])
                pose = coding.decode_pose(R, pixel, depth, model, camera, working, settings)
                if pose.apply(model.centre)[2] > 0:
                    found.append(Estimate(model.name, model.id, float(scores[members[0]]), pose))
        return sorted(found, key=lambda estimate: -estimate.score)[:MOST_DETECTIONS]
