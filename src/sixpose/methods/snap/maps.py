"""What snap's network says about a crop, and in which units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

POINT_STRIDE, OUTLINE_STRIDE = 4, 2
BAND = 0.06
"""Distances to the outline are cut off at this share of the crop's side."""


class Maps(NamedTuple):
    """One object's maps of a crop of side S. A spread is the logarithm of the mean error that the network expects."""

    points: np.ndarray
    """(5, S / 4, S / 4): the model point, from the model's centre and over half its diameter; its spread in the same
    unit; and the logit of the object being visible."""
    outline: np.ndarray
    """(2, S / 2, S / 2): the distance in px to the whole outline, negative inside; and its spread."""

    @classmethod
    def of_object(cls, outputs: Sequence[np.ndarray], index: int, objects: int) -> "Maps":
        """From the network's two outputs for one crop, whose channels hold each of its objects in turn."""
        side = outputs[0].shape[-1]  # Compiled code trusts these shapes, and a graph from elsewhere may give others.
        shapes = (objects, 5, side, side), (objects, 2, *[side * POINT_STRIDE // OUTLINE_STRIDE] * 2)
        return cls(*(np.ascontiguousarray(x.reshape(shape)[index]) for x, shape in zip(outputs, shapes, strict=True)))
