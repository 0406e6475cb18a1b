"""RANSAC voting for keypoints."""

import numba
import numpy as np

from sixpose.methods.pvnet.settings import Settings

COVARIANCE_FLOOR = 1e-2
"""px². Without it, voters that agree exactly would give a keypoint infinite weight."""


def vote(pixels: np.ndarray, vectors: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the vectors (K, 2, N) at pixels (2, N) point.

    Returns the keypoints (K, 2) in px, the covariances of their hypotheses (K, 2, 2) in px², and the share of
    the pixels that voted for each (K,). The draws are seeded, so one field always gives one answer.
    """
    rng = np.random.default_rng(0)
    if pixels.shape[1] > settings.voters:
        chosen = rng.choice(pixels.shape[1], settings.voters, replace=False)
        pixels, vectors = pixels[:, chosen], vectors[..., chosen]
    pixels = np.ascontiguousarray(pixels, np.float32)
    vectors = vectors / np.maximum(np.hypot(vectors[:, :1], vectors[:, 1:]), 1e-9)
    vectors = np.ascontiguousarray(np.nan_to_num(vectors), np.float32)
    first = settings.hypotheses
    draws = first + settings.covariance_hypotheses * settings.uncertainty
    pairs = rng.integers(pixels.shape[1], size=(len(vectors), draws, 2))
    cosine = np.float32(settings.inlier_cosine)
    hypotheses, shares = _hypothesise(pixels, vectors, pairs, cosine)
    winners = hypotheses[np.arange(len(vectors)), shares[:, :first].argmax(axis=1)]
    means = _refine(pixels, vectors, winners, cosine)

    weights = shares[:, first:]
    weights = weights * (weights >= weights.max(axis=1, keepdims=True, initial=0) - 0.1)
    offsets = hypotheses[:, first:] - means[:, None]
    spread = (offsets * weights[..., None]).transpose(0, 2, 1) @ offsets
    covariances = spread / (weights.sum(axis=1)[:, None, None] + 1e-3) + COVARIANCE_FLOOR * np.eye(2)
    return means, covariances, shares[:, :first].max(axis=1)


@numba.njit(inline="always")
def _agrees(dx: np.float32, dy: np.float32, vx: np.float32, vy: np.float32, cosine: np.float32) -> np.bool_:
    along = dx * vx + dy * vy
    return (along > 0) & (along * along > cosine * cosine * (dx * dx + dy * dy))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _hypothesise(
    pixels: np.ndarray, vectors: np.ndarray, pairs: np.ndarray, cosine: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    """Where each pair's lines cross (K, H, 2), and the share of pixels that point there (K, H)."""
    hypotheses = np.zeros(pairs.shape, np.float32)
    shares = np.zeros(pairs.shape[:2])
    xs, ys = pixels[0], pixels[1]
    for k in range(len(vectors)):
        vx, vy = vectors[k, 0], vectors[k, 1]
        for h in range(pairs.shape[1]):
            a, b = pairs[k, h, 0], pairs[k, h, 1]
            determinant = vx[a] * vy[b] - vy[a] * vx[b]
            if abs(determinant) < 1e-6:
                continue
            reach = ((xs[b] - xs[a]) * vy[b] - (ys[b] - ys[a]) * vx[b]) / determinant
            x, y = xs[a] + reach * vx[a], ys[a] + reach * vy[a]
            votes = 0
            for i in range(len(xs)):
                votes += _agrees(x - xs[i], y - ys[i], vx[i], vy[i], cosine)
            hypotheses[k, h, 0], hypotheses[k, h, 1], shares[k, h] = x, y, votes / len(xs)
    return hypotheses, shares


@numba.njit(cache=True, nogil=True)
def _refine(pixels: np.ndarray, vectors: np.ndarray, winners: np.ndarray, cosine: np.float32) -> np.ndarray:
    """The points (K, 2) nearest to the lines of each winner's voters."""
    means = winners.astype(np.float64)
    for k in range(len(winners)):
        xx = xy = yy = bx = by = 0.0
        for i in range(pixels.shape[1]):
            dx, dy = winners[k, 0] - pixels[0, i], winners[k, 1] - pixels[1, i]
            if _agrees(dx, dy, vectors[k, 0, i], vectors[k, 1, i], cosine):
                nx, ny = float(vectors[k, 1, i]), -float(vectors[k, 0, i])
                miss = nx * dx + ny * dy
                xx, xy, yy = xx + nx * nx, xy + nx * ny, yy + ny * ny
                bx, by = bx + nx * miss, by + ny * miss
        determinant = xx * yy - xy * xy
        if determinant > 1e-9:
            means[k, 0] -= (yy * bx - xy * by) / determinant
            means[k, 1] -= (xx * by - xy * bx) / determinant
    return means
