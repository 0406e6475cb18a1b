"""What snap's network should output."""

import cv2
import numba
import numpy as np

from sixpose.methods.snap.maps import BAND, OUTLINE_STRIDE, POINT_STRIDE
from sixpose.render.outline import outline
from sixpose.render.raster import rasterise
from sixpose.render.scene import Instance


def crop_targets(visible: np.ndarray, instance: Instance | None) -> dict[str, np.ndarray]:
    """The targets of a crop of side S, from the share (S, S) uint8 of each pixel that shows the object.

    At stride 4: `points` (3, s, s), `inside` and `visible` (s, s). At stride 2: `distance` (2s, 2s). See `Maps`.
    """
    size = len(visible)
    coarse, fine = size // POINT_STRIDE, size // OUTLINE_STRIDE
    distance = np.full((fine, fine), BAND * size, np.float32)
    points, inside = np.zeros((coarse, coarse, 3), np.float32), np.zeros((coarse, coarse), bool)
    if instance is not None:
        model, pose, camera = instance.model, instance.pose, instance.camera
        raster = rasterise(model, pose, camera.resized(fine, fine))
        inside = _shrunk(raster.mask.astype(np.float32), coarse) == 1
        points = (_shrunk(raster.coordinates, coarse) - model.centre) / (model.diameter / 2) * inside[..., None]
        pixels = camera.project(pose.apply(outline(model, pose, camera.resized(2 * size, 2 * size))))
        _approach(distance, pixels)
        distance[raster.mask] *= -1
    return {
        "points": points.transpose(2, 0, 1).astype(np.float32),
        "inside": inside,
        "visible": _shrunk(visible, coarse) / np.float32(255),
        "distance": distance,
    }


def _shrunk(values: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(values, (side, side), interpolation=cv2.INTER_AREA)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _approach(distance: np.ndarray, pixels: np.ndarray) -> None:
    """Lower each cell of a map that is full of its cut-off to its distance from the nearest of the pixels."""
    reach, middle, side = distance[0, 0] / OUTLINE_STRIDE, (OUTLINE_STRIDE - 1) / 2, len(distance)
    squares = np.full(distance.shape, reach**2, np.float32)
    for i in range(len(pixels)):
        x, y = (pixels[i, 0] - middle) / OUTLINE_STRIDE, (pixels[i, 1] - middle) / OUTLINE_STRIDE
        for row in range(max(int(y - reach + 1), 0), min(int(y + reach + 1), side)):
            for column in range(max(int(x - reach + 1), 0), min(int(x + reach + 1), side)):
                squares[row, column] = min(squares[row, column], (column - x) ** 2 + (row - y) ** 2)
    distance[:] = OUTLINE_STRIDE * np.sqrt(squares)
