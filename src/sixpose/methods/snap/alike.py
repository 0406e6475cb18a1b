"""Where other copies of an object may be, given one. Copies that lie together have one colour, and about one size."""

import cv2
import numpy as np

from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.geometry.lens import taken_pixels
from sixpose.imaging.look import point_under
from sixpose.imaging.warps import resize

SPAN = 32
"""The frame is shrunk until the known copy is this many px across, at most."""
BINS, REACH = (24, 24, 12), (0.6, 0.6, 1.1)
"""Of two chromas and of brightness; and how many bins a colour spreads over. Shading changes brightness most."""
FAINTEST = 0.25
"""A place with under this share of the known copy's colour is left out."""


def alike_centres(
    image: np.ndarray, camera: Camera, model: ObjectModel, pose: Pose, most: int
) -> list[tuple[np.ndarray, float]]:
    """The places that are most of the colour of the copy at a pose, itself included.

    Each has a centre (3,) in mm, and how much of that colour it holds, as a share of what the copy does.
    """
    span = camera.focal * model.diameter / pose.apply(model.centre)[2]
    zoom = min(1, SPAN / span)
    small = resize(image, max(1, round(zoom * camera.width)), max(1, round(zoom * camera.height)))
    logs = np.log(small + np.float32(12))
    red, green, blue = np.moveaxis(logs, 2, 0)
    shares = 0.5 + (red - green) / 3, 0.5 + (blue - green) / 3, (logs.mean(axis=2) - 2.4) / 3.2
    bins = np.ravel_multi_index([(n * share).astype(int) for n, share in zip(BINS, shares, strict=True)], BINS, "clip")

    x, y = np.rint((taken_pixels(camera, pose.apply(model.surface_points)) + 0.5) * zoom - 0.5).astype(int).T
    inside = (x >= 0) & (y >= 0) & (x < small.shape[1]) & (y < small.shape[0])
    if not inside.any():
        return []
    own, everywhere = _histogram(bins[y[inside], x[inside]]), _histogram(bins)
    likeness = (own / (own + 8 * everywhere + 2e-3)).astype(np.float32)[bins]
    density = cv2.GaussianBlur(likeness**2, (0, 0), zoom * span / 5, borderType=cv2.BORDER_CONSTANT)
    reach = np.ones((1 + 2 * int(zoom * span / 3),) * 2)
    density /= max(density[y[inside], x[inside]].max(), 1e-9)
    peaks = np.argwhere((density == cv2.dilate(density, reach)) & (density > FAINTEST))
    return [
        (point_under(camera, (peak[::-1] + 0.5) / zoom - 0.5, span, model.diameter), float(density[tuple(peak)]))
        for peak in peaks[np.argsort(-density[tuple(peaks.T)])[:most]]
    ]


def _histogram(bins: np.ndarray) -> np.ndarray:
    """The share of the colours in each bin, smoothed, flat."""
    counts = np.bincount(bins.ravel(), minlength=np.prod(BINS)).reshape(BINS) / bins.size
    for count, reach in zip(BINS, REACH, strict=True):
        kernel = np.exp(-0.5 * (np.subtract.outer(np.arange(count), np.arange(count)) / reach) ** 2)
        counts = np.tensordot(counts, kernel / kernel.sum(axis=1, keepdims=True), (0, 0))
    return counts.ravel()
