"""What a camera's own processing does to edges and colours. Images are (H, W, 3) uint8, never changed in place."""

import cv2
import numpy as np

from sixpose.imaging.noise import blur, gaussian_noise


def develop(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At times each of: a colour filter's mosaic, smeared colour, sharpening, grain and JPEG's blocks."""
    if rng.random() < 0.3:
        mosaic = image[..., 1].copy()
        mosaic[::2, ::2], mosaic[1::2, 1::2] = image[::2, ::2, 0], image[1::2, 1::2, 2]
        image = cv2.cvtColor(mosaic, cv2.COLOR_BayerBG2RGB)
    if rng.random() < 0.5:
        planes = cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb)
        smeared = cv2.GaussianBlur(planes, (0, 0), rng.uniform(0.4, 1.3))
        smeared[..., 0] = planes[..., 0]
        image = cv2.cvtColor(smeared, cv2.COLOR_YCrCb2RGB)
    if rng.random() < 0.4:
        amount = rng.uniform(0, 1)
        image = cv2.addWeighted(image, 1 + amount, blur(image, rng.uniform(0.7, 1.5)), -amount, 0)
    if rng.random() < 0.6:
        image = gaussian_noise(image, rng, rng.uniform(0, 4))
    if rng.random() < 0.5:
        image = compress(image, int(rng.integers(55, 98)))
    return image


def to_jpeg(image: np.ndarray, quality: int = 88) -> bytes:
    """As a JPEG file of a quality from 1 to 100."""
    return cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    """As it comes back from such a file."""
    decoded = cv2.imdecode(np.frombuffer(to_jpeg(image, quality), np.uint8), cv2.IMREAD_COLOR)
    return cv2.cvtColor(decoded, cv2.COLOR_BGR2RGB)


def expose(image: np.ndarray, stops: float) -> np.ndarray:
    """With 2 to the power of `stops` times the light, for a gamma of 2.2. Highlights clip, and no noise is added."""
    return cv2.convertScaleAbs(image, alpha=2 ** (stops / 2.2))


def grey(image: np.ndarray) -> np.ndarray:
    """As a camera with no colour filter sees it, still in three channels."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
