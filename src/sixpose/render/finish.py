"""What a real copy of a mesh might look like: its paint, its marks and its gloss."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from sixpose.geometry import ObjectModel
from sixpose.imaging.colour import chroma_mix
from sixpose.render.raster import Raster
from sixpose.render.shading import BARE_GREY, albedo


@dataclass(frozen=True, eq=False)
class Finish:
    """A surface. Colours are RGB from 0 to 255."""

    paint: np.ndarray
    """(3, 4): from the mesh's own colour to the one shown."""
    marks: np.ndarray
    """(M, 8): a centre in the model's frame and a radius, in mm; a colour; and an opacity from 0 to 1."""
    gloss: float
    """The strength of highlights, from 0 for matt to 1."""
    shininess: float
    metal: float
    """From 0 to 1: the share of the colour that is a reflection of the surroundings."""

    @classmethod
    def random(cls, rng: np.random.Generator, model: ObjectModel, recoloured: float = 0) -> Finish:
        """Near the mesh's colours, or with the chance `recoloured` in any. A bare mesh is always in any."""
        own = np.full(3, BARE_GREY) if model.mean_colour is None else model.mean_colour
        if model.mean_colour is None or rng.random() < recoloured:
            linear, offset = np.outer(any_colour(rng), np.ones(3)) / max(own.sum(), 30), np.zeros(3)
        else:
            # A scan's colours hold the light and the white balance that it was made under.
            linear = chroma_mix(np.exp(rng.normal(0.05, 0.2)), rng.normal(0, 0.15))
            contrast = rng.uniform(0.5, 1.1)
            linear, offset = contrast * linear, (1 - contrast) * linear @ own
        count = rng.poisson(5) if rng.random() < (0.5 if model.mean_colour is None else 0.2) else 0
        radii = np.exp(rng.uniform(np.log(0.015), np.log(0.25), count))
        marks = np.column_stack(
            [
                model.surface_points[rng.integers(len(model.surface_points), size=count)],
                radii * model.diameter,
                np.reshape([any_colour(rng) * rng.random() for _ in range(count)], (count, 3)),
                rng.random(count) * np.minimum(1, 0.05 / radii),
            ]
        )
        metal = rng.uniform(0.3, 0.9) if rng.random() < (0.2 if model.is_plain else 0.03) else 0.0
        gloss = rng.random() ** 3 if not metal else rng.uniform(0.3, 1)
        return cls(np.column_stack([linear, offset]), marks, gloss, np.exp(rng.uniform(1.5, 5)), metal)

    def colours(self, raster: Raster, points: np.ndarray) -> np.ndarray:
        """The unlit colour (H, W, 3) float32 under each pixel, whose model points (H, W, 3) are given."""
        colours = cv2.transform(albedo(raster), self.paint)
        _mark(colours, points, raster.face, self.marks)
        return colours


def any_colour(rng: np.random.Generator) -> np.ndarray:
    """A colour (3,) that things are made in: from black to white, and from grey to vivid."""
    saturation = rng.uniform(0, 0.12) if rng.random() < 0.3 else rng.uniform(0.1, 0.95)
    hsv = np.array([[[rng.uniform(0, 360), saturation, 35 + 210 * rng.random() ** 0.7]]], np.float32)
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0].astype(np.float64)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _mark(colours: np.ndarray, points: np.ndarray, face: np.ndarray, marks: np.ndarray) -> None:
    for row in range(face.shape[0]):
        for column in range(face.shape[1]):
            for i in range(len(marks) if face[row, column] >= 0 else 0):
                square = 0.0
                for k in range(3):
                    square += (points[row, column, k] - marks[i, k]) ** 2
                cover = marks[i, 7] * min(2 - 2 * square / marks[i, 3] ** 2, 1)
                for k in range(3 if cover > 0 else 0):
                    colours[row, column, k] += cover * (marks[i, 4 + k] - colours[row, column, k])
