"""The real frames of a training set, as scenes."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from sixpose.data.images import read_image
from sixpose.data.masks import visible_labels
from sixpose.errors import SixposeError
from sixpose.geometry import Camera, Frame, ObjectModel
from sixpose.imaging.warps import refocus
from sixpose.render.raster import rasterise
from sixpose.render.scene import Instance, Scene
from sixpose.training.data import TrainingData, frames_showing, is_seen

CACHED_PIXELS = 400_000_000
"""How much of the real frames is kept decoded: about 2 GB."""
PAINT_FRAMES = 50
LOOKALIKES = 64
"""Places kept for each frame and object."""


class Photos:
    """Frames at a working camera's focal length, read when first needed. Threads may share one."""

    def __init__(self, data: TrainingData, camera: Camera) -> None:
        self._dataset, self._camera = data.dataset, camera
        labelled = sorted({each.object_id for frame in data.frames for each in frame.annotations})
        self._frames = {i: seen for i in labelled if (seen := frames_showing(data.frames, i))}
        self.object_ids = list(self._frames)
        """The objects that any frame shows."""
        self._scene = lru_cache(CACHED_PIXELS // (camera.width * camera.height))(self._load)
        self.repainted = lru_cache(None)(self._repaint)
        """From a model to the same in the colours of its frames."""
        self._lookalikes = lru_cache(None)(self._find_lookalikes)

    def showing(self, rng: np.random.Generator, object_id: int) -> tuple[Scene, int]:
        """Any frame of an object, and the index of one of its copies there. The scene must not be changed."""
        frame = self._pick(rng, object_id)
        copies = [i for i, each in enumerate(frame.annotations) if is_seen(each, object_id)]
        return self._scene(frame), copies[rng.integers(len(copies))]

    def place(self, rng: np.random.Generator, object_id: int, lookalike: bool) -> tuple[Scene, np.ndarray]:
        """Any frame of an object, and a pixel (2,) away from it: anywhere, or on something of its colours."""
        object_id = object_id if object_id in self._frames else self.object_ids[0]
        frame = self._pick(rng, object_id)
        scene = self._scene(frame)
        if lookalike:
            return scene, self._lookalikes(frame, object_id)[rng.integers(LOOKALIKES)]
        # A patch on the object itself would teach that the object is background.
        pixels = rng.uniform(0.1, 0.9, (8, 2)) * scene.labels.shape[::-1]
        own = [each for each in scene.instances if each.model.id == object_id]
        gaps = np.min([np.linalg.norm(pixels - each.pixel, axis=1) / each.span for each in own], axis=0)
        return scene, pixels[np.minimum(gaps, 1).argmax()]

    def _repaint(self, model: ObjectModel) -> ObjectModel:
        """The model in the colours that some frames show near its vertices. Unseen ones get the mean of the rest."""
        frames = self._frames.get(model.id)
        if not frames or model.texture is not None:  # Vertices are too few to hold a texture.
            return model
        sums, weights = np.zeros((len(model.vertices), 3)), np.zeros(len(model.vertices))
        for scene in map(self._scene, frames[:: 1 + len(frames) // PAINT_FRAMES]):
            for label, each in enumerate(scene.instances, 1):
                if each.model.id == model.id:
                    raster = rasterise(model, each.pose, each.camera)
                    seen = raster.mask & (scene.labels == label)
                    shares = raster.weights[seen] * (raster.normals[seen] @ each.pose.R[2])[:, None] ** 4
                    corners = model.faces[raster.face[seen]]
                    np.add.at(sums, corners, shares[..., None] * scene.image[seen][:, None])
                    np.add.at(weights, corners, shares)
        usual = sums.sum(axis=0) / max(weights.sum(), 1e-9)
        colors = (sums + 0.05 * usual) / (weights[:, None] + 0.05)
        return replace(model, colors=colors.astype(np.uint8), uv=None, texture=None)

    def _pick(self, rng: np.random.Generator, object_id: int) -> Frame:
        return self._frames[object_id][rng.integers(len(self._frames[object_id]))]

    def _load(self, frame: Frame) -> Scene:
        image = read_image(frame.path)
        if image.shape[:2] != (frame.camera.height, frame.camera.width):
            raise SixposeError(f"{frame.path}: not the size of the other images of its scene")
        image, camera = refocus(image, frame.camera, self._camera)
        assert self._dataset is not None
        labels = visible_labels(self._dataset, frame)
        labels = cv2.resize(labels, (camera.width, camera.height), interpolation=cv2.INTER_NEAREST_EXACT)
        instances = [Instance(self._dataset.model(a.object_id), a.pose, camera) for a in frame.annotations]
        return Scene(image, labels, instances, frozenset(a.object_id for a in frame.annotations))

    def _find_lookalikes(self, frame: Frame, object_id: int) -> np.ndarray:
        """Pixels (LOOKALIKES, 2) away from the object, as dense as their surroundings are near to its chroma."""
        scene, step = self._scene(frame), 4
        own = {label: each for label, each in enumerate(scene.instances, 1) if each.model.id == object_id}
        colours = np.log(scene.image[::step, ::step] + np.float32(16))
        colours -= 0.8 * colours.mean(axis=2, keepdims=True)  # Shading changes brightness more than chroma.
        mine = colours[np.isin(scene.labels[::step, ::step], list(own))]
        distances = np.square(colours - mine.sum(axis=0) / max(len(mine), 1)).sum(axis=2)
        reach = 1 + int(np.mean([each.span for each in own.values()]) / step / 3)
        density = cv2.blur(1 / (1 + distances / 0.06) ** 2, (reach, reach)) ** 1.5
        for each in own.values():
            cv2.circle(density, np.rint(each.pixel / step).astype(int).tolist(), int(0.7 * each.span / step), 0, -1)
        total = np.cumsum(density, dtype=np.float64)
        cells = np.searchsorted(total, (np.arange(LOOKALIKES) + 0.5) / LOOKALIKES * total[-1])
        return step * np.column_stack(np.unravel_index(cells, density.shape)[::-1])
