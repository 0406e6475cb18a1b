"""What a study is to do, in a form that another machine can be sent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from sixpose.data.dataset import Dataset
from sixpose.data.layouts import open_dataset
from sixpose.data.splits import LINEMOD_SHARE, spread_views
from sixpose.errors import SixposeError
from sixpose.geometry import Frame
from sixpose.study.conditions import Condition
from sixpose.study.evaluation import Exam
from sixpose.study.records import Protocol, Role
from sixpose.training.budget import Budget
from sixpose.training.data import TrainingData, mark


@dataclass(frozen=True)
class Subject:
    """The objects of one model, and where it learns them."""

    object_ids: tuple[int, ...]
    protocol: Protocol = "held-out"


@dataclass(frozen=True)
class Task:
    """One model to train and score."""

    method: str
    settings: dict[str, Any]
    subject: Subject
    budget: Budget
    label: str


class Test(NamedTuple):
    """Frames to score a model on, and what is done to them."""

    role: Role
    condition: Condition
    exam: Exam


@dataclass(frozen=True)
class Plan:
    """What all the tasks of a study share."""

    dataset: Path
    occlusion: Path | None
    out: Path
    recipe: str
    protocol: Protocol
    conditions: tuple[Condition, ...]
    limit: int | None
    corrupt_limit: int | None

    @cached_property
    def main(self) -> Dataset:
        """The dataset to train and test on."""
        return open_dataset(self.dataset)

    @cached_property
    def scene(self) -> Dataset:
        """The one that the `in-scene` protocol splits: the second dataset, or else the only one."""
        return self.main if self.occlusion is None else open_dataset(self.occlusion)

    @cached_property
    def scene_frames(self) -> list[Frame]:
        """The test frames that the `in-scene` protocol trains on. No model of the study is tested on them."""
        chosen = []
        for _, group in groupby(self.scene.frames("test") if self.protocol == "in-scene" else (), lambda f: f.scene_id):
            frames = list(group)
            numbers = spread_views(frames, round(LINEMOD_SHARE * len(frames)))
            chosen += [frame for frame in frames if frame.image_id in numbers]
        return chosen

    def data(self, subject: Subject) -> TrainingData:
        """What a model learns from."""
        return self._prepared(subject)[0]

    def tests(self, subject: Subject) -> list[Test]:
        """What it is scored on."""
        return self._prepared(subject)[1]

    @cached_property
    def _subjects(self) -> dict[Subject, tuple[TrainingData, list[Test]]]:
        return {}

    def _prepared(self, subject: Subject) -> tuple[TrainingData, list[Test]]:
        if subject not in self._subjects:
            in_scene = subject.protocol == "in-scene"
            source, frames = (self.scene, self.scene_frames) if in_scene else (self.main, None)
            data = TrainingData.split(source, subject.object_ids, test_frames=frames)
            tests = self._tests(data, "main", self.conditions) if source is self.main else []
            tests += self._tests(data, "occlusion", [Condition()]) if self.occlusion else []
            self._subjects[subject] = data, tests
        return self._subjects[subject]

    def _tests(self, data: TrainingData, role: Role, conditions: Sequence[Condition]) -> list[Test]:
        dataset = self.main if role == "main" else self.scene
        seen = [mark(frame) for frame in self.scene_frames if dataset is self.scene]
        whole = Exam.of(dataset, data.models, None, seen=seen)
        if whole is None and dataset is data.dataset:
            raise SixposeError(f"{dataset.root}: no test target is {', '.join(each.name for each in data.models)}")
        if whole is None:
            return []
        if not whole.targets:
            raise SixposeError(f"{dataset.root}: the test split has no true poses (scene_gt.json)")
        clean = whole.thinned(self.limit)
        spoiled = clean.thinned(self.corrupt_limit)
        return [Test(role, each, clean if each == Condition() else spoiled) for each in conditions]
