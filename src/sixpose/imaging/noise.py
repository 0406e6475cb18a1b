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
