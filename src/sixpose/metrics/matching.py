"""Which estimate answers which true instance, by the rules of BOP 2019."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sixpose.data.bop import Dataset, Target
from sixpose.data.results import Result
from sixpose.errors import SixposeError
from sixpose.geometry import Camera, ObjectModel, Pose
from sixpose.metrics import errors


@dataclass(frozen=True, eq=False)
class PoseErrors:
    """A true instance and its estimate. Each error is computed when first read; a miss's are infinite."""

    scene_id: int
    image_id: int
    object_id: int
    truth: Pose
    estimate: Pose | None
    model: ObjectModel = field(repr=False)
    camera: Camera = field(repr=False)

    @cached_property
    def add(self) -> float:
        """ADD, mm."""
        return self._measure(errors.add, self.model)

    @cached_property
    def adi(self) -> float:
        """ADD-S, mm."""
        return self._measure(errors.add_s, self.model)

    @property
    def add_or_s(self) -> float:
        """ADD(-S), mm."""
        return self.adi if self.model.symmetric else self.add

    @cached_property
    def mssd(self) -> float:
        """MSSD, mm."""
        return self._measure(errors.mssd, self.model)

    @cached_property
    def mspd(self) -> float:
        """MSPD, px."""
        return self._measure(errors.mspd, self.model, self.camera)

    @cached_property
    def proj(self) -> float:
        """The projection error, px."""
        return self._measure(errors.projection_error, self.model, self.camera)

    @cached_property
    def re(self) -> float:
        """The rotation error, degrees."""
        return self._measure(errors.rotation_error)

    @cached_property
    def te(self) -> float:
        """The translation error, mm."""
        return self._measure(errors.translation_error)

    def _measure(self, error: Callable[..., float], *context: Any) -> float:
        if self.estimate is None:
            return math.inf
        with np.errstate(all="ignore"):  # A vertex at depth 0 has no projection.
            value = error(self.estimate, self.truth, *context)
        return math.inf if math.isnan(value) else value


Measure = Callable[[PoseErrors], float]


class Candidates:
    """Every pairing of one target's true instances with its estimates."""

    def __init__(self, misses: Sequence[PoseErrors], estimates: Sequence[Pose]) -> None:
        """`misses` are the true instances, with no estimate yet. `estimates` come best score first."""
        self.misses = misses
        self._pairs = [[replace(miss, estimate=estimate) for miss in misses] for estimate in estimates]

    def count(self, measure: Measure, threshold: float) -> int:
        """How many true instances get an estimate whose error is below the threshold."""
        return len(self._match(measure, threshold, {}))

    def assign(self, measure: Measure, threshold: float) -> list[PoseErrors]:
        """One entry for each true instance: its match, else one of the estimates left over, else a miss."""
        matches = self._match(measure, None, self._match(measure, threshold, {}))
        return [self._pairs[matches[i]][i] if i in matches else miss for i, miss in enumerate(self.misses)]

    def _match(self, measure: Measure, threshold: float | None, given: dict[int, int]) -> dict[int, int]:
        """The estimate's index for each matched instance. Each in turn takes the closest that is free."""
        matches = dict(given)
        for index, row in enumerate(self._pairs):
            if index not in given.values():
                error, closest = min((measure(pair), i) for i, pair in enumerate(row) if i not in matches)
                if threshold is None or error < threshold:
                    matches[closest] = index
        return matches


def find_candidates(dataset: Dataset, results: Sequence[Result], targets: Sequence[Target]) -> Iterator[Candidates]:
    """For each target, its `count` most visible instances and its `count` best-scoring estimates."""
    frames = {(frame.scene_id, frame.image_id): frame for frame in dataset.frames("test")}
    estimates = defaultdict(list)
    usable = (result for result in results if result.pose.is_finite and not math.isnan(result.score))
    for result in sorted(usable, key=lambda result: -result.score):
        estimates[result.scene_id, result.image_id, result.object_id].append(result.pose)
    for target in targets:
        key = (target.scene_id, target.image_id, target.object_id)
        frame = frames.get(key[:2])
        truths = [each for each in frame.annotations if each.object_id == target.object_id] if frame else []
        if frame is None or not 0 < target.count <= len(truths):
            raise SixposeError(f"{dataset.root}: the test split has no true poses for {target}")
        truths.sort(key=lambda truth: -(truth.visible_fraction or 0))
        model = dataset.eval_model(target.object_id)
        misses = [PoseErrors(*key, truth.pose, None, model, frame.camera) for truth in truths[: target.count]]
        yield Candidates(misses, estimates[key][: target.count])
