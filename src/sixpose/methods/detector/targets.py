"""What the detector's network should output."""

from collections.abc import Sequence

import numpy as np

from sixpose.geometry import ObjectModel
from sixpose.geometry.boxes import box_sizes
from sixpose.imaging.warps import cell_centres
from sixpose.methods.detector.solver import STRIDE, encode
from sixpose.render.scene import Scene

LEAST_VISIBLE = 0.1
"""An instance that shows fewer pixels than this share of its box is not to be found."""


def detector_targets(scene: Scene, models: Sequence[ObjectModel]) -> dict[str, np.ndarray]:
    """`heat` (1, objects, h, w), `codes` (1, 7, h, w), and `known` (1, objects): whose absence is certain."""
    height, width = scene.labels.shape
    cells = cell_centres((height // STRIDE, width // STRIDE), STRIDE)
    heat = np.zeros((len(models), *cells.shape[:2]), np.float32)
    codes = np.zeros((*cells.shape[:2], 7), np.float32)
    indices = {model.id: index for index, model in enumerate(models)}
    visible = np.bincount(scene.labels.ravel(), minlength=len(scene.instances) + 1)[1:]
    for instance, pixels in zip(scene.instances, visible, strict=True):
        if not pixels or instance.model.id not in indices:
            continue
        box, centre = instance.box, instance.pixel
        if pixels >= LEAST_VISIBLE * box_sizes(box).prod():
            spread = max(0.6 * STRIDE, instance.span / 9)
            bump = np.exp(-np.square(cells - centre).sum(axis=2) / (2 * spread**2))
            bump /= max(bump.max(), 0.45)  # A centre between cells scores as one on a cell does.
            mine = bump > np.maximum(heat.max(axis=0), 1e-2)
            codes[mine] = encode(cells[mine], centre, instance.span, box)
            heat[indices[instance.model.id], mine] = bump[mine]
    known = np.array([scene.knows(model.id) for model in models])
    return {"heat": heat[None], "codes": codes.transpose(2, 0, 1)[None], "known": known[None]}
