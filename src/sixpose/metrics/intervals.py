"""95% confidence intervals."""

import math
from collections.abc import Hashable, Sequence
from statistics import NormalDist, fmean

import numpy as np


def recall_interval(counts: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """Of a mean of recalls, each given as (hits, trials).

    For one recall it is Wilson's interval. For several, their Wilson margins add in squares on each side
    (the method of variance estimates recovery), which stays sound for recalls of 0 and 1.
    """
    z = NormalDist().inv_cdf(0.975)
    below, above = [], []
    for hits, trials in counts:
        centre = (hits + z**2 / 2) / (trials + z**2)
        margin = z * math.sqrt(hits * (trials - hits) / trials + z**2 / 4) / (trials + z**2)
        below.append(hits / trials - (centre - margin))
        above.append(centre + margin - hits / trials)
    return mean_interval([hits / trials for hits, trials in counts], below, above)


def mean_interval(shares: Sequence[float], below: Sequence[float], above: Sequence[float]) -> tuple[float, float]:
    """Of the mean of independent shares from 0 to 1, given how far each one's interval reaches below and above it."""
    mean = fmean(shares)
    return max(mean - math.hypot(*below) / len(shares), 0.0), min(mean + math.hypot(*above) / len(shares), 1.0)


def paired_interval(changes: np.ndarray, weights: np.ndarray, frames: Sequence[Hashable]) -> tuple[float, float]:
    """Of the weighted mean of changes (N,) from -1 to 1, where those in one frame are not independent.

    It is the normal interval from the frames' spread. As Agresti and Min do for paired shares, it adds half a frame
    in favour of each side, with the largest change of any frame, so that a few that agree do not pass for certainty.
    """
    index = {frame: i for i, frame in enumerate(dict.fromkeys(frames))}
    mean = float(weights @ changes)
    owners, count = [index[frame] for frame in frames], len(index)
    surpluses = np.bincount(owners, weights * (changes - mean))
    largest = min(count * np.abs(np.bincount(owners, weights * changes)).max(), 1) or 1
    centre = mean * count / (count + 2)
    variance = (count**2 * (surpluses @ surpluses) + largest**2 + mean**2) / (count + 2) ** 2
    margin = NormalDist().inv_cdf(0.975) * math.sqrt(variance)
    return max(min(centre - margin, mean), -1.0), min(max(centre + margin, mean), 1.0)
