"""The visible surface discrepancy, as BOP 2019 defines it."""

import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.metrics import kernels
from sixpose.metrics.errors import TAUS
from sixpose.render.raster import rasterise


def vsd(
    estimate: Pose, truth: Pose, model: ObjectModel, camera: Camera, depth: np.ndarray, tolerance: float
) -> np.ndarray:
    """The error (10,) at each of `TAUS`, from 0 to 1.

    `depth` (H, W) float32 is measured, in mm, and 0 where it is missing. A surface counts as visible up to
    `tolerance` mm behind it.
    """
    drawing = camera.window(0.5, 0.5, camera.width, camera.height)  # BOP's renderers sample pixel i at i + 0.5.
    boxes = np.array([model.box(pose, drawing) for pose in (estimate, truth)])
    if not (boxes[:, :2].max(axis=0) <= boxes[:, 2:].min(axis=0)).all():
        return np.ones(len(TAUS))
    size = depth.shape[::-1]
    left, top = np.floor(boxes[:, :2].min(axis=0)).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(boxes[:, 2:].max(axis=0) + 1).clip(0, size).astype(int).tolist()
    window = drawing.window(left, top, right - left, bottom - top)
    estimated, true = (rasterise(model, pose, window).depth for pose in (estimate, truth))
    rays = np.array([camera.fx, camera.fy, camera.cx - left, camera.cy - top])
    measured = np.ascontiguousarray(depth[top:bottom, left:right])
    return kernels.surface_discrepancies(estimated, true, measured, rays, float(tolerance), TAUS * model.diameter)
