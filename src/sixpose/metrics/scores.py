"""The scores of a method's results on a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from statistics import fmean, median
from typing import Any

import numpy as np

from sixpose.data.catalog import most_detections
from sixpose.data.dataset import Dataset, Target
from sixpose.data.results import Result, image_seconds
from sixpose.errors import SixposeError
from sixpose.metrics.detection import average_precisions
from sixpose.metrics.errors import TAUS
from sixpose.metrics.intervals import paired_interval, recall_interval
from sixpose.metrics.matching import Group, find_groups, hits
from sixpose.metrics.pairs import PoseErrors

ADD_THRESHOLD = 0.1
"""A pose is correct when its ADD(-S) is below this many diameters."""
AUC_MM = 100

_PROJECTION_THRESHOLD = 5.0
_SHARES = [step / 20 for step in range(1, 11)]
_PIXELS = [step * 5.0 for step in range(1, 11)]
_MILLIMETRES = [step * 2.0 for step in range(1, 11)]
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
    add_auc: float
    """The area under the recall of ADD(-S) from 0 to 100 mm, over 100 mm; the mean over objects."""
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
    """BOP's average recall of VSD, which needs a depth image of every target's frame."""
    ar: float | None
    """The mean of BOP's three average recalls."""
    ap_mssd: float | None
    """BOP's average precision of 6D detection by MSSD; the mean over objects."""
    ap_mspd: float | None
    ap: float | None
    """The mean of those two."""
    ap_mssd_mm: float | None
    """As `ap_mssd`, at thresholds of 2 to 20 mm."""
    per_object: dict[int, dict[str, float | None]]
    """By object id: its targets, and the scores above that an object can have."""
    seconds_per_image: float | None
    """The mean of the results' times; None if any is not known."""
    targets: int
    """How many instances were to be found."""
    found: int
    """How many of them have an estimate, right or wrong."""
    errors: list[PoseErrors] = field(repr=False, compare=False)
    """One entry for each instance to be found, in the order of the targets."""
    credits: dict[str, np.ndarray] = field(repr=False, compare=False)
    """By the name of a recall, what each entry of `errors` adds to it, from 0 to 1."""

    @classmethod
    def keys(cls) -> list[str]:
        """Those of `to_json`."""
        return [each.name for each in fields(cls) if each.repr]

    def to_json(self) -> dict[str, Any]:
        """Every field but `errors` and `credits`, in JSON's types."""
        values = {name: getattr(self, name) for name in self.keys()}
        by_id = {name: {str(i): each for i, each in values[name].items()} for name in values if "per_object" in name}
        return values | by_id | {"add_interval": list(self.add_interval)}


@dataclass(frozen=True)
class Difference:
    """One method's recall less another's, on the same targets."""

    difference: float
    interval: tuple[float, float]
    """A paired 95% interval."""
    beyond_chance: bool
    """Whether the interval leaves out 0."""


