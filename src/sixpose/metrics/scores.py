"""The scores of a method's results on a dataset."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from statistics import NormalDist, fmean, median
from typing import Any

from sixpose.data.bop import Dataset, Target
from sixpose.data.results import Result
from sixpose.errors import SixposeError
from sixpose.metrics.matching import Measure, PoseErrors, find_candidates

__all__ = ["PoseErrors", "Scores", "recall_interval", "score_results"]

ADD_THRESHOLD = 0.1
"""A pose is correct when its ADD(-S) is below this many diameters."""

_PROJECTION_THRESHOLD = 5.0
_MSSD_THRESHOLDS = [step / 20 for step in range(1, 11)]
_MSPD_THRESHOLDS = [step * 5.0 for step in range(1, 11)]
_MSPD_WIDTH = 640
"""The image width, px, that the MSPD thresholds are meant for."""


@dataclass(frozen=True)
class Scores:
    """Recalls are 0 to 1, and count a miss as a failure. None stands for what the data cannot give."""

    add_recall: float
    """ADD(-S) below 0.1 diameters; the mean over objects."""
    add_recall_per_object: dict[int, float]
    """The same for each object id."""
    add_interval: tuple[float, float]
    """A 95% confidence interval of `add_recall`."""
    projection_recall: float
    """Projection error below 5 px; the mean over objects."""
    recall_5cm_5deg: float
    """Translation error below 50 mm and rotation error below 5°; the mean over objects."""
    median_rotation_error: float | None
    """Degrees, over the instances that were found."""
    median_translation_error: float | None
    """mm, over the instances that were found."""
    ar_mssd: float
    """BOP's average recall of MSSD, pooled over objects."""
    ar_mspd: float
    """BOP's average recall of MSPD, pooled over objects."""
    ar_vsd: float | None
    """BOP's average recall of VSD, which is not computed."""
    ar: float | None
    """The mean of BOP's three average recalls, which needs `ar_vsd`."""
    targets: int
    """How many instances were to be found."""
    found: int
    """How many of them have an estimate, right or wrong."""
    errors: list[PoseErrors] = field(repr=False, compare=False)
    """One entry for each instance to be found, in the order of the targets."""

    def to_json(self) -> dict[str, Any]:
        """Every field but `errors`, in JSON's types."""
        values = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "errors"}
        per_object = {str(object_id): recall for object_id, recall in self.add_recall_per_object.items()}
        return values | {"add_recall_per_object": per_object, "add_interval": list(self.add_interval)}


def score_results(dataset: Dataset, results: Sequence[Result], targets: Sequence[Target]) -> Scores:
    """Score results on the dataset's test split. Results that answer no target are ignored."""
    if not targets:
        raise SixposeError(f"{dataset.root}: there are no targets to score")
    candidates = list(find_candidates(dataset, results, targets))
    errors = [pair for each in candidates for pair in each.assign(_relative_add, ADD_THRESHOLD)]
    found = [pair for pair in errors if pair.estimate is not None]
    totals = Counter(pair.object_id for pair in errors)

    def hits(measure: Measure, threshold: float) -> Counter[int]:
        counts: Counter[int] = Counter()
        for target, each in zip(targets, candidates, strict=True):
            counts[target.object_id] += each.count(measure, threshold)
        return counts

    def recalls(counts: Counter[int]) -> dict[int, float]:
        return {object_id: counts[object_id] / total for object_id, total in sorted(totals.items())}

    def average_recall(measure: Measure, thresholds: list[float]) -> float:
        return fmean(hits(measure, threshold).total() for threshold in thresholds) / len(errors)

    correct = hits(_relative_add, ADD_THRESHOLD)
    return Scores(
        add_recall=fmean(recalls(correct).values()),
        add_recall_per_object=recalls(correct),
        add_interval=recall_interval([(correct[object_id], total) for object_id, total in totals.items()]),
        projection_recall=fmean(recalls(hits(lambda pair: pair.proj, _PROJECTION_THRESHOLD)).values()),
        recall_5cm_5deg=fmean(recalls(hits(lambda pair: max(pair.te / 50, pair.re / 5), 1)).values()),
        median_rotation_error=median(pair.re for pair in found) if found else None,
        median_translation_error=median(pair.te for pair in found) if found else None,
        ar_mssd=average_recall(lambda pair: pair.mssd / pair.model.diameter, _MSSD_THRESHOLDS),
        ar_mspd=average_recall(lambda pair: pair.mspd * _MSPD_WIDTH / pair.camera.width, _MSPD_THRESHOLDS),
        ar_vsd=None,
        ar=None,
        targets=len(errors),
        found=len(found),
        errors=errors,
    )


def recall_interval(counts: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """The 95% interval of a mean of recalls, each given as (hits, trials).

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
    mean = fmean(hits / trials for hits, trials in counts)
    return max(mean - math.hypot(*below) / len(counts), 0.0), min(mean + math.hypot(*above) / len(counts), 1.0)


def _relative_add(pair: PoseErrors) -> float:
    return pair.add_or_s / pair.model.diameter
