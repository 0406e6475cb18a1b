"""Telling an object's copies apart in one mask, by the centres that its pixels vote for."""

import numpy as np

from sixpose.methods.pvnet.settings import Settings
from sixpose.methods.pvnet.voting import vote

FEWEST_VOTERS = 5
LOOSE_COSINE = 0.9
"""A pixel that points this nearly at a centre may belong to it."""
LEAST_SHARE = 0.1
"""A further copy has at least this share of the first one's voters."""


def split_copies(pixels: np.ndarray, to_centre: np.ndarray, stride: int, settings: Settings) -> list[np.ndarray]:
    """For each copy, the indices of its pixels among (2, N), whose vectors (2, N) point at their own copy's centre.

    Centres are voted for one after another. A pixel then goes to the nearest that it points at.
    """
    quick = settings.model_copy(update={"uncertainty": False, "voters": min(settings.voters, 2000)})
    directions = to_centre / np.maximum(np.hypot(*to_centre), 1e-9)
    left, fewest = np.arange(pixels.shape[1]), FEWEST_VOTERS
    gaps: list[np.ndarray] = []
    taken: list[tuple[np.ndarray, float]] = []
    for _ in range(settings.copies if settings.copies > 1 else 0):
        if len(left) < fewest:
            break
        [centre], _, [share] = vote(pixels[:, left], to_centre[None, :, left], quick)
        offsets = centre[:, None] - pixels
        gap = np.hypot(*offsets)
        agrees = (offsets * directions).sum(axis=0) >= LOOSE_COSINE * gap
        own = left[agrees[left]]
        if min(share * len(left), len(own)) < fewest:
            break
        # The pixels of another copy in line with this one agree too, but from afar.
        reach = max(3 * np.median(gap[own]), stride)
        left = np.setdiff1d(left, own[gap[own] <= reach], assume_unique=True)
        if all(np.hypot(*(centre - other)) > radius for other, radius in taken):
            taken.append((centre, 0.25 * stride * len(own) ** 0.5))
            gaps.append(np.where(agrees, gap, np.inf))
            fewest = max(fewest, 2 * FEWEST_VOTERS, int(LEAST_SHARE * len(own)))
    if len(gaps) < 2:
        return [np.arange(pixels.shape[1])]
    owners = np.where(np.isfinite(gaps).any(axis=0), np.argmin(gaps, axis=0), -1)
    return [np.flatnonzero(owners == copy) for copy in range(len(gaps))]
