"""Sensor faults. Images are (H, W, 3) uint8, and are never changed in place."""

import cv2
import numpy as np


def salt_and_pepper(image: np.ndarray, rng: np.random.Generator, amount: float) -> np.ndarray:
    """Set each channel of each pixel to 0 or 255 with probability `amount`."""
    draw = rng.random(image.shape, np.float32)
    noisy = image.copy()
    noisy[draw < amount] = 0
    noisy[draw < amount / 2] = 255
    return noisy


def gaussian_noise(image: np.ndarray, rng: np.random.Generator, sigma: float) -> np.ndarray:
    """Add independent noise of `sigma` grey levels."""
    return cv2.add(image, rng.standard_normal(image.shape, np.float32) * np.float32(sigma), dtype=cv2.CV_8U)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """Blur with a Gaussian of `sigma` px."""
    return cv2.GaussianBlur(image, (0, 0), sigma) if sigma > 0.2 else image


def shake(image: np.ndarray, rng: np.random.Generator, length: float) -> np.ndarray:
    """Motion blur along a random direction, about `length` px long. It moves no edge."""
    (x, y), angle = _kernel_grid(max(3, length / 2)), rng.uniform(0, np.pi)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
    kernel = np.clip((length + 1) / 2 - np.abs(along), 0, 1) * np.clip(1 - np.abs(across), 0, 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def defocus(image: np.ndarray, radius: float) -> np.ndarray:
    """Spread each pixel over a disc of `radius` px, as a lens out of focus does."""
    kernel = np.clip(radius + 0.5 - np.hypot(*_kernel_grid(radius)), 0, 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def _kernel_grid(radius: float) -> tuple[np.ndarray, ...]:
    reach = np.arange(-np.ceil(radius), np.ceil(radius) + 1)
    return tuple(np.meshgrid(reach, reach))


def sensor_fault(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One of motion blur, Gaussian noise and impulse noise, at a random strength."""
    kind = rng.random()
    if kind < 0.25:
        return shake(image, rng, rng.uniform(1.5, 5))
    if kind < 0.75:
        return gaussian_noise(image, rng, 20 * rng.random() ** 2 + 1)
    return salt_and_pepper(image, rng, 0.08 * rng.random() ** 2)


def despeckle(image: np.ndarray) -> np.ndarray:
    """Replace each stuck value, a 0 or 255 that is far from the median of its 3×3 neighbours, by that median.

    An image is left as it is unless a thousandth of the values in three strips of it are stuck.
    """
    tops = (len(image) * quarter // 4 for quarter in (1, 2, 3))
    if np.mean([_stuck(image[top : top + 8])[0].mean() for top in tops]) < 1e-3:
        return image
    stuck, median = _stuck(image)
    return cv2.copyTo(median, stuck.view(np.uint8), image.copy())


def _stuck(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    median = cv2.medianBlur(image, 3)
    return (image + np.uint8(1) < 2) & (cv2.absdiff(image, median) > 24), median
