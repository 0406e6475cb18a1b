"""From the detector's maps to detections."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from sixpose.geometry import Camera, ObjectModel
from sixpose.geometry.boxes import suppress
from sixpose.imaging.warps import pad_to_multiple, refocus, resize
from sixpose.methods.base import Parts
from sixpose.methods.detector.settings import DetectorSettings

NETWORK = "detector"
DISTANCES = f"{NETWORK}/distances"
"""The array that holds the working range, mm, if the user gave one."""
STRIDE = 8
SMALLEST_SPAN, MOST_SEARCHED = 28, 4096 * 2160
"""px, and px in the largest picture that is searched."""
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
        self._models, self._threshold, self._spans = parts.models, settings.score_threshold, settings.samples.spans
        self._network, self._working = parts.networks[NETWORK], parts.camera(NETWORK)
        self._distances = parts.arrays.get(DISTANCES)

    def detect(self, image: np.ndarray, camera: Camera) -> list[Detection]:
        """The peaks of each object's heat map, each averaged with the cells around it."""
        peaks: list[list[np.ndarray]] = [[] for _ in self._models]
        for picture in self._pictures(image, camera):
            [logits], [codes] = self._network(pad_to_multiple(picture, 32)[None])
            scale = np.divide(image.shape[1::-1], picture.shape[1::-1])
            for own, heat in zip(peaks, 1 / (1 + np.exp(-logits)), strict=True):
                own.append(_peaks(heat, codes, self._threshold, scale))
        found = []
        for model, rows in zip(self._models, map(np.concatenate, peaks), strict=True):
            for i, *_ in suppress(rows[:, 8:], rows[:, 0], 0.5, MOST_COPIES):
                found.append(Detection(model, float(rows[i, 0]), rows[i, 1:3], float(rows[i, 3]), rows[i, 4:8]))
        return found

    def _pictures(self, image: np.ndarray, camera: Camera) -> Iterator[np.ndarray]:
        """The frame at the working focal length; or a pyramid of it, for a network that knows a range of sizes."""
        if self._spans is None:
            yield refocus(image, camera, self._working)[0]
            return
        smallest, largest = searched_spans(camera)
        if self._distances is not None:
            diameters = [model.diameter for model in self._models]
            largest, smallest = camera.focal * np.array([max(diameters), min(diameters)]) / self._distances
        zoom = min(min(self._spans) / smallest, 2, np.sqrt(MOST_SEARCHED / camera.width / camera.height))
        zoom = 1 if 0.9 < zoom < 1.1 else zoom
        aspect = np.array([camera.fy / camera.focal, camera.fx / camera.focal])
        size = np.ceil(zoom * aspect.round(1) * (camera.width, camera.height))
        while True:
            image = resize(image, int(size[0]), int(size[1]))
            yield image
            if min(largest, max(camera.width, camera.height)) * zoom <= max(self._spans):
                return
            zoom, size = zoom / 2, np.ceil(size / 2)


def searched_spans(camera: Camera) -> tuple[float, float]:
    """The smallest and the largest apparent diameter, px, that is looked for unless distances were given."""
    side = min(camera.width, camera.height)
    return max(SMALLEST_SPAN, side / 24), float(side)


def _peaks(heat: np.ndarray, codes: np.ndarray, threshold: float, scale: np.ndarray) -> np.ndarray:
    """Rows (N, 12) in the frame's px: score, centre, apparent diameter, box, and the box of the peak's own cell."""
    peaks = np.argwhere((heat > threshold) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    around = peaks[:, None] + NEIGHBOURS
    inside = around.clip(0, np.subtract(heat.shape, 1))
    rows, columns = inside.reshape(-1, 2).T
    cells = np.column_stack([columns, rows]) * STRIDE + (STRIDE - 1) / 2
    said = decode(cells, codes[:, rows, columns].T).reshape(-1, 9, 7)
    heats = heat[rows, columns].reshape(-1, 9) * (inside == around).all(axis=2)
    means = (said * heats[..., None] ** 2).sum(axis=1) / (heats**2).sum(axis=1, keepdims=True)
    pixels = (np.c_[means[:, :2], means[:, 3:], said[:, 4, 3:]] + 0.5) * np.tile(scale, 5) - 0.5
    return np.c_[heats[:, 4], pixels[:, :2], means[:, 2] * scale.mean(), pixels[:, 2:]]
