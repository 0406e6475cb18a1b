"""The conditions that test frames are scored under."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.imaging.noise import salt_and_pepper

KINDS: dict[str, Callable[[np.ndarray, np.random.Generator, float], np.ndarray]] = {
    "salt-pepper": salt_and_pepper,
}


@dataclass(frozen=True)
class Condition:
    """Clean frames, or a kind of corruption at a strength from 0 to 1."""

    kind: str = "clean"
    strength: float = 0.0

    @classmethod
    def parse(cls, text: str) -> Condition:
        """Read `clean` or `KIND:STRENGTH`, such as `salt-pepper:0.05`."""
        kind, _, strength = (part.strip() for part in text.lower().partition(":"))
        if kind == "clean" and not strength:
            return cls()
        if kind not in KINDS:
            known = ", ".join(f"{name}:AMOUNT" for name in KINDS)
            raise SixposeError(f"unknown corruption {text!r}; choose from clean, {known}")
        try:
            amount = float(strength)
        except ValueError:
            amount = np.nan
        if not 0 <= amount <= 1:
            raise SixposeError(f"corruption {text!r} needs an amount from 0 to 1, as in {kind}:0.05")
        return cls(kind, amount)

    def apply(self, image: np.ndarray, frame: Frame, seed: int) -> np.ndarray:
        """The corrupted image. It depends on the seed and the frame alone, so all methods see the same."""
        if self.kind == "clean":
            return image
        rng = np.random.default_rng([seed, frame.scene_id, frame.image_id])
        return KINDS[self.kind](image, rng, self.strength)

    def __str__(self) -> str:
        return self.kind if self.kind == "clean" else f"{self.kind}:{self.strength:g}"
