"""Masks and boxes of a frame's annotations: the dataset's own, or rendered when it has none."""

from pathlib import Path

import numpy as np

from sixpose.data.catalog import vsd_tolerance
from sixpose.data.dataset import Dataset
from sixpose.data.depth import read_depth
from sixpose.data.images import read_values
from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.render.visibility import nearest_labels


def stated_masks(frame: Frame) -> list[Path]:
    """The dataset's mask of each annotation, or none unless it has them all."""
    folder = frame.path.parent.with_name("mask_visib" + "".join(frame.path.parent.name.partition("_")[1:]))
    paths = [each.mask or folder / f"{frame.image_id:06d}_{i:06d}.png" for i, each in enumerate(frame.annotations)]
    return paths if all(path.is_file() for path in paths) else []


def visible_labels(dataset: Dataset, frame: Frame) -> np.ndarray:
    """(H, W) int16: 1 + the index of the annotation seen at each pixel, or 0.

    Rendered masks know that annotated objects hide each other, and from a depth image what else hides them.
    """
    shape = (frame.camera.height, frame.camera.width)
    labels = np.zeros(shape, np.int16)
    if paths := stated_masks(frame):
        for label, path in enumerate(paths, 1):
            mask = np.atleast_3d(read_values(path))[..., :3].any(axis=2)
            if mask.shape != shape:
                raise SixposeError(f"{path}: the mask is not the size of its image")
            labels[mask] = label
        return labels
    placed, limit = [(dataset.model(each.object_id), each.pose) for each in frame.annotations], None
    if frame.depth_path is not None and (depth := read_depth(frame.depth_path, frame.depth_scale)).shape == shape:
        limit = np.where(depth > 0, depth + np.float32(vsd_tolerance(dataset.name)), np.inf)
    return nearest_labels(placed, frame.camera, limit)


def whole_boxes(dataset: Dataset, frame: Frame, object_id: int) -> list[np.ndarray]:
    """The (left, top, right, bottom) in px of each copy of an object, hidden parts included."""
    return [
        dataset.model(object_id).box(annotation.pose, frame.camera) if annotation.box is None else annotation.box
        for annotation in frame.annotations
        if annotation.object_id == object_id
    ]
