"""The average precision of 6D detection, as BOP 2024 defines it."""

from collections.abc import Sequence

import numpy as np

from sixpose.data.dataset import is_visible
from sixpose.metrics.matching import Group, match
from sixpose.metrics.pairs import Measure

RECALLS = np.linspace(0, 1, 101)


def average_precisions(groups: Sequence[Group], measure: Measure, thresholds: Sequence[float]) -> dict[int, float]:
    """By object id, the mean over the thresholds. An object with no instance that is visible enough has none."""
    taken = match(groups, measure, thresholds)
    counted = np.array([is_visible(miss.annotation) for group in groups for miss in group.misses])
    owners = np.array([miss.object_id for group in groups for miss in group.misses])
    objects = np.array([group.misses[0].object_id for group in groups for _ in group.scores])
    order = np.argsort([-score for group in groups for score in group.scores], kind="stable")
    precisions = {}
    for object_id in np.unique(owners[counted]).tolist():
        own, wanted = taken[order[objects[order] == object_id]], (counted & (owners == object_id)).sum()
        # An estimate of an instance that hardly shows is neither right nor wrong.
        precisions[object_id] = float(np.mean([_area(each[(each < 0) | counted[each]] >= 0, wanted) for each in own.T]))
    return precisions


def _area(right: np.ndarray, wanted: int) -> float:
    """The mean over `RECALLS` of the best precision at that recall or more, for estimates (N,) bool in order."""
    found = np.cumsum(right)
    best = np.maximum.accumulate((found / np.arange(1, len(right) + 1))[::-1])[::-1]
    return float(np.append(best, 0)[np.searchsorted(found / wanted, RECALLS)].mean())
