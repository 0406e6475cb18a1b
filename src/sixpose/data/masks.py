"""Masks and boxes of a frame's annotations: the dataset's own, or rendered when it has none."""

import numpy as np

from sixpose.data.bop import Dataset
from sixpose.data.images import read_image
from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.render.visibility import nearest_labels


def visible_labels(dataset: Dataset, frame: Frame) -> np.ndarray:
    """(H, W) int16: 1 + the index of the annotation seen at each pixel, or 0.

    Rendered masks know that annotated objects hide each other, but not what else hides them.
    """
    shape = (frame.camera.height, frame.camera.width)
    labels = np.zeros(shape, np.int16)
    folder = frame.path.parent.parent / "mask_visib"
    paths = [folder / f"{frame.image_id:06d}_{i:06d}.png" for i in range(len(frame.annotations))]
    if all(path.is_file() for path in paths):
        for label, path in enumerate(paths, 1):
            mask = read_image(path)[..., 0] > 0
            if mask.shape != shape:
                raise SixposeError(f"{path}: the mask is not the size of its image")
            labels[mask] = label
        return labels
    return nearest_labels([(dataset.model(each.object_id), each.pose) for each in frame.annotations], frame.camera)


def whole_boxes(dataset: Dataset, frame: Frame, object_id: int) -> list[np.ndarray]:
    """The (left, top, right, bottom) in px of each copy of an object, hidden parts included."""
    return [
        dataset.model(object_id).box(annotation.pose, frame.camera) if annotation.box is None else annotation.box
        for annotation in frame.annotations
        if annotation.object_id == object_id
    ]
