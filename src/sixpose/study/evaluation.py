"""Scoring and timing a model on a dataset's test frames."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from sixpose.data.dataset import Dataset, Target
from sixpose.data.digests import frames_digest, model_digest
from sixpose.data.images import read_image
from sixpose.data.masks import whole_boxes
from sixpose.data.results import Result
from sixpose.errors import SixposeError, about_file
from sixpose.geometry import Frame, ObjectModel
from sixpose.methods.estimator import Estimator
from sixpose.metrics.scores import Scores, score_results
from sixpose.progress import progress_bar
from sixpose.study.conditions import Condition
from sixpose.study.records import Boxes
from sixpose.training.data import Mark, mark


@dataclass(frozen=True, eq=False)
class Exam:
    """Test frames, and what is to be found in them."""

    dataset: Dataset
    frames: Sequence[Frame]
    targets: Sequence[Target]

    @cached_property
    def digest(self) -> str:
        """Changes when the targets, their meshes or the frames do."""
        meshes = [model_digest(self.dataset.eval_model(i)) for i in sorted({t.object_id for t in self.targets})]
        return repr((self.dataset.name, self.targets, meshes, frames_digest(self.frames)))

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        models: Sequence[ObjectModel],
        limit: int | None,
        listed: Path | None = None,
        seen: Sequence[Mark] = (),
    ) -> "Exam | None":
        """The dataset's frames with targets among the objects, or `limit` evenly spaced ones; None if it has none.

        `listed` is a targets file. Frames that are lent to training are left out, and so are those whose marks
        are `seen`. If the true poses are withheld, it is every test frame, and no target.
        """
        shared, unfit = {model.id for model in models if has_object(dataset, model)}, set(seen)
        frames = [f for f in dataset.test_frames(listed) if shared and (f.scene_id, f.image_id) not in dataset.lent]
        frames = [frame for frame in frames if mark(frame) not in unfit]
        exam = cls(dataset, frames, [])
        if any(frame.annotations for frame in frames):
            exam = exam._with([target for target in dataset.targets(listed) if target.object_id in shared])
        return exam.thinned(limit) if exam.frames else None

    def thinned(self, limit: int | None) -> "Exam":
        """With that many frames at most, evenly spaced."""
        if limit is not None and limit < 1:
            raise SixposeError(f"the limit must be 1 or more frames, not {limit}")
        if limit is None or limit >= len(self.frames):
            return self
        frames = [self.frames[i] for i in np.linspace(0, len(self.frames) - 1, limit).round().astype(int)]
        exam = Exam(self.dataset, frames, [])
        return exam._with(self.targets) if self.targets else exam

    def of_object(self, object_id: int) -> "Exam":
        """The part that asks for one object."""
        return self._with([target for target in self.targets if target.object_id == object_id])

    def _with(self, targets: Sequence[Target]) -> "Exam":
        """The frames that have any of the targets, and the targets that are in them."""
        common = {(t.scene_id, t.image_id) for t in targets} & {(f.scene_id, f.image_id) for f in self.frames}
        frames = [frame for frame in self.frames if (frame.scene_id, frame.image_id) in common]
        return Exam(self.dataset, frames, [each for each in targets if (each.scene_id, each.image_id) in common])


@dataclass(frozen=True)
class Evaluation:
    """How a model did."""

    scores: Scores | None
    """None if the dataset withholds its true poses."""
    frames: int
    ms_per_frame: float
    """The median from decoded image to poses, one frame at a time."""
    network_ms: float
    """The median of the part of that which the networks take."""
    stage_ms: dict[str, float]
    """The median of each network, those of single objects together, and of the `rest`."""
    hardware: str
    results: list[Result] = field(repr=False)
    """Every pose that it gave."""

    def to_json(self) -> dict[str, Any]:
        """The scores and the times, in JSON's types."""
        names = ("frames", "ms_per_frame", "network_ms", "stage_ms", "hardware")
        scores = self.scores.to_json() if self.scores else dict.fromkeys(Scores.keys())
        return scores | {name: getattr(self, name) for name in names}


def run_exam(estimator: Estimator, exam: Exam, condition: Condition, boxes: Boxes, seed: int) -> Evaluation:
    """Predict on each frame under a condition, and score the poses."""
    dataset, results, seconds, network_seconds = exam.dataset, [], [], []
    object_ids = {t.object_id for t in exam.targets} or {
        i for i, m in estimator.models.items() if has_object(dataset, m)
    }
    label = f"{estimator.manifest.method} on {dataset.name}, {condition}" + ", true boxes" * (boxes == "truth")
    with progress_bar(label) as show:
        for done, frame in enumerate(exam.frames, 1):
            image = read_image(frame.path)
            given = {i: whole_boxes(dataset, frame, i) for i in object_ids} if boxes == "truth" else None
            with about_file(frame.path):
                image = condition.apply(image, dataset, frame, seed)
                # The first frame runs twice, so that compiling and allocating are not timed.
                for _ in range(2 if done == 1 else 1):
                    before, began = list(estimator.network_seconds.values()), time.perf_counter()
                    found = estimator.predict(image, frame.camera, given)
            seconds.append(time.perf_counter() - began)
            network_seconds.append(np.subtract(list(estimator.network_seconds.values()), before))
            results += [
                Result(frame.scene_id, frame.image_id, each.object_id, each.score, each.pose, seconds[-1])
                for each in found
                if each.object_id in object_ids
            ]
            show(done / len(exam.frames), f"{done} frames")
    networks, kinds = 1000 * np.array(network_seconds), [name.partition("-")[0] for name in estimator.network_seconds]
    stages = {kind: networks[:, np.equal(kinds, kind)].sum(axis=1) for kind in kinds}
    stages["rest"] = 1000 * np.array(seconds) - networks.sum(axis=1)
    return Evaluation(
        score_results(dataset, results, exam.targets) if exam.targets else None,
        len(exam.frames),
        1000 * median(seconds),
        float(np.median(networks.sum(axis=1))),
        {name: float(np.median(each)) for name, each in stages.items()},
        estimator.hardware,
        results,
    )


def has_object(dataset: Dataset, model: ObjectModel) -> bool:
    """Datasets reuse ids, so an object is the same only if its size is too."""
    return model.id in dataset.object_ids and math.isclose(
        dataset.eval_model(model.id).diameter, model.diameter, rel_tol=0.02
    )
