"""Colour augmentation. Images are (H, W, 3) uint8, and are never changed in place."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from sixpose.imaging.noise import blur, gaussian_noise

Colour = Literal["none", "jitter", "randaugment", "randaugment-no-noise", "randomise", "camera"]

_LEVELS = np.repeat(np.arange(256.0)[:, None], 3, axis=1)


def jitter(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """PVNet's: blur half of the time; brightness and contrast ±0.1; saturation and hue ±0.05."""
    if rng.random() < 0.5:
        image = cv2.GaussianBlur(image, (int(rng.choice([3, 5, 7, 9])),) * 2, 0)
    brightness, contrast = rng.uniform(0.9, 1.1, 2)
    mix = brightness * chroma_mix(rng.uniform(0.95, 1.05), 2 * np.pi * rng.uniform(-0.05, 0.05))
    grey = np.mean(cv2.mean(image)[:3]) * brightness
    return cv2.transform(image, np.c_[contrast * mix, np.full(3, (1 - contrast) * grey)])


def randaugment(image: np.ndarray, rng: np.random.Generator, noisy: bool = True) -> np.ndarray:
    """EfficientPose's: one to three of fourteen operations, at a magnitude from 1 to 14. One is Gaussian noise."""
    magnitude = int(rng.integers(1, 15))

    def enhancer(
        kind: Callable[[Image.Image], ImageEnhance._Enhance],
    ) -> Callable[[Image.Image], Image.Image]:
        return lambda picture: kind(picture).enhance(1 + float(rng.choice([-0.03, 0.03])) * magnitude)

    def cutout(picture: Image.Image) -> Image.Image:
        side = np.array(picture.size) * magnitude / 48
        corner = rng.uniform(0, picture.size) - side / 2
        picture.paste((128, 128, 128), tuple(int(x) for x in (*corner, *(corner + side))))  # type: ignore[arg-type]
        return picture

    operations: list[Callable[[Image.Image], Image.Image]] = [
        lambda picture: picture,
        ImageOps.autocontrast,
        ImageOps.equalize,
        ImageOps.invert,
        lambda picture: ImageOps.posterize(picture, 8 - magnitude // 5),
        lambda picture: ImageOps.solarize(picture, int(256 * (1 - magnitude / 30))),
        enhancer(ImageEnhance.Color),
        enhancer(ImageEnhance.Contrast),
        enhancer(ImageEnhance.Brightness),
        enhancer(ImageEnhance.Sharpness),
        cutout,
        lambda picture: picture.filter(ImageFilter.BLUR),
        lambda picture: picture.filter(ImageFilter.SMOOTH),
        lambda picture: Image.fromarray(gaussian_noise(np.asarray(picture), rng, 2.55 * magnitude * noisy)),
    ]
    picture = Image.fromarray(image)
    for index in rng.choice(len(operations), rng.integers(1, 4), replace=False):
        picture = operations[index](picture)
    return np.array(picture)


def randomise(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """AAE's domain randomisation: blur, then add, invert, multiply twice and change contrast, each at times."""

    def draw(low: float, high: float, per_channel: float) -> np.ndarray:
        return rng.uniform(low, high, 3 if rng.random() < per_channel else 1)

    if rng.random() < 0.5:
        image = blur(image, rng.uniform(0, 1.2) * len(image) / 128)
    curve = _LEVELS
    if rng.random() < 0.5:
        curve = (curve + draw(-25, 25, 0.3)).clip(0, 255)
    if rng.random() < 0.3:
        curve = np.where(rng.random(3) < 0.2, 255 - curve, curve)
    for per_channel in (0.5, 0.0):
        if rng.random() < 0.5:
            curve = np.minimum(curve * draw(0.6, 1.4, per_channel), 255)
    if rng.random() < 0.5:
        curve = 128 + (curve - 128) * draw(0.5, 2.2, 0.3)
    return _apply_curve(image, curve)


def unknown_camera(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another camera's saturation, white balance, exposure, gamma and focus. It adds no noise."""
    image = cv2.transform(image, chroma_mix(np.exp(rng.normal(0, 0.2)), rng.normal(0, 0.1)))
    gain = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, 3))
    image = _apply_curve(image, 255 * (_LEVELS / 255) ** np.exp(rng.normal(0, 0.15)) * gain)
    return blur(image, rng.uniform(-0.4, 1.0))


def augment_colour(image: np.ndarray, rng: np.random.Generator, colour: Colour) -> np.ndarray:
    """Apply one of the augmentations by name."""
    if colour == "none":
        return image
    kinds: dict[Colour, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
        "jitter": jitter,
        "randaugment": randaugment,
        "randaugment-no-noise": partial(randaugment, noisy=False),
        "randomise": randomise,
        "camera": unknown_camera,
    }
    return kinds[colour](image, rng)


def _apply_curve(image: np.ndarray, curve: np.ndarray) -> np.ndarray:
    return cv2.LUT(image, np.rint(curve.clip(0, 255)).astype(np.uint8)[None])


def chroma_mix(saturation: float, hue: float) -> np.ndarray:
    """The matrix (3, 3) that scales colours away from grey and turns them about it by `hue` radians."""
    grey = np.full((3, 3), 1 / 3)
    turn = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / np.sqrt(3)
    return grey + saturation * (np.cos(hue) * (np.eye(3) - grey) + np.sin(hue) * turn)
