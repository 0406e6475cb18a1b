"""Warps of an image that keep its camera true."""

from functools import lru_cache

import cv2
import numpy as np

from sixpose.errors import SixposeError
from sixpose.geometry import Camera
from sixpose.geometry.lens import source_pixels

MOST_WORKING_PIXELS = 4096 * 4096
"""The largest picture that a frame is resized to for a network."""


def warp_between(source: Camera, target: Camera, rotation: np.ndarray) -> np.ndarray:
    """The homography (3, 3) between the pixels of two cameras; `rotation` takes source axes to target."""
    return target.K @ rotation @ np.linalg.inv(source.K)


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """An image at another size, without aliasing."""
    rows, columns = image.shape[:2]
    if rows > 2 * height and columns > 2 * width and not (rows % 2 or columns % 2 or rows % height == 0):
        # Averaging is fast only at whole ratios. Once halved, an image is smooth enough to interpolate.
        half = resize(image, columns // 2, rows // 2)
        return cv2.resize(half, (width, height)) if columns < 4 * width else resize(half, width, height)
    if (height, width) == (rows, columns):
        return image
    shrinks = width < columns
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def refocus(image: np.ndarray, camera: Camera, like: Camera) -> tuple[np.ndarray, Camera]:
    """The whole image and its camera, resized so that things look as large as they do to `like`."""
    width = max(1, round(camera.width * like.fx / camera.fx))
    height = max(1, round(camera.height * like.fy / camera.fy))
    if width * height > MOST_WORKING_PIXELS:
        raise SixposeError(
            f"a focal length of {camera.fx:g} is too short for an image {camera.width} px wide; "
            "the camera must give it in pixels"
        )
    return resize(image, width, height), camera.resized(width, height)


def reproject(image: np.ndarray, camera: Camera, target: Camera) -> np.ndarray:
    """What another camera, in the same place and facing the same way, sees of an image. The rest is black."""
    image, camera = refocus(image, camera, target)
    warp = warp_between(camera, target, np.eye(3))[:2]
    return cv2.warpAffine(image, warp, (target.width, target.height))


def undistort(image: np.ndarray, camera: Camera) -> tuple[np.ndarray, Camera]:
    """The image and camera without lens distortion."""
    if not camera.distortion:
        return image, camera
    return cv2.remap(image, *_straightening(camera), cv2.INTER_LINEAR), camera.pinhole


@lru_cache(2)
def _straightening(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    return source_pixels(camera, np.eye(3), camera)


def pad_to_multiple(image: np.ndarray, multiple: int) -> np.ndarray:
    """The image with black added to the right and below, up to sides that `multiple` divides."""
    height, width = image.shape[:2]
    return cv2.copyMakeBorder(image, 0, -height % multiple, 0, -width % multiple, cv2.BORDER_CONSTANT)


def supersampling(shrink: float) -> int:
    """How many times finer to sample a crop that has `shrink` image pixels to each of its own.

    Sampling finely and then averaging avoids aliasing at a cost that does not grow with the image.
    """
    return int(np.clip(np.ceil(shrink - 0.25), 1, 8))


def crop_square(image: np.ndarray, centre: np.ndarray, side: float, size: int) -> np.ndarray:
    """The square of `side` px around `centre` (x, y) as (size, size, C), black outside the image."""
    fine = size * supersampling(side / size)
    scale = fine / side
    warp = np.c_[scale * np.eye(2), (fine - 1) / 2 - scale * np.asarray(centre)]
    return resize(cv2.warpAffine(image, warp, (fine, fine)), size, size)


def cell_centres(shape: tuple[int, ...], stride: int) -> np.ndarray:
    """The (x, y) in image pixels of each cell of a map (rows, columns) at `stride`, (rows, columns, 2) float32."""
    cells = np.stack(np.meshgrid(np.arange(shape[1]), np.arange(shape[0])), axis=-1)
    return (cells * stride + (stride - 1) / 2).astype(np.float32)
