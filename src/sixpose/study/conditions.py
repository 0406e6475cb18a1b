"""The conditions that test frames are scored under."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from sixpose.data.dataset import Dataset
from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.imaging import noise, sensor
from sixpose.render.clutter import Clutter
from sixpose.render.raster import rasterise
from sixpose.render.scene import Instance


@dataclass(frozen=True)
class Kind:
    """A way to spoil a frame by some amount."""

    meaning: str
    """Of the amount."""
    limits: tuple[float, float]
    usual: tuple[float, ...]
    """The amounts that a study takes."""
    spoil: Callable[[np.ndarray, np.random.Generator, float], np.ndarray] | None
    """None if it needs the frame's labels."""
    neutral: float = 0
    """The amount that is nearest to a clean frame."""


KINDS = {
    "salt-pepper": Kind("Share of values set to 0 or 255", (0, 1), (0.004, 0.01, 0.05), noise.salt_and_pepper),
    "gaussian": Kind("Standard deviation, grey levels", (0, 255), (10, 20, 40), noise.gaussian_noise),
    "defocus": Kind("Radius of blur, px", (0, 50), (1.5, 3, 5), lambda image, _, px: noise.defocus(image, px)),
    "motion": Kind("Length of blur, px", (0, 100), (5, 10, 20), noise.shake),
    "jpeg": Kind("JPEG quality", (1, 100), (40, 15, 5), lambda image, _, q: sensor.compress(image, round(q)), 100),
    "exposure": Kind("Stops", (-10, 10), (-4, -2, 2, 4), lambda image, _, stops: sensor.expose(image, stops)),
    "occluder": Kind("Share of the object hidden", (0, 1), (0.1, 0.3, 0.5), None),
}
PLAIN = ("clean", "background")
"""The conditions that take no amount."""
USUAL = ("salt-pepper", "background")
"""The review's noise, and a replaced background, which takes the marker board away."""
KEPT_RADIUS = 0.6
"""Of the disc around each labelled object that a replaced background leaves alone, in diameters."""


@dataclass(frozen=True)
class Condition:
    """Clean frames, a replaced background, or one of `KINDS` at a strength."""

    kind: str = "clean"
    strength: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Condition:
        """Read `clean`, `background` or `KIND:STRENGTH`, such as `salt-pepper:0.05`."""
        kind, _, strength = (part.strip() for part in text.lower().partition(":"))
        if kind in PLAIN and not strength:
            return cls(kind)
        if kind not in KINDS:
            known = ", ".join([*PLAIN, *(f"{name}:AMOUNT" for name in KINDS)])
            raise SixposeError(f"unknown corruption {text!r}; choose from {known}")
        try:
            amount = float(strength)
        except ValueError:
            amount = np.nan
        low, high = KINDS[kind].limits
        if not low <= amount <= high:
            example = f"{kind}:{KINDS[kind].usual[-1]} ({KINDS[kind].meaning})"
            raise SixposeError(f"corruption {text!r} needs an amount from {low} to {high}, as in {example}")
        return cls(kind, amount)

    def apply(self, image: np.ndarray, dataset: Dataset, frame: Frame, seed: int) -> np.ndarray:
        """The corrupted image. It depends on the seed and the frame alone, so all methods see the same."""
        if self.kind == "clean":
            return image
        rng = np.random.default_rng([seed, frame.scene_id, frame.image_id])
        if self.kind in KINDS and (spoil := KINDS[self.kind].spoil):
            return spoil(image, rng, self.strength)
        clutter = Clutter(int(rng.integers(2**32, 2**63)))  # No training seed is this large.
        height, width = image.shape[:2]
        if self.kind == "background":
            return replace_background(image, dataset, frame, clutter.background(rng, width, height, zoom=1.5))
        pattern, hidden = clutter.background(rng, width, height, zoom=3), np.zeros(image.shape[:2], bool)
        for instance in _instances(image, dataset, frame):
            hidden |= _lump(rng, instance, self.strength)
        return np.where(hidden[..., None], pattern, image)

    @property
    def needs_labels(self) -> bool:
        """Whether it depends on where the objects truly are."""
        return self.kind in ("background", "occluder")

    def __str__(self) -> str:
        return self.kind if self.kind in PLAIN else f"{self.kind}:{self.strength:g}"


def choose_conditions(names: Sequence[str]) -> list[Condition]:
    """Clean frames, then those named: conditions, kinds at their usual strengths, or `all`."""
    chosen = [Condition()]
    for name in names:
        for each in (*KINDS, *PLAIN) if name.lower() == "all" else (name,):
            kind = each.lower()
            chosen += [Condition(kind, x) for x in KINDS[kind].usual] if kind in KINDS else [Condition.parse(each)]
    return list(dict.fromkeys(chosen))


def replace_background(image: np.ndarray, dataset: Dataset, frame: Frame, background: np.ndarray) -> np.ndarray:
    """The frame's image in a disc around each labelled object's true centre, and the background elsewhere."""
    rows, columns = np.ogrid[: image.shape[0], : image.shape[1]]
    kept = np.zeros(image.shape[:2], bool)
    for instance in _instances(image, dataset, frame):
        x, y = instance.pixel
        kept |= (columns - x) ** 2 + (rows - y) ** 2 <= (KEPT_RADIUS * instance.span) ** 2
    return np.where(kept[..., None], image, background)


def _instances(image: np.ndarray, dataset: Dataset, frame: Frame) -> list[Instance]:
    camera = frame.camera.for_image(image)
    return [Instance(dataset.eval_model(each.object_id), each.pose, camera) for each in frame.annotations]


def _lump(rng: np.random.Generator, instance: Instance, share: float) -> np.ndarray:
    """(H, W) bool: a shape that grows from one side of an object until it hides that share of it."""
    mask, angle = rasterise(instance.model, instance.pose, instance.camera).mask, rng.uniform(0, 2 * np.pi)
    if not (share and mask.any()):
        return np.zeros_like(mask)
    x, y = instance.pixel + 0.5 * instance.span * np.array([np.cos(angle), np.sin(angle)])
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    cells = np.ceil(np.minimum(mask.shape, 3 * np.divide(mask.shape, instance.span))).astype(int)
    bumps = cv2.resize(rng.uniform(0.8, 1.2, cells), mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
    reach = np.hypot(columns - x, rows - y) * bumps
    return reach <= np.quantile(reach[mask], share)
