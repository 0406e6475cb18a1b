"""Which objects hide which."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.imaging.look import Look
from sixpose.render.raster import rasterise

Placed = Sequence[tuple[ObjectModel, Pose]]
SIDE = 96


def nearest_labels(placed: Placed, camera: Camera) -> np.ndarray:
    """(H, W) int16: 1 + the index of the object that a pinhole camera sees at each pixel, or 0."""
    labels = np.zeros((camera.height, camera.width), np.int16)
    nearest = np.full(labels.shape, np.inf, np.float32)
    for label, (model, pose) in enumerate(placed, 1):
        raster = rasterise(model, pose, camera)
        seen = raster.mask & (raster.depth < nearest)
        nearest[seen], labels[seen] = raster.depth[seen], label
    return labels


def visible_share(model: ObjectModel, pose: Pose, camera: Camera, shown: np.ndarray) -> float:
    """From 0 to 1: how much of an object's whole outline lies on the pixels (H, W) bool of an image."""
    look = Look.around(model, pose, SIDE)
    whole = rasterise(model, pose.turned(look.turn), look.camera).mask
    return float((look.picture(shown * np.uint8(255), camera)[whole] > 64).sum() / max(whole.sum(), 1))


def unhidden_shares(placed: Placed, camera: Camera) -> list[float]:
    """For each object, the share of it that is in the frame and behind none of the others."""
    shares, frame = [], np.full((camera.height, camera.width), 255, np.uint8)
    for label, (model, pose) in enumerate(placed, 1):
        look = Look.around(model, pose, SIDE)
        turned = [(other, placing.turned(look.turn)) for other, placing in placed]
        seen = (nearest_labels(turned, look.camera) == label) & (look.picture(frame, camera) > 127)
        shares.append(float(seen.sum() / max(rasterise(*turned[label - 1], look.camera).mask.sum(), 1)))
    return shares
