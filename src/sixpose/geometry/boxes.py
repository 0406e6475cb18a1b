"""Boxes in an image, each (left, top, right, bottom) in px."""

import numpy as np


def box_centres(boxes: np.ndarray) -> np.ndarray:
    """The (x, y) centres (..., 2) of boxes (..., 4)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2


def box_sizes(boxes: np.ndarray) -> np.ndarray:
    """The widths and heights (..., 2) of boxes (..., 4)."""
    return boxes[..., 2:] - boxes[..., :2]


def boxes_around(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The boxes (..., 4) of centres and sizes (..., 2)."""
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def overlaps(boxes: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The intersection over union (...) of boxes (..., 4) with one box (4,)."""
    common = np.maximum(np.minimum(boxes[..., 2:], box[2:]) - np.maximum(boxes[..., :2], box[:2]), 0)
    area, sizes = common[..., 0] * common[..., 1], box_sizes(boxes)
    return area / (sizes[..., 0] * sizes[..., 1] + box_sizes(box).prod() - area + 1e-9)


def suppress(boxes: np.ndarray, scores: np.ndarray, threshold: float, most: int) -> list[np.ndarray]:
    """Non-maximum suppression of boxes (N, 4): for each one kept, its index and then those that it suppressed."""
    left = np.argsort(-scores, kind="stable")
    groups: list[np.ndarray] = []
    while len(left) and len(groups) < most:
        same = overlaps(boxes[left], boxes[left[0]]) > threshold
        same[0] = True
        groups.append(left[same])
        left = left[~same]
    return groups
