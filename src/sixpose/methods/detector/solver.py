"""From the detector's maps to detections."""

from dataclasses import dataclass

import cv2
import numpy as np

from sixpose.geometry import Camera, ObjectModel
from sixpose.geometry.boxes import suppress
from sixpose.imaging.warps import pad_to_multiple, refocus
from sixpose.methods.base import Parts
from sixpose.methods.detector.settings import DetectorSettings

NETWORK = "detector"
STRIDE = 8
MOST_COPIES = 32
UNIT_SPAN, LOG_GAIN = 64.0, 4.0
NEIGHBOURS = np.argwhere(np.ones((3, 3))) - 1
"""From a cell to the nine around it, of which it is number 4."""


@dataclass(frozen=True, eq=False)
class Detection:
    """An object in an image. Lengths are in px."""

    model: ObjectModel
    score: float
    centre: np.ndarray
    """Where the model's centre projects, (2,)."""
    span: float
    """The apparent diameter."""
    box: np.ndarray
    """The whole outline's (left, top, right, bottom), hidden parts included."""


def encode(cells: np.ndarray, centre: np.ndarray, span: float, box: np.ndarray) -> np.ndarray:
    """What cells at pixels (N, 2) say of an object, (N, 7): its centre's offset, its size and its box."""
    codes = np.empty((len(cells), 7), np.float32)
    codes[:, :2] = (centre - cells) / STRIDE
    codes[:, 2] = LOG_GAIN * np.log(span / UNIT_SPAN)
    codes[:, 3:] = (box - np.tile(centre, 2)) / STRIDE - np.array([-1, -1, 1, 1]) * UNIT_SPAN / STRIDE / 3
    return codes


def decode(cells: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The inverse of `encode`, (N, 7): centre, apparent diameter and box."""
    centres = cells + STRIDE * codes[:, :2]
    boxes = np.tile(centres, 2) + STRIDE * codes[:, 3:] + np.array([-1, -1, 1, 1]) * UNIT_SPAN / 3
    return np.c_[centres, UNIT_SPAN * np.exp(codes[:, 2] / LOG_GAIN), boxes]


class Detector:
    """Finds a model's objects in whole frames."""

    def __init__(self, parts: Parts, settings: DetectorSettings) -> None:
        self._models, self._threshold = parts.models, settings.score_threshold
        self._network, self._working = parts.networks[NETWORK], parts.camera(NETWORK)

    def detect(self, image: np.ndarray, camera: Camera) -> list[Detection]:
        """The peaks of each object's heat map, each averaged with the cells around it."""
        picture, small = refocus(image, camera, self._working)
        [logits], [codes] = self._network(pad_to_multiple(picture, 32)[None])
        scale = np.array([camera.width / small.width, camera.height / small.height])
        found = []
        for model, heat in zip(self._models, 1 / (1 + np.exp(-logits)), strict=True):
            peaks = np.argwhere((heat > self._threshold) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
            around = peaks[:, None] + NEIGHBOURS
            inside = around.clip(0, np.subtract(heat.shape, 1))
            rows, columns = inside.reshape(-1, 2).T
            cells = np.column_stack([columns, rows]) * STRIDE + (STRIDE - 1) / 2
            said = decode(cells, codes[:, rows, columns].T).reshape(-1, 9, 7)
            heats = heat[rows, columns].reshape(-1, 9) * (inside == around).all(axis=2)
            means = (said * heats[..., None] ** 2).sum(axis=1) / (heats**2).sum(axis=1, keepdims=True)
            centres, boxes = (means[:, :2] + 0.5) * scale - 0.5, (means[:, 3:] + 0.5) * np.tile(scale, 2) - 0.5
            for i, *_ in suppress(said[:, 4, 3:], heats[:, 4], 0.5, MOST_COPIES):
                span = float(means[i, 2] * scale.mean())
                found.append(Detection(model, float(heats[i, 4]), centres[i], span, boxes[i]))
        return found
