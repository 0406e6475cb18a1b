"""The conditions that test frames are scored under."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sixpose.data.dataset import Dataset
from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.imaging.noise import salt_and_pepper
from sixpose.render.clutter import Clutter
from sixpose.render.scene import Instance

NOISES: dict[str, Callable[[np.ndarray, np.random.Generator, float], np.ndarray]] = {
    "salt-pepper": salt_and_pepper,
}
PLAIN = ("clean", "background")
"""The conditions that take no amount."""
KEPT_RADIUS = 0.6
"""Of the disc around each labelled object that a replaced background leaves alone, in diameters."""


@dataclass(frozen=True)
class Condition:
    """Clean frames, a replaced background, or a kind of noise at a strength from 0 to 1."""

    kind: str = "clean"
    strength: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Condition:
        """Read `clean`, `background` or `KIND:STRENGTH`, such as `salt-pepper:0.05`."""
        kind, _, strength = (part.strip() for part in text.lower().partition(":"))
        if kind in PLAIN and not strength:
            return cls(kind)
        if kind not in NOISES:
            known = ", ".join([*PLAIN, *(f"{name}:AMOUNT" for name in NOISES)])
            raise SixposeError(f"unknown corruption {text!r}; choose from {known}")
        try:
            amount = float(strength)
        except ValueError:
            amount = np.nan
        if not 0 <= amount <= 1:
            raise SixposeError(f"corruption {text!r} needs an amount from 0 to 1, as in {kind}:0.05")
        return cls(kind, amount)

    def apply(self, image: np.ndarray, dataset: Dataset, frame: Frame, seed: int) -> np.ndarray:
        """The corrupted image. It depends on the seed and the frame alone, so all methods see the same."""
        if self.kind == "clean":
            return image
        rng = np.random.default_rng([seed, frame.scene_id, frame.image_id])
        if self.kind == "background":
            clutter = Clutter(int(rng.integers(2**32, 2**63)))  # No training seed is this large.
            background = clutter.background(rng, image.shape[1], image.shape[0], zoom=1.5)
            return replace_background(image, dataset, frame, background)
        return NOISES[self.kind](image, rng, self.strength)

    def __str__(self) -> str:
        return self.kind if self.kind in PLAIN else f"{self.kind}:{self.strength:g}"


def replace_background(image: np.ndarray, dataset: Dataset, frame: Frame, background: np.ndarray) -> np.ndarray:
    """The frame's image in a disc around each labelled object's true centre, and the background elsewhere."""
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    kept = np.zeros(image.shape[:2], bool)
    for annotation in frame.annotations:
        instance = Instance(dataset.eval_model(annotation.object_id), annotation.pose, frame.camera.for_image(image))
        x, y = instance.pixel
        kept |= (columns - x) ** 2 + (rows - y) ** 2 <= (KEPT_RADIUS * instance.span) ** 2
    return np.where(kept[..., None], image, background)
