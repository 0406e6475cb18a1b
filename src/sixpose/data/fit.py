"""Whether a dataset's meshes, poses and camera fit together."""

from collections.abc import Sequence

import numpy as np

from sixpose.data.dataset import Dataset, impossible_depth, is_visible
from sixpose.data.depth import read_depth
from sixpose.data.masks import stated_masks, visible_labels
from sixpose.geometry import Annotation, Frame, ObjectModel
from sixpose.geometry.boxes import overlaps
from sixpose.render.raster import rasterise

SAMPLED = 7
"""Instances of each object that are drawn and compared."""
Seen = tuple[Frame, Annotation]


def misfits(dataset: Dataset) -> list[str]:
    """A sentence for each object that does not fit, with the likely cause."""
    frames = [frame for split in dataset.splits for frame in dataset.frames(split)]
    found = []
    for object_id in dataset.object_ids:
        seen = [(f, each) for f in frames for each in f.annotations if each.object_id == object_id and is_visible(each)]
        if seen:
            found.append(_misfit(dataset, dataset.model(object_id), seen[:: 1 + len(seen) // SAMPLED]))
    return [problem for problem in found if problem]


def _misfit(dataset: Dataset, model: ObjectModel, seen: Sequence[Seen]) -> str | None:
    depth = float(np.median([each.pose.apply(model.centre)[2] for _, each in seen]))
    if problem := impossible_depth(model, seen[0][0].camera, depth):
        return problem
    inside, masks, boxes, depths = [], [], [], []
    for frame, each in seen:
        raster = rasterise(model, each.pose, frame.camera)
        inside.append(raster.mask.any())
        if stated_masks(frame):
            stated = visible_labels(dataset, frame) == frame.annotations.index(each) + 1
            masks.append(
                ((stated & raster.mask).sum() / max(stated.sum(), 1), stated.sum() / max(raster.mask.sum(), 1))
            )
        if each.box is not None:
            boxes.append(overlaps(each.box, model.box(each.pose, frame.camera)))
        if frame.depth_path is not None:
            measured = read_depth(frame.depth_path, frame.depth_scale)
            if measured.shape == raster.mask.shape and (both := raster.mask & (measured > 0)).any():
                depths.append(np.percentile(measured[both] / raster.depth[both], 75))
    start = f"{model.name}'s mesh, at its poses,"
    if np.mean(inside) < 0.5:
        return f"{start} mostly lies outside the images; the camera may be for another size of image"
    if (masks and (np.median(masks, axis=0)[0] < 0.7 or np.max(masks, axis=0)[1] < 0.4)) or (
        boxes and np.median(boxes) < 0.4
    ):
        return f"{start} is not where the labels say; the poses may be of another mesh, other units or another camera"
    if depths and not 0.7 < np.median(depths) < 1.4:
        return f"{start} is at {1 / np.median(depths):.3g} times the measured depth; the units or depth_scale are wrong"
    return None
