"""Which objects hide which."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.imaging.look import Look
from sixpose.render.raster import rasterise

Placed = Sequence[tuple[ObjectModel, Pose]]
SIDE = 96


def nearest_labels(placed: Placed, camera: Camera, limit: np.ndarray | None = None) -> np.ndarray:
    """(H, W) int16: 1 + the index of the object that a pinhole camera sees at each pixel, or 0.

    Nothing is seen beyond the depths `limit` (H, W), mm.
    """
    labels = np.zeros((camera.height, camera.width), np.int16)
    nearest = np.full(labels.shape, np.inf if limit is None else limit, np.float32)
    for label, (model, pose) in enumerate(placed, 1):
        raster = rasterise(model, pose, camera)
        seen = raster.mask & (raster.depth < nearest)
        nearest[seen], labels[seen] = raster.depth[seen], label
    return labels


def unhidden_shares(placed: Placed, camera: Camera) -> list[float]:
    """For each object, the share of it that is in the frame and behind none of the others."""
    shares, frame = [], np.full((camera.height, camera.width), 255, np.uint8)
    for label, (model, pose) in enumerate(placed, 1):
        look = Look.around(model, pose, SIDE)
        turned = [(other, placing.turned(look.turn)) for other, placing in placed]
        seen = (nearest_labels(turned, look.camera) == label) & (look.picture(frame, camera) > 127)
        shares.append(float(seen.sum() / max(rasterise(*turned[label - 1], look.camera).mask.sum(), 1)))
    return shares


def whole_mask(model: ObjectModel, pose: Pose, camera: Camera) -> tuple[np.ndarray, int]:
    """An object's pixels (H, W) bool, hidden or not, and their count with those up to a frame beyond its edges."""
    size = np.array([camera.width, camera.height] * 2)
    left, top, right, bottom = (
        np.rint(model.box(pose, camera) + np.array([-1, -1, 1, 1])).clip(-size, 2 * size).astype(int).tolist()
    )
    count = rasterise(model, pose, camera.window(left, top, right - left, bottom - top)).mask.sum()
    return rasterise(model, pose, camera).mask, int(count)
