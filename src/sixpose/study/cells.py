"""One model on one exam under one condition: a cell of the study, kept on disk once it is finished."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sixpose.data.catalog import recognise
from sixpose.data.images import read_image
from sixpose.data.results import Result, write_results
from sixpose.draw.overlay import close_up
from sixpose.errors import SixposeError
from sixpose.files import read_bytes, write_bytes
from sixpose.geometry import ObjectModel
from sixpose.imaging.sensor import to_jpeg
from sixpose.methods.estimator import Estimator
from sixpose.metrics.scores import Scores, score_results
from sixpose.study.evaluation import run_exam
from sixpose.study.memory import memory_mb
from sixpose.study.plan import Test
from sixpose.study.records import Boxes, Example, Rank, Row, Study, Training


@dataclass(frozen=True, eq=False)
class Cell:
    """It has a row for each object that the estimator knows and the exam asks for."""

    estimator: Estimator
    model_path: Path
    test: Test
    boxes: Boxes

    def outcome(self, folder: Path) -> Study:
        """Read the outcome from the folder, or else run the cell and leave it there, with its poses."""
        manifest, (role, condition, exam) = self.estimator.manifest, self.test
        digest = hashlib.sha256(repr((manifest, self.estimator.threads, exam.digest)).encode()).hexdigest()[:8]
        parts = self.model_path.stem.rpartition("-")[0], role, condition, self.boxes, digest
        path = folder / ("-".join(map(str, parts)).replace(":", "-") + ".json")
        with suppress(SixposeError, ValidationError):
            return Study.model_validate_json(read_bytes(path))
        evaluation = run_exam(self.estimator, exam, condition, self.boxes, manifest.training.seed)
        facts = evaluation.to_json() | {
            "method": manifest.method,
            "boxes": self.boxes,
            "protocol": "in-scene" if manifest.data.test_frames else "held-out",
            "training": self._training(),
        }
        if (role, condition.kind, self.boxes) == ("main", "clean", "detector"):
            facts["memory_mb"] = memory_mb(self.model_path, exam.frames[0], self.estimator.threads)
        models = [model for model in self.estimator.models.values() if exam.of_object(model.id).targets]
        outcome = Study.joined([scored(self.test, model, evaluation.results, facts) for model in models])
        write_results(path.with_suffix(".csv"), evaluation.results)
        write_bytes(path, outcome.model_dump_json().encode())
        return outcome

    def _training(self) -> Training:
        manifest, noise = self.estimator.manifest, self.estimator.settings.training_noise
        return Training(
            **manifest.training.model_dump(),
            real_frames=manifest.data.real_frames,
            split=manifest.data.split,
            impulse_noise="impulse" in noise,
            gaussian_noise="gaussian" in noise,
        )


def scored(test: Test, model: ObjectModel, results: Sequence[Result], facts: dict[str, Any]) -> Study:
    """One object's row, with the `facts` that poses do not give; and for clean frames, its examples."""
    exam, known = test.exam.of_object(model.id), recognise(model.id, model.diameter, rounding=0.02 * model.diameter)
    scores = score_results(exam.dataset, results, exam.targets)
    values: dict[str, Any] = facts | scores.to_json() | {"frames": len(exam.frames)}
    row = Row(
        object=model.name,
        object_id=model.id,
        linemod=known is not None and known.name == model.name,
        dataset=exam.dataset.name,
        role=test.role,
        condition=str(test.condition),
        **values,
    )
    return Study(rows=[row], examples=_examples(scores, row) if row.condition == "clean" else [])


def _examples(scores: Scores, row: Row) -> list[Example]:
    found = sorted((pair for pair in scores.errors if pair.estimate), key=lambda pair: pair.add_or_s)
    ranks: dict[Rank, int] = {"best": 0, "median": len(found) // 2, "worst": -1}
    examples = []
    for rank, index in ranks.items() if found else ():
        pair = found[index]
        assert pair.estimate is not None
        examples.append(
            Example(
                **row.model_dump(include={"method", "object", "dataset", "boxes", "protocol"}),
                rank=rank,
                scene_id=pair.scene_id,
                image_id=pair.image_id,
                error=pair.add_or_s / pair.model.diameter,
                jpeg=to_jpeg(close_up(read_image(pair.frame.path), pair.model, pair.truth, pair.estimate, pair.camera)),
            )
        )
    return examples