def score_results(dataset: Dataset, results: Sequence[Result], targets: Sequence[Target]) -> Scores:
    """Score results on the dataset's test split. Results for other frames than the targets' are ignored."""
    if not targets:
        raise SixposeError(f"{dataset.root}: there are no targets to score")
    groups, detections = find_groups(dataset, results, targets, most_detections(dataset.name))
    errors = [pair for group in groups for pair in group.assign(relative_add, ADD_THRESHOLD)]
    credits, owners = _credits(groups, errors), np.array([pair.object_id for pair in errors])
    totals = {name: float(_weights(name, owners) @ each) for name, each in credits.items()}
    ids, found = np.unique(owners).tolist(), [pair for pair in errors if pair.estimate is not None]

    detections = [group for group in detections if group.misses[0].object_id in ids]
    precisions = {
        "ap_mssd": average_precisions(detections, relative_mssd, _SHARES),
        "ap_mspd": average_precisions(detections, scaled_mspd, _PIXELS),
        "ap_mssd_mm": average_precisions(detections, lambda pair: pair.mssd, _MILLIMETRES),
    }
    precisions["ap"] = {i: (each + precisions["ap_mspd"][i]) / 2 for i, each in precisions["ap_mssd"].items()}
    means: dict[str, Any] = {"ar_vsd": None, "ar": None} | totals
    means |= {name: fmean(each.values()) if each else None for name, each in precisions.items()}
    per_object = {
        i: {"targets": int((owners == i).sum()), "ar_vsd": None, "ar": None}
        | {name: float(each[owners == i].mean()) for name, each in credits.items()}
        | {name: each.get(i) for name, each in precisions.items()}
        for i in ids
    }
    correct = [(int(credits["add_recall"][owners == i].sum()), int((owners == i).sum())) for i in ids]
    return Scores(
        **means,
        add_recall_per_object={i: right / total for i, (right, total) in zip(ids, correct, strict=True)},
        add_interval=recall_interval(correct),
        median_rotation_error=median(pair.re for pair in found) if found else None,
        median_translation_error=median(pair.te for pair in found) if found else None,
        per_object=per_object,
        seconds_per_image=fmean(times) if (times := image_seconds(results)) else None,
        targets=len(errors),
        found=len(found),
        errors=errors,
        credits=credits,
    )


def differences(first: Scores, second: Scores) -> dict[str, Difference]:
    """By the name of each recall, the first's less the second's. Both must be of the same targets."""
    owners, frames = np.array([pair.object_id for pair in first.errors]), [pair.frame for pair in first.errors]
    found = {}
    for name, credit in first.credits.items():
        changes, weights = credit - second.credits[name], _weights(name, owners)
        low, high = paired_interval(changes, weights, frames)
        found[name] = Difference(float(weights @ changes), (low, high), not low <= 0 <= high)
    return found


def relative_add(pair: PoseErrors) -> float:
    """ADD(-S) in diameters."""
    return pair.add_or_s / pair.model.diameter


def relative_mssd(pair: PoseErrors) -> float:
    """MSSD in diameters."""
    return pair.mssd / pair.model.diameter


def scaled_mspd(pair: PoseErrors) -> float:
    """MSPD in px of an image 640 wide."""
    return pair.mspd * _MSPD_WIDTH / pair.camera.width


def _credits(groups: Sequence[Group], errors: Sequence[PoseErrors]) -> dict[str, np.ndarray]:
    credits = {
        "add_recall": hits(groups, relative_add, [ADD_THRESHOLD]),
        "add_auc": np.maximum(0, 1 - np.array([pair.add_or_s for pair in errors]) / AUC_MM),
        "projection_recall": hits(groups, lambda pair: pair.proj, [_PROJECTION_THRESHOLD]),
        "recall_5cm_5deg": hits(groups, lambda pair: max(pair.te / 50, pair.re / 5), [1]),
        "ar_mssd": hits(groups, relative_mssd, _SHARES),
        "ar_mspd": hits(groups, scaled_mspd, _PIXELS),
    }
    if all(pair.frame.depth_path for pair in errors):
        # Frame by frame, so that each depth image is read once.
        for group in sorted(groups, key=lambda group: (group.misses[0].scene_id, group.misses[0].image_id)):
            _ = [pair.vsd for row in group.pairs for pair in row]
        credits["ar_vsd"] = np.mean([hits(groups, partial(_vsd_at, tau), _SHARES) for tau in range(len(TAUS))], axis=0)
        credits["ar"] = (credits["ar_mssd"] + credits["ar_mspd"] + credits["ar_vsd"]) / 3
    return credits


def _vsd_at(tau: int, pair: PoseErrors) -> float:
    return pair.vsd[tau]


def _weights(name: str, owners: np.ndarray) -> np.ndarray:
    """Of each instance in a recall. BOP's pool the objects, and the others give each object the same weight."""
    _, index, counts = np.unique(owners, return_inverse=True, return_counts=True)
    return np.full(len(owners), 1 / len(owners)) if name.partition("_")[0] == "ar" else 1 / counts[index] / len(counts)
