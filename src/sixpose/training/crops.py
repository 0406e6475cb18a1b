"""Training scenes as a camera aimed at the object sees them."""

from collections.abc import Sequence

import cv2
import numpy as np

from sixpose.geometry import ObjectModel
from sixpose.geometry.rotations import toward
from sixpose.imaging.look import Look
from sixpose.imaging.warps import supersampling
from sixpose.render.scene import Instance, Scene
from sixpose.render.views import LARGEST_ROLL, lean
from sixpose.training.data import TrainingData
from sixpose.training.samples import SceneMaker, warp_scene
from sixpose.training.settings import SampleSettings

SIZE_ERROR = 1.8
"""How far the object's size is off, as a share, for each diameter that the aim is off."""


class CropMaker(SceneMaker):
    """Makes what a `Look` would show, aimed as badly as a detector aims it.

    A crop is made with as many pixels as the sensor gave the object, and enlarged last. Its edges, blur and noise
    are then those of a crop in use.
    """

    def __init__(
        self, data: TrainingData, models: Sequence[ObjectModel], settings: SampleSettings, seed: int, across: float
    ) -> None:
        """A crop is `across` diameters wide."""
        super().__init__(data, models, settings, seed)
        self._across = across
        self._spans = {model.id: data.span(model) * self.camera.focal / data.camera.focal for model in models}

    def crop(self, rng: np.random.Generator, model: ObjectModel) -> tuple[np.ndarray, np.ndarray, Instance | None]:
        """A picture (S, S, 3) uint8, the share (S, S) uint8 of each pixel that shows the object, and the object."""
        size = self._settings.window
        span = self._random_span(rng) if self._settings.spans else self._spans[model.id] * self._zoom(rng)
        side = int(np.clip(self._across * span, 16, size))
        scene, index = self._tile(rng, model, (side, side))
        image = cv2.resize(scene.image, (size, size), interpolation=cv2.INTER_CUBIC)
        if index is None:
            return image, np.zeros((size, size), np.uint8), None
        visible = cv2.resize((scene.labels == index + 1) * np.uint8(255), (size, size))
        aim = scene.instances[index]
        return image, visible, Instance(aim.model, aim.pose, aim.camera.resized(size, size))

    def _view(self, rng: np.random.Generator, photo: Scene, aim: Instance, size: tuple[int, int], moved: bool) -> Scene:
        look = self._look(rng, aim, size[0], self._roll(rng) if moved else 0)
        fine = size[0] * supersampling(aim.camera.focal / look.camera.focal / 1.2)
        if fine == size[0]:
            return warp_scene(photo, look.turn, look.camera)
        return warp_scene(photo, look.turn, look.camera.resized(fine, fine)).resized(look.camera)

    def _framed(self, rng: np.random.Generator, instance: Instance, size: tuple[int, int]) -> Instance:
        look = self._look(rng, instance, size[0], 0)
        return Instance(instance.model, instance.pose.turned(look.turn), look.camera)

    def _look(self, rng: np.random.Generator, aim: Instance, side: int, roll: float) -> Look:
        # Mostly a good aim, and at times one as poor as a half-hidden object gives.
        usual = (self._settings.jitter or 0) * rng.choice([1, self._settings.stray], p=[0.75, 0.25])
        error = (usual * rng.standard_normal(3).clip(-2, 2)).clip(-0.3, 0.3)
        point = (aim.centre + np.array([*error[:2], 0]) * aim.model.diameter) * np.exp(SIZE_ERROR * error[2])
        if self._settings.levelled and rng.random() < self._settings.levelled:
            roll = lean(toward(aim.centre).T @ aim.pose.R @ aim.model.up) + LARGEST_ROLL * rng.uniform(-1, 1)
        return Look.at(point, self._across * aim.model.diameter, side, roll)

    def _typical_span(self, size: tuple[int, int]) -> float:
        return size[0] / self._across
