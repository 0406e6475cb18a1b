"""Which estimate answers which true instance, by the rules of BOP 2019 and 2024."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sixpose.data.dataset import Dataset, Target
from sixpose.data.results import Result
from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.metrics.pairs import Measure, PoseErrors

Key = tuple[int, int, int]
"""A scene, an image and an object."""


@dataclass(frozen=True, eq=False)
class Group:
    """Every pairing of one object's true instances in one frame with some of its estimates."""

    misses: Sequence[PoseErrors]
    """The true instances, with no estimate."""
    scores: Sequence[float]
    """Of the estimates, best first."""
    pairs: Sequence[Sequence[PoseErrors]]
    """A row for each estimate, and a column for each instance."""

    def first(self, count: int) -> "Group":
        """That many of its instances and of its estimates."""
        return Group(self.misses[:count], self.scores[:count], [row[:count] for row in self.pairs[:count]])

    def assign(self, measure: Measure, threshold: float) -> list[PoseErrors]:
        """One entry for each true instance: its match, else one of the estimates left over, else a miss."""
        assigned, left = list(self.misses), list(self.pairs)
        for strict in (True, False):
            for row in list(left):
                error, closest = min((measure(pair), i) for i, pair in enumerate(row) if assigned[i].estimate is None)
                if error < threshold or not strict:
                    assigned[closest] = row[closest]
                    left.remove(row)
        return assigned


def match(groups: Sequence[Group], measure: Measure, thresholds: Sequence[float]) -> np.ndarray:
    """(estimates, thresholds): the true instance that each estimate takes, or -1. Both count through the groups.

    In order of score, each takes the closest instance that is free, if their error is below the threshold.
    """
    limits, shapes = np.array(thresholds, np.float64), defaultdict(list)
    rows = np.cumsum([0] + [len(group.pairs) for group in groups])
    firsts = np.cumsum([0] + [len(group.misses) for group in groups])
    for index, group in enumerate(groups):
        shapes[len(group.pairs), len(group.misses)].append(index)
    taken = np.full((rows[-1], len(limits)), -1, np.int32)
    for (estimates, truths), chosen in shapes.items():  # Groups of one shape go in step.
        errors = np.array([measure(pair) for i in chosen for row in groups[i].pairs for pair in row], np.float64)
        errors = errors.reshape(len(chosen), estimates, 1, truths)
        free = np.ones((len(chosen), len(limits), truths), bool)
        for estimate in range(estimates):
            open_errors = np.where(free, errors[:, estimate], np.inf)
            closest, hit = open_errors.argmin(axis=2), open_errors.min(axis=2) < limits
            free[(*np.nonzero(hit), closest[hit])] = False
            taken[rows[chosen] + estimate] = np.where(hit, firsts[chosen, None] + closest, -1)
    return taken


def hits(groups: Sequence[Group], measure: Measure, thresholds: Sequence[float]) -> np.ndarray:
    """(true instances,): the share of the thresholds at which each is matched."""
    taken = match(groups, measure, thresholds)
    return np.bincount(taken[taken >= 0], minlength=sum(len(group.misses) for group in groups)) / len(thresholds)


def find_groups(
    dataset: Dataset, results: Sequence[Result], targets: Sequence[Target], most: int
) -> tuple[list[Group], list[Group]]:
    """The groups to localise, and those to detect.

    Each target has one of the first: its `count` most visible instances, and its `count` best-scoring estimates.
    Each object that is labelled in a target's frame has one of the second: all its instances, and its estimates
    among the frame's `most` best.
    """
    wanted = {(target.scene_id, target.image_id) for target in targets}
    frames = [f for f in dataset.frames("test", {scene for scene, _ in wanted}) if (f.scene_id, f.image_id) in wanted]
    counts = {(target.scene_id, target.image_id, target.object_id): target.count for target in targets}
    estimates: dict[Key, list[Result]] = defaultdict(list)
    in_frame, detected = Counter[tuple[int, int]](), Counter[Key]()
    for result in sorted(filter(_is_usable, results), key=lambda result: -result.score):
        key = result.scene_id, result.image_id, result.object_id
        in_frame[key[:2]] += 1
        detected[key] += in_frame[key[:2]] <= most
        if len(estimates[key]) < max(detected[key], counts.get(key, 0)):
            estimates[key].append(result)
    groups = {
        key: _group(dataset, frame, key[2], estimates[key])
        for frame in frames
        for key in dict.fromkeys((frame.scene_id, frame.image_id, each.object_id) for each in frame.annotations)
    }
    for target, (key, count) in zip(targets, counts.items(), strict=True):
        if key not in groups or not 0 < count <= len(groups[key].misses):
            raise SixposeError(f"{dataset.root}: the test split has no true poses for {target}")
    return [groups[key].first(count) for key, count in counts.items()], [
        replace(group, scores=group.scores[: detected[key]], pairs=group.pairs[: detected[key]])
        for key, group in groups.items()
    ]


def _is_usable(result: Result) -> bool:
    return result.pose.is_finite and not math.isnan(result.score)


def _group(dataset: Dataset, frame: Frame, object_id: int, results: Sequence[Result]) -> Group:
    truths = [each for each in frame.annotations if each.object_id == object_id]
    truths.sort(key=lambda truth: -(truth.visible_fraction or 0))
    model = dataset.eval_model(object_id)
    misses, *pairs = (
        [PoseErrors(frame, truth, model, pose, dataset.name) for truth in truths]
        for pose in [None, *(result.pose for result in results)]
    )
    return Group(misses, [result.score for result in results], pairs)
